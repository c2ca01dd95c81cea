//! The kinds of content that make a level stricter once they have entered a session.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A kind of content that changes verdicts once it has entered a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaintKind {
    Untrusted,
    Secret,
}

impl TaintKind {
    /// Both kinds.
    pub const ALL: [Self; 2] = [Self::Untrusted, Self::Secret];

    /// Its name in commands, messages and stored data.
    pub fn name(self) -> &'static str {
        match self {
            Self::Untrusted => "untrusted",
            Self::Secret => "secret",
        }
    }

    /// The kind with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for TaintKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// What has entered a session. The default is clean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Taint {
    pub untrusted: bool,
    pub secret: bool,
}

impl Taint {
    pub(crate) const ALL: [Self; 4] = [
        Self { untrusted: false, secret: false },
        Self { untrusted: true, secret: false },
        Self { untrusted: false, secret: true },
        Self { untrusted: true, secret: true },
    ];
}

impl FromIterator<TaintKind> for Taint {
    fn from_iter<I: IntoIterator<Item = TaintKind>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::default(), |taint, kind| match kind {
            TaintKind::Untrusted => Self { untrusted: true, ..taint },
            TaintKind::Secret => Self { secret: true, ..taint },
        })
    }
}
