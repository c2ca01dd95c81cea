//! A scratch home folder and the services on it, for the services' own tests.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use longhaul_record::{Author, Host, Report, ReportKind};
use longhaul_session::{Common, Evidence, Source};
use longhaul_system::{Folders, clock};

use crate::services::configs::Configs;
use crate::services::desktop::Desktop;
use crate::services::eraser::Eraser;
use crate::services::goals::Goals;
use crate::services::sessions::{SessionHandle, Sessions};
use crate::services::storage::Storage;
use crate::services::trees::Trees;

/// The services that most others need. No thread runs, and nothing listens.
pub(crate) struct Fixture {
    pub(crate) folders: Folders,
    pub(crate) project: PathBuf,
    pub(crate) storage: Arc<Storage>,
    pub(crate) configs: Arc<Configs>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) goals: Arc<Goals>,
    pub(crate) eraser: Arc<Eraser>,
    home: tempfile::TempDir,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self::in_home(tempfile::tempdir().unwrap())
    }

    /// New services on the same folders, as after a restart of the daemon.
    pub(crate) fn restart(self) -> Self {
        let Self { home, storage, configs, sessions, goals, eraser, .. } = self;
        storage.archive();
        drop((storage, configs, sessions, goals, eraser));
        Self::in_home(home)
    }

    fn in_home(home: tempfile::TempDir) -> Self {
        let folders = Folders::new(home.path().canonicalize().unwrap(), None);
        folders.create().unwrap();
        let project = folders.home.join("project");
        std::fs::create_dir_all(&project).unwrap();
        let (storage, stored) = Storage::open(&folders, mpsc::sync_channel(1).0).unwrap();
        let configs = Configs::new(&folders, stored.trusted_projects);
        let sessions =
            Sessions::new(&storage, Common::new(clock::now, &stored.last_ids, stored.shared_files));
        let desktop = Desktop::new(&folders);
        let goals = Goals::new(
            &storage,
            &configs,
            &sessions,
            &Trees::new(&folders, &configs, &sessions),
            &desktop,
            stored.goals,
            stored.last_ids.goal,
        );
        let eraser = Eraser::new(&storage, &sessions, &goals, &folders);
        Self { folders, project, storage, configs, sessions, goals, eraser, home }
    }

    /// Applies a prompt that a person typed in the session with this name, as a hook would.
    pub(crate) fn types(&self, name: &str, text: &str) -> Arc<SessionHandle> {
        let kind = ReportKind::Message { author: Author::Person, text: text.to_owned() };
        let report = Report::new(Host::ClaudeCode, name, self.project.clone(), kind);
        let (session, _) = self.sessions.find_or_begin(&report).unwrap();
        let config = self.configs.of(&self.project).config;
        let settings = config.for_session(report.host);
        session.change(|session| session.apply(&report, Source::Live, Evidence::default(), &settings));
        session
    }
}

/// The words of the session's rules in force.
pub(crate) fn rules_of(session: &SessionHandle) -> Vec<String> {
    session.lock().rules.in_force().map(|rule| rule.text.to_string()).collect()
}
