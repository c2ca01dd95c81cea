//! A verdict, with everything that led to it and everything that follows from it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use longhaul_effects::Step;
use longhaul_levels::{TaintKind, Verdict};

/// What [`crate::decide`] found out about one call.
#[must_use]
#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    /// The call's effects, each with its own verdict, in order.
    pub steps: Vec<JudgedStep>,
    /// Why the call cannot simply pass. `None` is a pass.
    pub objection: Option<Objection>,
    /// The grant that waived the objection, when one did. The caller must use it up.
    pub granted_by: Option<i64>,
    /// The objection that the level would have raised, had the person's latest message not asked for this very thing.
    pub answered: Option<Objection>,
    /// The positions in [`crate::Situation::permissions`] of those that the call relies on.
    pub permissions_used: Vec<usize>,
    /// What becomes true of the session if the call goes ahead.
    pub consequences: Consequences,
}

impl Decision {
    /// The verdict to enforce, after any grant.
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
    /// The region that the effect lands in, if it has a place.
    pub region: Option<String>,
    pub verdict: Verdict,
    /// The line of the level that decided, such as "standard: read a secret".
    pub line: String,
    /// The verdict depends on a fact that could not be had, as in a replay without the project.
    pub fact_missing: bool,
}

/// Why a call cannot simply pass, and what could allow it.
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
    /// Whether a grant can allow the call. None can for the `guard` region.
    pub grantable: bool,
    /// A clean session would have passed some effect that is objected to.
    pub due_to_taint: bool,
    /// Whether the person can allow the call by typing into the conversation. They cannot if the level denies it, or
    /// asks because of taint.
    pub allows_typed_approval: bool,
}

/// What becomes true of the session if a call goes ahead.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Consequences {
    /// The taints that the call brings, each with its cause in a few words, such as "fetched example.org".
    pub taints: Vec<(TaintKind, String)>,
    /// Project files that the call writes, deletes or moves.
    pub changed_files: Vec<PathBuf>,
    /// Files anywhere that the call names and shows to the agent.
    pub shown_files: Vec<PathBuf>,
    /// Files that the call shows because a pattern matched them.
    pub shown_by_pattern: Vec<PathBuf>,
    /// Additions to [`crate::FileHistory::own`] and [`crate::FileHistory::shared`].
    pub own_changes: Vec<PathBuf>,
    pub shared_changes: Vec<PathBuf>,
    /// Files whose whole content the session will know, once the call has changed them.
    pub known_files: Vec<PathBuf>,
    /// The call runs something that may make files which it does not name.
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
    /// The call writes a file of secrets, so its own text may hold some.
    pub writes_secrets: bool,
    /// It runs a command that a rule requires as a check, so the ledger must record that run.
    pub runs_required_check: bool,
    /// The call would lose work, whether or not the level minds, and these files and folders hold it.
    pub lost_work: Option<Vec<PathBuf>>,
    /// Downloads that the call deletes or writes over.
    pub no_longer_foreign: Vec<PathBuf>,
}
