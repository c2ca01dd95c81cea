//! Follows work to where a call moves it, since it stays work in a temporary or a build folder too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use longhaul_effects::{Effect, Entry, GitAction, Origin, Step, Target, WriteMode};
use longhaul_regions::PROJECT;

use super::copies::{has_option, landing};
use super::work::Kind;
use super::{Loss, LossTracker, Work};
use crate::paths::{below, covers, is_under_any, local_path, name_of};

/// More files than this are followed as one folder.
const FILE_LIMIT: usize = 1000;

/// Where the call has moved work to.
#[derive(Default)]
pub(super) struct Moves {
    /// Where the call has put work so far, each with where it came from.
    arrived: BTreeMap<PathBuf, PathBuf>,
    /// The places of the move that is being read. They arrive only after its own write, which would else seem to
    /// destroy them.
    underway: Vec<(PathBuf, PathBuf)>,
    /// The places that held moved work before the call, and no longer hold its only copy.
    released: BTreeSet<PathBuf>,
}

impl Moves {
    pub(super) fn move_on_to(&mut self, step: &Step) {
        if !matches!(step.effect, Effect::Write { .. } | Effect::MoveAway { .. }) {
            self.arrived.extend(self.underway.drain(..));
        }
    }

    /// Notes that `copy` is all that is left of `original`.
    pub(super) fn note_only_copy(&mut self, copy: PathBuf, original: PathBuf) {
        self.arrived.entry(copy).or_insert(original);
    }

    pub(super) fn holds_another_than(&self, place: &Path, original: &Path) -> bool {
        self.arrived.get(place).is_some_and(|from| from != original)
    }
}

