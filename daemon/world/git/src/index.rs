//! Git's index, and comparing it with the files directly, which runs no filter and fetches nothing.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use longhaul_system::files;
use longhaul_verdict::loss::NoAnswer;
use sha2::{Digest, Sha256};

use crate::objects::{hash_of, id_of_bytes, id_of_file};
use crate::run::{Git, fields_and_path, records};
use crate::varint::varint;

/// Room for about a million files.
const SIZE_LIMIT: usize = 128 << 20;
const PATH_LIMIT: usize = 4096;
const SHA1_LENGTH: usize = 20;
const SHA256_LENGTH: usize = 32;
const SUBMODULE_MODE: u32 = 0o160_000;
const ASSUME_UNCHANGED: u16 = 0x8000;
const HAS_MORE_FLAGS: u16 = 0x4000;
const SKIP_WORK_TREE: u16 = 0x4000;
const INTENT_TO_ADD: u16 = 0x2000;
const STAGE_SHIFT: u16 = 12;
const PLACEHOLDERS: [&str; 3] = [".gitkeep", ".keep", ".gitignore"];

/// The entries of the index, sorted by path.
pub struct Index(pub(crate) Vec<IndexEntry>);

/// One entry of the index.
pub struct IndexEntry {
    path: Vec<u8>,
    pub id: Vec<u8>,
    pub mode: u32,
    /// 0, or for a file in conflict 1 to 3.
    pub stage: u8,
    pub is_assumed_unchanged: bool,
    pub skips_work_tree: bool,
    /// It was added with `git add -N`, and has no content yet.
    pub is_only_intended: bool,
    /// The file's times and size when it was staged. `None` where a later edit could have left them the same.
    pub stamp: Option<Stamp>,
}

/// A file's times, inode and size, cut to 32 bits as the index holds them.
#[derive(Clone, Copy, PartialEq, Hash)]
pub struct Stamp {
    changed: [u32; 2],
    modified: [u32; 2],
    inode: u32,
    pub size: u32,
}

impl Index {
    /// Reads the index. A repository that has none yet has an empty one.
    pub fn read(git: Git<'_>) -> Result<Self, NoAnswer> {
        let file = git.tree.git_folder.join("index");
        let written = match file.metadata() {
            Ok(metadata) => Stamp::of(&metadata).modified,
            Err(error) if files::is_missing(&error) => return Ok(Self(Vec::new())),
            Err(_) => [0, 0],
        };
        let id_length = if git.tree.uses_sha256() { SHA256_LENGTH } else { SHA1_LENGTH };
        match files::read(&file, SIZE_LIMIT).ok().and_then(|bytes| parse(&bytes, id_length, written)) {
            Some(index) => Ok(index),
            None => Self::listed_by(git),
        }
    }

    /// Like [`Self::read`], with an entry for each file where a sparse index has one for a whole folder.
    pub fn read_in_full(git: Git<'_>) -> Result<Self, NoAnswer> {
        let index = Self::read(git)?;
        if index.0.iter().any(|entry| entry.path.ends_with(b"/")) { Self::listed_by(git) } else { Ok(index) }
    }

    fn listed_by(git: Git<'_>) -> Result<Self, NoAnswer> {
        Ok(Self(records(&git.run(&["ls-files", "-z", "--stage", "-v"])?).filter_map(listed).collect()))
    }

    /// The entries, sorted by path and then by stage.
    pub fn entries(&self) -> &[IndexEntry] {
        &self.0
    }

    /// The file's entry, if the file holds nothing else.
    pub fn entry_matching(&self, git: Git<'_>, file: &Path) -> Option<&IndexEntry> {
        let path = file.strip_prefix(&git.tree.repository.root).ok()?.as_os_str().as_bytes();
        let tracked =
            self.0.get(self.0.binary_search_by(|tracked| tracked.path.as_slice().cmp(path)).ok()?)?;
        (!tracked.is_submodule() && tracked.is_edited(git) == Ok(false)).then_some(tracked)
    }

