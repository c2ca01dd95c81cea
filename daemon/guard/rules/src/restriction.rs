//! What a rule compiles to. These types are stored, so they are only ever added to.

use std::fmt;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Never,
    AskFirst,
    /// Only once each of these has passed since the last change. Each is a list of commands, any of which will do.
    After(Vec<Vec<String>>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Matcher {
    #[serde(rename = "deed")]
    pub operation: Operation,
    /// Branches, path patterns, commands, hosts or words, by the deed. None means all.
    #[serde(default)]
    pub targets: Vec<String>,
    #[serde(default)]
    pub except: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
    pub fn named(name: &str) -> Option<Self> {
        Self::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(name)).ok()
    }

    pub(crate) fn takes_branches(self) -> bool {
        matches!(
            self,
            Self::Push
                | Self::ForcePush
                | Self::PlainForcePush
                | Self::Commit
                | Self::Amend
                | Self::Merge
                | Self::Rebase
                | Self::DeleteBranch
        )
    }

    pub(crate) fn takes_paths(self) -> bool {
        matches!(
            self,
            Self::Change
                | Self::ChangeExisting
                | Self::Create
                | Self::Delete
                | Self::Overwrite
                | Self::Read
                | Self::List
                | Self::CommitFiles
        )
    }

    /// The deed in words, and the word that joins it to its targets.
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
    pub fn new(operation: Operation, targets: Vec<String>) -> Self {
        Self { operation, targets, except: Vec::new() }
    }

    /// `push main develop`, or `run git stash`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        let operation = Operation::named(name)?;
        Some(Self::new(
            operation,
            if operation == Operation::Run {
                vec![rest.to_owned()]
            } else {
                rest.split_whitespace().map(str::to_owned).collect()
            },
        ))
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (operation, joint) = self.operation.words();
        let listed = |names: &[String]| {
            names
                .iter()
                .map(|name| format!("`{}`", name.replace(" !", " without ")))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let targets = if self.targets.is_empty() {
            String::new()
        } else {
            format!(" {joint} {}", listed(&self.targets)).replacen("  ", " ", 1)
        };
        let except =
            if self.except.is_empty() { String::new() } else { format!(", except {}", listed(&self.except)) };
        write!(out, "{operation}{targets}{except}")
    }
}

impl fmt::Display for Restriction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Tests that share their exceptions name them once, after the last.
        let shares =
            |at: usize| self.matchers.get(at + 1).is_some_and(|next| next.except == self.matchers[at].except);
        let worded = |(at, test): (usize, &Matcher)| {
            if shares(at) {
                Matcher::new(test.operation, test.targets.clone()).to_string()
            } else {
                test.to_string()
            }
        };
        let matchers = self.matchers.iter().enumerate().map(worded).collect::<Vec<_>>().join("; ");
        match &self.mode {
            Mode::Never => write!(out, "blocks {matchers}"),
            Mode::AskFirst => write!(out, "asks before {matchers}"),
            Mode::After(checks) => write!(
                out,
                "blocks {matchers}, until {} has passed since the last change",
                Self::name_checks(checks)
            ),
        }
    }
}

impl Restriction {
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
