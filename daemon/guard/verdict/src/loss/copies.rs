//! The copies and moves in a call, and whether a later step can count on them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use longhaul_effects::{Effect, Entry, NoText, Origin, Step, Target, WriteMode, wildcard};

use super::work::Kind;
use super::{LossTracker, NoAnswer, Unsaved, Work};
use crate::paths::{covers, local_path, name_of};

/// Programs whose output holds all of their input, and the options with which they take in folders.
const COPIERS: [(&str, &str); 7] = [
    ("cp", "--recursive --archive"),
    ("gcp", "--recursive --archive"),
    ("rsync", "-r -a --recursive --archive"),
    ("zip", "-r --recurse-paths"),
    ("tar", ""),
    ("gtar", ""),
    ("ditto", ""),
];
/// With one of these, a file whose name is taken is passed over, and the program still succeeds.
const SPARING_OPTIONS: &str = "--no-clobber --interactive --ignore-existing --update -u --size-only";
/// With one of these, it cannot be told which files are copied.
const FILTERING_OPTIONS: &str = "--include --filter --exclude-from --files-from --existing --max-size --min-size \
    --attributes-only --symbolic-link --no-recursion --exclude-vcs --exclude-vcs-ignores --exclude-caches --newer \
    --newer-mtime --cvs-exclude --ignore-failed-read --compare-dest";

/// The copies and moves that the call has made so far.
#[derive(Default)]
pub(super) struct Copies<'a> {
    by_source: HashMap<&'a Path, Vec<PlannedCopy<'a>>>,
    /// The folders that the call makes.
    folders: Vec<&'a Step>,
    /// The program that was started last, to which the next writes belong.
    program: &'a str,
    arguments: &'a [String],
}

struct PlannedCopy<'a> {
    step: &'a Step,
    program: &'a str,
    arguments: &'a [String],
    to: &'a Target,
}

/// What became of a file in the earlier parts of a call.
enum CopyStatus {
    /// The file is certain to be in another place, which is given if it is known.
    Safe(Option<PathBuf>),
    /// The call tries to copy the file, but the copy may not have been made.
    Unsure,
    Untouched,
}

impl<'a> Copies<'a> {
    pub(super) fn note(&mut self, step: &'a Step) {
        match &step.effect {
            Effect::Run { program, arguments, .. } => (self.program, self.arguments) = (program, arguments),
            Effect::MoveAway { target: Target::Path { path, .. }, to } => self.add(path, to, step),
            Effect::Write { mode: WriteMode::Create, .. } if self.program == "mkdir" => {
                self.folders.push(step)
            }
            Effect::Write { target, mode, from } => {
                if *mode == WriteMode::Replace {
                    self.forget_copies_in(target, step);
                }
                let is_copier = COPIERS.iter().any(|(name, _)| *name == self.program);
                for origin in from.iter().filter(|_| is_copier) {
                    if let Origin::File { target: Target::Path { path, .. } } = origin {
                        self.add(path, target, step);
                    }
                }
            }
            Effect::Delete { target } => self.forget_copies_in(target, step),
            _ => {}
        }
    }

    fn add(&mut self, source: &'a Path, to: &'a Target, step: &'a Step) {
        let copy = PlannedCopy { step, program: self.program, arguments: self.arguments, to };
        self.by_source.entry(source).or_default().push(copy);
    }

    /// Forgets the copies that a step deletes or writes over. Moves stay, since moved work is followed to its new
    /// place.
    fn forget_copies_in(&mut self, target: &Target, step: &Step) {
        let is_gone = |copy: &PlannedCopy| {
            matches!(copy.step.effect, Effect::Write { .. })
                && !std::sync::Arc::ptr_eq(&copy.step.command, &step.command)
                && local_path(copy.to).is_some_and(|to| covers(target, to))
        };
        for copies in self.by_source.values_mut() {
            copies.retain(|copy| !is_gone(copy));
        }
    }
}

/// Where the file or folder at `path` lands, when `source` is copied or moved to `to`.
pub(super) fn landing(path: &Path, source: &Path, to: &Path, program: &str) -> PathBuf {
    let is_archive = program.ends_with("tar") || program == "zip";
    match path.strip_prefix(source) {
        Ok(below) if !below.as_os_str().is_empty() && !is_archive => to.join(below),
        _ => to.to_owned(),
    }
}

impl PlannedCopy<'_> {
    /// Whether the command's options let it take in what lies at `below` in its source.
    fn takes(&self, below: &Path, is_in_folder: bool, is_whole_folder: bool) -> bool {
        let needed =
            COPIERS.iter().find(|(name, _)| *name == self.program).map_or("", |(_, options)| options);
        let recurses = needed.is_empty() || has_option(self.step, needed);
        let is_filtered = has_option(self.step, FILTERING_OPTIONS)
            || self.program == "zip" && has_option(self.step, "-x -i -j");
        let is_left_out = |pattern: &str| {
            let name = pattern.trim_end_matches(['*', '/']).rsplit('/').next().unwrap_or(pattern);
            is_whole_folder
                || name.is_empty()
                || below.iter().any(|part| wildcard::matches(&format!("{name}*"), &part.to_string_lossy()))
        };
        (recurses || !is_in_folder) && !is_filtered && !self.exclusions().any(is_left_out)
    }

    fn exclusions(&self) -> impl Iterator<Item = &str> {
        let separate =
            self.arguments.windows(2).filter(|pair| pair[0] == "--exclude").map(|pair| pair[1].as_str());
        self.arguments.iter().filter_map(|word| word.strip_prefix("--exclude=")).chain(separate)
    }
}