    /// Whether it has the file, or one in the folder that is more than a placeholder.
    pub fn tracks(&self, git: Git<'_>, path: &Path) -> bool {
        let Ok(path) = path.strip_prefix(&git.tree.repository.root) else { return false };
        let from =
            |start: &[u8]| &self.0[self.0.partition_point(|tracked| tracked.path.as_slice() < start)..];
        let (file, folder) = (path.as_os_str().as_bytes(), path.join(""));
        let folder = folder.as_os_str().as_bytes();
        let mut inside = from(folder).iter().take_while(|tracked| tracked.path.starts_with(folder));
        from(file).first().is_some_and(|tracked| tracked.path == file)
            || inside.any(|tracked| !tracked.is_placeholder())
    }
}

impl IndexEntry {
    /// Whether the file's only job is to make git keep its folder.
    pub fn is_placeholder(&self) -> bool {
        PLACEHOLDERS.iter().any(|name| self.path().ends_with(name))
    }

    /// Whether it names a commit of another repository.
    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE_MODE
    }

    /// Whether it is marked so that `git status` never reports its edits.
    pub(crate) fn is_unwatched(&self) -> bool {
        self.is_assumed_unchanged || self.skips_work_tree
    }

    /// The path from the root of the work tree.
    pub fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.path))
    }

    /// Whether the entry is git-lfs's pointer to just what the file holds. Git-lfs itself may be out of reach.
    fn is_stored_by_lfs(&self, git: Git<'_>, file: &Path) -> bool {
        let pointer_id = || {
            let (file, size) = files::open(file)?;
            let content = hex::encode(hash_of(file, Sha256::new(), git.deadline)?);
            let pointer =
                format!("version https://git-lfs.github.com/spec/v1\noid sha256:{content}\nsize {size}\n");
            io::Result::Ok(id_of_bytes(pointer.as_bytes(), git.tree.uses_sha256()))
        };
        git.uses_lfs() && pointer_id().is_ok_and(|id| id == self.id)
    }

    /// Whether the file differs from this entry. One that a filter other than git-lfs would change on its way in counts
    /// as edited once it is touched, which errs towards asking.
    pub(crate) fn is_edited(&self, git: Git<'_>) -> Result<bool, NoAnswer> {
        let file = git.tree.repository.root.join(self.path());
        let id = match file.symlink_metadata() {
            Ok(found) if !found.is_file() || self.stamp == Some(Stamp::of(&found)) => return Ok(false),
            Ok(_) if self.is_stored_by_lfs(git, &file) => return Ok(false),
            Ok(_) => id_of_file(&file, self.id.len() == SHA256_LENGTH, git.deadline),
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
    /// The stamp that the index would hold for this file.
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            changed: [metadata.ctime() as u32, metadata.ctime_nsec() as u32],
            modified: [metadata.mtime() as u32, metadata.mtime_nsec() as u32],
            inode: metadata.ino() as u32,
            size: metadata.len() as u32,
        }
    }
}

/// Parses an index of version 2 to 4. `None` for any other, and for a split index, whose entries are partly elsewhere.
fn parse(bytes: &[u8], id_length: usize, written: [u32; 2]) -> Option<Index> {
    let mut rest = Bytes(bytes.strip_prefix(b"DIRC")?);
    let version = rest.long().filter(|version| (2..=4).contains(version))?;
    let mut entries: Vec<IndexEntry> = Vec::new();
    for _ in 0..rest.long()? {
        let before = rest.0.len();
        let (changed, modified) = ([rest.long()?, rest.long()?], [rest.long()?, rest.long()?]);
        let [_device, inode, mode, _user, _group, size] = [(); 6].map(|()| rest.long());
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
            mode: mode?,
            stage: (flags >> STAGE_SHIFT & 3) as u8,
            is_assumed_unchanged: flags & ASSUME_UNCHANGED != 0,
            skips_work_tree: more_flags & SKIP_WORK_TREE != 0,
            is_only_intended: more_flags & INTENT_TO_ADD != 0,
            stamp: (modified < written).then_some(Stamp { changed, modified, inode: inode?, size: size? }),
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
    let [tag, mode, id, stage] = fields[..] else { return None };
    Some(IndexEntry {
        path: path.into(),
        id: hex::decode(id).ok()?,
        mode: u32::from_str_radix(mode, 8).ok()?,
        stage: stage.parse().ok()?,
        is_assumed_unchanged: matches!(tag, "h" | "s"),
        skips_work_tree: matches!(tag, "s" | "S"),
        is_only_intended: false,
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
