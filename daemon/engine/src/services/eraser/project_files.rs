//! Expiry and purging for the files that review and the lab keep for one project.
//!
//! They write these files in the person's own process, so the daemon takes their locks, and edits their JSON
//! field by field.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use longhaul_record::{Needle, Redacted};
use longhaul_system::{files, private};
use serde_json::{Value, json};

use super::outcome::{Cutoff, Erased};

/// A larger file is not searched, and counts as holding whatever is looked for.
pub(super) const SIZE_LIMIT: usize = 64 << 20;

/// The folder of one project.
pub(super) struct ProjectFiles(pub(super) PathBuf);

impl ProjectFiles {
    /// Deletes what is too old. The person's own work stays: suppressions, feedback, and the diff of an unapplied patch.
    pub(super) fn expire(&self, cutoff: &mut Cutoff) -> io::Result<()> {
        for file in self.caches() {
            if cutoff.is_old_file(&file) {
                fs::remove_file(file)?;
            }
        }
        // One record that is damaged must not keep the others from expiring.
        let of_lab = self.expire_lab(cutoff);
        self.edit_ledger(|ledger| {
            if let Some(verdicts) = ledger.get_mut("verdicts").and_then(Value::as_object_mut) {
                verdicts.retain(|_, entry| !entry["at"].as_i64().is_some_and(|at| cutoff.is_old(at)));
            }
        })
        .and(of_lab)
    }

    fn expire_lab(&self, cutoff: &mut Cutoff) -> io::Result<()> {
        let mut find_old = || {
            let mut old = [self.lab_records(), self.lab_copies()].concat();
            old.retain(|file| cutoff.is_old_file(file) && !is_bare_patch(file));
            old
        };
        // The lab refuses to work while its lock is taken, so the lock is taken only when there is something to delete.
        if find_old().is_empty() {
            return Ok(());
        }
        let Some(_lock) = self.idle_lab()? else {
            cutoff.retry_soon();
            return Ok(());
        };
        let mut outcome = Ok(());
        for file in find_old() {
            let expired = match unapplied_patch(&file) {
                Some(mut patch) => {
                    drop_run(&mut patch);
                    write_json(&file, &patch)
                }
                None if file.is_dir() => remove_copy(&file),
                None => fs::remove_file(&file),
            };
            outcome = outcome.and(expired);
        }
        outcome
    }

    /// Takes a string out of every file, or deletes the file.
    pub(super) fn purge(&self, needle: &Needle, erased: &mut Erased) {
        for file in self.caches().iter().filter(|file| holds(file, needle)) {
            erased.delete(file);
        }
        let ledger = self.0.join("review.json");
        if holds(&ledger, needle) {
            erased.note(&ledger, self.edit_ledger(|ledger| erase_from_ledger(ledger, needle)));
        }
        let lab = self.0.join("lab");
        if !lab.exists() {
            return;
        }
        let Ok(Some(_lock)) = self.idle_lab() else {
            erased.still_in.push(lab);
            return;
        };
        for folder in self.lab_copies() {
            if remove_copy(&folder).is_err() {
                erased.still_in.push(folder);
            }
        }
        for file in self.lab_records().iter().filter(|file| holds(file, needle)) {
            purge_record(file, needle, erased);
        }
    }

    /// The files that can simply be deleted: the review's outlines, which it makes again, and drafts that a crash has left.
    fn caches(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.0);
        files.retain(|file| file.ends_with("outlines") || is_draft(file));
        files
    }

    fn lab_records(&self) -> Vec<PathBuf> {
        ["lab/patches", "lab/evaluations"].map(|folder| entries(&self.0.join(folder))).concat()
    }

    /// The copies of the project's files that a killed run has left.
    fn lab_copies(&self) -> Vec<PathBuf> {
        let folders = ["lab/work", "lab/journal"].map(|folder| self.0.join(folder));
        folders.into_iter().filter(|folder| folder.is_dir()).collect()
    }

    /// The lab's lock, unless the lab is at work or has left a change half made, which only it can finish.
    fn idle_lab(&self) -> io::Result<Option<File>> {
        let lock = private::open(&self.0.join("lab/lock"))?;
        let is_idle = lock.try_lock().is_ok() && !self.0.join("lab/journal/intent.json").exists();
        Ok(is_idle.then_some(lock))
    }

    fn edit_ledger(&self, edit: impl FnOnce(&mut Value)) -> io::Result<()> {
        let file = self.0.join("review.json");
        if !file.exists() {
            return Ok(());
        }
        let lock = private::open(&file.with_extension("lock"))?;
        lock.try_lock()?;
        let before = read_json(&file)?;
        let mut after = before.clone();
        edit(&mut after);
        if after == before { Ok(()) } else { write_json(&file, &after) }
    }
}

