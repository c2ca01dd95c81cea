//! Reviews a project's changes. It only reads, and runs none of the project's code.
//!
//! Internal to Longhaul; not a public API.

mod cache;
mod changes;
mod claims;
mod finding;
mod graph;
mod inline;
mod inventory;
mod language;
mod ledger;
mod manifests;
mod outline;
pub mod output;
mod outside;
mod resolve;
mod rules;
mod scan;
mod syntax;

pub use changes::Surface;
pub use claims::{Claim, Rating};
pub use finding::{Authority, Finding, Grade, Rule};
use inventory::text_at;
pub use inventory::{Skip, Texts};
pub use language::Language;
pub use ledger::{Entry, Feedback, Health, Ledger, Suppression, Verdict};
pub use longhaul_config::review::Settings;
pub use longhaul_evidence::Registries;
pub use scan::{Base, Coverage, Request, Scan, scan};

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