impl LossTracker<'_> {
    /// The places that hold moved work once the call has run, and those that no longer do.
    pub(crate) fn moved_work(self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let Moves { mut arrived, underway, released } = self.moves;
        arrived.extend(underway);
        (arrived.into_keys().collect(), Vec::from_iter(released))
    }

    /// Whether an earlier call moved work to `path`, or to a folder above it.
    pub(super) fn holds_moved_work(&self, path: &Path) -> bool {
        is_under_any(self.ctx.situation.moved_work, path) && !self.moves.released.contains(path)
    }

    /// Adds the moved work that `target` reaches, from this call and from earlier ones.
    pub(super) fn add_moved_work(&self, target: &Target, work: &mut Work) {
        let Some(path) = local_path(target) else { return };
        let facts = self.ctx.facts;
        let counted: BTreeSet<PathBuf> = work.holders().map(Path::to_owned).collect();
        let mut earlier = below(self.ctx.situation.moved_work, path);
        earlier.extend(Some(path.to_owned()).filter(|path| self.holds_moved_work(path)));
        earlier.retain(|place| {
            let holds_it = match facts.entry(place) {
                Entry::File { .. } => covers(target, place) && !facts.is_committed(place),
                // Once git tracks the folder, git knows what is unsaved in it.
                Entry::Folder => facts.is_tracked(place) != Ok(true),
                entry => entry == Entry::Unreadable,
            };
            holds_it && !self.moves.released.contains(place)
        });
        let inside =
            self.moves.arrived.range(path.to_owned()..).take_while(|(place, _)| place.starts_with(path));
        let above = path.ancestors().skip(1).filter_map(|folder| self.moves.arrived.get_key_value(folder));
        let now = inside.filter(|(place, _)| covers(target, place)).chain(above);
        let now = now.filter(|(place, from)| !self.writes_again(place, from)).map(|(place, _)| place);
        for place in earlier.iter().chain(now).filter(|place| !counted.contains(*place)) {
            self.count(Kind::Moved, place, work);
        }
    }

    /// Whether the current step only writes `original` to `place` again. The reader may come to one command by two
    /// ways.
    fn writes_again(&self, place: &Path, original: &Path) -> bool {
        let Some(Effect::Write { target, from, .. }) = self.saved.current().map(|step| &step.effect) else {
            return false;
        };
        let is_original =
            |origin: &Origin| matches!(origin, Origin::File { target } if covers(target, original));
        covers(target, place) && from.iter().any(is_original)
    }

    /// What a move of many files into one folder would lose, where two of them have the same name.
    pub(crate) fn of_collisions(&self, target: &Target, to: &Target, step: &Step) -> Loss {
        let spares = has_option(step, "--no-clobber --backup --interactive");
        if spares || !matches!(target, Target::Within { .. }) || !self.is_flattened(target, step) {
            return Loss::Nothing;
        }
        let found = self.work_in(target, true).map(|mut work| {
            let mut counts = BTreeMap::new();
            for path in work.holders() {
                *counts.entry(landing_of_match(path, to)).or_insert(0) += 1;
            }
            work.remove_safe(|path| {
                let place = landing_of_match(path, to);
                let is_uncounted = self.ctx.facts.is_folder(path);
                !is_uncounted && (place.is_none() || counts[&place] == 1)
            });
            work
        });
        found.into()
    }

    /// Whether files from several folders land in one. A search finds files at any depth, but a glob with too many
    /// matches to list finds only one folder's.
    fn is_flattened(&self, target: &Target, step: &Step) -> bool {
        const GLOB_LIMIT: usize = 200;
        let is_large = |folder| self.ctx.facts.list(folder).is_some_and(|names| names.len() > GLOB_LIMIT);
        let is_search = |program: &String| ["find", "gfind", "fd", "fdfind"].contains(&program.as_str());
        step.command.started_by.iter().any(is_search) || !local_path(target).is_some_and(is_large)
    }

    pub(super) fn note_move(&mut self, step: &Step) {
        match &step.effect {
            Effect::MoveAway { target, to } => self.follow(target, to, step),
            // A patch that is applied again is no longer the only place of its edits.
            Effect::Git { folder, action: GitAction::Other { subcommand } } if subcommand == "apply" => {
                let only_looks = has_option(step, "--check --stat --reverse");
                for operand in step.command.operands.iter().skip(1).filter(|_| !only_looks) {
                    let patch = self.ctx.facts.resolve(&folder.join(operand));
                    self.moves.arrived.remove(&patch);
                    self.moves.released.insert(patch);
                }
            }
            Effect::Write { target: Target::Path { path, .. }, mode, .. } if *mode != WriteMode::Metadata => {
                let facts = self.ctx.facts;
                let is_spent = || facts.entry(path) == Entry::Missing || facts.is_committed(path);
                if self.ctx.situation.moved_work.contains(path) && is_spent() {
                    self.moves.released.insert(path.clone());
                }
            }
            _ => {}
        }
    }

    /// Notes that moved work is copied back into the project. It is kept there from then on, so the first copy may go.
    pub(super) fn release_restored(&mut self, step: &Step) {
        let Effect::Write { from, .. } = &step.effect else { return };
        for origin in from {
            let Origin::File { target: Target::Path { path: source, .. } } = origin else { continue };
            for place in below(self.ctx.situation.moved_work, source) {
                if let Some(copy) =
                    self.certain_copy_of(&place).filter(|copy| self.ctx.path(copy).is(PROJECT))
                    && !self.ctx.path(&place).is(PROJECT)
                {
                    self.moves.underway.push((copy, place.clone()));
                    self.moves.released.insert(place);
                }
            }
        }
    }

    fn follow(&mut self, target: &Target, to: &Target, step: &Step) {
        let (Some(source), Some(destination)) = (local_path(target), local_path(to)) else { return };
        if self.ctx.facts.entry(source) == Entry::Unknown {
            return;
        }
        let mut work = self.work_in(target, true).unwrap_or_else(|_| self.work_at(Kind::Uncounted, source));
        self.add_moved_work(target, &mut work);
        let program = step.command.text.split(' ').next().unwrap_or_default();
        let moved: Vec<&Path> = if work.len() > FILE_LIMIT { vec![source] } else { work.holders().collect() };
        for path in moved {
            let place = match (target, to) {
                (Target::Within { .. }, _) if path != source && self.is_flattened(target, step) => {
                    landing_of_match(path, to)
                }
                (Target::Path { .. }, Target::Path { .. }) | (Target::Within { .. }, _) => {
                    Some(landing(path, source, destination, program))
                }
                // Its new name is made at run time, so all of the folder is kept, unless others use that too.
                _ => Some(destination.to_owned())
                    .filter(|folder| !self.ctx.is_temporary_top(folder) && !source.starts_with(folder)),
            };
            self.moves.underway.extend(place.map(|place| (place, path.to_owned())));
        }
    }
}

/// Where one of the files that a pattern found lands.
fn landing_of_match(file: &Path, to: &Target) -> Option<PathBuf> {
    match to {
        Target::Path { path, .. } => Some(path.clone()),
        Target::Within { folder, .. } if !file.starts_with(folder) || file.parent() != Some(folder) => {
            Some(folder.join(&*name_of(file)))
        }
        _ => None,
    }
}
