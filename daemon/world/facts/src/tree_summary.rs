//! Where a work tree stands, for the state.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::git::work_tree::WorkTree;
use crate::git::{Git, history};
use crate::project::uncommitted;

const TIME_LIMIT: Duration = Duration::from_secs(2);

/// A work tree's branch, last commit and changed files.
pub struct TreeSummary {
    pub branch: Option<String>,
    /// The last commit's id and subject.
    pub commit: Option<(String, String)>,
    /// The edited, deleted and new files, from the root. `None` when git gave no answer.
    pub dirty: Option<Vec<PathBuf>>,
}

/// Asks git where the work tree at `root` stands. `None` where `root` is no work tree.
pub fn tree_summary(root: &Path, home: &Path) -> Option<TreeSummary> {
    let tree = WorkTree::open(root, home)?;
    let git = Git { tree: &tree, home, deadline: Instant::now() + TIME_LIMIT };
    let commit = history::last_commit(git).map(|commit| (commit.id, commit.subject));
    Some(TreeSummary { branch: tree.repository.branch.clone(), commit, dirty: uncommitted(git).ok() })
}
