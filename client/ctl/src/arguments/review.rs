//! `review`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum};

use super::length_of_time;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Review {
    #[command(subcommand)]
    pub(crate) action: Option<ReviewAction>,
    /// Review these files and folders, whole [default: what changed]
    #[arg(value_name = "PATH", conflicts_with = "all")]
    pub(crate) paths: Vec<PathBuf>,
    /// Review the whole project
    #[arg(long)]
    pub(crate) all: bool,
    /// Review what has changed since this branch left that revision
    #[arg(long, value_name = "REVISION", conflicts_with = "session")]
    pub(crate) base: Option<String>,
    /// Review what this session changed [default: the newest in this work tree]
    #[arg(long, value_name = "ID")]
    pub(crate) session: Option<String>,
    /// How to write the report [default: text]
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) format: Option<Format>,
    /// Write to this file, which must be in the project
    #[arg(long, short, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Apply only this rule; repeatable
    #[arg(long = "rule", value_name = "ID")]
    pub(crate) rules: Vec<String>,
    /// Also apply untested-export
    #[arg(long)]
    pub(crate) hidden: bool,
    /// Add a SARIF, ESLint, Ruff, Pyright, Knip, LCOV or coverage.py report; repeatable
    #[arg(long = "import", value_name = "FILE")]
    pub(crate) imports: Vec<PathBuf>,
    /// Ask the configured language servers; only in a trusted project
    #[arg(long)]
    pub(crate) language_server: bool,
    /// Ask npm, PyPI and OpenSSF about the imported packages, over the network
    #[arg(long)]
    pub(crate) provenance: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Sarif,
    Markdown,
}

#[derive(Subcommand)]
pub(crate) enum ReviewAction {
    /// Show one finding, with its evidence and what is around it
    Show {
        /// The finding's id, or its first characters
        id: String,
    },
    /// Stop reporting a finding
    Suppress {
        /// The finding's id, or its first characters
        id: String,
        /// Why it is no problem
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// Only for this long, such as 30d
        #[arg(long = "for", value_name = "TIME", value_parser = length_of_time)]
        time: Option<Duration>,
        /// Only until its code changes
        #[arg(long)]
        while_unchanged: bool,
    },
    /// Report it again
    Unsuppress {
        /// The finding's id, or its first characters
        id: String,
    },
    /// Say what a finding was worth, for its rule's health
    Feedback {
        /// The finding's id, or its first characters
        id: String,
        /// Your judgement of it
        #[arg(value_enum, ignore_case = true)]
        worth: FeedbackKind,
    },
    /// List the rules, each with its health
    Rules,
    /// List the agent's verdicts and your suppressions, and how each stands now
    Ledger,
    /// Show a session's edits and checks, in order
    Timeline {
        /// The session's id, or its first characters [default: the newest in this work tree]
        #[arg(long, value_name = "ID")]
        session: Option<String>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum FeedbackKind {
    Useful,
    Wrong,
    /// Acting on it would have done harm
    Unsafe,
}
