//! Changes to a person's files that have been worked out, and not yet made.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use crate::notes::{Note, Notes};
use crate::{SetupError, files};

/// It displays as a description of the changes.
#[derive(Debug)]
#[must_use]
pub struct Plan {
    pub(crate) edits: Vec<Edit>,
    /// As they will be afterwards.
    pub(crate) notes: Notes,
}

#[derive(Debug)]
pub(crate) struct Edit {
    pub(crate) file: PathBuf,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// What changes in a file that is not all ours.
    pub(crate) details: Vec<String>,
    pub(crate) folders_to_remove: Vec<PathBuf>,
}

impl Plan {
    pub(crate) fn new(notes: Notes) -> Self {
        Self { edits: Vec::new(), notes }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// The note on a file that is about to be changed. It starts afresh unless something of ours is there already.
    pub(crate) fn note_on(&mut self, file: &Path, before: Option<&str>, holds_ours: bool) -> &mut Note {
        let note = self.notes.by_file.entry(file.to_owned()).or_default();
        if !holds_ours {
            *note = Note {
                made_file: before.is_none(),
                made_folders: files::missing_folders(file),
                ..Note::default()
            };
        }
        note
    }

    pub(crate) fn change(
        &mut self,
        file: &Path,
        before: Option<String>,
        after: Option<String>,
        details: Vec<String>,
    ) {
        let made_folders =
            self.notes.by_file.get(file).map(|note| note.made_folders.clone()).unwrap_or_default();
        if before != after {
            self.edits.push(Edit {
                file: file.to_owned(),
                before,
                after,
                details,
                folders_to_remove: made_folders,
            });
        }
    }

    /// Writes a file that is all ours, or without content deletes it.
    pub(crate) fn own(&mut self, file: &Path, content: Option<String>) -> Result<(), SetupError> {
        let before = files::read(file)?;
        if content.is_some() {
            self.note_on(file, before.as_deref(), before.is_some()).is_all_ours = true;
        }
        self.change(file, before, content, Vec::new());
        Ok(())
    }

    pub fn apply(&self) -> Result<(), SetupError> {
        for edit in &self.edits {
            if files::read(&edit.file)? != edit.before {
                return Err(SetupError::ChangedMeanwhile(edit.file.clone()));
            }
        }
        // Whenever something of ours is in a file, the notes on it are on disk.
        let is_removal = self.notes.by_file.is_empty();
        if !is_removal && (!self.is_empty() || !self.notes.is_saved()) {
            self.notes.save()?;
        }
        for Edit { file, after, .. } in &self.edits {
            after.as_ref().map_or_else(|| files::remove(file), |text| files::write(file, text.as_bytes()))?;
        }
        let deleted = self.edits.iter().filter(|edit| edit.after.is_none());
        let mut folders: Vec<_> = deleted.flat_map(|edit| &edit.folders_to_remove).collect();
        folders.sort();
        // A folder that the host has filled since is not ours to remove, and this then fails.
        folders.into_iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
        if is_removal { self.notes.save() } else { Ok(()) }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Edit { file, before, after, details, .. } in &self.edits {
            let file = file.display();
            match (before, after) {
                (None, _) => writeln!(out, "Create {file}"),
                (_, None) => writeln!(out, "Delete {file}, which setup created"),
                _ if details.is_empty() => writeln!(out, "Update {file}"),
                _ => writeln!(out, "Change {file}, keeping every other setting"),
            }?;
            details.iter().try_for_each(|detail| writeln!(out, "  {detail}"))?;
        }
        Ok(())
    }
}
