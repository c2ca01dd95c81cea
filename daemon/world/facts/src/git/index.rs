//! Git's index, and comparing it with the files directly, which runs no filter and fetches nothing.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Instant;

use longhaul_system::files;
use longhaul_verdict::loss::NoAnswer;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::{Git, fields_and_path, records, varint};

/// Room for about a million files.
const SIZE_LIMIT: usize = 128 << 20;
const PATH_LIMIT: usize = 4096;
const SHA1_LENGTH: usize = 20;
const SHA256_LENGTH: usize = 32;
const SUBMODULE_MODE: u32 = 0o160_000;
const ASSUME_UNCHANGED: u16 = 0x8000;
const HAS_MORE_FLAGS: u16 = 0x4000;
const SKIP_WORK_TREE: u16 = 0x4000;
/// Files whose only job is to make git keep their folder.
const PLACEHOLDERS: [&str; 3] = [".gitkeep", ".keep", ".gitignore"];

/// The entries of the index, sorted by path.
pub(crate) struct Index(pub(super) Vec<IndexEntry>);

/// One entry of the index.
pub(crate) struct IndexEntry {
    path: Vec<u8>,
    pub(super) id: Vec<u8>,
    pub(super) is_submodule: bool,
    /// Marked so that `git status` never reports its edits.
    pub(super) is_unwatched: bool,
    /// The file's times and size when it was staged. `None` where a later edit could have left them the same.
    stamp: Option<Stamp>,
}

/// A file's times and size, cut to 32 bits as the index holds them.
#[derive(PartialEq)]
struct Stamp {
    changed: [u32; 2],
    modified: [u32; 2],
    size: u32,
}

impl Index {
    pub(crate) fn read(git: Git<'_>) -> Result<Self, NoAnswer> {
        let file = git.tree.git_folder.join("index");
        let written = match file.metadata() {
            Ok(metadata) => Stamp::of(&metadata).modified,
            Err(error) if files::is_missing(&error) => return Ok(Self(Vec::new())),
            Err(_) => [0, 0],
        };
        let id_length = if git.uses_sha256() { SHA256_LENGTH } else { SHA1_LENGTH };
        match files::read(&file, SIZE_LIMIT).ok().and_then(|bytes| parse(&bytes, id_length, written)) {
            Some(index) => Ok(index),
            None => Ok(Self(
                records(&git.run(&["ls-files", "-z", "--stage", "-v"])?).filter_map(listed).collect(),
            )),
        }
    }

    pub(crate) fn entries(&self) -> &[IndexEntry] {
        &self.0
    }

    /// The file's entry, if the file holds nothing else.
    pub(crate) fn entry_matching(&self, git: Git<'_>, file: &Path) -> Option<&IndexEntry> {
        let path = file.strip_prefix(&git.tree.repository.root).ok()?.as_os_str().as_bytes();
        let tracked =
            self.0.get(self.0.binary_search_by(|tracked| tracked.path.as_slice().cmp(path)).ok()?)?;
        (!tracked.is_submodule && tracked.is_edited(git) == Ok(false)).then_some(tracked)
    }

    /// Whether it has the file, or one in the folder that is more than a placeholder.
    pub(crate) fn tracks(&self, git: Git<'_>, path: &Path) -> bool {
        let Ok(path) = path.strip_prefix(&git.tree.repository.root) else { return false };
        let from =
            |start: &[u8]| &self.0[self.0.partition_point(|tracked| tracked.path.as_slice() < start)..];
        let (file, folder) = (path.as_os_str().as_bytes(), path.join(""));
        let folder = folder.as_os_str().as_bytes();
        let mut inside = from(folder).iter().take_while(|tracked| tracked.path.starts_with(folder));
        from(file).first().is_some_and(|tracked| tracked.path == file)
            || inside.any(|tracked| !PLACEHOLDERS.iter().any(|name| tracked.path().ends_with(name)))
    }
}

impl IndexEntry {
    pub(crate) fn id_if_unchanged(&self, found: &Metadata) -> Option<&[u8]> {
        (self.stamp == Some(Stamp::of(found))).then_some(&self.id)
    }

