//! Changes to a person's files that have been worked out, and not yet made.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use crate::notes::{Note, Notes};
use crate::{SetupError, files};

/// The changes that one setup or uninstall would make. It displays as a description of them for the person.
#[derive(Debug)]
#[must_use]
pub struct SetupPlan {
    pub(crate) changes: Vec<FileChange>,
    /// The notes as they will be after the changes.
    pub(crate) notes: Notes,
}

/// The change to one file. A content of `None` stands for no file.
#[derive(Debug)]
pub(crate) struct FileChange {
    pub(crate) file: PathBuf,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// What changes in a file that is not all ours.
    pub(crate) details: Vec<String>,
    /// The folders that setup made for the file. They are removed if the file is deleted.
    pub(crate) made_folders: Vec<PathBuf>,
}

impl SetupPlan {
    pub(crate) fn new(notes: Notes) -> Self {
        Self { changes: Vec::new(), notes }
    }

    /// Whether the plan changes no file.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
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

    /// Adds a change to the plan, unless the content stays the same.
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
            self.changes.push(FileChange { file: file.to_owned(), before, after, details, made_folders });
        }
    }

    /// Plans to write a file that is all ours, or with no content to delete it.
    pub(crate) fn replace_own_file(
        &mut self,
        file: &Path,
        content: Option<String>,
    ) -> Result<(), SetupError> {
        let before = files::read(file)?;
        if content.is_some() {
            self.note_on(file, before.as_deref(), before.is_some()).is_all_ours = true;
        }
        self.change(file, before, content, Vec::new());
        Ok(())
    }

    /// Makes the changes. It makes none if any of the files has changed since the plan was made.
    pub fn apply(&self) -> Result<(), SetupError> {
        for change in &self.changes {
            if files::read(&change.file)? != change.before {
                return Err(SetupError::ChangedMeanwhile(change.file.clone()));
            }
        }
        // The notes are saved before a setup and removed after an uninstall. So whenever something of ours is in a
        // file, the notes on it are on disk, even after a crash.
        let is_removal = self.notes.by_file.is_empty();
        if !is_removal && (!self.is_empty() || !self.notes.is_saved()) {
            self.notes.save()?;
        }
        for FileChange { file, after, .. } in &self.changes {
            match after {
                Some(text) => files::write(file, text.as_bytes())?,
                None => files::remove(file)?,
            }
        }
        let deleted = self.changes.iter().filter(|change| change.after.is_none());
        let mut folders: Vec<_> = deleted.flat_map(|change| &change.made_folders).collect();
        folders.sort();
        for folder in folders.into_iter().rev() {
            // This fails, as it should, for a folder in which the host has put files since.
            _ = fs::remove_dir(folder);
        }
        if is_removal { self.notes.save() } else { Ok(()) }
    }
}

impl fmt::Display for SetupPlan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for FileChange { file, before, after, details, .. } in &self.changes {
            let file = file.display();
            match (before, after) {
                (None, _) => writeln!(out, "Create {file}"),
                (_, None) => writeln!(out, "Delete {file}, which setup created"),
                _ if details.is_empty() => writeln!(out, "Update {file}"),
                _ => writeln!(out, "Change {file}, keeping every other setting"),
            }?;
            for detail in details {
                writeln!(out, "  {detail}")?;
            }
        }
        Ok(())
    }
}
