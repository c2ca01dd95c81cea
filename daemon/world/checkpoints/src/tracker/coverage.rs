//! Says what has no copy.

use std::path::{Path, PathBuf};
use std::time::Duration;

use longhaul_worktree::Unseen;

use super::Tracker;
use crate::copies::Gap;
use crate::outside;

/// A view that stays busy for longer has no current checkpoint.
const VIEW_WAIT_LIMIT: Duration = Duration::from_millis(100);

impl Tracker {
    /// What has no copy at or below these absolute paths, up to `limit` things. Paths outside the view count as covered
    /// if a call that names them all would have them copied.
    pub fn gaps_in(
        &self,
        paths: &[PathBuf],
        limit: usize,
        is_scratch: &dyn Fn(&Path) -> bool,
    ) -> Vec<(PathBuf, Gap)> {
        let (inside, outside): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| self.follows(path));
        // The history of a repository outside the project is not kept.
        let (histories, outside): (Vec<_>, Vec<_>) =
            outside.into_iter().partition(|path| path.ends_with(".git"));
        let mut gaps = outside::survey(&outside, &self.options, is_scratch).1;
        gaps.extend(histories.into_iter().map(|path| (path, Gap::NotFollowed)));
        let view = self.view.get().and_then(|view| view.try_lock_for(VIEW_WAIT_LIMIT));
        for path in &inside {
            let below = path.strip_prefix(&self.root).unwrap_or(path);
            let (Some(view), Some(copies)) = (&view, self.copies.get()) else {
                gaps.push((path.clone(), Gap::Failed("no checkpoint is current".to_owned())));
                continue;
            };
            let is_listed = below.as_os_str().is_empty() || view.listing().get(below).is_some();
            if self.options.exclusions.cover(below) {
                gaps.push((path.clone(), Gap::Excluded));
            } else if !is_listed && !below.ends_with(".git") {
                gaps.push((path.clone(), Gap::NotFollowed));
            }
            let unseen = view.unseen().iter().filter(|(unseen, _)| unseen.starts_with(below)).take(limit);
            let unseen = unseen.map(|(unseen, why)| (unseen.clone(), gap_for(*why)));
            gaps.extend(
                unseen.chain(copies.gaps_in(below, limit)).map(|(gap, why)| (self.root.join(gap), why)),
            );
            if gaps.len() >= limit {
                break;
            }
        }
        gaps.truncate(limit);
        gaps
    }

    /// The first `limit` things in the project that should have a copy and have none, by their paths from the root.
    pub fn present_gaps(&self, limit: usize) -> Vec<(PathBuf, Gap)> {
        let mut gaps =
            self.copies.get().map(|copies| copies.gaps_in(Path::new(""), limit)).unwrap_or_default();
        if let Some(view) = self.view.get().and_then(|view| view.try_lock()) {
            gaps.extend(view.unseen().iter().take(limit).map(|(path, why)| (path.clone(), gap_for(*why))));
        }
        gaps
    }
}

fn gap_for(why: Unseen) -> Gap {
    Gap::Failed(match why {
        Unseen::Unreadable => "it cannot be read".to_owned(),
        Unseen::TooMany => "the project has more than a million entries".to_owned(),
    })
}
