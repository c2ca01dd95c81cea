//! Which files hold only this session's work, and which it has read.

use std::path::Path;

use longhaul_effects::Entry;

use super::{Coverage, Loss, LossTracker, Times};
use crate::paths::is_under_any;

impl LossTracker<'_> {
    /// Whether a change to `path` now would leave only this session's work unsaved in it.
    pub(crate) fn was_saved(&self, path: &Path) -> bool {
        matches!(self.ctx.facts.entry(path), Entry::Missing | Entry::Unknown)
            || self.is_own(path)
            || self.ctx.facts.is_committed(path)
    }

    /// Whether `path` held nothing unsaved when this session first changed it, and nobody has changed it since.
    pub(crate) fn is_own(&self, path: &Path) -> bool {
        let files = self.ctx.situation.files;
        let is_untouched = |times: Times| {
            files.own.get(path) == Some(&Some(times.version)) || files.was_writing_at(times.modified)
        };
        self.was_begun_here(path)
            && !files.shared.contains(path)
            && !self.holds_moved_work(path)
            && self.ctx.facts.times(path).is_none_or(is_untouched)
    }

    /// Whether `path` is the session's own, and may therefore go without a question.
    ///
    /// A file that the session named, and that is just as it left it, is surely its own. Any other was only written
    /// while one of its calls ran, and the person may have done that. It may go only if a copy is kept.
    pub(super) fn may_go_as_own(&self, path: &Path) -> bool {
        let left_as = self.ctx.situation.files.own.get(path).copied().flatten();
        let is_sure = || self.ctx.facts.times(path).is_none_or(|times| Some(times.version) == left_as);
        self.is_own(path) && (is_sure() || self.has_copy(path))
    }

    pub(super) fn has_copy(&self, path: &Path) -> bool {
        matches!(self.ctx.facts.coverage(&[path.to_owned()]), Coverage::Kept | Coverage::NotKnown)
    }

    /// Whether the session made `path`, and nobody has put anything in it that deleting it would lose.
    pub(crate) fn is_own_clutter(&self, path: &Path, loss: &Loss) -> bool {
        let is_folder = self.ctx.facts.is_folder(path);
        self.is_own(path) || is_folder && *loss == Loss::Nothing && self.was_begun_here(path)
    }

    /// Whether the session made `path` or a folder above it, or first changed it when it held nothing unsaved.
    pub(super) fn was_begun_here(&self, path: &Path) -> bool {
        let own = &self.ctx.situation.files.own;
        !own.is_empty() && path.ancestors().any(|folder| own.contains_key(folder))
    }

    /// Whether a program that this session ran made the untracked file. `sed -i` gives an old file a new
    /// birth too, so one that is known to hold another's work never counts.
    pub(crate) fn is_own_product(&self, path: &Path) -> bool {
        let files = self.ctx.situation.files;
        self.is_born_here(path)
            && self.ctx.facts.times(path).is_some_and(|times| files.was_writing_at(times.modified))
            && !is_under_any(&files.shared, path)
            && !self.holds_moved_work(path)
    }

    /// Whether the entry came to be while one of the session's calls was making files.
    pub(super) fn is_born_here(&self, path: &Path) -> bool {
        let files = self.ctx.situation.files;
        let born = || self.ctx.facts.times(path)?.born;
        !files.write_periods.is_empty() && born().is_some_and(|born| files.was_writing_at(born))
    }

    /// Whether the session has had a hand in the file, whoever else has.
    pub(super) fn was_written_here(&self, file: &Path) -> bool {
        let files = self.ctx.situation.files;
        files.own.contains_key(file)
            || files.shared.contains(file)
            || self.ctx.facts.times(file).is_some_and(|times| files.was_writing_at(times.modified))
    }

    /// Whether the session has read or written all that the file holds now.
    pub(crate) fn knows_content(&self, file: &Path) -> bool {
        let Some(known) = self.ctx.situation.files.known.get(file) else { return false };
        self.ctx.facts.times(file).is_some_and(|times| times.version == *known)
    }
}
