//! Makes an undo all or nothing, through a crash too.
//!
//! New files are first written beside their places, under hidden names. Then the undo is nothing but renames and changes
//! of mode, each of which can be reversed without any room on the disk. The journal lists them before the first is made.
//! If it is found at a start, they are reversed. If it has been marked as done, only the hidden files are left to delete.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use longhaul_system::{Folders, files, private};
use longhaul_worktree::path_bytes;
use serde::{Deserialize, Serialize};

use crate::error::{AtPath, CheckpointError, Result};
use crate::vault::Cipher;

const LABEL: &str = "journal";
const JOURNAL: &str = "journal";
const DONE: &str = "done";
const SIZE_LIMIT: usize = 1 << 30;

/// All that an undo does to the disk, in order.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    /// Folders that are made writable first.
    pub(super) unlocked: Vec<ModeChange>,
    /// What goes, each to its hidden name, the deepest first.
    pub(super) taken_away: Vec<Rename>,
    /// What comes, each from its hidden name, the deepest last.
    pub(super) put: Vec<Rename>,
    /// The modes that are set last, the deepest first.
    pub(super) modes: Vec<ModeChange>,
    /// The modes of the folders that hold hidden files, which are set once those have been deleted.
    pub(super) relocked: Vec<ModeChange>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Rename {
    #[serde(with = "path_bytes")]
    pub(super) path: PathBuf,
    #[serde(with = "path_bytes")]
    pub(super) hidden: PathBuf,
    /// For what comes: how the hidden file is recognised once it has been written.
    pub(super) identity: Option<Identity>,
    /// For what goes: it is not deleted at the end.
    pub(super) is_kept: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ModeChange {
    #[serde(with = "path_bytes")]
    pub(super) path: PathBuf,
    pub(super) from: u16,
    pub(super) to: u16,
}

/// An inode, with the size and the time of its last write unless it is a folder. A rename changes none of them.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity(u64, Option<(u64, i64, i64)>);

impl Identity {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let found = path.symlink_metadata().ok()?;
        Some(Self(found.ino(), (!found.is_dir()).then(|| (found.len(), found.mtime(), found.mtime_nsec()))))
    }
}

impl Journal {
    /// Writes the journal, so that it outlives a power cut.
    pub(super) fn write(&self, folders: &Folders, cipher: &Cipher) -> Result<()> {
        let (folder, sealed) = (folders.undo(), cipher.seal(self, LABEL)?);
        let write = || {
            private::create_folder(&folder)?;
            let draft = folder.join(JOURNAL).with_extension("new");
            let mut file = private::open(&draft)?;
            file.set_len(0)?;
            file.write_all(&sealed)?;
            file.sync_all()?;
            fs::rename(draft, folder.join(JOURNAL))?;
            File::open(&folder)?.sync_all()
        };
        write().at(&folder)
    }

    /// Marks the undo as done. From here on it is never reversed.
    pub(super) fn commit(folders: &Folders) -> Result<()> {
        let folder = folders.undo();
        fs::rename(folder.join(JOURNAL), folder.join(DONE)).at(&folder)?;
        // The mark is there either way, and only a power cut could still lose it.
        _ = File::open(&folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Deletes what was taken away, and then the journal.
    pub(super) fn clean_up(&self, folders: &Folders) -> Result<()> {
        delete_hidden(&self.taken_away)?;
        self.relocked.iter().try_for_each(ModeChange::make)?;
        remove(&folders.undo().join(DONE))
    }

    /// Reverses as much as has been done, and deletes the journal. It can be repeated after a crash of its own.
    pub(super) fn roll_back(&self, folders: &Folders) -> Result<()> {
        self.modes.iter().rev().try_for_each(ModeChange::reverse)?;
        for Rename { path, hidden, identity, .. } in self.put.iter().rev() {
            let is_empty = || {
                !path.is_dir()
                    || path.is_symlink()
                    || path.read_dir().is_ok_and(|mut inside| inside.next().is_none())
            };
            // What somebody has written to since is theirs now, and stays.
            if identity.is_some() && Identity::of(path) == *identity && is_empty() {
                fs::rename(path, hidden).at(path)?;
            }
        }
        for Rename { path, hidden, .. } in
            self.taken_away.iter().rev().filter(|rename| exists(&rename.hidden))
        {
            let free = if exists(path) { path.with_added_extension("before-undo") } else { path.clone() };
            fs::rename(hidden, &free).at(&free)?;
        }
        delete_hidden(&self.put)?;
        self.unlocked.iter().rev().try_for_each(ModeChange::reverse)?;
        remove(&folders.undo().join(JOURNAL))
    }
}

impl ModeChange {
    pub(super) fn make(&self) -> Result<()> {
        set_mode(&self.path, self.to)
    }

    fn reverse(&self) -> Result<()> {
        let is_made =
            self.path.symlink_metadata().is_ok_and(|found| found.mode() & 0o7777 == u32::from(self.to));
        if is_made && !self.path.is_symlink() { set_mode(&self.path, self.from) } else { Ok(()) }
    }
}

fn delete_hidden(renames: &[Rename]) -> Result<()> {
    renames.iter().filter(|rename| !rename.is_kept).try_for_each(|rename| remove(&rename.hidden))
}

fn set_mode(path: &Path, mode: u16) -> Result<()> {
    if files::real(path) != path {
        return Err(CheckpointError::Refused(format!("`{}` leads through a link now", path.display())));
    }
    fs::set_permissions(path, Permissions::from_mode(mode.into())).at(path)
}

pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Deletes whatever is at the path, if anything is.
fn remove(path: &Path) -> Result<()> {
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    match if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() != io::ErrorKind::NotFound && exists(path) => Err(error).at(path),
        _ => Ok(()),
    }
}

/// Reverses an undo that a crash cut short, or tidies up after one that was done. Call it before any project is tracked.
///
/// Returns whether one was reversed.
pub fn finish_interrupted_undo(folders: &Folders) -> Result<bool> {
    let (folder, mut was_reversed) = (folders.undo(), false);
    for name in [JOURNAL, DONE].into_iter().filter(|name| exists(&folder.join(name))) {
        let sealed = files::read(&folder.join(name), SIZE_LIMIT).at(&folder)?;
        let journal: Journal = Cipher::open(&folders.checkpoint_key())?.unseal(&sealed, LABEL)?;
        was_reversed |= name == JOURNAL;
        if name == JOURNAL { journal.roll_back(folders)? } else { journal.clean_up(folders)? }
    }
    remove(&folder)?;
    Ok(was_reversed)
}

/// Whether an earlier undo has left a journal that could not be worked off.
pub(super) fn is_pending(folders: &Folders) -> bool {
    exists(&folders.undo().join(JOURNAL))
}
