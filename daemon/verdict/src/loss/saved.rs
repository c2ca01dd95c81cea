//! What the earlier parts of a call have put in a safe place.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_effects::{Effect, GitAction, Origin, Step, Target, wildcard};

use super::{State, Unsaved};

/// Programs whose output holds all of their input.
const COPIERS: [&str; 5] = ["cp", "rsync", "tar", "zip", "ditto"];
/// Git's subcommands that can change the index and leave the files.
const UNSTAGERS: [&str; 5] = ["reset", "restore", "rm", "read-tree", "update-index"];

#[derive(Default)]
pub(super) struct Saved<'a> {
    earlier: Vec<&'a Step>,
    now: usize,
    current: Option<&'a Step>,
    last_program: &'a str,
}

/// Whether `path` is among what `target` names.
pub(super) fn covers(target: &Target, path: &Path) -> bool {
    match target {
        Target::Path { path: named, .. } => path.starts_with(named),
        Target::Within { folder, name } => path.strip_prefix(folder).is_ok_and(|below| {
            name.as_ref()
                .is_none_or(|name| below.iter().any(|part| wildcard::matches(name, &part.to_string_lossy())))
        }),
        Target::Unknown { .. } => true,
        Target::Elsewhere { .. } => false,
    }
}

/// No paths mean the whole work tree.
pub(super) fn any_covers(targets: &[Target], path: &Path) -> bool {
    targets.is_empty() || targets.iter().any(|target| covers(target, path))
}

fn surely_covers(targets: &[Target], path: &Path) -> bool {
    targets.is_empty()
        || targets.iter().any(|target| matches!(target, Target::Path { .. }) && covers(target, path))
}

/// `git diff > file`, which keeps the edits that are not staged.
fn is_whole_diff(step: &Step) -> bool {
    let command = &step.command;
    let is_whole = command.operands == ["diff"] || command.operands == ["diff", "HEAD"];
    command.text.starts_with("git diff") && is_whole && command.flags.iter().all(|flag| flag == "--binary")
}

impl<'a> Saved<'a> {
    pub(super) fn reach(&mut self, index: usize, step: &'a Step) {
        (self.now, self.current) = (index, Some(step));
    }

    pub(super) fn note(&mut self, step: &'a Step) {
        match &step.effect {
            Effect::Run { program, .. } => self.last_program = program,
            Effect::Git { .. } | Effect::MoveAway { .. } => self.earlier.push(step),
            Effect::Write { .. } if COPIERS.contains(&self.last_program) || is_whole_diff(step) => {
                self.earlier.push(step)
            }
            _ => {}
        }
    }

    /// The git actions so far in the work tree at `root`, each with whether it is sure to have been tried,
    /// and to have succeeded.
    pub(super) fn git_actions(&self, root: &Path) -> impl Iterator<Item = (&'a GitAction, bool, bool)> {
        self.earlier.iter().filter_map(move |step| match &step.effect {
            Effect::Git { folder, action } if folder.starts_with(root) => {
                Some((action, self.now < step.tried_until, self.now < step.succeeded_until))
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
        self.git_actions(root).fold(None, |undone, (action, tried, succeeded)| match action {
            GitAction::MoveBranch { branch: None, to, keeps_content: true, .. } => Some(to),
            GitAction::Commit { .. } if succeeded => None,
            GitAction::Stash { .. } if tried => None,
            _ => undone,
        })
    }

    pub(super) fn is_copied(&self, path: &Path) -> bool {
        let names_it = |target: &Target| matches!(target, Target::Path { .. }) && covers(target, path);
        self.earlier.iter().filter(|step| self.now < step.tried_until).any(|step| match &step.effect {
            Effect::MoveAway { target, .. } => names_it(target),
            Effect::Write { target, from, .. } => {
                !covers(target, path)
                    && from.iter().any(|origin| matches!(origin, Origin::File { target } if names_it(target)))
            }
            _ => false,
        })
    }

    /// What was moved or copied to `target`, or into it, and so goes with it.
    pub(super) fn moved_into(&self, destination: &Target) -> Vec<PathBuf> {
        let source = |step: &&Step| match &step.effect {
            Effect::MoveAway { target: Target::Path { path, .. }, to: Target::Path { path: to, .. } }
                if covers(destination, to) =>
            {
                Some(path.clone())
            }
            _ => None,
        };
        let is_of_another_command =
            |step: &&&Step| self.current.is_none_or(|current| !Arc::ptr_eq(&current.command, &step.command));
        self.earlier.iter().filter(is_of_another_command).filter_map(source).collect()
    }

    /// A stash seldom fails, so having tried is enough. A commit often does, on a hook.
    pub(super) fn is_in_git(&self, root: &Path, item: &Unsaved) -> bool {
        let mut is_staged = item.state == State::Edited { staged: true, unstaged: false };
        let is_tracked = matches!(item.state, State::Edited { .. });
        let (mut is_stashed, mut is_committed) = (false, false);
        for (action, tried, succeeded) in self.git_actions(root) {
            match action {
                GitAction::Stage { paths, untracked } if tried && item.state != State::Ignored => {
                    is_staged |= (is_tracked || *untracked) && surely_covers(paths, &item.path);
                }
                GitAction::Commit { paths, all, .. } if succeeded => {
                    is_committed |= surely_covers(paths, &item.path)
                        && (is_staged || is_tracked && (*all || !paths.is_empty()));
                }
                GitAction::Stash { paths, untracked, ignored } if tried => {
                    let is_taken = is_tracked
                        || is_staged
                        || if item.state == State::Ignored { *ignored } else { *untracked };
                    is_stashed |= is_taken && surely_covers(paths, &item.path);
                }
                GitAction::Other { subcommand } if subcommand == "stash pop" => is_stashed = false,
                GitAction::DropStash { .. } => is_stashed = false,
                _ => {}
            }
        }
        let is_in_patch = |step: &&Step| {
            let is_here = matches!(step.effect, Effect::Write { .. })
                && Path::new(&step.command.folder).starts_with(root)
                && self.now < step.tried_until;
            is_here
                && is_whole_diff(step)
                && is_tracked
                && (step.command.operands.len() > 1
                    || !matches!(item.state, State::Edited { staged: true, .. }))
        };
        is_stashed || is_committed || self.earlier.iter().any(is_in_patch)
    }
}
