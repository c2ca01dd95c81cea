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

/// Something that the lab stores, in a folder named `KIND`.
pub trait Record: Serialize + DeserializeOwned {
    const KIND: &str;

    fn id(&self) -> &str;
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    record: T,
}

/// Exclusive use of a project's lab. Dropping it removes the work folder.
pub(crate) struct LabLock {
    pub(crate) work: PathBuf,
    _lock: File,
}

impl Drop for LabLock {
    fn drop(&mut self) {
        remove_tree(&self.work);
    }
}

/// Removes a folder, even if a check has taken away our permissions in it. Whatever is left is removed when the lab is
/// next locked.
pub(crate) fn remove_tree(folder: &Path) {
    fn open_up(folder: &Path) {
        _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
        for inner in folders_in(folder) {
            open_up(&inner);
        }
    }
    // The folders three levels down are removed in parallel first.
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

/// The folders in `folder`, without symlinks to folders.
fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect()
}

impl Lab<'_> {
    fn try_lock(&self, waits: bool) -> Result<Option<LabLock>> {
        private::create_folder(&self.folder)?;
        let lock = private::open(&self.folder.join("lock"))?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) if waits => lock.lock()?,
            Err(fs::TryLockError::WouldBlock) => return Ok(None),
            locked => locked.map_err(io::Error::from)?,
        }
        let lock = LabLock { work: self.folder.join("work"), _lock: lock };
        remove_tree(&lock.work);
        private::create_folder(&lock.work)?;
        self.finish_journal()?;
        Ok(Some(lock))
    }

    pub(crate) fn lock(&self) -> Result<LabLock> {
        self.try_lock(false)?.map_or_else(
            || refuse("the lab is at work on this project already; try again when it has finished"),
            Ok,
        )
    }

    /// Finishes what a killed process left, unless another is at work.
    pub fn recover(&self) -> Result<()> {
        if self.folder.exists() { self.try_lock(self.journal_file().exists()).map(drop) } else { Ok(()) }
    }

    pub(crate) fn save<T: Record>(&self, record: &T) -> Result<()> {
        let folder = self.folder.join(T::KIND);
        private::create_folder(&folder)?;
        let json = serde_json::to_vec(&Stored { format: FORMAT, record }).map_err(io::Error::other)?;
        Ok(private::replace(&folder.join(format!("{}.json", record.id())), &json)?)
    }

    /// The records whose ids begin with `start`.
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

    /// The one record whose id begins with `id`.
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
