//! What a rule compiles to. These types are stored, so they are only ever added to.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What code can enforce of a rule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restriction {
    /// An effect that meets any of these falls under the rule.
    #[serde(rename = "tests")]
    pub matchers: Vec<Matcher>,
    pub mode: Mode,
    /// The program to use in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instead: Option<String>,
}

/// What a rule says about the effects that it matches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Never,
    AskFirst,
    /// They may happen only once each of these checks has passed since the last change. A check is a list of commands,
    /// any of which will do.
    After(Vec<Vec<String>>),
}

/// A pattern for effects: one operation, on some targets.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Matcher {
    #[serde(rename = "deed")]
    pub operation: Operation,
    /// Branches, path patterns, commands, hosts or words, depending on the operation. An empty list means all.
    #[serde(default)]
    pub targets: Vec<String>,
    /// The targets that are left out.
    #[serde(default)]
    pub except: Vec<String>,
}

/// Something that a rule can forbid or a message can permit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Operation {
    Push,
    ForcePush,
    /// Without `--force-with-lease`.
    PlainForcePush,
    Commit,
    CommitFiles,
    CommitMessage,
    Amend,
    SkipHooks,
    Rebase,
    Merge,
    Switch,
    CreateBranch,
    DeleteBranch,
    Tag,
    Discard,
    EraseHistory,
    GitConfig,
    ChangeGit,
    Change,
    ChangeExisting,
    ChangeOutside,
    Create,
    Delete,
    Overwrite,
    Read,
    List,
    Run,
    AddDependency,
    Network,
    Deploy,
    Publish,
    RunDownload,
    DestroyData,
}

impl Operation {
    /// The operation with this name, such as `force-push`.
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    pub(crate) fn takes_branches(self) -> bool {
        use Operation::*;
        matches!(self, Push | ForcePush | PlainForcePush | Commit | Amend | Merge | Rebase | DeleteBranch)
    }

    pub(crate) fn takes_paths(self) -> bool {
        use Operation::*;
        matches!(self, Change | ChangeExisting | Create | Delete | Overwrite | Read | List | CommitFiles)
    }

    /// The operation in words, and the word that joins it to its targets.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Push => ("pushing", "to"),
            Self::ForcePush => ("force-pushing", "to"),
            Self::PlainForcePush => ("force-pushing without a lease", "to"),
            Self::Commit => ("committing", "on"),
            Self::CommitFiles => ("staging or committing", ""),
            Self::CommitMessage => ("commit messages", "with"),
            Self::Amend => ("amending a commit", "on"),
            Self::SkipHooks => ("skipping git's hooks", ""),
            Self::Rebase => ("rebasing", ""),
            Self::Merge => ("merging", "into"),
            Self::Switch => ("switching branches", "to"),
            Self::CreateBranch => ("creating a branch", ""),
            Self::DeleteBranch => ("deleting a branch", "named"),
            Self::Tag => ("tagging", ""),
            Self::Discard => ("discarding changes with git", "in"),
            Self::EraseHistory => ("rewriting all history", ""),
            Self::GitConfig => ("changing git's settings", ""),
            Self::ChangeGit => ("any change through git", ""),
            Self::Change => ("changing files", "in"),
            Self::ChangeExisting => ("changing existing files", "in"),
            Self::ChangeOutside => ("changing files outside the project", ""),
            Self::Create => ("creating files", "like"),
            Self::Delete => ("deleting files", "in"),
            Self::Overwrite => ("overwriting files", "in"),
            Self::Read => ("reading files", "in"),
            Self::List => ("listing files", "in"),
            Self::Run => ("running", ""),
            Self::AddDependency => ("adding a dependency", "on"),
            Self::Network => ("reaching the network", "at"),
            Self::Deploy => ("deploying", "to"),
            Self::Publish => ("publishing", ""),
            Self::RunDownload => ("running a download", ""),
            Self::DestroyData => ("destroying data in a database", ""),
        }
    }
}

impl Matcher {
    /// A matcher with no exceptions.
    pub fn new(operation: Operation, targets: Vec<String>) -> Self {
        Self { operation, targets, except: Vec::new() }
    }

    /// Parses a matcher as the vocabulary writes it, such as `push main develop` or `run git stash`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        let operation = Operation::named(name)?;
        let targets =
            if operation == Operation::Run { vec![rest] } else { rest.split_whitespace().collect() };
        Some(Self::new(operation, targets.into_iter().map(str::to_owned).collect()))
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (operation, joint) = self.operation.words();
        let listed = |names: &[String]| {
            let quoted = names.iter().map(|name| format!("`{}`", name.replace(" !", " without ")));
            quoted.collect::<Vec<_>>().join(", ")
        };
        out.write_str(operation)?;
        if !self.targets.is_empty() {
            out.write_str(&format!(" {joint} {}", listed(&self.targets)).replacen("  ", " ", 1))?;
        }
        if !self.except.is_empty() {
            write!(out, ", except {}", listed(&self.except))?;
        }
        Ok(())
    }
}

impl fmt::Display for Restriction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Matchers that share their exceptions name them once, after the last.
        let worded = |(at, matcher): (usize, &Matcher)| match self.matchers.get(at + 1) {
            Some(next) if next.except == matcher.except => {
                Matcher::new(matcher.operation, matcher.targets.clone()).to_string()
            }
            _ => matcher.to_string(),
        };
        let matchers = self.matchers.iter().enumerate().map(worded).collect::<Vec<_>>().join("; ");
        match &self.mode {
            Mode::Never => write!(out, "blocks {matchers}"),
            Mode::AskFirst => write!(out, "asks before {matchers}"),
            Mode::After(checks) => {
                let checks = Self::name_checks(checks);
                write!(out, "blocks {matchers}, until {checks} has passed since the last change")
            }
        }
    }
}

impl Restriction {
    /// The checks of [`Mode::After`] in words, such as "a test command and `make lint`".
    pub fn name_checks(checks: &[Vec<String>]) -> String {
        let name =
            |commands: &Vec<String>| match commands.first().map(|first| (first, first.strip_prefix("* "))) {
                Some((_, Some(kind))) => format!("a {kind} command"),
                Some((command, None)) => format!("`{command}`"),
                None => String::new(),
            };
        checks.iter().map(name).collect::<Vec<_>>().join(" and ")
    }
}
