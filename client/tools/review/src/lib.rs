//! Reviews a project's changes. It only reads, and runs none of the project's code.
//!
//! Internal to Longhaul; not a public API.

mod cache;
mod changes;
mod claims;
mod external;
mod finding;
mod graph;
mod inline;
mod inventory;
mod language;
mod ledger;
mod manifests;
mod outline;
pub mod output;
mod resolve;
mod rules;
mod scan;
mod source;
mod syntax;

pub use changes::ExportChanges;
pub use claims::{Claim, Rating};
pub use finding::{Authority, Finding, Grade, Rule};
pub use inventory::Texts;
use inventory::text_at;
pub use language::Language;
pub use ledger::{AgentVerdict, Feedback, Health, Ledger, LedgerEntry, Suppression};
pub use longhaul_config::review::Settings;
pub use longhaul_evidence::Registries;
pub use scan::{Base, Coverage, Scan, ScanRequest, scan};
pub use source::SkipReason;

/// Why a review could not be done. `Misuse` is a request that makes no sense.
#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error("{0}")]
    Misuse(String),
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    File(#[from] std::io::Error),
}

impl From<longhaul_facts::NoAnswer> for ReviewError {
    fn from(longhaul_facts::NoAnswer(why): longhaul_facts::NoAnswer) -> Self {
        Self::Refused(format!("cannot tell what has changed: {why}"))
    }
}
