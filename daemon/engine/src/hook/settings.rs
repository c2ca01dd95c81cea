//! Keeps a change to the host's settings out of a session, if it would switch our hooks off.

use std::path::{Path, PathBuf};

use longhaul_hosts::SettingsFolder;
use longhaul_record::{Action, Audience, EventKind, Redacted};

use super::Turn;
use crate::real;
use crate::session::Session;

impl Turn<'_> {
    /// Notes what is wrong already, so that a harmless change is not blamed for it.
    pub(super) fn survey_settings(&self, session: &mut Session) {
        let profile = self.adapter.profile();
        let place = SettingsFolder::of_hook(profile, &self.home, &self.variables);
        let files =
            self.adapter.watched_settings(&place, self.report.project.as_ref().unwrap_or(&self.report.cwd));
        let fault = |file: PathBuf| Some((real(&file), self.fault_in(&file, session)?));
        session.settings_faults = files.into_iter().filter_map(fault).collect();
    }

    fn fault_in(&self, file: &Path, session: &Session) -> Option<String> {
        self.adapter.disables_hooks(
            file,
            &self.home,
            self.report.project.as_ref().unwrap_or(&session.head.project),
        )
    }

    pub(super) fn settings_changed(&self, session: &mut Session, file: Option<&Path>) -> Vec<Action> {
        let is_uninstalled = self.engine.folders.uninstalled_mark(self.report.host.name()).exists();
        let harm = file.filter(|_| !is_uninstalled).and_then(|file| {
            self.fault_in(file, session)
                .filter(|fault| session.settings_faults.get(&real(file)) != Some(fault))
        });
        let text = file.map(Redacted::of_path).unwrap_or_default();
        session.record(
            Some(self.report),
            EventKind::SettingsChange { blocked: harm.is_some() },
            text.clone(),
            harm.as_deref().map(Redacted::new),
        );
        let Some(harm) = harm else { return Vec::new() };
        let message = format!(
            "Longhaul kept a change to {text} out of this session: {harm}. New sessions would be unguarded. To undo it, run `longhaulctl setup`; to remove Longhaul, `longhaulctl uninstall`."
        );
        session.notify(Audience::Person, &message);
        vec![Action::Refuse(message)]
    }
}
