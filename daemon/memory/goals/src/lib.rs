//! A goal's phases, what each role is told, and what is remembered of it.
//!
//! Internal to Longhaul; not a public API.

mod baseline;
mod checks;
mod episode;
mod goal;
mod machine;
mod packet;
mod refusal;
mod rounds;
mod settings;
mod sources;
mod submission;
mod typed;

pub use baseline::{Baseline, Tally};
pub use checks::{Check, LatestRun, Status};
pub use episode::{Ancestry, Episode, EpisodeFinding, FindingKind, StoredEpisode, search_words};
pub use goal::{Assignee, Goal, Outline, Phase, Plan, Review, Role, Seen, Step, StepStatus};
pub use machine::{Move, Now};
pub use packet::{OPENING_PROMPT, VERIFIER_PROMPT};
pub use refusal::Refusal;
pub use rounds::{Blocker, StopOutcome};
pub use settings::{ModelChoice, Settings};
pub use sources::Source;
pub use submission::{Draft, DraftFinding, DraftStep, Verdict};
pub use typed::Typed;
