//! What deleting or overwriting files would lose.

use std::path::Path;

use longhaul_effects::{Entry, Repository, Target};
use longhaul_regions::{FileKind, HOME, PROJECT, SCRATCH, SECRETS};

use super::saved::covers;
use super::work::Kind;
use super::{Loss, LossWatch, NoAnswer, State, Unsaved, Work};
use crate::place::{Place, local_path};

/// How many entries of a folder that git does not list are looked at, for a database or a key among them.
const SCAN_LIMIT: usize = 2000;
const SCAN_DEPTH: usize = 3;
/// The parts of `.git` whose loss is the loss of history.
const HISTORY: [&str; 7] = ["objects", "refs", "logs", "packed-refs", "HEAD", "modules", "worktrees"];

/// Which of a work tree's unsaved files a step reaches.
pub(super) struct Reach<'r> {
    /// Only what is inside this, or holds it, is looked at.
    pub(super) around: &'r Path,
    pub(super) takes: &'r dyn Fn(&Unsaved) -> bool,
    /// The call names the file, or a folder it is in, and does not sweep.
    pub(super) is_named: &'r dyn Fn(&Path) -> bool,
    /// What is inside an ignored folder goes only if this says so.
    pub(super) covers: &'r dyn Fn(&Path) -> bool,
}

impl Reach<'_> {
    fn among<'u>(&self, sorted: &'u [Unsaved]) -> impl Iterator<Item = &'u Unsaved> {
        let from = move |path: &Path| &sorted[sorted.partition_point(|item| item.path.as_path() < path)..];
        let holders = self
            .around
            .ancestors()
            .skip(1)
            .flat_map(move |folder| from(folder).iter().take_while(move |item| item.path == folder));
        holders.chain(from(self.around).iter().take_while(|item| item.path.starts_with(self.around)))
    }
}

