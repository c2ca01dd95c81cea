//! What the view knows of one file, link or folder. These types are stored in checkpoints, field by field in order.

use std::fmt;
use std::fs::Metadata;
use std::hash::{Hash, Hasher};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use fnv::FnvHasher;
use longhaul_git::index::Stamp;
use longhaul_git::objects::{id_of_bytes, id_of_file};
use longhaul_system::files::is_missing;
use serde::{Deserialize, Serialize};

/// A larger file is known by its inode, size and time.
pub(crate) const HASHED_SIZE_LIMIT: u64 = 32 << 20;
const READING_TIME_LIMIT: Duration = Duration::from_secs(30);
/// How far the clock that dates files may lag, and how far on a disk that keeps only whole seconds.
const CLOCK_STEP: Duration = Duration::from_millis(20);
const COARSE_CLOCK_STEP: Duration = Duration::from_secs(2);

/// Names one version of a file's content.
///
/// As a rule it is the id that git would give the bytes, cut to 20 bytes, so that git can be asked for them. A file
/// that was too large to read at once is named by its inode, size and time.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ContentId(pub [u8; 20]);

/// The kinds of entry that the view follows. It leaves out sockets, pipes and devices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum EntryKind {
    File,
    /// A symbolic link, whose content is its target.
    Link,
    Folder,
}

/// One file, link or folder at one moment.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    pub kind: EntryKind,
    /// The permission bits.
    pub mode: u16,
    /// The size of the content in bytes. A folder has none.
    pub size: u64,
    pub id: ContentId,
    /// A hash of the times, inode and size. While it stays the same, the file need not be read again.
    pub(crate) stamp: u64,
    /// It was read so soon after a change that a further change could leave the stamp as it is.
    pub(crate) is_racy: bool,
    /// It is a log, a temporary file or a compiled program, which nobody would miss. Of a folder, it means
    /// that it holds build output which is not followed.
    pub is_disposable: bool,
}

/// One path that is not as it was.
#[derive(Debug, Clone)]
pub struct Change {
    /// The path from the view's root.
    pub path: PathBuf,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    /// The last commit had the content that was there before.
    pub was_committed: bool,
}

impl ContentId {
    /// The id of these bytes, in a repository that uses SHA-1 or in none.
    pub fn of(bytes: &[u8]) -> Self {
        Self::from_git(&id_of_bytes(bytes, false))
    }

    /// The id of the blob that git knows by these bytes.
    pub fn from_git(id: &[u8]) -> Self {
        Self(id.first_chunk().copied().unwrap_or_default())
    }

    /// The name of a file that has not been read. It stays the same when the file is renamed.
    fn of_unread(found: &Metadata) -> Self {
        let name = format!("{} {} {} {}", found.ino(), found.len(), found.mtime(), found.mtime_nsec());
        Self::from_git(blake3::hash(name.as_bytes()).as_bytes())
    }
}

impl fmt::Display for ContentId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for ContentId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Two entries are equal when they have the same kind, mode and content, whatever their times.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.mode, self.id) == (other.kind, other.mode, other.id)
    }
}

impl Entry {
    /// The entry for what `lstat` found, with its content not read yet. `None` for a socket, a pipe or a device.
    pub fn unread(found: &Metadata) -> Option<Self> {
        let mode = (found.mode() & 0o7777) as u16;
        let (size, id, stamp) = (found.len(), ContentId::of_unread(found), stamp_hash(Stamp::of(found)));
        let file =
            Self { kind: EntryKind::File, mode, size, id, stamp, is_racy: false, is_disposable: false };
        if found.is_dir() {
            Some(Self { kind: EntryKind::Folder, size: 0, id: ContentId::default(), stamp: 0, ..file })
        } else if found.is_symlink() {
            Some(Self { kind: EntryKind::Link, mode: 0o777, ..file })
        } else {
            found.is_file().then_some(file)
        }
    }

    /// What is at this absolute path now, if it is a file, a link or a folder. A large file is not read.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        let entry = match path.symlink_metadata() {
            Ok(found) => Self::unread(&found),
            Err(error) if is_missing(&error) => None,
            Err(error) => return Err(error),
        };
        let small = entry.filter(|entry| entry.size <= HASHED_SIZE_LIMIT);
        Ok(small.and_then(|entry| entry.read(path, false).ok()).or(entry))
    }

    /// This entry, with the id of what `file` holds now.
    pub(crate) fn read(self, file: &Path, is_sha256: bool) -> io::Result<Self> {
        if self.is_folder() {
            return Ok(self);
        }
        let began = SystemTime::now();
        let id = match self.kind {
            EntryKind::Link => id_of_bytes(file.read_link()?.as_os_str().as_bytes(), is_sha256),
            _ => id_of_file(file, is_sha256, Instant::now() + READING_TIME_LIMIT)?,
        };
        let found = file.symlink_metadata()?;
        let step = if found.ctime_nsec() == 0 { COARSE_CLOCK_STEP } else { CLOCK_STEP };
        let changed =
            UNIX_EPOCH + Duration::new(found.ctime().try_into().unwrap_or(0), found.ctime_nsec() as u32);
        Ok(Self { id: ContentId::from_git(&id), is_racy: changed + step > began, ..self })
    }

    /// Whether `now`, which has not been read, is known to have this entry's content.
    pub fn vouches_for(&self, now: &Self) -> bool {
        self.kind == now.kind && (self.id == now.id || self.stamp == now.stamp && !self.is_racy)
    }

    /// Whether both were made from a file with the same times, inode and size.
    pub fn has_stamp_of(&self, other: &Self) -> bool {
        self.kind == other.kind && self.stamp == other.stamp
    }

    /// Whether only the content itself can show that the file is still this version.
    pub fn must_be_hashed_again(&self) -> bool {
        self.is_racy
    }

    /// Whether `bytes` were read from the version that this entry describes, and not from a later one. `found` is what
    /// `lstat` said after the reading.
    pub fn describes(&self, bytes: &[u8], found: &Metadata) -> bool {
        let has_id = |is_sha256| ContentId::from_git(&id_of_bytes(bytes, is_sha256)) == self.id;
        Self::unread(found).is_some_and(|now| self.vouches_for(&now)) || has_id(false) || has_id(true)
    }

    /// Whether it is a folder.
    pub fn is_folder(&self) -> bool {
        self.kind == EntryKind::Folder
    }
}

pub(crate) fn stamp_hash(stamp: impl Hash) -> u64 {
    let mut hash = FnvHasher::default();
    stamp.hash(&mut hash);
    hash.finish()
}
