//! Notes what the work tree held when a check began and when it ended, so that the ledger knows what was checked.

use std::collections::HashMap;
use std::path::PathBuf;

use longhaul_effects::Call;
use longhaul_facts::work_tree_root;
use longhaul_record::{Action, ReportKind};
use longhaul_runners::Commands;
use longhaul_session::{Applied, fingerprint};
use longhaul_state::Content;
use longhaul_system::files::real;
use parking_lot::Mutex;

use super::call::{Feature, HookCall};

pub(super) struct Checks;

/// For each session: what the work tree held when each open call that runs a check began, by the call's fingerprint.
#[derive(Default)]
struct Beginnings(Mutex<HashMap<String, Content>>);

impl Feature for Checks {
    fn before(&self, call: &mut HookCall) {
        let ReportKind::CallFinished { call: tool_call, .. } = &call.report.kind else { return };
        let fingerprint = fingerprint(tool_call);
        let mut before = call.session.extension::<Beginnings>().0.lock().remove(&fingerprint);
        // A restart of the daemon loses the open call and its beginning, but a goal's check must not be lost with them.
        if let Some(root) = call.tree_to_watch.clone()
            && !call.session.lock().open_calls.has_fingerprint(&fingerprint)
        {
            before = before.or_else(|| content_of(root, call));
        }
        call.content = before.and_then(|before| Some((before.clone(), content_of(before.root, call)?)));
    }

    fn after(&self, call: &mut HookCall, applied: &Applied) {
        let (ReportKind::CallProposed(tool_call), Some(decision)) = (&call.report.kind, &applied.decision)
        else {
            return;
        };
        if applied.stop.iter().any(|action| matches!(action, Action::Refuse(_))) {
            return;
        }
        let is_required = decision.consequences.runs_required_check;
        let root = call.tree_to_watch.clone().or_else(|| tree_checked_by(&tool_call.call, is_required, call));
        let Some(content) = root.and_then(|root| content_of(root, call)) else { return };
        let session = call.session.lock();
        let beginnings = call.session.extension::<Beginnings>();
        let mut beginnings = beginnings.0.lock();
        beginnings.retain(|call, _| session.open_calls.has_fingerprint(call));
        beginnings.insert(fingerprint(tool_call), content);
    }
}

fn content_of(root: PathBuf, call: &HookCall) -> Option<Content> {
    Some(Content { digest: call.engine.trees.digest(&root)?, root })
}

/// The work tree whose content the call's checks are about, if it runs any. `is_required` says that a rule names one.
fn tree_checked_by(call: &Call, is_required: bool, hook: &HookCall) -> Option<PathBuf> {
    let Call::Shell { command, background: false } = call else { return None };
    let commands = Commands::read(command, &hook.settings.policy.catalogue);
    let folder = match commands.checks().first() {
        Some(check) => &check.folder,
        None => &commands.all().last().filter(|_| is_required)?.folder,
    };
    let (folder, project) = (real(&hook.report.cwd.join(folder)), &hook.session.project);
    work_tree_root(&folder)
        .or_else(|| Some(if folder.starts_with(project) { project.to_owned() } else { folder }))
}
