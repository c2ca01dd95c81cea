//! Expiry and purging for the files beside the two databases.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use longhaul_hosts::adapter;
use longhaul_record::{Needle, Redacted, SessionHead};
use longhaul_store::Store;
use longhaul_system::{Folders, clock, files, private};

use super::outcome::{Cutoff, Erased, changed_at};
use super::project_files::{ProjectFiles, SIZE_LIMIT, entries, holds, is_draft};
use crate::error::Result;

/// A file that is younger than this many milliseconds may be about to be read or renamed.
const IN_USE_TIME: i64 = 60_000;

/// Deletes the files that are too old.
pub(super) fn expire(folders: &Folders, record: &Store, cutoff: &mut Cutoff) -> Result<()> {
    for file in folders.set_aside() {
        if set_aside_at(&file).is_some_and(|time| cutoff.is_old(time)) {
            _ = fs::remove_file(file);
        }
    }
    let older_log = folders.log().with_added_extension("1");
    for file in temporary_files(folders, record)?.into_iter().chain([older_log]) {
        if !cutoff.is_old_file(&file) {
            continue;
        }
        if changed_at(&file).is_some_and(|time| clock::now() - time < IN_USE_TIME) {
            cutoff.retry_soon();
        } else {
            _ = fs::remove_file(file);
        }
    }
    for project in entries(&folders.projects()) {
        if let Err(error) = ProjectFiles(project).expire(cutoff) {
            tracing::error!(kind = %error.kind(), "cannot expire a project's files");
            cutoff.retry_soon();
        }
    }
    Ok(())
}

/// Deletes the files that may hold some of a session.
pub(super) fn erase_session(folders: &Folders, head: &SessionHead, erased: &mut Erased) {
    let of_host =
        head.transcript.iter().flat_map(|transcript| adapter(head.host).temporary_files(transcript));
    for file in folders.set_aside().into_iter().chain(of_host) {
        erased.delete(&file);
    }
}

/// Takes a string out of every file, and notes each one that still holds it.
pub(super) fn erase_string(
    folders: &Folders,
    record: &Store,
    needle: &Needle,
    erased: &mut Erased,
) -> Result<()> {
    // A damaged database that was set aside can be neither searched nor edited with any certainty, so it goes whole.
    let temporary = temporary_files(folders, record)?.into_iter().filter(|file| holds(file, needle));
    for file in folders.set_aside().into_iter().chain(temporary) {
        erased.delete(&file);
    }
    for file in [folders.log().with_added_extension("1"), folders.log(), folders.start_errors()] {
        if holds(&file, needle) {
            erased.note(&file, erase_from_log(&file, needle));
        }
    }
    for project in entries(&folders.projects()) {
        ProjectFiles(project).purge(needle, erased);
    }
    // These repeat the person's settings and folders. They are only named, since Longhaul needs them unaltered.
    let settings = [folders.last_good_config(), folders.search_path()];
    let copies = [folders.setup_records(), folders.backup()].map(|folder| entries(&folder));
    erased.still_in.extend(settings.into_iter().chain(copies.concat()).filter(|file| holds(file, needle)));
    if record.names_a_place(needle)? {
        erased.still_in.push(folders.database());
    }
    Ok(())
}

/// The files that are needed only for a moment, and that a crash leaves behind.
fn temporary_files(folders: &Folders, record: &Store) -> Result<BTreeSet<PathBuf>> {
    let mut transcripts = record.transcripts()?;
    // The sessions of one project share a folder, which need be listed only once.
    transcripts.sort_by(|one, other| one.1.cmp(&other.1));
    transcripts.dedup_by(|one, other| one.0 == other.0 && one.1.parent() == other.1.parent());
    let of_hosts = transcripts.iter().flat_map(|(host, file)| adapter(*host).temporary_files(file));
    Ok(of_hosts.chain(entries(&folders.backup()).into_iter().filter(|file| is_draft(file))).collect())
}

/// Edits the file in place, since the daemon has it open.
fn erase_from_log(file: &Path, needle: &Needle) -> std::io::Result<()> {
    let mut text = Redacted::read_back(String::from_utf8_lossy(&files::read(file, SIZE_LIMIT)?).into_owned());
    needle.erase(&mut text);
    let mut opened = private::open(file)?;
    opened.set_len(0)?;
    opened.write_all(text.as_bytes())
}

/// The time in the name of a damaged database that was set aside, or of its log.
fn set_aside_at(file: &Path) -> Option<i64> {
    let ending = file.extension()?.to_str()?.strip_prefix("damaged-")?;
    ending.split('-').next()?.parse().ok()
}
