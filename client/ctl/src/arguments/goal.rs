//! `goal` and `memory`.

use clap::{Args, Subcommand, ValueEnum};
use longhaul_goals::Review;
use longhaul_record::Host;

use super::{Session, examples};

#[derive(Args)]
pub(crate) struct Goal {
    #[command(subcommand)]
    pub(crate) action: Option<GoalAction>,
    /// The goal's number [default: the session's goal]
    #[arg(long, global = true, value_name = "N")]
    pub(crate) goal: Option<i64>,
    #[command(flatten)]
    pub(crate) session: Session,
}

#[derive(Subcommand)]
pub(crate) enum GoalAction {
    /// Give the agent a goal; with --check it needs no plan
    #[command(after_help = examples(&["goal start 'Fix the parser' --check 'cargo test'", "goal start 'Add CSV export' --source docs/export.md"]))]
    Start {
        /// What is to be done, in your own words
        objective: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// Show the goal and its plan, and the project's other unfinished goals
    Status,
    /// Accept the plan, or the step that waits for your review
    Approve {
        /// final, or per-step to review each step
        #[arg(long, value_name = "WHEN", value_parser = review)]
        review: Option<String>,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Send the plan or the step back, with your feedback
    Revise {
        /// What is to be done otherwise
        #[arg(required = true)]
        feedback: Vec<String>,
    },
    /// Have the step that waits for your review verified independently
    Verify,
    /// Let the agent do other things, and keep the goal
    Pause,
    /// Go on with a goal that is paused or needs attention; with --goal and --session, in that session
    Resume,
    /// Discard the plan and have a new one made; no file is changed
    Replan {
        /// Do not ask before discarding progress
        #[arg(long, short)]
        yes: bool,
    },
    /// End the goal unfinished; no file is changed
    Clear {
        /// Do not ask before discarding progress
        #[arg(long, short)]
        yes: bool,
    },
    /// Drive a host headless through the goal, in a fresh session for each phase
    #[command(after_help = examples(&["goal run --host codex --allow edits 'Add CSV export'", "goal run --host pi", "goal run --host gemini -- --skip-trust"]))]
    Run(Run),
}

#[derive(Args)]
pub(crate) struct Terms {
    /// A shell command that must pass on the final files; repeatable
    #[arg(long = "check", value_name = "COMMAND", requires = "objective")]
    pub(crate) checks: Vec<String>,
    /// A document that the goal must follow, pinned by its hash; up to 8
    #[arg(long = "source", value_name = "FILE", requires = "objective")]
    pub(crate) sources: Vec<String>,
    /// Discard the session's unfinished goal
    #[arg(long, requires = "objective")]
    pub(crate) replace: bool,
}

#[derive(Args)]
pub(crate) struct Run {
    /// Start this goal [default: go on with the unfinished one]
    pub(crate) objective: Option<String>,
    #[command(flatten)]
    pub(crate) terms: Terms,
    #[arg(long, value_parser = super::host, help = longhaul_hosts::list_hosts(Host::name))]
    pub(crate) host: Host,
    /// What the host may do beyond its own settings; Longhaul still judges each call
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) allow: Option<Allow>,
    /// final, or per-step to review each step
    #[arg(long, value_name = "WHEN", value_parser = review)]
    pub(crate) review: Option<String>,
    /// More arguments for the host, after `--`
    #[arg(last = true, value_name = "ARGUMENT")]
    pub(crate) extra: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Allow {
    /// Edit the project, run the goal's checks, and call Longhaul's tools
    Edits,
    /// Everything, with the host's own permissions and sandbox off
    All,
}

#[derive(Subcommand)]
pub(crate) enum MemoryAction {
    /// Count the episodes, and list the newest
    Status,
    /// Find episodes, this repository's first
    Search {
        /// The words to look for
        #[arg(required = true)]
        words: Vec<String>,
        /// How many, up to 100
        #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 10)]
        limit: u32,
    },
    /// Show one with its evidence
    Show {
        /// Such as E3
        #[arg(value_parser = episode_id)]
        id: i64,
    },
    /// Keep one from being recalled
    Retire {
        /// Such as E3
        #[arg(value_parser = episode_id)]
        id: i64,
    },
    /// Let one be recalled again
    Restore {
        /// Such as E3
        #[arg(value_parser = episode_id)]
        id: i64,
    },
}

pub(crate) fn episode_id(text: &str) -> Result<i64, &'static str> {
    text.trim().trim_start_matches(['E', 'e', '#']).parse().map_err(|_| "give an episode's id, such as E3")
}

fn review(text: &str) -> Result<String, &'static str> {
    Review::named(text).map(|review| review.name().to_owned()).ok_or("give final or per-step")
}
