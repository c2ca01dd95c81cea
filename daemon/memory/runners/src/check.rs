//! A test, build or lint command, and what its place in a call lets one conclude.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::call::{Echo, Recognised, Set, Status, View};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Test,
    Build,
    Lint,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Test => "test",
            Self::Build => "build",
            Self::Lint => "lint",
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub kind: Kind,
    /// The command alone, with its assignments and wrappers, after `cd DIR && ` if the call moved first.
    pub command: String,
    pub(crate) id: Set,
    pub(crate) runner: Recognised,
    /// What the exit status of the whole call says.
    pub(crate) call: Status,
    /// The checks that must have passed for this one to start.
    pub(crate) gate: Set,
    pub(crate) view: View,
    /// An `echo` that tells its status.
    pub(crate) echo: Option<Echo>,
    pub(crate) launched: bool,
    pub(crate) repeated: bool,
    /// It runs under `timeout`, which ends it without a word.
    pub(crate) may_be_cut_short: bool,
    /// An earlier command of the call could have printed anything.
    pub(crate) follows_unknown: bool,
    /// The call does nothing else of substance.
    pub(crate) alone: bool,
    /// The call also prints a file or a remark that could be taken for a summary.
    pub(crate) has_lookalike: bool,
}
