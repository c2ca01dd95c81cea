//! One git work tree inside the view: its index, and git's last answer to `git status`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use longhaul_git::index::Stamp;
use longhaul_git::{Git, WorkTree};
use longhaul_verdict::loss::{FileStatus, Unsaved};

use crate::entry::{Entry, EntryKind, stamp_hash};
use crate::tracked::Tracked;
use crate::watcher::Watcher;

const GIT_TIME_LIMIT: Duration = Duration::from_secs(2);

pub(crate) struct Repository {
    pub(crate) tree: WorkTree,
    pub(crate) tracked: Arc<Tracked>,
    /// A hash of the stamps of the index, the references and the configuration when `tracked` was read.
    git_stamp: u64,
    /// The same for the files that say what git ignores, when they were last looked at.
    settings_stamp: u64,
    /// Git's last answer, for as long as it can be kept true.
    status: Option<Arc<[Unsaved]>>,
    /// The tracked files that have been edited since that answer.
    edited: BTreeSet<PathBuf>,
    /// Counts the changes, so that an answer which was under way during one is not kept.
    pub(crate) generation: u64,
}

impl Repository {
    /// A work tree whose index has not been read yet.
    pub(crate) fn new(tree: WorkTree) -> Self {
        let (tracked, edited) = Default::default();
        Self { tree, tracked, git_stamp: 0, settings_stamp: 0, status: None, edited, generation: 0 }
    }

    /// The same work tree, with its configuration and branch as they are now.
    pub(crate) fn with_tree(self, tree: WorkTree) -> Self {
        Self { tree, ..self }
    }

    pub(crate) fn git<'g>(&'g self, home: &'g Path) -> Git<'g> {
        Git { tree: &self.tree, home, deadline: Instant::now() + GIT_TIME_LIMIT }
    }

    /// Whether a change at this absolute path may have changed the index or the references, or removed them.
    pub(crate) fn is_touched_by(&self, path: &Path) -> bool {
        let folders = [&self.tree.git_folder, &self.tree.repository.common_folder];
        folders.iter().any(|folder| path.starts_with(folder) || folder.starts_with(path))
            || self.tree.repository.root.join(".git").starts_with(path)
    }

    /// Reads the index again, if git's own files have changed. Then it returns those of the newly tracked paths that
    /// `is_of_note` accepts.
    pub(crate) fn catch_up(
        &mut self,
        home: &Path,
        watcher: &mut Watcher,
        is_of_note: &dyn Fn(&Path) -> bool,
    ) -> Option<Vec<PathBuf>> {
        let stamp = self.stamp_of_git_files(watcher);
        if std::mem::replace(&mut self.git_stamp, stamp) == stamp {
            return None;
        }
        self.forget_status();
        // With an index that cannot be read, git vouches for nothing.
        let (tracked, new_paths) =
            Tracked::read(self.git(home), &self.tracked, is_of_note).unwrap_or_default();
        self.tracked = Arc::new(tracked);
        Some(new_paths)
    }

    /// Watches the folders of the index, the references and the packs, and hashes the stamps of their files.
    fn stamp_of_git_files(&self, watcher: &mut Watcher) -> u64 {
        let (own, common) = (&self.tree.git_folder, &self.tree.repository.common_folder);
        for folder in [own, common, &common.join("logs"), &common.join("logs/refs"), &common.join("objects")]
        {
            watcher.watch(folder);
        }
        let mut waiting: Vec<_> = ["index", "HEAD", "reftable"].map(|name| own.join(name)).into();
        waiting.extend(
            ["packed-refs", "refs", "reftable", "logs/refs/stash", "objects/pack"]
                .map(|name| common.join(name)),
        );
        let mut stamp = stamp_hash((own, fs::read_dir(common.join("objects")).map(Iterator::count).ok()));
        while let Some(path) = waiting.pop() {
            let Ok(found) = path.metadata() else { continue };
            if found.is_dir() {
                watcher.watch(&path);
                let inside = fs::read_dir(&path).into_iter().flatten().flatten();
                let inside = inside.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
                waiting.extend(inside.map(|entry| entry.path()));
            } else {
                // A sum does not depend on the order of the listing.
                stamp = stamp.wrapping_add(stamp_hash((&path, Stamp::of(&found))));
            }
        }
        stamp
    }

    /// Whether the settings that say what git ignores have changed since the last call. Most of them are not watched.
    pub(crate) fn have_settings_changed(&mut self, home: &Path) -> bool {
        let files = self.tree.settings_files(home);
        let stamps: Vec<_> = files.iter().map(|file| Some(Stamp::of(&file.metadata().ok()?))).collect();
        let stamp = stamp_hash(stamps);
        let has_changed = std::mem::replace(&mut self.settings_stamp, stamp) != stamp;
        if has_changed {
            self.forget_status();
        }
        has_changed
    }

    /// Keeps git's answer true after a change to `path`, or else forgets it.
    pub(crate) fn note_change(&mut self, path: &Path, before: Option<&Entry>, after: Option<&Entry>) {
        self.generation += 1;
        if self.status.is_none() {
            return;
        }
        let is_steering = path.ends_with(".gitignore") || path.ends_with(".gitattributes");
        match before
            .zip(after)
            .filter(|(before, after)| before.kind == EntryKind::File && after.kind == before.kind)
        {
            // An edit leaves an untracked or an ignored file what it was.
            Some(_) if !is_steering && !self.tracked.has_file(path) => {}
            Some((_, after)) if !is_steering && !self.tracked.is_as_staged(path, after) => {
                self.edited.insert(self.tree.repository.root.join(path));
            }
            _ => self.forget_status(),
        }
    }

    pub(crate) fn forget_status(&mut self) {
        self.set_status(None);
        self.generation += 1;
    }

    pub(crate) fn set_status(&mut self, status: Option<Arc<[Unsaved]>>) {
        self.status = status;
        self.edited.clear();
    }

    /// Git's last answer, with the edits since.
    pub(crate) fn status(&mut self) -> Option<Arc<[Unsaved]>> {
        if !self.edited.is_empty() {
            let mut all = self.status.as_ref()?.to_vec();
            for item in &mut all {
                if let FileStatus::Edited { unstaged, .. } = &mut item.state {
                    *unstaged |= self.edited.remove(&item.path);
                }
            }
            let state = FileStatus::Edited { staged: false, unstaged: true };
            all.extend(std::mem::take(&mut self.edited).into_iter().map(|path| Unsaved { path, state }));
            all.sort_by(|one, other| one.path.cmp(&other.path));
            self.status = Some(all.into());
        }
        self.status.clone()
    }
}
