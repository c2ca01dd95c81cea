//! Gathers evidence for a review from other tools' reports, language servers and package registries.
//!
//! All three are untrusted: what they say is bounded, and confined to the project.
//!
//! Internal to Longhaul; not a public API.

mod diagnostic;
mod provenance;
mod report;
mod root;
mod server;
mod uri;

pub use diagnostic::Diagnostic;
pub use provenance::{Ecosystem, Provenance, ProvenanceError, Registries};
pub use report::{ReportError, ToolReport, parse_report, read_report};
pub use server::{LanguageServer, ServerError};
