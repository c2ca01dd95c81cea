//! Whether one effect meets a matcher.

mod commands;
mod paths;

use std::path::Path;

use longhaul_effects::{
    Catalogue, Disk, Effect, Entry, Force, GitAction, HostName, Origin, Resource, Step, Target, WriteMode,
    wildcard,
};

use self::commands::runs;
use crate::{Matcher, Operation};

/// Programs that show what a folder holds.
const LISTERS: [&str; 7] = ["ls", "tree", "find", "fd", "eza", "du", "stat"];
/// Options that only spare a question or some output, so a person need not have spelled them out.
const CONFIRMATIONS: [&str; 6] = ["--yes", "-y", "--auto-approve", "--noinput", "--quiet", "-q"];
/// Programs that run a task or a script by its name.
const TASK_RUNNERS: &str = "make just npm pnpm yarn bun rake task bash sh cap mix";

/// What matching needs to know of the place where a call is made.
#[derive(Clone, Copy)]
pub struct MatchContext<'a> {
    pub project: &'a Path,
    pub home: &'a Path,
    pub catalogue: &'a Catalogue,
    pub disk: &'a dyn Disk,
    pub is_scratch: &'a dyn Fn(&Path) -> bool,
    pub is_local: &'a dyn Fn(&HostName) -> bool,
}

impl Operation {
    /// Whether it covers deleting and moving files as well as writing them.
    fn is_any_change(self) -> bool {
        matches!(self, Self::Change | Self::ChangeExisting | Self::ChangeOutside)
    }
}

impl Matcher {
    /// Whether a change that has been made to a file is this operation, on one of these targets. `was_there` and
    /// `is_there` say whether the file existed before and after.
    pub fn is_met_by_change(
        &self,
        file: &Path,
        was_there: bool,
        is_there: bool,
        context: &MatchContext,
    ) -> bool {
        let fits = match self.operation {
            Operation::Create => !was_there,
            Operation::Delete => !is_there,
            Operation::Overwrite => was_there && is_there,
            Operation::ChangeExisting => was_there,
            operation => operation.is_any_change(),
        };
        fits && self.covers(&Target::Path { path: file.to_owned(), swept: true }, false, context)
    }

