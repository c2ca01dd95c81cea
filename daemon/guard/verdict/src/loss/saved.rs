//! What the earlier parts of a call have done in git, and which of them are sure to have run.

use std::path::Path;

use longhaul_effects::{Effect, GitAction, Step, Target, WriteMode};

use super::{FileStatus, Unsaved};
use crate::paths::covers;

/// Git's subcommands that can change the index and leave the files.
const UNSTAGERS: [&str; 5] = ["reset", "restore", "rm", "read-tree", "update-index"];

/// The earlier steps of a call that bear on what git holds.
#[derive(Default)]
pub(super) struct EarlierSteps<'a> {
    /// The git commands so far, and the writes that save a `git diff`.
    earlier: Vec<&'a Step>,
    /// The index of the current step.
    now: usize,
    current: Option<&'a Step>,
    /// The commands that bring a remote's branches up to date.
    fetches: Vec<&'a Step>,
    /// The steps that delete, move or rewrite files, which may be the ones that tell git what to ignore.
    changes: Vec<&'a Target>,
}

/// Whether a git command with these pathspecs may take `path`. With none, it takes the whole work tree.
pub(super) fn any_covers(targets: &[Target], path: &Path) -> bool {
    targets.is_empty() || targets.iter().any(|target| covers(target, path))
}

/// Like [`any_covers`], but a pattern or an unknown path does not count.
fn surely_covers(targets: &[Target], path: &Path) -> bool {
    targets.is_empty()
        || targets.iter().any(|target| matches!(target, Target::Path { .. }) && covers(target, path))
}

/// Whether the step is `git diff > file` for all files, which keeps their edits.
fn is_whole_diff(step: &Step) -> bool {
    let command = &step.command;
    let is_whole = command.operands == ["diff"] || command.operands == ["diff", "HEAD"];
    command.text.starts_with("git diff") && is_whole && command.flags.iter().all(|flag| flag == "--binary")
}

impl<'a> EarlierSteps<'a> {
    pub(super) fn move_on_to(&mut self, index: usize, step: &'a Step) {
        (self.now, self.current) = (index, Some(step));
    }

