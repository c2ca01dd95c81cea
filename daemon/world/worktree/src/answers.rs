//! What the view can say of git without running it. These methods take absolute paths, and give `None` where the view
//! does not know.

use std::path::Path;
use std::sync::Arc;

use longhaul_verdict::loss::{FileStatus, Unsaved};

use crate::entry::{Entry, EntryKind};
use crate::tracked::Tracked;
use crate::view::View;

/// Lets the view keep an answer of `git status`, unless something has changed since the ticket was taken.
#[derive(Debug, Clone, Copy)]
pub struct StatusTicket(Option<u64>);

impl View {
    /// Whether the file is just as the last commit has it.
    pub fn is_committed(&self, file: &Path) -> Option<bool> {
        self.ask_about_file(file, Tracked::is_committed)
    }

    /// Whether the file is just as the index has it.
    pub fn is_as_staged(&self, file: &Path) -> Option<bool> {
        self.ask_about_file(file, Tracked::is_as_staged)
    }

    /// Whether git tracks the file, or one in the folder that is more than a placeholder.
    pub fn is_tracked(&self, path: &Path, work_tree: &Path) -> Option<bool> {
        let tracked = &self.repositories.get(work_tree.strip_prefix(&self.root).ok()?)?.tracked;
        let below = path.strip_prefix(work_tree).ok()?;
        tracked.is_read.then(|| tracked.has_file(below) || tracked.has_source_in(below))
    }

    /// Whether an index names a blob with exactly the bytes of this entry. Its `path` is from the view's root.
    pub fn is_in_git(&self, path: &Path, entry: &Entry) -> bool {
        self.tracked(path, |tracked, below| tracked.has_content(below, entry))
    }

    fn ask_about_file(&self, file: &Path, ask: fn(&Tracked, &Path, &Entry) -> bool) -> Option<bool> {
        let path = file.strip_prefix(&self.root).ok()?;
        let entry = self.listing.get(path).filter(|entry| entry.kind == EntryKind::File)?;
        // The file may have changed in a way that no watch reports.
        let is_current = Entry::unread(&file.symlink_metadata().ok()?)?.stamp == entry.stamp;
        let (repository, below) = self.repository_of(path).filter(|_| is_current)?;
        Some(ask(&repository.tracked, below, entry))
    }

    /// What `git status` would say of the work tree at `root`, or else a ticket for [`Self::keep_status`].
    pub fn status(&mut self, root: &Path) -> Result<Arc<[Unsaved]>, StatusTicket> {
        self.check_settings();
        let root = root.strip_prefix(&self.root).map_err(|_| StatusTicket(None))?;
        let repository = self.repositories.get_mut(root).ok_or(StatusTicket(None))?;
        let ticket = StatusTicket(Some(repository.generation));
        let status = repository.status().ok_or(ticket)?;

        // Git lists each file of a folder that it does not ignore, so such a folder must be watched.
        let is_ignored = |path: &Path| {
            let found = status.binary_search_by(|item| item.path.as_path().cmp(path));
            found.is_ok_and(|at| status[at].state == FileStatus::Ignored)
        };
        let is_its_own = |path: &Path| {
            path.ancestors().skip(1).find(|above| self.repositories.contains_key(*above)) == Some(root)
        };
        let mut unwatched = self.unwatched.iter().chain(self.unseen.keys()).filter(|path| is_its_own(path));
        if unwatched.all(|path| self.root.join(path).ancestors().any(is_ignored)) {
            Ok(status)
        } else {
            Err(ticket)
        }
    }

    /// Keeps git's answer about the work tree at `root`.
    pub fn keep_status(&mut self, root: &Path, ticket: StatusTicket, status: Arc<[Unsaved]>) {
        let repository = root.strip_prefix(&self.root).ok().and_then(|root| self.repositories.get_mut(root));
        if let Some(repository) = repository.filter(|repository| Some(repository.generation) == ticket.0) {
            repository.set_status(Some(status));
        }
    }
}