/// Erases from the reasons and paths. An entry is found by its id, so a suppression still holds without its words.
fn erase_from_ledger(ledger: &mut Value, needle: &Needle) {
    let lists = ledger.as_object_mut().into_iter().flat_map(|lists| lists.values_mut());
    for entry in lists.filter_map(Value::as_object_mut).flat_map(|list| list.values_mut()) {
        for field in ["reason", "path"] {
            erase_from_field(entry.get_mut(field), needle);
        }
    }
}

fn purge_record(file: &Path, needle: &Needle, erased: &mut Erased) {
    let Some(mut stored) = read_json(file).ok().filter(is_patch) else {
        erased.delete(file);
        return;
    };
    let is_in = |value: &Value| !needle.erased_from_json(&value.to_string()).is_empty();
    let patch = &mut stored["record"];
    let names_it =
        patch["files"].as_object().is_some_and(|files| files.keys().any(|path| needle.is_in(path)));
    // A diff with other words in it would no longer apply.
    if names_it || is_in(&patch["diff"]["text"]) {
        erased.deleted_patches.push(patch["id"].as_str().unwrap_or_default().to_owned());
        erased.delete(file);
        return;
    }
    erase_from_field(patch.get_mut("claim"), needle);
    if is_in(&patch["run"]) || is_in(&patch["critiques"]) {
        drop_run(&mut stored);
    }
    erased.note(file, write_json(file, &stored));
}

fn erase_from_field(field: Option<&mut Value>, needle: &Needle) {
    if let Some(Value::String(text)) = field {
        let mut words = Redacted::read_back(std::mem::take(text));
        needle.erase(&mut words);
        *text = words.into_string();
    }
}

fn is_patch(stored: &Value) -> bool {
    stored["record"]["diff"].is_object()
}

fn unapplied_patch(file: &Path) -> Option<Value> {
    let stored = read_json(file).ok().filter(|_| !is_draft(file))?;
    (is_patch(&stored) && stored["record"]["standing"] != "applied").then_some(stored)
}

/// Whether it is an unapplied patch with nothing left to expire.
fn is_bare_patch(file: &Path) -> bool {
    unapplied_patch(file).is_some_and(|stored| stored["record"]["run"].is_null())
}

/// Drops what was learned from running a patch, which must then be verified again before it can be applied.
fn drop_run(stored: &mut Value) {
    stored["record"]["run"] = Value::Null;
    stored["record"]["critiques"] = json!([]);
}

/// Deletes a copy of the project. A check may have taken away our permission to enter its folders.
fn remove_copy(folder: &Path) -> io::Result<()> {
    let mut closed = vec![folder.to_owned()];
    while let Some(inner) = closed.pop() {
        if inner.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            private::create_folder(&inner)?;
            closed.extend(entries(&inner));
        }
    }
    fs::remove_dir_all(folder)
}

fn read_json(file: &Path) -> io::Result<Value> {
    Ok(serde_json::from_slice(&files::read(file, SIZE_LIMIT)?)?)
}

fn write_json(file: &Path, value: &Value) -> io::Result<()> {
    private::replace(file, value.to_string().as_bytes())
}

/// Whether a file holds the string, as it is or inside JSON. One that cannot be read may hold it.
pub(super) fn holds(file: &Path, needle: &Needle) -> bool {
    match files::read(file, SIZE_LIMIT) {
        Ok(bytes) => {
            let text = String::from_utf8_lossy(&bytes);
            needle.is_in(&text) || needle.in_json().is_in(&text)
        }
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Whether the file is the temporary one that [`private::replace`] writes first.
pub(super) fn is_draft(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "new")
}