    pub(crate) fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.path))
    }

    /// Whether the entry is git-lfs's pointer to just what the file holds. Git-lfs itself may be out of reach.
    fn is_stored_by_lfs(&self, git: Git<'_>, file: &Path) -> bool {
        let pointer_id = || {
            let (file, size) = files::open(file)?;
            let content = hex::encode(hash_of(file, Sha256::new(), git.deadline)?);
            let pointer =
                format!("version https://git-lfs.github.com/spec/v1\noid sha256:{content}\nsize {size}\n");
            let blob = format!("blob {}\0{pointer}", pointer.len());
            let id =
                if git.uses_sha256() { Sha256::digest(blob).to_vec() } else { Sha1::digest(blob).to_vec() };
            io::Result::Ok(id)
        };
        git.uses_lfs() && pointer_id().is_ok_and(|id| id == self.id)
    }

    /// Whether the file differs from this entry. One that a filter other than git-lfs would change on its way in counts
    /// as edited once it is touched, which errs towards asking.
    pub(super) fn is_edited(&self, git: Git<'_>) -> Result<bool, NoAnswer> {
        let file = git.tree.repository.root.join(self.path());
        let id = match file.symlink_metadata() {
            Ok(found) if !found.is_file() || self.id_if_unchanged(&found).is_some() => return Ok(false),
            Ok(_) if self.is_stored_by_lfs(git, &file) => return Ok(false),
            Ok(_) => content_id(&file, self.id.len() == SHA256_LENGTH, git.deadline),
            Err(error) if files::is_missing(&error) => return Ok(false),
            Err(error) => Err(error),
        };
        match id {
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                Err(NoAnswer("comparing the files with git's index took too long".into()))
            }
            id => Ok(!id.is_ok_and(|id| id == self.id)),
        }
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            changed: [metadata.ctime() as u32, metadata.ctime_nsec() as u32],
            modified: [metadata.mtime() as u32, metadata.mtime_nsec() as u32],
            size: metadata.len() as u32,
        }
    }
}

/// The id that git would give the file, with no filter.
pub(crate) fn content_id(file: &Path, is_sha256: bool, deadline: Instant) -> io::Result<Vec<u8>> {
    if is_sha256 { blob_id::<Sha256>(file, deadline) } else { blob_id::<Sha1>(file, deadline) }
}

fn blob_id<Hash: Digest>(file: &Path, deadline: Instant) -> io::Result<Vec<u8>> {
    let (file, size) = files::open(file)?;
    hash_of(file, Hash::new_with_prefix(format!("blob {size}\0")), deadline)
}

fn hash_of(mut file: File, mut hash: impl Digest, deadline: Instant) -> io::Result<Vec<u8>> {
    let mut chunk = [0; 32 * 1024];
    while Instant::now() < deadline {
        match file.read(&mut chunk)? {
            0 => return Ok(hash.finalize().to_vec()),
            count => hash.update(&chunk[..count]),
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

/// Parses an index of version 2 to 4. `None` for any other, and for a split index, whose entries are partly elsewhere.
fn parse(bytes: &[u8], id_length: usize, written: [u32; 2]) -> Option<Index> {
    let mut rest = Bytes(bytes.strip_prefix(b"DIRC")?);
    let version = rest.long().filter(|version| (2..=4).contains(version))?;
    let mut entries: Vec<IndexEntry> = Vec::new();
    for _ in 0..rest.long()? {
        let before = rest.0.len();
        let (changed, modified) = ([rest.long()?, rest.long()?], [rest.long()?, rest.long()?]);
        let [_device, _inode, mode, _user, _group, size] = [(); 6].map(|()| rest.long());
        let id = rest.take(id_length)?.to_vec();
        let flags = rest.short()?;
        let more_flags = if flags & HAS_MORE_FLAGS == 0 { 0 } else { rest.short()? };
        let mut path = Vec::new();
        if version == 4 {
            let previous = entries.last().map_or(&[][..], |entry| &entry.path);
            path.extend_from_slice(previous.get(..previous.len().checked_sub(varint(&mut rest.0)?)?)?);
        }
        path.extend_from_slice(rest.take(rest.0.iter().position(|&byte| byte == 0)?)?);
        rest.take(if version == 4 { 1 } else { 8 - (before - rest.0.len()) % 8 })?;
        entries.push(IndexEntry {
            path: (path.len() <= PATH_LIMIT).then_some(path)?,
            id,
            is_submodule: mode? == SUBMODULE_MODE,
            is_unwatched: flags & ASSUME_UNCHANGED != 0 || more_flags & SKIP_WORK_TREE != 0,
            stamp: (modified < written).then_some(Stamp { changed, modified, size: size? }),
        });
    }
    while rest.0.len() > id_length {
        rest.take(4).filter(|&extension| extension != b"link")?;
        let length = rest.long()?;
        rest.take(length as usize)?;
    }
    Some(Index(entries))
}

fn listed(record: &[u8]) -> Option<IndexEntry> {
    let (fields, path) = fields_and_path(record)?;
    let [tag, mode, id, _stage] = fields[..] else { return None };
    Some(IndexEntry {
        path: path.into(),
        id: hex::decode(id).ok()?,
        is_submodule: u32::from_str_radix(mode, 8) == Ok(SUBMODULE_MODE),
        is_unwatched: matches!(tag, "h" | "s" | "S"),
        stamp: None,
    })
}

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn short(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.take(2)?.try_into().ok()?))
    }

    fn long(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.take(4)?.try_into().ok()?))
    }
}
