//! The questions for git and the disk that judging a loss may ask, and the types of their answers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_effects::Disk;

/// What git and the disk know. `root` is always the root of a work tree, as [`Disk::repository`] gave it.
pub trait Facts: Disk {
    /// Everything in the work tree that its last commit does not hold, sorted by path.
    fn unsaved(&self, root: &Path) -> Result<Arc<[Unsaved]>, NoAnswer>;
    /// Whether the file is known to be just as the last commit has it. Far cheaper than [`Facts::unsaved`].
    fn is_committed(&self, file: &Path) -> bool;
    /// Whether the file is known to be just as the index has it. That takes no run of git.
    fn is_as_staged(&self, file: &Path) -> bool;
    /// Whether git tracks the file, or one in the folder that is more than a placeholder such as `.gitkeep`.
    fn is_tracked(&self, path: &Path) -> Result<bool, NoAnswer>;
    /// The file's text with nothing taken out or converted, unlike [`Disk::text`]. A host may refuse its settings
    /// for their encoding alone, so they are judged by this.
    fn exact_text(&self, file: &Path, limit: usize) -> Option<String>;
    /// The file's text in the last commit.
    fn committed_text(&self, file: &Path) -> Option<String>;
    /// The files that differ between the index and a revision, by their absolute paths. The list is empty if there is
    /// no such revision.
    fn differences(&self, root: &Path, revision: &str) -> Result<Vec<Difference>, NoAnswer>;
    /// What the index adds to the last commit.
    fn staged_additions(&self, root: &Path) -> Result<Vec<Addition>, NoAnswer>;
    /// What each commit adds to each file, for the commits that these revisions have and no remote does.
    fn unpushed_additions(&self, root: &Path, revisions: &[&str]) -> Result<Vec<Addition>, NoAnswer>;
    /// A secret file of the work tree, other than `except`, from which `text` holds a value.
    fn source_of_secret_in(&self, text: &str, root: &Path, except: &Path) -> Option<PathBuf>;
    /// When the entry was made and last changed.
    fn times(&self, path: &Path) -> Option<Times>;
    /// The links and subfolders in a folder. `None` when it cannot be listed, or is too large.
    fn folder_links(&self, folder: &Path) -> Option<Arc<FolderLinks>>;
    /// The links that [`Disk::resolve`] has followed so far.
    fn links_followed(&self) -> Vec<PathBuf>;
    /// Whether the file starts as a compiled program or library does.
    fn is_compiled(&self, file: &Path) -> bool;
    /// Whether both are regular files with the same bytes.
    fn have_same_content(&self, one: &Path, other: &Path) -> bool;
    /// Whether all of `source` can be read, and `folder` can be written and has room for it.
    fn can_copy(&self, source: &Path, folder: &Path) -> bool;
    /// Whether the push goes to another branch than the remote's default, over only commits that this clone made.
    fn replaces_only_own_commits(&self, root: &Path, push: &LeasedPush<'_>) -> Result<bool, NoAnswer>;
    /// The stashes, newest first.
    fn stashes(&self, root: &Path) -> Result<Vec<Commit>, NoAnswer>;
    /// The commits that nothing would hold afterwards, newest first.
    fn stranded_commits(&self, root: &Path, dropped: Dropped<'_>) -> Result<Vec<Commit>, NoAnswer>;
    /// Whether checkpoints would have a copy of these files and folders, if a call that names them went ahead. The
    /// history of a repository goes by its `.git`.
    fn coverage(&self, _paths: &[PathBuf]) -> Coverage {
        Coverage::NotKnown
    }
}

/// Whether an undo could bring something back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Coverage {
    /// Nobody is watching the project, as in a replay. A verdict then assumes a copy, and promises none.
    NotKnown,
    Kept,
    /// Checkpoints are off or have failed, for this reason.
    Off(String),
    /// These paths have no copy, each for its reason.
    Lacking(Vec<(PathBuf, String)>),
}

/// The entries of a folder through which a path can go on.
#[derive(Debug, Default)]
pub struct FolderLinks {
    pub folders: Vec<String>,
    /// Each link's name, with its target as it is written.
    pub links: Vec<(String, PathBuf)>,
}

/// A file's times, in milliseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Times {
    /// When it was made. Not every file system keeps this.
    pub born: Option<i64>,
    pub modified: i64,
    /// A number that changes whenever the file does.
    pub version: i64,
}

/// A file that differs between the index and a revision.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub path: PathBuf,
    /// The revision has the file, and the index has none of that name.
    pub is_only_in_revision: bool,
}

/// What one commit, or the index, adds to one file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Addition {
    pub path: PathBuf,
    pub is_new: bool,
    pub added: String,
    /// The lines that the same commit takes out of any file, since text that only moves is not new.
    pub removed: Arc<str>,
}

/// A push with `--force-with-lease`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LeasedPush<'a> {
    pub remote: &'a str,
    pub branch: &'a str,
    /// The commit that the lease says is there, in place of the one that was last fetched.
    pub expected: Option<&'a str>,
    /// A revision whose commits stay. `None` when the call rewrites the branch before it pushes.
    pub kept: Option<&'a str>,
    /// The call fetches first, which renews the lease over commits that nobody has seen.
    pub is_renewed: bool,
}

/// Why a fact could not be had, in a few words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NoAnswer(pub String);

/// A path in a work tree whose content the last commit does not hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unsaved {
    /// An absolute path.
    pub path: PathBuf,
    pub state: FileStatus,
}

/// What `git status` says of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileStatus {
    /// `staged` when the index holds new content, `unstaged` when the file does. A removal is neither.
    Edited { staged: bool, unstaged: bool },
    /// A file, or a repository of its own.
    Untracked,
    /// A file, or a folder with all in it.
    Ignored,
    /// A folder that git could not look into.
    Unreadable,
    /// A submodule. It is listed whether or not it has changes, since only its own work tree can tell.
    Submodule,
}

/// A commit or a stash, as it is named to the person.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

/// The reference that goes away, and so may leave commits that nothing holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dropped<'a> {
    /// A branch (`None`: a detached `HEAD`) goes, or moves to the revision `moved_to`.
    Tip { branch: Option<&'a str>, moved_to: Option<&'a str> },
    /// The whole repository goes, and only what its remotes hold is left.
    Repository,
}