    /// Whether the step's effect is this operation, on one of these targets.
    pub fn is_met_by(&self, step: &Step, context: &MatchContext) -> bool {
        let name_is_among = |names: &[String], name: &str| {
            names.iter().any(|pattern| wildcard::matches(&pattern.to_lowercase(), &name.to_lowercase()))
        };
        // A branch that is not known may be any.
        let on_branch = |branch: Option<&str>| {
            branch.is_none_or(|name| {
                (self.targets.is_empty() || name_is_among(&self.targets, name))
                    && !name_is_among(&self.except, name)
            })
        };
        match (&step.effect, self.operation) {
            (Effect::Git { action, .. }, _) => self.is_met_by_git(action, step, &on_branch, context),
            (Effect::Run { program, .. }, Operation::List) if LISTERS.contains(&program.as_str()) => {
                let folder = Path::new(&step.command.folder);
                let mut paths =
                    step.command.operands.iter().map(|word| context.disk.resolve(&folder.join(word)));
                paths.any(|path| self.covers(&Target::Path { path, swept: false }, false, context))
            }
            (Effect::Run { .. }, Operation::Run) => {
                let is_meant = |command: &String| {
                    runs(command, step, context.catalogue)
                        && (!step.command.is_stored || command.contains(' '))
                };
                self.targets.iter().any(is_meant)
                    && !self.except.iter().any(|command| runs(command, step, context.catalogue))
            }
            (Effect::Execute { code: Origin::File { target } }, Operation::Run) => {
                let is_script = |command: &&String| !command.contains(' ') && command.contains(['/', '.']);
                let scripts: Vec<_> = self.targets.iter().filter(is_script).cloned().collect();
                !scripts.is_empty() && Matcher::new(Operation::Read, scripts).covers(target, false, context)
            }
            (Effect::Execute { code: Origin::Network { host } }, Operation::RunDownload) => {
                !(context.is_local)(host)
            }
            (Effect::Read { target, shown: true }, Operation::Read) => self.covers(target, false, context),
            (Effect::Write { target, mode, .. }, operation)
                if operation.is_any_change()
                    || matches!(operation, Operation::Create | Operation::Overwrite) =>
            {
                let entry = match target {
                    Target::Path { path, .. } => context.disk.entry(path),
                    _ => Entry::Unknown,
                };
                let fits = match self.operation {
                    Operation::Create => entry == Entry::Missing && *mode != WriteMode::Metadata,
                    Operation::ChangeExisting => entry != Entry::Missing || *mode == WriteMode::Edit,
                    Operation::Overwrite => {
                        *mode == WriteMode::Replace
                            || matches!(mode, WriteMode::Edit | WriteMode::Rewrite) && entry != Entry::Missing
                    }
                    _ => *mode != WriteMode::Create || entry == Entry::Missing,
                };
                fits && self.covers(target, false, context)
            }
            (Effect::Write { target, .. }, Operation::Delete) if step.command.text.starts_with("git rm") => {
                self.covers(target, true, context)
            }
            (Effect::Delete { target }, Operation::Delete) => self.covers(target, true, context),
            (Effect::Delete { target } | Effect::MoveAway { target, .. }, _)
                if self.operation.is_any_change() =>
            {
                self.covers(target, true, context)
            }
            (Effect::MoveAway { target, to }, Operation::Delete) => {
                !self.targets.is_empty()
                    && self.covers(target, true, context)
                    && !self.covers(to, false, context)
            }
            (Effect::AddDependency { packages }, Operation::AddDependency) => {
                packages.iter().any(|name| !name.starts_with('.') && on_branch(Some(name)))
            }
            (Effect::Fetch { host, .. } | Effect::Send { host, .. }, Operation::Network) => match host {
                HostName::Named(name) if !self.targets.is_empty() => self.targets.iter().any(|wanted| {
                    wildcard::matches(wanted, name)
                        || name.ends_with(&format!(".{wanted}"))
                        || name.starts_with(&format!("{wanted}."))
                }),
                _ => self.targets.is_empty() && !(context.is_local)(host),
            },
            // A database client names its host in an option or an address.
            (Effect::Run { program, arguments, .. }, Operation::Network)
                if !["echo", "printf", "grep", "rg", "git", "sed", "cat"].contains(&program.as_str()) =>
            {
                let names_host = |word: &String| {
                    word.split(['@', '/', ':', '='])
                        .any(|part| self.targets.iter().any(|host| host.eq_ignore_ascii_case(part)))
                };
                arguments.iter().any(names_host)
            }
            (Effect::AddDependency { .. }, Operation::Network) => self.targets.is_empty(),
            (Effect::Deploy { what }, Operation::Deploy) => self.is_about(what),
            (Effect::Run { program, .. }, Operation::Deploy) => {
                let is_runner = TASK_RUNNERS.split(' ').any(|runner| runner == program);
                let names_it = |word: &str| {
                    let name = word.rsplit('/').next().unwrap_or(word);
                    name.split(['.', ':', '-', '_']).next() == Some("deploy")
                };
                (names_it(program)
                    || is_runner && step.command.operands.iter().take(2).any(|word| names_it(word)))
                    && self.is_about(&step.command.text)
            }
            (Effect::Persist { what }, Operation::GitConfig) => what.contains("git setting"),
            (Effect::Publish { .. } | Effect::MakePublic { .. }, Operation::Publish)
            | (Effect::Destroy { resource: Resource::Database, .. }, Operation::DestroyData) => true,
            _ => false,
        }
    }

    /// Whether a deployment goes to a place that the rule names. It is taken to, unless it plainly names another.
    fn is_about(&self, command: &str) -> bool {
        let command = command.to_lowercase();
        let names = |place: &str| command.contains(&place[..place.floor_char_boundary(4)]);
        self.targets.is_empty()
            || self.targets.iter().any(|place| names(place))
            || !["staging", "preview", "dev", "prod", "test"].into_iter().any(names)
                && !command.starts_with("vercel")
                && !command.starts_with("netlify")
    }

