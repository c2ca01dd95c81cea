//! A project's files and history, as goals and review need them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use longhaul_git::{Git, WorkTree, head_commit, paths_in, records, revisions, status};
use longhaul_system::files;
use longhaul_verdict::loss::{FileStatus, NoAnswer, Unsaved};
use longhaul_worktree::is_left_by_checks;

/// Outside git, a folder with more entries than this is no project.
const WALK_LIMIT: usize = 50_000;

/// A project's folder, which need not be a git work tree. All questions to it share one deadline.
pub struct Project<'a> {
    root: &'a Path,
    home: &'a Path,
    tree: Option<WorkTree>,
    deadline: Instant,
}

impl<'a> Project<'a> {
    /// Opens the project at `root`. `patience` is the time that all its runs of git may take together.
    pub fn open(root: &'a Path, home: &'a Path, patience: Duration) -> Self {
        Self { root, home, tree: WorkTree::open(root, home), deadline: Instant::now() + patience }
    }

    fn git(&self) -> Result<Git<'_>, NoAnswer> {
        let tree = self.tree.as_ref().ok_or_else(|| NoAnswer("this is no git work tree".into()))?;
        Ok(Git { tree, home: self.home, deadline: self.deadline })
    }

    fn last_line(&self, words: &[&str]) -> Option<String> {
        let output = self.git().and_then(|git| git.run(words)).ok()?;
        String::from_utf8(output).ok()?.lines().last().map(str::to_owned)
    }

    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        self.last_line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])
    }

    /// The id of the commit that is checked out. `None` outside git, and before the first commit.
    pub fn head(&self) -> Result<Option<String>, NoAnswer> {
        let Ok(git) = self.git() else { return Ok(None) };
        if let Some(known) = head_commit(self.root) {
            return Ok(Some(known));
        }
        let output = git.run(&["rev-list", "--no-walk", "--ignore-missing", "HEAD", "--"])?;
        Ok(String::from_utf8_lossy(&output).lines().next().map(str::to_owned))
    }

    /// The id of the project's first commit, which all its clones have in common.
    pub fn first_commit(&self) -> Option<String> {
        self.last_line(&["rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"])
    }

    /// The newest commit that both `HEAD` and `commit` descend from.
    pub fn fork_point(&self, commit: &str) -> Option<String> {
        self.last_line(&["merge-base", "--end-of-options", "HEAD", commit])
    }

    /// The files that may differ from `commit`, from the root, with those that are gone. Without a commit, all.
    pub fn changed_since(&self, commit: Option<&str>) -> Result<Vec<PathBuf>, NoAnswer> {
        let Ok(git) = self.git() else {
            return walk(self.root).ok_or_else(|| NoAnswer("the folder has too many files".into()));
        };
        let listing = match commit {
            // What is staged is in the status below.
            Some(commit) if git.has_status() && head_commit(self.root).is_some_and(|head| head == commit) => {
                Vec::new()
            }
            Some(commit) => revisions::diff_index(git, commit, "--name-only")?,
            None => git.run(&["ls-files", "-z"])?,
        };
        let mut paths: Vec<_> = paths_in(&listing).collect();
        paths.extend(uncommitted(&status::changed(git)?, self.root));
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The files that are tracked, or new and not ignored, from the root. A submodule is one entry.
    pub fn files(&self) -> Result<Vec<PathBuf>, NoAnswer> {
        let Ok(git) = self.git() else { return self.changed_since(None) };
        let listing = git.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        let mut paths: Vec<_> = paths_in(&listing).collect();
        // A file in conflict is listed once for each side, and `--deduplicate` needs git 2.31.
        paths.dedup();
        Ok(paths)
    }

    /// Whether git accepts the repository, if this is one.
    pub fn try_git(&self) -> Result<(), NoAnswer> {
        let Ok(git) = self.git() else { return Ok(()) };
        git.run(&["rev-parse", "--git-dir"]).map(drop)
    }

    /// What a commit has of these regular files, up to a size. However many they are, it takes few runs of git.
    pub fn files_at(
        &self,
        commit: &str,
        paths: &[&str],
        size_limit: usize,
    ) -> Result<BTreeMap<String, Vec<u8>>, NoAnswer> {
        const PATHS_AT_ONCE: usize = 500;
        const BYTES_AT_ONCE: usize = 16 << 20;
        let (git, mut blobs) = (self.git()?, BTreeMap::<(String, usize), Vec<String>>::new());
        for paths in paths.chunks(PATHS_AT_ONCE) {
            for record in records(&git.run(&[&["ls-tree", "-z", "--long", commit, "--"], paths].concat())?) {
                let record = String::from_utf8_lossy(record);
                let (fields, path) = record.split_once('\t').unwrap_or_default();
                if let ["100644" | "100755", _, id, size] = fields.split_whitespace().collect::<Vec<_>>()[..]
                    && let Some(size) = size.parse().ok().filter(|&size| size <= size_limit)
                {
                    blobs.entry((id.to_owned(), size)).or_default().push(path.to_owned());
                }
            }
        }
        let (mut files, mut blobs) = (BTreeMap::new(), blobs.into_iter().peekable());
        while blobs.peek().is_some() {
            let mut total = 0;
            let mut has_room = |((_, size), _): &((String, usize), _)| {
                total += size;
                total - size < BYTES_AT_ONCE
            };
            let batch: Vec<_> =
                std::iter::from_fn(|| blobs.next_if(&mut has_room)).take(PATHS_AT_ONCE).collect();
            let ids = batch.iter().map(|((id, _), _)| id.as_str());
            let output = git.run(&Vec::from_iter(["show", "--no-textconv"].into_iter().chain(ids)))?;
            let mut rest = output.as_slice();
            for ((_, size), paths) in batch {
                let bytes = rest
                    .split_off(..size)
                    .ok_or_else(|| NoAnswer("git printed less than it holds".into()))?;
                files.extend(paths.into_iter().map(|path| (path, bytes.to_vec())));
            }
        }
        Ok(files)
    }

    /// The bytes of a file in the project. It fails for one that is larger than `limit`, or is no regular file.
    pub fn file(&self, path: &Path, limit: usize) -> std::io::Result<Vec<u8>> {
        files::read(&self.root.join(path), limit)
    }
}

/// The edited, deleted and new files among those that git lists, from the `root`.
pub(crate) fn uncommitted(status: &[Unsaved], root: &Path) -> Vec<PathBuf> {
    let from_root = |unsaved: &Unsaved| {
        let path = unsaved.path.strip_prefix(root).ok()?;
        (matches!(unsaved.state, FileStatus::Edited { .. })
            || unsaved.state == FileStatus::Untracked && !is_left_by_checks(path))
        .then(|| path.to_owned())
    };
    status.iter().filter_map(from_root).collect()
}

/// The files below a folder outside git, from its root and without build output. `None` if there are too many.
fn walk(root: &Path) -> Option<Vec<PathBuf>> {
    let (mut folders, mut files, mut seen) = (vec![PathBuf::new()], Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        for entry in root.join(&folder).read_dir().ok()?.flatten() {
            seen = Some(seen + 1).filter(|&seen| seen <= WALK_LIMIT)?;
            let path = folder.join(entry.file_name());
            if !is_left_by_checks(&path) {
                let list = if entry.file_type().ok()?.is_dir() { &mut folders } else { &mut files };
                list.push(path);
            }
        }
    }
    Some(files)
}
