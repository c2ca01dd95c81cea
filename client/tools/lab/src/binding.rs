//! What a result is bound to. It is stale once any of that differs.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Lab, Patch, Result};

/// Each but the version is a SHA-256.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    /// The diff, or the experiment.
    pub subject: String,
    pub files: String,
    pub configuration: String,
    pub version: String,
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub(crate) fn sha256_of(value: &impl Serialize) -> String {
    sha256(&serde_json::to_vec(value).unwrap_or_default())
}

impl Binding {
    /// What is no longer as it was.
    pub fn differences(&self, now: &Self) -> Vec<&'static str> {
        let parts = [
            ("subject", self.subject != now.subject),
            ("files", self.files != now.files),
            ("configuration", self.configuration != now.configuration),
            ("version", self.version != now.version),
        ];
        parts.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name).collect()
    }
}

impl Lab<'_> {
    pub(crate) fn binding(&self, subject: &impl Serialize, files: String) -> Binding {
        Binding {
            subject: sha256_of(subject),
            files,
            configuration: sha256_of(&self.config.lab),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }

    /// It reads the whole project.
    pub fn files_digest(&self) -> Result<String> {
        self.copy(&self.listing()?, &[])
    }

    /// `files` is from [`Self::files_digest`].
    pub fn staleness(&self, patch: &Patch, files: &str) -> Vec<&'static str> {
        patch
            .run
            .as_ref()
            .map(|run| run.binding.differences(&self.binding(&patch.diff, files.to_owned())))
            .unwrap_or_default()
    }
}
