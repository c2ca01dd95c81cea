//! Expiry and purging for the files beside the two databases.

mod projects;

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use longhaul_hosts::adapter;
use longhaul_record::{Redacted, SessionHead};
use longhaul_store::Needle;
use longhaul_system::{clock, files, private};
use projects::ProjectFiles;

use crate::purge::Erased;
use crate::{Answer, Engine};

/// A larger file is not searched, and counts as holding whatever is looked for.
const SIZE_LIMIT: usize = 64 << 20;
/// In milliseconds. A file that is younger may be about to be read or renamed.
const IN_USE_TIME: i64 = 60_000;

/// Decides what is too old, and remembers the oldest of the rest.
struct Cutoff {
    before: i64,
    oldest_kept: Option<i64>,
}

impl Cutoff {
    fn has_passed(&mut self, time: i64) -> bool {
        if time >= self.before {
            self.oldest_kept = Some(self.oldest_kept.map_or(time, |oldest| oldest.min(time)));
        }
        time < self.before
    }

    fn is_old(&mut self, file: &Path) -> bool {
        changed_at(file).is_some_and(|time| self.has_passed(time))
    }

    /// Has the next expiry come soon.
    fn retry(&mut self) {
        self.has_passed(self.before);
    }
}

impl Engine {
    /// Deletes what was written before a time. Returns when the oldest of the rest was written.
    pub(crate) fn expire_files(&self, before: i64) -> Answer<Option<i64>> {
        let mut cutoff = Cutoff { before, oldest_kept: None };
        for file in self.folders.set_aside() {
            if set_aside_at(&file).is_some_and(|time| cutoff.has_passed(time)) {
                _ = fs::remove_file(file);
            }
        }
        let older_log = self.folders.log().with_added_extension("1");
        for file in self.passing_files()?.into_iter().chain([older_log]) {
            if !cutoff.is_old(&file) {
                continue;
            }
            if changed_at(&file).is_some_and(|time| clock::now() - time < IN_USE_TIME) {
                cutoff.retry();
            } else {
                _ = fs::remove_file(file);
            }
        }
        for project in entries(&self.folders.projects()) {
            if let Err(error) = ProjectFiles(project).expire(&mut cutoff) {
                tracing::error!(kind = %error.kind(), "cannot expire a project's files");
                cutoff.retry();
            }
        }
        Ok(cutoff.oldest_kept)
    }

    /// Deletes the files that may hold some of a session.
    pub(crate) fn erase_files_of(&self, head: &SessionHead, erased: &mut Erased) {
        self.delete_set_aside(erased);
        if let Some(transcript) = &head.transcript {
            for file in adapter(head.host).temporary_files(transcript) {
                erased.delete(&file);
            }
        }
    }

    /// Takes a string out of every file, and notes each one that still holds it.
    pub(crate) fn erase_from_files(&self, needle: &Needle, erased: &mut Erased) -> Answer<()> {
        self.delete_set_aside(erased);
        for file in self.passing_files()?.iter().filter(|file| holds(file, needle)) {
            erased.delete(file);
        }
        let log = self.folders.log();
        for file in [log.with_added_extension("1"), log, self.folders.start_errors()] {
            if holds(&file, needle) {
                erased.note(&file, erase_from_log(&file, needle));
            }
        }
        for project in entries(&self.folders.projects()) {
            ProjectFiles(project).purge(needle, erased);
        }
        // These repeat the person's settings and folders, and Longhaul could not work if they were altered.
        let settings = [self.folders.last_good_config(), self.folders.search_path()];
        let copies = [self.folders.setup_records(), self.folders.backup()].map(|folder| entries(&folder));
        erased
            .still_in
            .extend(settings.into_iter().chain(copies.concat()).filter(|file| holds(file, needle)));
        if self.keeper.store.names_a_place(needle)? {
            erased.still_in.push(self.folders.database());
        }
        Ok(())
    }

    /// A damaged database can be neither searched nor edited with any certainty, so it goes whole.
    fn delete_set_aside(&self, erased: &mut Erased) {
        for file in self.folders.set_aside() {
            erased.delete(&file);
        }
    }

    /// Files that are needed only for a moment, and that a crash leaves behind.
    fn passing_files(&self) -> Answer<BTreeSet<PathBuf>> {
        let mut transcripts = self.keeper.store.transcripts()?;
        // The sessions of one project share a folder, which need be listed only once.
        transcripts.sort_by(|one, other| one.1.cmp(&other.1));
        transcripts.dedup_by(|one, other| one.0 == other.0 && one.1.parent() == other.1.parent());
        let substitutes = transcripts.iter().flat_map(|(host, file)| adapter(*host).temporary_files(file));
        Ok(substitutes
            .chain(entries(&self.folders.backup()).into_iter().filter(|file| is_draft(file)))
            .collect())
    }
}

impl Erased {
    /// Counts a file that was put right, and names one that could not be.
    fn note(&mut self, file: &Path, outcome: std::io::Result<()>) {
        match outcome {
            Ok(()) => self.places += 1,
            Err(_) => self.still_in.push(file.to_owned()),
        }
    }

    fn delete(&mut self, file: &Path) {
        self.note(file, fs::remove_file(file));
    }
}

/// In place, since the daemon has the file open.
fn erase_from_log(file: &Path, needle: &Needle) -> std::io::Result<()> {
    let mut text = Redacted::read_back(String::from_utf8_lossy(&files::read(file, SIZE_LIMIT)?).into_owned());
    needle.erase(&mut text);
    let mut opened = private::open(file)?;
    opened.set_len(0)?;
    opened.write_all(text.as_bytes())
}

/// Whether a file holds the string, as it is or inside JSON. One that cannot be read may hold it.
fn holds(file: &Path, needle: &Needle) -> bool {
    match files::read(file, SIZE_LIMIT) {
        Ok(bytes) => {
            let text = String::from_utf8_lossy(&bytes);
            needle.is_in(&text) || needle.in_json().is_in(&text)
        }
        Err(error) => error.kind() != std::io::ErrorKind::NotFound,
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Whether it is what [`private::replace`] writes first.
fn is_draft(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "new")
}

fn changed_at(file: &Path) -> Option<i64> {
    file.symlink_metadata().and_then(|found| found.modified()).ok().map(clock::milliseconds)
}

/// The time in the name of a damaged database, or of its log.
fn set_aside_at(file: &Path) -> Option<i64> {
    let ending = file.extension()?.to_str()?.strip_prefix("damaged-")?;
    ending.split('-').next()?.parse().ok()
}
