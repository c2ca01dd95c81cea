//! The store of checkpoints: content-addressed, compressed and encrypted.

mod cipher;
mod contents;
mod log;
mod purge;
mod retention;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::time::Duration;

pub(crate) use cipher::Cipher;
pub(crate) use contents::Batch;
use longhaul_store::{CheckpointStore, HashName};
use longhaul_system::{Folders, clock};
use nix::sys::statvfs::statvfs;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::error::{AtPath, CheckpointError, Result};

/// No content is stored once the disk has less room than this, or than a twentieth of its size if that is less.
const DISK_RESERVE: u64 = 1 << 30;

/// How much is kept, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    pub max_age: Duration,
    /// In bytes.
    pub max_size: u64,
}

/// The checkpoints of all projects, and the content that they refer to.
pub struct Vault {
    store: CheckpointStore,
    pub(crate) cipher: Cipher,
    pub(crate) folders: Folders,
    bounds: Mutex<Bounds>,
    /// For each project that is being tracked: how many bytes of its present files are kept.
    tracked: Mutex<HashMap<i64, u64>>,
    /// Shared by those who have stored content that nothing refers to yet. A sweep begins only while nobody has it.
    writing: RwLock<()>,
    /// Held by the one who expires or purges.
    sweeping: Mutex<()>,
    /// During a sweep: the contents and chunks that have been stored or relied on since it began.
    spared: Mutex<Option<HashSet<HashName>>>,
    /// How many bytes have been stored since the size was last compared with its bound.
    unchecked_bytes: AtomicU64,
    /// An earlier store that was damaged or had lost its key, and was put aside when this one was opened.
    pub set_aside: Option<PathBuf>,
}

impl Vault {
    /// Opens the store, and makes it and its key if they are missing.
    pub fn open(folders: &Folders, bounds: Bounds) -> Result<Self> {
        let (cipher, file) = (Cipher::open(&folders.checkpoint_key())?, folders.checkpoints());
        let open = || {
            let store = CheckpointStore::open(&file)?;
            let projects = store.projects()?;
            if !projects.is_empty()
                && projects.iter().all(|row| cipher.open_bytes(&row.body, &row.name).is_err())
            {
                return Err(CheckpointError::Damaged);
            }
            Ok(store)
        };
        let (store, set_aside) = match open() {
            Err(error) if error.is_damage() => {
                let aside = put_aside(&file)?;
                (open()?, Some(aside))
            }
            opened => (opened?, None),
        };
        Ok(Self {
            store,
            cipher,
            folders: folders.clone(),
            bounds: Mutex::new(bounds),
            tracked: Mutex::default(),
            writing: RwLock::default(),
            sweeping: Mutex::default(),
            spared: Mutex::default(),
            unchecked_bytes: AtomicU64::new(0),
            set_aside,
        })
    }

    /// Changes the bounds. The next expiry applies them.
    pub fn set_bounds(&self, bounds: Bounds) {
        *self.bounds.lock() = bounds;
    }

    /// The size of the store in bytes.
    pub fn size(&self) -> Result<u64> {
        Ok(self.store.size()?)
    }

    /// Keeps a sweep from beginning, so that content which is stored meanwhile stays until something refers to it.
    pub(crate) fn hold(&self) -> RwLockReadGuard<'_, ()> {
        self.writing.read_recursive()
    }

    /// Fails if storing this many bytes would leave the disk nearly full.
    #[allow(clippy::useless_conversion, reason = "the counts have 32 bits on macOS")]
    fn check_disk(&self, bytes: u64) -> Result<()> {
        let disk = statvfs(&self.folders.data).map_err(Into::into).at(&self.folders.data)?;
        let size_of = |blocks| u64::from(blocks).saturating_mul(u64::from(disk.fragment_size()));
        // The bytes are in the write-ahead log too, for a moment.
        let needed = 2 * bytes + DISK_RESERVE.min(size_of(disk.blocks()) / 20);
        if size_of(disk.blocks_available()) < needed { Err(CheckpointError::DiskNearlyFull) } else { Ok(()) }
    }

    /// How many more bytes of present files may be kept.
    ///
    /// Those of all projects may take half of the store, so that they leave room for the past. A little can always be
    /// added, so that a large data set does not keep the person's next edit out.
    pub(crate) fn room_for_present_files(&self) -> u64 {
        const ALWAYS: u64 = 32 << 20;
        let max_size = self.bounds.lock().max_size;
        (max_size / 2).saturating_sub(self.tracked.lock().values().sum()).max(ALWAYS.min(max_size / 4))
    }

    /// Counts present files of a project that have been kept, or with a negative number, those that have gone.
    pub(crate) fn count_present(&self, project: i64, bytes: i64) {
        let mut tracked = self.tracked.lock();
        let total = tracked.entry(project).or_default();
        *total = total.saturating_add_signed(bytes);
    }

    /// Notes that nobody tracks the project any more, so that it can expire.
    pub(crate) fn release(&self, project: i64) {
        self.tracked.lock().remove(&project);
    }
}

impl CheckpointError {
    fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged) || matches!(self, Self::Store(error) if error.is_damage())
    }
}

/// Renames a database with its logs, and returns its new name.
fn put_aside(file: &Path) -> Result<PathBuf> {
    let aside = file.with_extension(format!("db.damaged-{}", clock::now()));
    for ending in ["-wal", "-shm", ""] {
        let with_ending =
            |path: &Path| PathBuf::from(OsString::from_iter([path.as_os_str(), ending.as_ref()]));
        if with_ending(file).exists() {
            fs::rename(with_ending(file), with_ending(&aside)).at(file)?;
        }
    }
    Ok(aside)
}
