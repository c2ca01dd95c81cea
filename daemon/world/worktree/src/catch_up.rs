//! Opens a view, and keeps it up to date.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::entry::Entry;
use crate::listing::Listing;
use crate::scan;
use crate::scope::ViewOptions;
use crate::view::{Changes, View};
use crate::watcher::Watcher;

/// With more files that have several names, looking at all of them at each change would be too slow.
const HARD_LINK_LIMIT: usize = 256;

impl View {
    /// Looks at every file below `root`, and starts to watch them. `root` must be absolute, and without links.
    ///
    /// With an `earlier` listing, only files that have changed since are read, and the changes are returned.
    pub fn open(root: &Path, options: ViewOptions, earlier: Option<Listing>) -> (Self, Changes) {
        Self::with_watcher(root, options, earlier, Watcher::new())
    }

    /// Looks at every file below `root` and watches none, for a caller who asks only once.
    pub fn unwatched(root: &Path, options: ViewOptions) -> Self {
        Self::with_watcher(root, options, None, Watcher::off()).0
    }

    fn with_watcher(
        root: &Path,
        options: ViewOptions,
        earlier: Option<Listing>,
        watcher: Watcher,
    ) -> (Self, Changes) {
        let is_first = earlier.is_none();
        let mut view = Self {
            root: root.to_owned(),
            root_inode: inode_of(root),
            options,
            listing: earlier.unwrap_or_default(),
            watcher,
            caught_up_at: 0,
            pending: Vec::new(),
            repositories: Default::default(),
            scopes: Default::default(),
            unwatched: Default::default(),
            unseen: Default::default(),
            hard_links: Default::default(),
            ignored: Default::default(),
            folder_digests: Default::default(),
        };
        let changes = scan::refresh(&mut view, vec![PathBuf::new()], is_first);
        view.listing.shrink();
        (view, changes)
    }

    /// Whether anything may have changed since the view last caught up. It takes a few system calls.
    ///
    /// The `named` paths are compared with the disk as well, since a write through a memory map or through a hard link
    /// from outside is not reported.
    pub fn is_behind<'p>(&mut self, named: impl IntoIterator<Item = &'p Path>) -> bool {
        let inode = inode_of(&self.root);
        let is_same_root = std::mem::replace(&mut self.root_inode, inode) == inode;
        match self.watcher.changed_paths().filter(|_| is_same_root) {
            // A path outside the root, which is in the git folder of a linked work tree, stays absolute.
            Some(paths) => {
                self.pending.extend(paths.into_iter().map(|path| match path.strip_prefix(&self.root) {
                    Ok(below) => below.to_owned(),
                    Err(_) => path,
                }))
            }
            None => self.distrust(),
        }
        for path in named {
            let now = || Entry::unread(&self.root.join(path).symlink_metadata().ok()?);
            if self.listing.get(path).is_some_and(|known| now().is_none_or(|now| now.stamp != known.stamp)) {
                self.pending.push(path.to_owned());
            }
        }
        !self.pending.is_empty()
    }

    /// Makes the next catching up look at every file, whatever has been reported.
    pub fn distrust(&mut self) {
        self.pending = vec![PathBuf::new()];
    }

    /// Takes in every change that was finished before this call, and returns them.
    pub fn catch_up(&mut self) -> Changes {
        if !self.is_behind([]) {
            return Changes::default();
        }
        let mut paths = std::mem::take(&mut self.pending);
        paths.extend(self.hard_links.iter().take(HARD_LINK_LIMIT).cloned());
        paths.sort_unstable();
        paths.dedup();
        scan::refresh(self, paths, false)
    }
}

fn inode_of(folder: &Path) -> Option<(u64, u64)> {
    folder.symlink_metadata().ok().map(|found| (found.dev(), found.ino()))
}
