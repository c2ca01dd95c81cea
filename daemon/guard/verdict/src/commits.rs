//! The secrets that staging, committing or pushing would really include.

use std::path::{Path, PathBuf};

use longhaul_effects::{Call, Effect, Entry, GitAction, Origin, PushScope, Step, Target, wildcard};
use longhaul_regions::{SECRETS, is_example};
use longhaul_secrets::{provider_keys_in, values_of_secret_file};

use crate::consequences::ConsequenceTracker;
use crate::loss::{Addition, FileStatus, NoAnswer, Pathspecs};
use crate::paths::{local_path, name_of};
use crate::place::Context;

/// The most text of new and edited files that is read for one step. The push looks again at whatever is committed.
const TEXT_LIMIT: usize = 32 << 20;

/// Looks for secrets in what the git commands of one call would take.
pub(crate) struct Commits<'a> {
    pub(crate) ctx: Context<'a>,
    pub(crate) call: &'a Call,
    pub(crate) steps: &'a [Step],
}

impl Commits<'_> {
    /// The secrets that the step at `index` would stage, commit or push. Each is described in a few words that name its
    /// file, and never its value.
    pub(crate) fn secrets_in(
        &self,
        folder: &Path,
        action: &GitAction,
        index: usize,
        tracker: &ConsequenceTracker,
    ) -> Vec<String> {
        let facts = self.ctx.facts;
        let is_forced = self.steps[index].command.flags.contains("--force");
        if facts.entry(folder) == Entry::Unknown {
            // The project is not on this disk, so only a secret file that the command names can be recognised.
            let GitAction::Stage { paths, .. } = action else { return Vec::new() };
            let is_secret = |path: &&Target| is_forced && self.ctx.target(path).is(SECRETS);
            return paths.iter().filter(is_secret).map(|_| "a secret file".to_owned()).collect();
        }
        let Some(repository) = facts.repository(folder) else { return Vec::new() };
        let root = &repository.root;
        let is_unstaged = |state| matches!(state, FileStatus::Edited { unstaged: true, .. });
        let mut secrets = Vec::new();
        match action {
            GitAction::Stage { paths, untracked } => {
                let takes = |state| match state {
                    FileStatus::Untracked => *untracked,
                    FileStatus::Ignored => is_forced,
                    _ => is_unstaged(state),
                };
                secrets.extend(self.in_files(root, paths, &takes));
                secrets.extend(self.in_files_of_the_call(root, paths, index, tracker));
            }
            GitAction::Commit { paths, all, message, .. } => {
                let named = Pathspecs::new(paths);
                let mut staged = facts.staged_additions(root).unwrap_or_default();
                staged.retain(|file| named.covers(&file.path) && !self.is_left_out(&file.path));
                secrets.extend(self.in_additions(root, &staged));
                if *all || !paths.is_empty() {
                    secrets.extend(self.in_files(root, paths, &is_unstaged));
                    secrets.extend(self.in_files_of_the_call(root, paths, index, tracker));
                }
                secrets.extend(
                    self.in_text(message, "", root, root).map(|what| format!("{what} in the message")),
                );
            }
            GitAction::Push { deletes: false, scope, .. } => {
                match facts.unpushed_additions(root, &self.pushed(scope, index)) {
                    Ok(additions) => secrets.extend(self.in_additions(root, &additions)),
                    Err(NoAnswer(why)) => secrets.push(format!("commits that could not be checked ({why})")),
                }
            }
            _ => {}
        }
        secrets.sort();
        secrets.dedup();
        secrets
    }

    /// The revisions whose commits a push would send.
    fn pushed<'s>(&'s self, scope: &'s PushScope, index: usize) -> Vec<&'s str> {
        let PushScope::One { source, .. } = scope else { return vec!["HEAD", "--branches", "--tags"] };
        let source = source.as_deref().filter(|name| !name.starts_with('-') && !name.contains('…'));
        let mut revisions = vec![source.unwrap_or("HEAD")];
        // The call may first make the branch, or bring the commits that are checked out now into it.
        let moves_commits = |step: &Step| {
            use GitAction::{CreateBranch, Merge, Tag};
            matches!(step.effect, Effect::Git { action: CreateBranch { .. } | Merge { .. } | Tag { .. }, .. })
        };
        if self.steps[..index].iter().any(moves_commits) {
            revisions.push("HEAD");
        }
        revisions
    }

    fn in_additions(&self, root: &Path, additions: &[Addition]) -> Vec<String> {
        additions.iter().filter_map(|addition| self.in_addition(root, addition)).collect()
    }

    fn in_addition(&self, root: &Path, addition: &Addition) -> Option<String> {
        let Addition { path, is_new, added, removed } = addition;
        let name = self.ctx.short(path);
        // A settings file that the project has long kept in git counts only for a secret that is put in it.
        let gains_secret = || values_of_secret_file(added).iter().any(|value| !removed.contains(value));
        if self.ctx.path(path).is(SECRETS) && (*is_new || gains_secret()) && !self.is_example(root, path) {
            return Some(format!("the secret file {name}"));
        }
        self.in_text(added, removed, root, path).map(|what| format!("{what} in {name}"))
    }

    /// Describes a secret in `added` that `old` did not have. `path` is the file that the text is for.
    fn in_text(&self, added: &str, old: &str, root: &Path, path: &Path) -> Option<String> {
        let facts = self.ctx.facts;
        let source_in = |text| facts.source_of_secret_in(text, root, path);
        if let Some(source) = source_in(added)
            && added.lines().any(|line| source_in(line).is_some() && !old.contains(line.trim()))
        {
            return Some(format!("a value from {}", self.ctx.short(&source)));
        }
        let key = provider_keys_in(added).into_iter().find(|key| !old.contains(&added[key.range.clone()]))?;
        (!self.is_example(root, path)).then(|| format!("a secret key ({})", key.provider))
    }

    /// Whether the file holds made-up secrets on purpose. One that git is told to ignore is not meant to be shared.
    fn is_example(&self, root: &Path, path: &Path) -> bool {
        is_example(path.strip_prefix(root).unwrap_or(path)) && !self.ctx.facts.is_ignored(path)
    }

    /// Looks at the files in the work tree that would be taken.
    fn in_files(&self, root: &Path, paths: &[Target], takes: &dyn Fn(FileStatus) -> bool) -> Vec<String> {
        let (facts, named) = (self.ctx.facts, Pathspecs::new(paths));
        let (mut secrets, mut room) = (Vec::new(), TEXT_LIMIT);
        for item in facts.unsaved(root).unwrap_or_default().iter().filter(|item| takes(item.state)) {
            let mut files = vec![item.path.clone()];
            if item.state == FileStatus::Ignored
                && facts.is_folder(&item.path)
                && named.reaches_into(&item.path)
            {
                files = facts.possible_secret_files(&item.path);
                files.extend(paths.iter().filter_map(local_path).map(Path::to_owned));
            }
            for path in files.into_iter().filter(|path| named.covers(path)) {
                if !matches!(facts.entry(&path), Entry::File { size: 1.. }) || self.is_left_out(&path) {
                    continue;
                }
                let added = facts.read_text(&path, room).unwrap_or_default();
                room = room.saturating_sub(added.len());
                let mut addition = Addition { path, is_new: true, added, removed: "".into() };
                // Git is asked for the old text only when there is something to compare.
                if self.in_addition(root, &addition).is_some() {
                    let old = facts.committed_text(&addition.path);
                    (addition.is_new, addition.removed) = (old.is_none(), old.unwrap_or_default().into());
                    secrets.extend(self.in_addition(root, &addition));
                }
            }
        }
        secrets
    }

    /// Looks at the files that earlier parts of the call write, which the disk does not show yet.
    fn in_files_of_the_call(
        &self,
        root: &Path,
        paths: &[Target],
        index: usize,
        tracker: &ConsequenceTracker,
    ) -> Vec<String> {
        let (named, is_forced) = (Pathspecs::new(paths), self.steps[index].command.flags.contains("--force"));
        let mut secrets = Vec::new();
        let mut in_call = None;
        for step in &self.steps[..index] {
            let Effect::Write { target: Target::Path { path, .. }, from, .. } = &step.effect else {
                continue;
            };
            if !path.starts_with(root) || !named.covers(path) || path.ends_with(".gitignore") {
                continue;
            }
            let is_secret = |origin: &Origin| match origin {
                Origin::File { target } => tracker.is_secret(target),
                origin => matches!(origin, Origin::SecretStore { .. }),
            };
            let name = self.ctx.short(path);
            let is_example = is_example(path.strip_prefix(root).unwrap_or(path));
            let secret = if from.iter().any(is_secret) {
                Some(format!("a copy of a secret in {name}"))
            } else if !is_example
                && self.ctx.path(path).is(SECRETS)
                && self.ctx.facts.entry(path) == Entry::Missing
            {
                Some(format!("the secret file {name}"))
            } else if step.command.is_stored || is_example {
                None
            } else {
                let what = in_call.get_or_insert_with(|| self.in_text(&self.call.text(), "", root, root));
                what.as_ref().map(|what| format!("{what} in {name}"))
            };
            secrets.extend(
                secret.filter(|_| !self.is_left_out(path) && (is_forced || !self.ctx.facts.is_ignored(path))),
            );
        }
        secrets
    }

    /// Whether the call excludes the file from a sweep, unstages it, or has git ignore it.
    fn is_left_out(&self, file: &Path) -> bool {
        let name = name_of(file);
        let names_it = |pattern: &str, step: &Step| {
            let folder = PathBuf::from(&step.command.folder);
            wildcard::matches(pattern.trim_start_matches("**/").trim_start_matches('/'), &name)
                || !pattern.is_empty() && file.starts_with(self.ctx.facts.resolve(&folder.join(pattern)))
        };
        self.steps.iter().any(|step| match &step.effect {
            Effect::Git { action: GitAction::Stage { .. } | GitAction::Commit { .. }, .. } => {
                let marks = [":!", ":^", ":(exclude)"];
                let excludes = |word: &String| {
                    marks.iter().filter_map(|mark| word.strip_prefix(mark)).any(|it| names_it(it, step))
                };
                step.command.operands.iter().any(excludes)
            }
            Effect::Git { action: GitAction::Other { subcommand }, .. }
                if ["reset", "restore", "rm"].contains(&subcommand.as_str()) =>
            {
                let mut words = step.command.operands.iter().skip(1);
                words.any(|word| word != "." && word != "HEAD" && names_it(word, step))
            }
            Effect::Write { target: Target::Path { path, .. }, .. } if path.ends_with(".gitignore") => {
                let words = step.command.text.replace("\\n", " ");
                let mut words = words.split(|letter: char| letter.is_whitespace() || "'\"".contains(letter));
                words.any(|word| word != "." && names_it(word, step))
                    && self.ctx.facts.is_tracked(file) == Ok(false)
            }
            _ => false,
        })
    }
}
