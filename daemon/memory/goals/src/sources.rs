//! The documents that a goal must follow, such as a specification.

use longhaul_record::Redacted;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// One such document, pinned by its hash so that a change to it is noticed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// Relative to the project's root.
    pub path: Redacted,
    pub sha256: String,
}

impl Source {
    /// Pins this text. Line ends do not count, since git or an editor may change them without anyone meaning to.
    pub fn new(path: Redacted, text: &str) -> Self {
        Self { path, sha256: hex::encode(Sha256::digest(text.replace("\r\n", "\n"))) }
    }
}
