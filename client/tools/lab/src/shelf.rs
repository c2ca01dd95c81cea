//! The lab's records, one JSON file each. They are a stored format: a new field needs a default.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use longhaul_system::private;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Lab, LabError, Result, refuse};

const FORMAT: u32 = 1;
const SIZE_LIMIT: usize = 64 << 20;

pub trait Record: Serialize + DeserializeOwned {
    const KIND: &str;

    fn id(&self) -> &str;
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    record: T,
}

/// The lab for ourselves alone. Its work folder goes with it.
pub(crate) struct Turn {
    pub(crate) work: PathBuf,
    _lock: File,
}

impl Drop for Turn {
    fn drop(&mut self) {
        remove_tree(&self.work);
    }
}

/// Best effort: what is left goes at the next turn. A check may have closed its folders to us.
pub(crate) fn remove_tree(folder: &Path) {
    fn open_up(folder: &Path) {
        _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
        folders_in(folder).iter().for_each(|inner| open_up(inner));
    }
    let near: Vec<_> = folders_in(folder)
        .iter()
        .flat_map(|inner| folders_in(inner))
        .flat_map(|inner| folders_in(&inner))
        .collect();
    near.par_iter().for_each(|inner| _ = fs::remove_dir_all(inner));
    if fs::remove_dir_all(folder).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
        open_up(folder);
        _ = fs::remove_dir_all(folder);
    }
}

/// No symlink counts.
fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect()
}

impl Lab<'_> {
    pub(crate) fn lock(&self, waits: bool) -> Result<Option<Turn>> {
        private::create_folder(&self.folder)?;
        let lock = private::open(&self.folder.join("lock"))?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) if waits => lock.lock()?,
            Err(fs::TryLockError::WouldBlock) => return Ok(None),
            locked => locked.map_err(io::Error::from)?,
        }
        let turn = Turn { work: self.folder.join("work"), _lock: lock };
        remove_tree(&turn.work);
        private::create_folder(&turn.work)?;
        self.finish_journal()?;
        Ok(Some(turn))
    }

    pub(crate) fn turn(&self) -> Result<Turn> {
        self.lock(false)?.map_or_else(
            || refuse("the lab is at work on this project already; try again when it has finished"),
            Ok,
        )
    }

    /// Finishes what a killed process left, unless another is at work.
    pub fn tidy(&self) -> Result<()> {
        if self.folder.exists() { self.lock(self.journal_file().exists()).map(drop) } else { Ok(()) }
    }

    pub(crate) fn keep<T: Record>(&self, record: &T) -> Result<()> {
        let folder = self.folder.join(T::KIND);
        private::create_folder(&folder)?;
        let json = serde_json::to_vec(&Stored { format: FORMAT, record }).map_err(io::Error::other)?;
        Ok(private::replace(&folder.join(format!("{}.json", record.id())), &json)?)
    }

    /// Those whose ids start so.
    pub fn records<T: Record>(&self, start: &str) -> Result<Vec<T>> {
        let start = start.trim().to_lowercase();
        let files = self.folder.join(T::KIND).read_dir().into_iter().flatten().flatten();
        let is_it = |entry: &fs::DirEntry| {
            entry.file_name().to_str().is_some_and(|name| name.starts_with(&start) && name.ends_with(".json"))
        };
        let read = |entry: fs::DirEntry| {
            let unusable = |why: &str| {
                LabError::Refused(format!(
                    "the record `{}` {why}; it was left as it is",
                    entry.path().display()
                ))
            };
            let stored: Stored<serde_json::Value> =
                serde_json::from_slice(&longhaul_system::files::read(&entry.path(), SIZE_LIMIT)?)
                    .map_err(|_| unusable("is damaged"))?;
            if stored.format > FORMAT {
                return Err(unusable("is from a newer Longhaul"));
            }
            serde_json::from_value(stored.record).map_err(|_| unusable("is damaged"))
        };
        files.filter(is_it).map(read).collect()
    }

    pub fn record<T: Record>(&self, id: &str) -> Result<T> {
        let mut found = self.records(id)?;
        match (found.pop(), found.is_empty() && !id.trim().is_empty()) {
            (Some(only), true) => Ok(only),
            (Some(_), false) => Err(LabError::Misuse(format!("`{id}` is not enough of an id"))),
            (None, _) => refuse(format!(
                "this project's lab has nothing with the id `{id}`; `longhaulctl lab list` lists what it has"
            )),
        }
    }
}