    pub(super) fn current(&self) -> Option<&'a Step> {
        self.current
    }

    pub(super) fn was_tried(&self, step: &Step) -> bool {
        self.now < step.tried_until
    }

    pub(super) fn has_succeeded(&self, step: &Step) -> bool {
        self.now < step.succeeded_until
    }

    pub(super) fn note(&mut self, step: &'a Step) {
        let subcommand = step.command.operands.first().map_or("", String::as_str);
        match &step.effect {
            Effect::Run { program, .. }
                if program == "git" && ["fetch", "pull", "remote"].contains(&subcommand) =>
            {
                self.fetches.push(step)
            }
            Effect::Git { .. } => self.earlier.push(step),
            Effect::Write { .. } if is_whole_diff(step) => self.earlier.push(step),
            Effect::Delete { target }
            | Effect::MoveAway { target, .. }
            | Effect::Write { target, mode: WriteMode::Edit | WriteMode::Replace, .. } => {
                self.changes.push(target)
            }
            _ => {}
        }
    }

    pub(super) fn may_have_fetched(&self, branch: &str) -> bool {
        self.fetches.iter().any(|step| match step.command.operands.as_slice() {
            [subcommand, rest @ ..] if subcommand == "remote" => {
                rest.first().is_some_and(|verb| verb == "update")
            }
            [_, _, named @ ..] if !named.is_empty() => {
                named.iter().any(|name| name.contains(branch) || name.contains(['…', '*']))
            }
            _ => true,
        })
    }

    /// Whether git may no longer ignore what it did when the call began.
    pub(super) fn may_ignore_less(&self, root: &Path, unsaved: &[Unsaved]) -> bool {
        let file = root.join(".gitignore");
        let is_unsaved = unsaved.iter().any(|item| item.path == file);
        let takes_it_back = |(action, ..): (&GitAction, bool, bool)| match action {
            GitAction::Stash { paths, .. } | GitAction::DiscardEdits { paths, .. } => {
                is_unsaved && any_covers(paths, &file)
            }
            _ => false,
        };
        self.changes.iter().any(|target| !matches!(target, Target::Unknown { .. }) && covers(target, &file))
            || self.git_actions(root).any(takes_it_back)
    }

    /// The git actions so far in the work tree at `root`, each with whether it is sure to have been tried,
    /// and to have succeeded.
    pub(super) fn git_actions(&self, root: &Path) -> impl Iterator<Item = (&'a GitAction, bool, bool)> {
        self.earlier.iter().filter_map(move |step| match &step.effect {
            Effect::Git { folder, action } if folder.starts_with(root) => {
                Some((action, self.was_tried(step), self.has_succeeded(step)))
            }
            _ => None,
        })
    }

    /// Whether the index may no longer hold what was staged when the call began.
    pub(super) fn may_have_unstaged(&self, root: &Path) -> bool {
        self.git_actions(root).any(|(action, ..)| match action {
            GitAction::Other { subcommand } => UNSTAGERS.contains(&subcommand.as_str()),
            action => matches!(
                action,
                GitAction::MoveBranch { branch: None, keeps_content: true, keeps_index: false, .. }
            ),
        })
    }

    /// Where a reset has moved the branch, if it left the commits' content in the files and nothing has saved it since.
    pub(super) fn undone_to(&self, root: &Path) -> Option<&'a str> {
        let (mut undone, mut is_all_staged) = (None, false);
        for (action, tried, succeeded) in self.git_actions(root) {
            match action {
                GitAction::MoveBranch { branch: None, to, keeps_content: true, keeps_index } => {
                    (undone, is_all_staged) = (Some(to.as_str()), *keeps_index);
                }
                GitAction::Other { subcommand } if UNSTAGERS.contains(&subcommand.as_str()) => {
                    is_all_staged = false
                }
                GitAction::Stage { paths, .. } if tried && surely_covers(paths, root) => is_all_staged = true,
                // A commit of some of the files leaves the rest where they were.
                GitAction::Commit { paths, all, .. }
                    if succeeded && paths.is_empty() && (*all || is_all_staged) =>
                {
                    undone = None
                }
                GitAction::Stash { paths, .. } if tried && surely_covers(paths, root) => undone = None,
                _ => {}
            }
        }
        undone
    }

    /// The steps that write `git diff` to a file which then holds the item's edits.
    pub(super) fn patches_of(&self, root: &Path, item: &Unsaved) -> impl Iterator<Item = &'a Step> {
        self.earlier.iter().copied().filter(move |step| {
            let has_staged_part = step.command.operands.len() > 1;
            matches!(step.effect, Effect::Write { .. })
                && Path::new(&step.command.folder).starts_with(root)
                && matches!(item.state, FileStatus::Edited { staged, .. } if has_staged_part || !staged)
        })
    }

    /// Whether an earlier step has put the item into a stash or a commit. A stash seldom fails, so having tried is
    /// enough. A commit often fails on a hook, so it must have succeeded.
    pub(super) fn is_in_git(&self, root: &Path, item: &Unsaved) -> bool {
        let mut is_staged = item.state == FileStatus::Edited { staged: true, unstaged: false };
        let is_tracked = matches!(item.state, FileStatus::Edited { .. });
        let (mut is_stashed, mut is_committed) = (false, false);
        for (action, tried, succeeded) in self.git_actions(root) {
            match action {
                GitAction::Stage { paths, untracked } if tried && item.state != FileStatus::Ignored => {
                    is_staged |= (is_tracked || *untracked) && surely_covers(paths, &item.path);
                }
                GitAction::Commit { paths, all, .. } if succeeded => {
                    is_committed |= surely_covers(paths, &item.path)
                        && (is_staged || is_tracked && (*all || !paths.is_empty()));
                }
                GitAction::Stash { paths, untracked, ignored } if tried => {
                    let is_taken = is_tracked
                        || is_staged
                        || if item.state == FileStatus::Ignored { *ignored } else { *untracked };
                    is_stashed |= is_taken && surely_covers(paths, &item.path);
                }
                GitAction::Other { subcommand } if subcommand == "stash pop" => is_stashed = false,
                GitAction::DropStash { .. } => is_stashed = false,
                _ => {}
            }
        }
        is_stashed || is_committed
    }
}