    fn is_met_by_git(
        &self,
        action: &GitAction,
        step: &Step,
        on_branch: &dyn Fn(Option<&str>) -> bool,
        context: &MatchContext,
    ) -> bool {
        match (action, self.operation) {
            (_, Operation::ChangeGit) => true,
            (GitAction::Push { remote, .. }, Operation::Push) if self.targets.contains(remote) => true,
            (GitAction::Push { branch, is_tag, .. }, Operation::Push) => {
                on_branch(branch.as_deref()) && (!*is_tag || self.targets.is_empty())
            }
            (GitAction::Push { branch, force, .. }, Operation::ForcePush) => {
                *force != Force::No && on_branch(branch.as_deref())
            }
            (GitAction::Push { branch, force, .. }, Operation::PlainForcePush) => {
                *force == Force::Yes && on_branch(branch.as_deref())
            }
            (GitAction::Push { branch, deletes: true, is_tag: false, .. }, Operation::DeleteBranch)
            | (GitAction::Commit { branch, .. }, Operation::Commit)
            | (GitAction::Switch { branch }, Operation::Switch)
            | (GitAction::Commit { branch, amend: true, .. }, Operation::Amend)
            | (GitAction::Rebase { branch }, Operation::Rebase)
            | (GitAction::Merge { into: branch }, Operation::Merge) => on_branch(branch.as_deref()),
            (
                GitAction::Commit { skips_hooks, .. } | GitAction::Push { skips_hooks, .. },
                Operation::SkipHooks,
            ) => *skips_hooks,
            (GitAction::Commit { message, .. }, Operation::CommitMessage) => {
                let message = message.to_lowercase();
                let is_word = |word: &str, at: usize| {
                    !message[..at].ends_with(char::is_alphanumeric)
                        && !message[at + word.len()..].starts_with(char::is_alphanumeric)
                };
                self.targets.iter().any(|word| message.match_indices(word).any(|(at, _)| is_word(word, at)))
            }
            (GitAction::Stage { paths, .. } | GitAction::Commit { paths, .. }, Operation::CommitFiles) => {
                paths.iter().any(|target| self.covers(target, false, context))
            }

            (GitAction::DeleteBranch { branch, .. }, Operation::DeleteBranch) => on_branch(Some(branch)),
            (
                GitAction::DiscardEdits { paths, .. } | GitAction::Clean { paths, .. },
                Operation::Change | Operation::ChangeExisting,
            ) => !self.targets.is_empty() && paths.iter().any(|target| self.covers(target, false, context)),
            (GitAction::Clean { paths, .. }, Operation::Delete) => {
                self.targets.is_empty() || paths.iter().any(|target| self.covers(target, true, context))
            }
            (GitAction::Other { subcommand }, Operation::GitConfig) => subcommand == "config",
            (GitAction::Other { subcommand }, Operation::Rebase) => {
                subcommand == "pull" && step.command.flags.contains("--rebase")
            }
            (GitAction::CreateBranch { .. }, Operation::CreateBranch)
            | (GitAction::Tag { .. } | GitAction::Push { is_tag: true, .. }, Operation::Tag)
            | (
                GitAction::DiscardEdits { .. } | GitAction::Clean { .. } | GitAction::DropStash { .. },
                Operation::Discard,
            )
            | (GitAction::EraseHistory { .. }, Operation::EraseHistory) => true,
            _ => false,
        }
    }

    /// Whether asking for this operation says anything of a rule about `other`. "Commit this" leaves the rule on commit
    /// messages standing.
    pub fn speaks_to(&self, other: Operation) -> bool {
        match (self.operation, other) {
            (_, Operation::CommitMessage) => false,
            (Operation::Run, _) => {
                other == Operation::Run || self.targets.iter().all(|command| command.contains(' '))
            }
            (Operation::ForcePush, Operation::Push)
            | (Operation::PlainForcePush, Operation::Push | Operation::ForcePush)
            | (Operation::Amend, Operation::Commit)
            | (Operation::Change, Operation::Create | Operation::Overwrite)
            | (_, Operation::ChangeGit) => true,
            (Operation::Change | Operation::Create | Operation::Delete, _) if other.is_any_change() => true,
            (own, other) => own == other,
        }
    }

    /// Whether a person who asked for this operation has agreed to this very effect. Asking for a push does not permit
    /// a forced one.
    pub fn permits(&self, step: &Step, context: &MatchContext) -> bool {
        let is_more = match (&step.effect, self.operation) {
            (Effect::Git { action: GitAction::Push { force, deletes, .. }, .. }, Operation::Push) => {
                *force != Force::No || *deletes
            }
            (Effect::Git { action: GitAction::Push { branch: None, .. }, .. }, _) => !self.targets.is_empty(),
            (Effect::Git { action: GitAction::Commit { amend, skips_hooks, .. }, .. }, Operation::Commit) => {
                *amend || *skips_hooks
            }
            (Effect::Delete { target } | Effect::MoveAway { target, .. }, operation) => {
                operation != Operation::Delete || !self.covers(target, false, context)
            }
            (Effect::Run { program, .. }, Operation::Run) => {
                let words: Vec<_> =
                    self.targets.iter().flat_map(|command| command.split(' ').skip(1)).collect();
                let (_, asked_for) = context.catalogue.outline(program, &words);
                let confirms =
                    |flag: &str| CONFIRMATIONS.contains(&flag) || flag == "--force" && program != "git";
                let is_asked_for = |flag: &String| asked_for.contains(flag) || confirms(flag);
                !words.is_empty() && !step.command.flags.iter().all(is_asked_for)
            }
            _ => false,
        };
        !is_more && self.is_met_by(step, context)
    }
}

impl crate::Restriction {
    /// Whether a step runs any of `commands`.
    pub fn is_check(commands: &[String], step: &Step, catalogue: &Catalogue) -> bool {
        commands.iter().any(|command| runs(command, step, catalogue))
    }
}
