//! The questions for git that judging a loss may ask.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_effects::Disk;

/// What git knows. `root` is always the root of a work tree, as [`Disk::repository`] gave it.
pub trait Facts: Disk {
    /// Everything in the work tree that its last commit does not hold, sorted by path.
    fn unsaved(&self, root: &Path) -> Result<Arc<[Unsaved]>, NoAnswer>;
    /// Whether the file is known to be just as the last commit has it. Far cheaper than [`Facts::unsaved`].
    fn is_committed(&self, file: &Path) -> bool;
    /// Whether the file is known to be just as the index has it. That takes no run of git.
    fn is_as_staged(&self, file: &Path) -> bool;
    fn times(&self, path: &Path) -> Option<Times>;
    /// The stashes, newest first.
    fn stashes(&self, root: &Path) -> Result<Vec<Commit>, NoAnswer>;
    /// The commits that nothing would hold afterwards, newest first.
    fn stranded_commits(&self, root: &Path, dropped: Dropped<'_>) -> Result<Vec<Commit>, NoAnswer>;
}

/// In milliseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Times {
    /// Not every file system keeps it.
    pub born: Option<i64>,
    pub modified: i64,
}

/// Why a fact could not be had, in a few words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NoAnswer(pub String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unsaved {
    /// Absolute.
    pub path: PathBuf,
    pub state: State,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// `staged` when the index holds new content, `unstaged` when the file does. A removal is neither.
    Edited { staged: bool, unstaged: bool },
    /// A file, or a repository of its own.
    Untracked,
    /// A file, or a folder with all in it.
    Ignored,
    /// Listed whether or not it has changes, which only its own work tree can tell.
    Submodule,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

/// What stops holding commits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dropped<'a> {
    /// A branch (`None`: a detached `HEAD`) goes, or moves to the revision `moved_to`.
    Tip { branch: Option<&'a str>, moved_to: Option<&'a str> },
    /// The whole repository goes, and only what its remotes hold is left.
    Repository,
}
