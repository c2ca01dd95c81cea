//! Keeps a change to the host's settings out of a session, if it would switch Longhaul's hooks off.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_hosts::SettingsFolder;
use longhaul_record::{Action, Audience, EventKind, Redacted, ReportKind, Start};
use longhaul_session::Applied;
use longhaul_system::files::real;
use parking_lot::Mutex;

use super::call::{Feature, HookCall};

pub(super) struct HostSettings;

/// For each session: what was already wrong with each settings file when the session started.
///
/// A harmless change must not be blamed for such a fault.
#[derive(Default)]
struct FaultsAtStart(Mutex<BTreeMap<PathBuf, String>>);

impl Feature for HostSettings {
    fn after(&self, call: &mut HookCall, _: &Applied) {
        match &call.report.kind {
            ReportKind::Started(how) if *how != Start::AfterCompaction && call.is_main_agent() => {
                note_faults(call)
            }
            ReportKind::SettingsChanged { path } => judge_change(call, path.as_deref()),
            _ => {}
        }
    }
}

fn note_faults(call: &HookCall) {
    let folder = SettingsFolder::of_hook(call.adapter.profile(), call.home, call.variables);
    let files =
        call.adapter.watched_settings(&folder, call.report.project.as_ref().unwrap_or(&call.report.cwd));
    let faults = files.iter().filter_map(|file| Some((real(file), fault_in(call, file)?))).collect();
    *call.session.extension::<FaultsAtStart>().0.lock() = faults;
}

fn fault_in(call: &HookCall, file: &Path) -> Option<String> {
    call.adapter.disables_hooks(
        file,
        call.home,
        call.report.project.as_ref().unwrap_or(&call.session.project),
    )
}

fn judge_change(call: &mut HookCall, file: Option<&Path>) {
    // After `longhaulctl uninstall`, the hooks are meant to go.
    let is_uninstalled = call.engine.folders.uninstalled_mark(call.report.host.name()).exists();
    let at_start = call.session.extension::<FaultsAtStart>();
    let new_fault =
        |file: &Path| fault_in(call, file).filter(|fault| at_start.0.lock().get(&real(file)) != Some(fault));
    let fault = file.filter(|_| !is_uninstalled).and_then(new_fault);
    let name = file.map(Redacted::of_path).unwrap_or_default();
    call.session.change(|session| {
        let kind = EventKind::SettingsChange { blocked: fault.is_some() };
        session.log.record_with_reason(Some(call.report), kind, name.clone(), fault.as_deref().map(Redacted::new));
        if let Some(fault) = fault {
            let message = format!(
                "Longhaul kept a change to {name} out of this session: {fault}. New sessions would be unguarded. To undo it, run `longhaulctl setup`; to remove Longhaul, `longhaulctl uninstall`."
            );
            session.log.notify(Audience::Person, &message);
            call.actions.push(Action::Refuse(message));
        }
    });
}
