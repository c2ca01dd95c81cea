//! Digests of all that a result depends on. The result is stale once any of them differs.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Lab, Patch, Result};

/// The inputs of a run or an experiment. Each field but the version is a SHA-256.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputDigests {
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

impl InputDigests {
    /// The names of the inputs that differ in `now`.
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
    pub(crate) fn digests(&self, subject: &impl Serialize, files: String) -> InputDigests {
        InputDigests {
            subject: sha256_of(subject),
            files,
            configuration: sha256_of(&self.config.lab),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }

    /// The digest of the project's files. It reads every one of them.
    pub fn files_digest(&self) -> Result<String> {
        self.copy(&self.listing()?, &[])
    }

    /// The inputs of the patch's run that have changed since. `files` is from [`Self::files_digest`].
    pub fn staleness(&self, patch: &Patch, files: &str) -> Vec<&'static str> {
        patch
            .run
            .as_ref()
            .map(|run| run.binding.differences(&self.digests(&patch.diff, files.to_owned())))
            .unwrap_or_default()
    }
}
