//! A verdict, with everything that led to it and everything that follows from it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use longhaul_effects::Step;
use longhaul_levels::{TaintKind, Verdict};

#[must_use]
#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    /// The call's effects, each with its own verdict, in order.
    pub steps: Vec<JudgedStep>,
    /// Why the call cannot simply pass. `None` is a pass.
    pub objection: Option<Objection>,
    /// The grant that waived the objection, when one did. The caller must use it up.
    pub granted_by: Option<i64>,
    /// The level's asks that the person's own words have answered.
    pub answered: Option<Objection>,
    /// The positions of the permissions that the call relies on.
    pub permissions_used: Vec<usize>,
    /// What becomes true of the session if the call goes ahead.
    pub consequences: Consequences,
}

impl Decision {
    pub fn verdict(&self) -> Verdict {
        match &self.objection {
            Some(objection) if self.granted_by.is_none() => objection.verdict,
            _ => Verdict::Pass,
        }
    }
}

/// One effect, placed and judged.
#[derive(Debug, Clone, PartialEq)]
pub struct JudgedStep {
    pub step: Step,
    /// The effect in a few words, such as "delete ~/notes".
    pub summary: String,
    pub region: Option<String>,
    pub verdict: Verdict,
    /// The line of the level that decided, such as "standard: read a secret".
    pub line: String,
    /// The verdict turned on a fact that could not be had.
    pub fact_missing: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Objection {
    /// Ask or deny.
    pub verdict: Verdict,
    /// One sentence on what is at stake.
    pub reason: String,
    /// One sentence on what to do instead.
    pub advice: String,
    /// One hash for each effect objected to. A grant must hold them all.
    pub keys: BTreeSet<String>,
    /// False for the `guard` region.
    pub grantable: bool,
    /// A clean session would have passed some effect that is objected to.
    pub due_to_taint: bool,
    /// It is neither a taint ask nor a deny of the level.
    pub allows_typed_approval: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Consequences {
    /// Each with its cause in a few words, such as "fetched example.org".
    pub taints: Vec<(TaintKind, String)>,
    /// Project files that the call writes, deletes or moves.
    pub changed_files: Vec<PathBuf>,
    /// Files anywhere that it names and shows to the agent.
    pub shown_files: Vec<PathBuf>,
    /// Files that it shows because a pattern matched them.
    pub shown_by_pattern: Vec<PathBuf>,
    /// Additions to [`crate::FileHistory::own`] and [`crate::FileHistory::shared`].
    pub own_changes: Vec<PathBuf>,
    pub shared_changes: Vec<PathBuf>,
    /// Files whose whole content the session will know, once the call has changed them.
    pub known_files: Vec<PathBuf>,
    /// It runs something that may make files which the call does not name.
    pub makes_unnamed_files: bool,
    /// Places that no longer hold the only copy of work that was moved there.
    pub no_longer_moved: Vec<PathBuf>,
    /// Additions to the sets of the same names in [`crate::Situation`].
    pub moved_work: Vec<PathBuf>,
    pub foreign_files: Vec<PathBuf>,
    pub secret_copies: Vec<PathBuf>,
    pub read_downloads: Vec<PathBuf>,
    pub own_terminals: Vec<String>,
    pub read_repositories: Vec<String>,
    /// It writes a file of secrets, so its own text may hold some.
    pub writes_secrets: bool,
    /// The checks that rules ask for, which count as passed if the call succeeds.
    pub checks_run: Vec<String>,
    /// Downloads that the call deletes or writes over.
    pub no_longer_foreign: Vec<PathBuf>,
}