impl LossWatch<'_> {
    pub(crate) fn of_files(&self, target: &Target, place: &Place) -> Loss {
        let moved = self.saved.moved_into(target);
        let mut found = if place.is(SCRATCH) && !self.holds_project(target) {
            Ok(Work::default())
        } else {
            self.work_in(target, true)
        };
        for path in moved {
            found = found.and_then(|mut work| {
                self.work_in(&Target::Path { path, swept: false }, false)
                    .map(|more| work.merge(&more))
                    .map(|()| work)
            });
        }
        match (found, target) {
            (Err(_), Target::Path { path, swept: false })
                if self.map.facts.entry(path) == Entry::Unknown && !self.holds_project(target) =>
            {
                Loss::Unseen
            }
            (found, _) => found.into(),
        }
    }

    fn holds_project(&self, target: &Target) -> bool {
        let project = self.map.situation.project;
        matches!(target, Target::Path { .. } | Target::Within { name: None, .. })
            && (covers(target, project) || covers(target, &project.join(".git")))
    }

    fn work_in(&self, target: &Target, heeds_copies: bool) -> Result<Work, NoAnswer> {
        let (facts, mut work) = (self.map.facts, Work::default());
        let Some(path) = local_path(target) else { return Ok(work) };
        let entry = facts.entry(path);
        let is_file = matches!(entry, Entry::File { .. });
        let is_named = matches!(target, Target::Path { swept: false, .. }) && !self.holds_project(target);
        let is_safe =
            matches!(entry, Entry::Missing | Entry::Symlink | Entry::Special | Entry::File { size: 0 })
                || heeds_copies && self.saved.is_copied(path)
                || is_named && (is_file || entry == Entry::Unknown) && self.is_own(path)
                || is_file && facts.is_committed(path);
        if is_safe {
            return Ok(work);
        }
        if matches!(target, Target::Path { .. }) && self.holds_project(target) {
            work.add(Kind::Project, self.map.short(path));
        }
        let repository = facts.repository(path);
        let root = repository.as_ref().map_or(path.parent().unwrap_or(path), |repository| &repository.root);
        let sample = match target {
            Target::Within { folder, name: Some(name) } => folder.join(name.replace('*', "x")),
            _ => path.to_owned(),
        };
        let is_of_kind =
            |kind| self.map.regions.is_of_kind(kind, sample.strip_prefix(root).unwrap_or(&sample));
        let is_generated = is_of_kind(FileKind::Generated);
        // Outside a project, a folder called `build` or a file called `a.log` may be anything.
        let is_likely = is_of_kind(FileKind::LikelyGenerated)
            && (repository.is_some() || self.map.path(path).is(PROJECT));
        if is_generated || is_likely && entry == Entry::Unknown {
            work.passed_build_output = self.map.path(path).is(HOME) || self.map.path(path).is(PROJECT);
            return Ok(work);
        }
        match &repository {
            Some(repository) => {
                self.work_in_repository(repository, target, (is_named, is_likely, heeds_copies), &mut work)?
            }
            None if is_likely => self.kept_files(path, &|inner| covers(target, inner), &mut work),
            None => self.unversioned_files(target, path, is_named, &mut work),
        }
        Ok(work)
    }

    fn work_in_repository(
        &self,
        repository: &Repository,
        target: &Target,
        how: (bool, bool, bool),
        work: &mut Work,
    ) -> Result<(), NoAnswer> {
        let (is_named, is_likely_output, heeds_copies) = how;
        let (root, store) = (&repository.root, &repository.common_folder);
        let is_whole = !matches!(target, Target::Within { name: Some(_), .. }) || covers(target, store);
        let takes_history = is_whole
            && HISTORY.iter().any(|part| {
                covers(target, &store.join(part))
                    || local_path(target).is_some_and(|path| {
                        path.starts_with(store.join(part))
                            && path.extension().is_none_or(|ending| ending != "lock")
                    })
            });
        if takes_history && !(is_named && self.is_own(root) && self.map.path(root).is(SCRATCH)) {
            self.history(root, work)?;
        }
        let keeps_index = !takes_history && !self.saved.may_have_unstaged(root);
        let takes = |item: &Unsaved| {
            // The index still has a file that was staged, and git can bring it back from there.
            let is_in_index = item.state == State::Edited { staged: true, unstaged: false } && keeps_index;
            let may_hold_target = matches!(item.state, State::Ignored | State::Submodule)
                && (matches!(target, Target::Within { .. })
                    && local_path(target).is_some_and(|folder| item.path.starts_with(folder))
                    || local_path(target).is_some_and(|path| path.starts_with(&item.path)));
            let is_output = is_likely_output && item.state == State::Untracked && !self.is_kept(&item.path);
            let is_copied = heeds_copies && self.saved.is_copied(&item.path);
            (covers(target, &item.path) || may_hold_target) && !is_in_index && !is_output && !is_copied
        };
        let is_named = |_: &Path| is_named;
        let covers_inner = |inner: &Path| covers(target, inner);
        let around = local_path(target).unwrap_or(root);
        self.unsaved_files(
            root,
            &Reach { around, takes: &takes, is_named: &is_named, covers: &covers_inner },
            work,
        )
    }

    pub(super) fn unsaved_files(&self, root: &Path, reach: &Reach, work: &mut Work) -> Result<(), NoAnswer> {
        let unsaved = self.map.facts.unsaved(root)?;
        for item in reach.among(&unsaved).filter(|item| (reach.takes)(item)) {
            let is_own = || {
                self.is_own(&item.path)
                    || item.state != State::Submodule
                        && !matches!(item.state, State::Edited { .. })
                        && self.is_own_product(&item.path)
            };
            if self.saved.is_in_git(root, item)
                || (reach.is_named)(&item.path) && item.state != State::Ignored && is_own()
            {
                continue;
            }
            match item.state {
                State::Submodule
                    if self.map.facts.repository(&item.path).is_some_and(|inner| inner.root == item.path) =>
                {
                    self.unsaved_files(&item.path, reach, work)?;
                }
                State::Submodule | State::Edited { staged: false, unstaged: false } => {}
                State::Edited { .. } => work.add(Kind::Edited, self.map.short(&item.path)),
                _ if self
                    .map
                    .regions
                    .is_of_kind(FileKind::Generated, item.path.strip_prefix(root).unwrap_or(&item.path)) =>
                {
                    work.passed_build_output = true;
                }
                State::Untracked if self.map.facts.entry(&item.path) == Entry::Symlink => {}
                State::Untracked => work.add(Kind::Untracked, self.map.short(&item.path)),
                State::Ignored => self.kept_files(
                    &item.path,
                    &|path| {
                        (reach.covers)(path)
                            && !((reach.is_named)(path) && (self.is_own(path) || self.is_own_product(path)))
                    },
                    work,
                ),
            }
        }
        Ok(())
    }

    fn is_kept(&self, path: &Path) -> bool {
        let (regions, name) = (self.map.regions, Path::new(path.file_name().unwrap_or_default()));
        let below = path.strip_prefix(self.map.situation.project).unwrap_or(name);
        let is_data = regions.is_of_kind(FileKind::Data, below)
            && !regions.is_of_kind(FileKind::LikelyGenerated, below);
        let is_file = || matches!(self.map.facts.entry(path), Entry::File { .. });
        regions.is_of_kind(FileKind::Kept, name)
            || self.map.path(path).is(SECRETS)
            || (is_data || self.map.is_excepted(SCRATCH, path)) && is_file()
    }

    /// Everything at `start` is build output, except databases, secrets and repositories.
    fn kept_files(&self, start: &Path, goes: &dyn Fn(&Path) -> bool, work: &mut Work) {
        work.passed_build_output = true;
        // A build makes databases of its own, such as the one that holds its cache.
        let is_build = self
            .map
            .regions
            .is_of_kind(FileKind::LikelyGenerated, Path::new(start.file_name().unwrap_or_default()));
        self.scan(start, if is_build { 1 } else { SCAN_DEPTH }, &mut |path| {
            if goes(path) && self.is_kept(path) && !self.saved.is_copied(path) {
                work.add(Kind::Ignored, self.map.short(path));
            }
        });
    }

    fn unversioned_files(&self, target: &Target, start: &Path, is_named: bool, work: &mut Work) {
        let is_complete = self.scan(start, usize::MAX, &mut |path| {
            let is_own = is_named && (self.is_own(path) || self.is_own_product(path));
            if covers(target, path) && !is_own && matches!(self.map.facts.entry(path), Entry::File { .. }) {
                work.add(Kind::Unversioned, self.map.short(path));
            }
        });
        if !is_complete && work.is_empty() && !(is_named && self.is_own(start)) {
            work.add(Kind::Unversioned, self.map.short(start));
        }
    }

    /// Visits `start` and what is below it, nearest first. Returns whether it came to the end.
    fn scan(&self, start: &Path, depth: usize, visit: &mut dyn FnMut(&Path)) -> bool {
        let mut waiting = std::collections::VecDeque::from([(start.to_owned(), 0)]);
        for _ in 0..SCAN_LIMIT {
            let Some((path, level)) = waiting.pop_front() else { return true };
            let name = Path::new(path.file_name().unwrap_or_default());
            if self.map.regions.is_of_kind(FileKind::Generated, name) {
                continue;
            }
            visit(&path);
            if level < depth && name != Path::new(".git") && self.map.facts.entry(&path) == Entry::Folder {
                let names = self.map.facts.list(&path).unwrap_or_default();
                waiting.extend(names.iter().take(SCAN_LIMIT).map(|name| (path.join(name), level + 1)));
            }
        }
        waiting.is_empty()
    }
}
