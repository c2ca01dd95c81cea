//! The view itself: all that is known of one project, and how a change makes parts of that untrue.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use longhaul_git::WorkTree;

use crate::entry::{Change, Entry};
use crate::listing::Listing;
use crate::repository::Repository;
use crate::scope::{Scope, ViewOptions};
use crate::tracked::Tracked;
use crate::watcher::Watcher;

/// What is known of the files below one root. Paths are from that root, unless they are said to be absolute.
pub struct View {
    /// An absolute path without links.
    pub(crate) root: PathBuf,
    /// The root's device and inode, which show that another folder has taken its place.
    pub(crate) root_inode: Option<(u64, u64)>,
    pub(crate) options: ViewOptions,
    pub(crate) listing: Listing,
    pub(crate) watcher: Watcher,
    /// When the last look at the disk began, in milliseconds since 1970.
    pub(crate) caught_up_at: i64,
    /// The paths that have had an event, and have not been looked at since.
    pub(crate) pending: Vec<PathBuf>,
    /// Each git work tree by its root. Submodules and other nested repositories are among them.
    pub(crate) repositories: BTreeMap<PathBuf, Repository>,
    /// The scope of each folder in which not all is followed.
    pub(crate) scopes: HashMap<PathBuf, Scope>,
    /// The folders in which files can come and go without the view's knowing.
    pub(crate) unwatched: BTreeSet<PathBuf>,
    pub(crate) unseen: BTreeMap<PathBuf, Unseen>,
    /// The files with several names. A change is reported for only the name that it was made through.
    pub(crate) hard_links: BTreeSet<PathBuf>,
    /// Git's answers to whether it ignores a path.
    pub(crate) ignored: HashMap<PathBuf, bool>,
    /// For each folder, the digest of the files right in it, or `None` if none of them counts.
    pub(crate) folder_digests: HashMap<Box<[u8]>, Option<blake3::Hash>>,
}

/// Why the view cannot tell what is at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unseen {
    Unreadable,
    /// The project has more entries than the view takes.
    TooMany,
}

/// What has changed since the view last caught up.
#[derive(Debug, Default)]
pub struct Changes {
    /// Sorted by path.
    pub files: Vec<Change>,
    /// The entries that were there all along and are followed from now on, as when git begins to track one.
    pub adopted: Vec<(PathBuf, Entry)>,
    /// The roots of the work trees that have come or gone, or whose index or references have been written.
    pub repositories: BTreeSet<PathBuf>,
}

impl View {
    /// The absolute path of the project.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every entry that is followed.
    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    /// The paths at which the view cannot tell what there is.
    pub fn unseen(&self) -> &BTreeMap<PathBuf, Unseen> {
        &self.unseen
    }

    /// Why each catching up must look at every file, if it must.
    pub fn why_not_watched(&self) -> Option<&str> {
        self.watcher.why_off()
    }

    /// The git work tree with this root.
    pub fn work_tree(&self, root: &Path) -> Option<&WorkTree> {
        Some(&self.repositories.get(root)?.tree)
    }

    /// The roots of the git work trees.
    pub fn work_tree_roots(&self) -> impl Iterator<Item = &Path> {
        self.repositories.keys().map(PathBuf::as_path)
    }

    /// The innermost work tree that holds `path`, and the path from its root.
    pub(crate) fn repository_of<'p>(&self, path: &'p Path) -> Option<(&Repository, &'p Path)> {
        if self.repositories.len() == 1
            && let Some(repository) = self.repositories.get(Path::new(""))
        {
            return Some((repository, path));
        }
        let below = |root| Some((self.repositories.get(root)?, path.strip_prefix(root).ok()?));
        path.ancestors().skip(1).find_map(below)
    }

    /// Asks the index that `path` belongs to. Outside git, the answer is the default.
    pub(crate) fn tracked<T: Default>(&self, path: &Path, ask: impl FnOnce(&Tracked, &Path) -> T) -> T {
        self.repository_of(path)
            .map(|(repository, below)| ask(&repository.tracked, below))
            .unwrap_or_default()
    }

    pub(crate) fn scope_of(&self, folder: &Path) -> Scope {
        self.scopes.get(folder).copied().unwrap_or(Scope::All)
    }

    /// Forgets what a change at `path` may have made untrue.
    pub(crate) fn note_change(&mut self, path: &Path, before: Option<&Entry>, after: Option<&Entry>) {
        self.folder_digests.remove(path.parent().unwrap_or(path).as_os_str().as_encoded_bytes());
        if before.map(|entry| entry.kind) != after.map(|entry| entry.kind) {
            self.ignored.remove(path);
        }
        if after.is_none() {
            self.scopes.remove(path);
            self.hard_links.remove(path);
        }
        if path.ends_with(".gitignore") {
            self.forget_what_is_ignored();
        }
        let root = path.ancestors().skip(1).find(|root| self.repositories.contains_key(*root));
        if let Some((repository, below)) =
            root.and_then(|root| Some((self.repositories.get_mut(root)?, path.strip_prefix(root).ok()?)))
        {
            repository.note_change(below, before, after);
        }
    }

    pub(crate) fn forget_what_is_ignored(&mut self) {
        self.ignored.clear();
        self.folder_digests.clear();
    }

    /// The roots at which a change to these paths may have made, changed or removed a repository.
    pub(crate) fn repositories_touched_by(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let mut roots = BTreeSet::new();
        for path in paths {
            let git_folder = path.ancestors().find(|folder| folder.ends_with(".git"));
            roots.extend(git_folder.and_then(Path::parent).map(Path::to_owned));
            let path = self.root.join(path);
            let touched = self.repositories.iter().filter(|(_, repository)| repository.is_touched_by(&path));
            roots.extend(touched.map(|(root, _)| root.clone()));
        }
        roots
    }

    /// Finds, reads again or drops the work tree at `root`. Returns the paths that must be looked at as a result.
    pub(crate) fn catch_up_with_git(&mut self, root: &Path, changes: &mut Changes) -> Vec<PathBuf> {
        // Joining an empty path would add a slash.
        let folder: PathBuf = self.root.join(root).components().collect();
        let is_real_folder = || folder.canonicalize().is_ok_and(|real| real == folder);
        let tree = WorkTree::open(&folder, &self.options.home).filter(|_| is_real_folder());
        let earlier = self.repositories.remove(root);
        let was_there = earlier.is_some();
        let mut to_look_at = Vec::new();
        if was_there != tree.is_some() {
            to_look_at.push(root.to_owned());
            changes.repositories.insert(root.to_owned());
            self.forget_what_is_ignored();
        }
        let Some(tree) = tree else { return to_look_at };
        let mut repository = match earlier {
            Some(earlier) => earlier.with_tree(tree),
            None => Repository::new(tree),
        };
        // A file that git has begun to track is followed from now on, wherever it is.
        let is_unknown = |path: &Path| was_there && self.listing.get(&root.join(path)).is_none();
        if let Some(new_paths) = repository.catch_up(&self.options.home, &mut self.watcher, &is_unknown) {
            to_look_at.extend(new_paths.iter().map(|path| root.join(path)));
            changes.repositories.insert(root.to_owned());
            self.folder_digests.clear();
        }
        self.repositories.insert(root.to_owned(), repository);
        to_look_at
    }

    /// Takes in changes to the settings that say what git ignores, which no watch reports.
    pub(crate) fn check_settings(&mut self) {
        let mut have_changed = false;
        for repository in self.repositories.values_mut() {
            have_changed |= repository.have_settings_changed(&self.options.home);
        }
        if have_changed {
            self.forget_what_is_ignored();
        }
    }
}
