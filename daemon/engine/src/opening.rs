//! Opens the record and the archive, and what the daemon must have of them from the start.

use std::path::PathBuf;

use longhaul_goals::Goal;
use longhaul_secrets::known;
use longhaul_store::{Archive, LastIds, Recovery, Store, StoreError};
use longhaul_system::process::Identity;
use longhaul_system::{Folders, private};

use crate::Engine;

pub(crate) struct Opened {
    pub(crate) store: Store,
    pub(crate) archive: Archive,
    pub(crate) last_ids: LastIds,
    pub(crate) trusted: Vec<(PathBuf, String)>,
    pub(crate) agents: Vec<Identity>,
    pub(crate) foreign_files: Vec<PathBuf>,
    pub(crate) goals: Vec<Goal>,
    /// What the person must know, if all was not well.
    pub(crate) warnings: Vec<String>,
}

impl Opened {
    pub(crate) fn of(folders: &Folders) -> Result<Self, StoreError> {
        let is_suspect = std::fs::remove_file(folders.suspect_mark()).is_ok();
        match Self::read(folders, is_suspect) {
            Err(error) if error.is_damage() && !is_suspect => Self::read(folders, true),
            opened => opened,
        }
    }

    fn read(folders: &Folders, is_suspect: bool) -> Result<Self, StoreError> {
        let ((store, of_record), (archive, of_archive)) = (
            Store::recover(&folders.database(), is_suspect)?,
            Archive::recover(&folders.archive(), is_suspect)?,
        );
        let (salt, fingerprints) = store.known_secrets()?;
        known::restore(salt, fingerprints.into_iter().map(known::Fingerprint));
        // A record that starts anew must not give out the ids of text that is still in the archive.
        let mut last_ids = store.last_ids()?;
        last_ids.event = last_ids.event.max(archive.last_event()?).max(store.last_event_of_sessions()?);
        last_ids.session = last_ids.session.max(archive.last_session()?);
        let warning = |(what, cost, recovery)| match recovery? {
            Recovery::SetAside(file) => Some(format!(
                "Longhaul's {what} was damaged, and has been set aside as {}. {cost}",
                file.display()
            )),
            Recovery::InMemory(why) => Some(format!(
                "Longhaul cannot write its {what} ({why}), and guards from memory. Once it can be written: longhaulctl daemon restart"
            )),
        };
        let recoveries = [
            (
                "record",
                "Rules and taint are read from the transcripts again; \
                 grants, goals, trust, and levels and rules that were set by command are gone.",
                of_record,
            ),
            ("archive", "Earlier text cannot be recalled.", of_archive),
        ];
        Ok(Self {
            trusted: store.trusted_projects()?,
            agents: store.agents()?,
            foreign_files: store.foreign_files()?,
            goals: store.unfinished_goals()?,
            warnings: recoveries.into_iter().filter_map(warning).collect(),
            store,
            archive,
            last_ids,
        })
    }
}

impl Engine {
    /// Has the next daemon look at every page. Returns whether that could be noted.
    pub fn suspect_damage(&self) -> bool {
        private::open(&self.folders.suspect_mark()).is_ok()
    }
}
