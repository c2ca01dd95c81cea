//! Opens the record and the archive, recovers from their loss, and reads what the daemon needs from the start.

use std::path::PathBuf;

use longhaul_goals::Goal;
use longhaul_record::ProcessId;
use longhaul_session::{LastIds, SharedFiles};
use longhaul_store::{Archive, Backup, Recovery, Store, StoreError};
use longhaul_system::{Folders, private};

/// What the person is told that a damaged or emptied record has cost them.
const COST_OF_A_LOSS: &str = "Rules and levels are put back from their backup, and taint is read from the transcripts \
    again. Grants, goals and trust may be gone. To see a session's rules: longhaulctl rules";

pub(super) struct Opened {
    pub(super) record: Store,
    pub(super) archive: Archive,
    pub(super) backup: Backup,
    /// Why the record is only in memory, if it is.
    pub(super) in_memory: Option<String>,
    /// What the person must know, if all was not well.
    pub(super) warnings: Vec<String>,
    pub(super) stored: StoredAtStart,
}

/// What the other services start with.
pub(crate) struct StoredAtStart {
    pub(crate) last_ids: LastIds,
    pub(crate) trusted_projects: Vec<(PathBuf, String)>,
    pub(crate) agents: Vec<ProcessId>,
    pub(crate) shared_files: SharedFiles,
    pub(crate) goals: Vec<Goal>,
}

/// Checking every page takes long, so it is done only if the last daemon suspected damage, or reading fails now.
pub(super) fn open(folders: &Folders) -> Result<Opened, StoreError> {
    let is_suspect = std::fs::remove_file(folders.suspect_mark()).is_ok();
    match try_to_open(folders, is_suspect) {
        Err(error) if error.is_damage() && !is_suspect => try_to_open(folders, true),
        opened => opened,
    }
}

fn try_to_open(folders: &Folders, is_suspect: bool) -> Result<Opened, StoreError> {
    // The backup's folder is made once a record has been opened, and so tells a loss from a first start.
    let was_emptied =
        folders.backup().exists() && !folders.database().metadata().is_ok_and(|file| file.len() > 0);
    let (record, record_recovery) = Store::recover(&folders.database(), is_suspect)?;
    let (archive, archive_recovery) = Archive::recover(&folders.archive(), is_suspect)?;
    record.ensure_salt()?;
    record.restore_known_secrets()?;
    // Text is archived after its event is recorded, so the archive is ahead only if the record has lost some.
    let last_event = || Ok::<_, StoreError>(record.last_ids()?.event.max(record.last_event_of_sessions()?));
    let is_behind_archive = archive.last_event()? > last_event()?;
    // A record that starts anew must not give out the ids of text that is still in the archive.
    let last_session = || Ok::<_, StoreError>(record.last_ids()?.session.max(archive.last_session()?));

    if record_recovery.is_none() {
        _ = private::create_folder(&folders.backup());
    }
    let mut warnings = Vec::new();
    let mut backup = Backup::new(folders.backup());
    let missing = backup.missing_from(&record, last_session()?)?;
    if missing.is_empty() || record.commit(&missing).is_ok() {
        backup.copy_projects(&record);
    } else {
        let warning = "Longhaul cannot put rules and levels back into its record, so some do not hold. Free some disk \
                       space, and run: longhaulctl daemon restart";
        warnings.push(warning.to_owned());
    }
    if record_recovery.is_none() && (was_emptied || is_behind_archive || !missing.is_empty()) {
        warnings
            .push(format!("Longhaul's record was deleted or emptied, or has lost a part. {COST_OF_A_LOSS}"));
    }
    let (goals, has_lost_goal) = record.unfinished_goals()?;
    if has_lost_goal {
        warnings.push(
            "Longhaul could not read a stored goal, so that goal has ended. Start it again.".to_owned(),
        );
    }
    warnings.extend(record_recovery.as_ref().map(|how| warning_for("record", how, COST_OF_A_LOSS)));
    warnings
        .extend(archive_recovery.map(|how| warning_for("archive", &how, "Earlier text cannot be recalled.")));

    let may_exist = |path: &PathBuf| !matches!(path.try_exists(), Ok(false));
    let stored = StoredAtStart {
        last_ids: LastIds {
            event: last_event()?.max(archive.last_event()?),
            session: last_session()?,
            ..record.last_ids()?
        },
        trusted_projects: record.trusted_projects()?,
        agents: record.agents()?,
        shared_files: SharedFiles {
            foreign: record.foreign_files()?.into_iter().collect(),
            moved_work: record.moved_work()?.into_iter().filter(may_exist).collect(),
        },
        goals,
    };
    let in_memory = match record_recovery {
        Some(Recovery::InMemory(why)) => Some(why),
        _ => None,
    };
    Ok(Opened { record, archive, backup, in_memory, warnings, stored })
}

fn warning_for(database: &str, recovery: &Recovery, cost: &str) -> String {
    match recovery {
        Recovery::SetAside(file) => {
            format!("Longhaul's {database} was damaged, and has been set aside as {}. {cost}", file.display())
        }
        Recovery::InMemory(why) => format!(
            "Longhaul cannot write its {database} ({why}), and guards from memory. Once it can be written: longhaulctl daemon restart"
        ),
    }
}
