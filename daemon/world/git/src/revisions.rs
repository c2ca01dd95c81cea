//! How the index and the files compare with a commit.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use longhaul_verdict::loss::{Difference, NoAnswer};

use crate::run::{Git, records};

/// The files whose entry in the index is not the last commit's. `None` when there is no commit to compare with.
pub fn staged(git: Git<'_>) -> Option<HashSet<PathBuf>> {
    Some(compare(git, "HEAD").ok()?.into_iter().map(|difference| difference.path).collect())
}

/// The files that differ between the index and a revision. The list is empty if there is no such revision.
pub fn differences(git: Git<'_>, revision: &str) -> Result<Vec<Difference>, NoAnswer> {
    // A branch that only `origin` has is checked out by its bare name.
    let candidates = [format!("{revision}^{{commit}}"), format!("refs/remotes/origin/{revision}")];
    for candidate in candidates.iter().filter(|_| !revision.starts_with('-')) {
        let found = git.run(&["rev-list", "--no-walk", "--ignore-missing", candidate, "--"])?;
        if let Some(id) = String::from_utf8_lossy(&found).lines().next() {
            return compare(git, id);
        }
    }
    Ok(Vec::new())
}

/// The command that compares the index with a commit, and starts no program of the repository's.
pub(crate) const DIFF_INDEX: [&str; 7] = [
    "diff-index",
    "--cached",
    "-z",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=all",
];

/// Lists the files in which the index differs from `commit`, in the `format` that this option names.
pub fn diff_index(git: Git<'_>, commit: &str, format: &str) -> Result<Vec<u8>, NoAnswer> {
    git.run(&[&DIFF_INDEX[..], &[format, commit, "--"]].concat())
}

fn compare(git: Git<'_>, commit: &str) -> Result<Vec<Difference>, NoAnswer> {
    let output = diff_index(git, commit, "--name-status")?;
    let (mut fields, mut differences) = (records(&output), Vec::new());
    while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
        let path = git.tree.repository.root.join(OsStr::from_bytes(path));
        differences.push(Difference { path, is_only_in_revision: status == b"D" });
    }
    Ok(differences)
}

/// The file's text in the last commit.
pub fn committed_text(git: Git<'_>, file: &Path) -> Result<String, NoAnswer> {
    let path = file.strip_prefix(&git.tree.repository.root).unwrap_or(file);
    let text = git.run(&["cat-file", "blob", &format!("HEAD:{}", path.display())])?;
    Ok(longhaul_system::text::decode_utf8(&text).into_owned())
}
