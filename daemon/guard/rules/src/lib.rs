//! Reads a person's rules from their words, and matches effects against them.
//!
//! [`read`] finds the rules, withdrawals and permissions in one message. A rule that can be compiled has a
//! [`Restriction`]. Whose words they are, and which rules are in force, is for the caller to know.
//!
//! Internal to Longhaul; not a public API.

mod clauses;
mod compile;
mod lift;
mod markdown;
mod matching;
mod own_words;
mod phrases;
mod reader;
mod restriction;
pub mod sentences;
mod tokens;
mod vocabulary;

pub use lift::{Effect as LiftEffect, Standing, Withdrawals};
pub use matching::MatchContext;
pub use own_words::sentences_around;
pub use reader::{Found, Lasts, MESSAGE_LIMIT, Reading, read, read_instructions, read_rule};
pub use restriction::{Matcher, Mode, Operation, Restriction};
