//! The facts about the machine that reading a call may ask for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Questions about the machine, most of them cheap.
pub trait Disk {
    /// What is at `path`, without following a final symlink.
    fn entry(&self, path: &Path) -> Entry;
    /// Whether a folder is at `path`.
    fn is_folder(&self, path: &Path) -> bool {
        self.entry(path) == Entry::Folder
    }
    /// Whether a regular file is at `path`.
    fn is_file(&self, path: &Path) -> bool {
        matches!(self.entry(path), Entry::File { .. })
    }
    /// An absolute `path` with every symlink, `.` and `..` resolved, as far as it exists.
    fn resolve(&self, path: &Path) -> PathBuf;
    /// The names in a folder, or `None` when it cannot be listed.
    fn list(&self, folder: &Path) -> Option<Vec<String>>;
    /// A regular file's decoded text, if it has at most `limit` bytes.
    fn read_text(&self, path: &Path, limit: usize) -> Result<String, NoText>;
    /// As [`Self::read_text`], where the reason for having none does not matter.
    fn text(&self, path: &Path, limit: usize) -> Option<String> {
        self.read_text(path, limit).ok()
    }
    /// The git work tree that holds `path`.
    fn repository(&self, path: &Path) -> Option<Arc<Repository>>;
    /// The files below `folder` whose names suggest that they may hold secrets, nearest first.
    fn possible_secret_files(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
    /// Whether git is known to ignore the path. Git is run to find out.
    fn is_ignored(&self, _path: &Path) -> bool {
        false
    }
    /// What secret `text` holds, such as "a value from .env", if it has one that is known around `folder`.
    fn known_secret_in(&self, _text: &str, _folder: &Path) -> Option<String> {
        None
    }
    /// The running processes, sorted by their ids. `None` when they cannot be listed.
    fn processes(&self) -> Option<Arc<[RunningProcess]>> {
        Some(Arc::default())
    }
    /// The TCP sockets that processes have open.
    fn sockets(&self) -> Vec<OpenSocket> {
        Vec::new()
    }
}

/// What is at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Missing,
    File {
        size: u64,
    },
    Folder,
    Symlink,
    /// A device, socket or pipe.
    Special,
    /// The daemon may not look there, or the disk failed. The agent's own programs may still reach it.
    Unreadable,
    /// The disk cannot say, as when a recorded session is replayed on another machine.
    Unknown,
}

/// Why a file's text cannot be had.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoText {
    /// No regular file is there, or the project is not on this disk.
    Missing,
    Binary,
    /// The file starts as text does, and is past the limit.
    TooLarge,
    /// The daemon may not read it, or the disk failed.
    Unreadable,
}

/// What a work tree's own files say about it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Repository {
    pub root: PathBuf,
    /// The folder with the objects and references, which linked work trees share.
    pub common_folder: PathBuf,
    /// `None` when `HEAD` is detached.
    pub branch: Option<String>,
    /// For each local branch that has one, the remote and the branch there that it tracks.
    pub upstreams: BTreeMap<String, (String, String)>,
    pub remotes: Vec<Remote>,
    /// The repository's and the user's aliases.
    pub aliases: BTreeMap<String, String>,
    /// `submodule.recurse` is set, so a reset or a checkout reaches into submodules.
    pub recurses_into_submodules: bool,
}

/// A remote of a git repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    /// `None` for a remote on this machine.
    pub host: Option<String>,
}

/// A process that is running on this machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunningProcess {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    pub name: String,
    /// The program with its arguments. It may hold a secret, so it is only ever matched against.
    pub command_line: String,
    /// When it started, in milliseconds since 1970.
    pub started: i64,
    /// This user may send it a signal.
    pub may_be_signalled: bool,
}

/// A TCP socket that a process has open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OpenSocket {
    pub pid: u32,
    pub port: u16,
    /// `None` while it listens.
    pub remote_port: Option<u16>,
}