impl LossTracker<'_> {
    /// Takes out of `found` what the call has certainly copied, other than into `target` itself. Each such copy is
    /// the only one from now on.
    pub(super) fn without_copies(
        &mut self,
        found: Result<Work, NoAnswer>,
        target: Option<&Target>,
    ) -> Result<Work, NoAnswer> {
        let mut work = match (found, target) {
            (Ok(work), _) => work,
            // Whatever is there, a copy of the whole has it.
            (Err(_), Some(Target::Path { path, .. }))
                if matches!(self.copy_status(path, target), CopyStatus::Safe(_)) =>
            {
                self.work_at(Kind::Uncounted, path)
            }
            (Err(why), _) => return Err(why),
        };
        let mut only_copies = std::mem::take(&mut work.patches);
        let mut has_unsure_copy = false;
        work.remove_safe(|path| match self.copy_status(path, target) {
            CopyStatus::Safe(copy) => {
                only_copies.extend(copy.map(|copy| (copy, path.to_owned())));
                true
            }
            CopyStatus::Unsure => {
                has_unsure_copy = true;
                false
            }
            CopyStatus::Untouched => false,
        });
        work.has_unsure_copy = has_unsure_copy;
        for (copy, original) in only_copies {
            self.moves.note_only_copy(copy, original);
        }
        Ok(work)
    }

    /// Whether the file is certain to have been copied, and to where.
    pub(super) fn certain_copy_of(&self, file: &Path) -> Option<PathBuf> {
        if let CopyStatus::Safe(copy) = self.copy_status(file, None) { copy } else { None }
    }

    /// The file of an earlier `git diff > FILE` that is certain to hold the item's edits. A binary file's are left out.
    pub(super) fn patch_of(&self, root: &Path, item: &Unsaved) -> Option<&Target> {
        self.saved.patches_of(root, item).find_map(|step| {
            let Effect::Write { target, .. } = &step.effect else { return None };
            let is_text = || self.ctx.facts.read_text(&item.path, 0) != Err(NoText::Binary);
            let is_certain = (step.command.flags.contains("--binary") || is_text())
                && (self.saved.has_succeeded(step) || self.cannot_fail(step, &item.path, target));
            is_certain.then_some(target)
        })
    }

    fn copy_status(&self, path: &Path, target: Option<&Target>) -> CopyStatus {
        let mut status = CopyStatus::Untouched;
        for source in path.ancestors() {
            for copy in self.copies.by_source.get(source).into_iter().flatten() {
                let lands_at = match copy.to {
                    Target::Path { path: to, .. } => Some(landing(path, source, to, copy.program)),
                    _ => None,
                };
                let goes_too =
                    |there: &Path| there == path || target.is_some_and(|target| covers(target, there));
                if lands_at.as_deref().is_some_and(goes_too) {
                    continue;
                }
                if self.is_certain(copy, source, path, lands_at.as_deref()) {
                    return CopyStatus::Safe(lands_at);
                }
                status = CopyStatus::Unsure;
            }
        }
        status
    }

    fn is_certain(&self, copy: &PlannedCopy, source: &Path, path: &Path, lands_at: Option<&Path>) -> bool {
        let facts = self.ctx.facts;
        let is_folder = |path| facts.is_folder(path);
        let below = Path::new(&*name_of(source)).join(path.strip_prefix(source).unwrap_or(path));
        let is_name_free = |there: &Path| {
            facts.entry(there) == Entry::Missing && !self.moves.holds_another_than(there, path)
        };
        // `mv` refuses to put a folder in the place of another.
        let is_blocked = || {
            matches!(copy.step.effect, Effect::MoveAway { .. }) && local_path(copy.to).is_some_and(is_folder)
        };
        let spares = has_option(copy.step, SPARING_OPTIONS);
        copy.takes(&below, is_folder(source), is_folder(path))
            && (!spares || lands_at.is_some_and(is_name_free))
            && (self.saved.has_succeeded(copy.step)
                || !is_blocked() && self.cannot_fail(copy.step, source, copy.to))
    }

    /// Whether a copy will work although the call does not check that it did: it is sure to be tried, and has a place
    /// to write `source` to.
    fn cannot_fail(&self, step: &Step, source: &Path, to: &Target) -> bool {
        let Target::Path { path: to, .. } = to else { return false };
        let Some(parent) = to.parent().filter(|_| self.saved.was_tried(step)) else { return false };
        let facts = self.ctx.facts;
        let Some(existing) = parent.ancestors().find(|folder| facts.entry(folder) != Entry::Missing) else {
            return false;
        };
        let makes_parent = |made: &&Step| {
            let Effect::Write { target: Target::Path { path: folder, .. }, .. } = &made.effect else {
                return false;
            };
            folder.starts_with(parent)
                && self.saved.was_tried(made)
                && (made.command.flags.contains("--parents") || folder.parent() == Some(existing))
        };
        (existing == parent || self.copies.folders.iter().any(makes_parent))
            && facts.can_copy(source, existing)
    }
}

/// Whether the step's command has one of these options, which are separated by spaces.
pub(super) fn has_option(step: &Step, options: &str) -> bool {
    options.split(' ').any(|option| step.command.flags.contains(option))
}
