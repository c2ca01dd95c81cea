//! Exports a run as one file, which can be checked again. The file's hash shows damage, but it is no signature.

use longhaul_system::text::decode_lossy;
use serde::{Deserialize, Serialize};

use crate::digests::sha256_of;
use crate::{Lab, Patch, Result, refuse};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    longhaul_lab_manifest: u32,
    /// The patch as it was written, so that a later release with more fields computes the same hash.
    patch: serde_json::Value,
    sha256: String,
}

impl Patch {
    /// The patch and its run as a manifest. It fails if there is no run yet.
    pub fn manifest(&self) -> Result<String> {
        if self.run.is_none() {
            return refuse(format!("patch {} has no run yet", self.id));
        }
        let patch = serde_json::json!(self);
        Ok(format!(
            "{:#}",
            serde_json::json!(Manifest { longhaul_lab_manifest: FORMAT, sha256: sha256_of(&patch), patch })
        ))
    }

    /// Whether `bytes` start like a manifest.
    pub fn is_manifest(bytes: &[u8]) -> bool {
        decode_lossy(&bytes[..bytes.len().min(200)]).contains("\"longhaul_lab_manifest\"")
    }

    /// Reads a manifest, and checks its hash.
    pub fn of_manifest(bytes: &[u8]) -> Result<Self> {
        let unreadable = |error| refuse(format!("this is no manifest of the lab: {error}"));
        match serde_json::from_str::<Manifest>(&decode_lossy(bytes)) {
            Err(error) => unreadable(error),
            Ok(manifest) if manifest.longhaul_lab_manifest > FORMAT => {
                refuse("the manifest is from a newer Longhaul")
            }
            Ok(manifest) if manifest.sha256 != sha256_of(&manifest.patch) => {
                refuse("the manifest has been altered: its hash does not match")
            }
            Ok(manifest) => serde_json::from_value(manifest.patch).or_else(unreadable),
        }
    }
}

impl Lab<'_> {
    /// Whether this very run is on record here. Only then is it more than someone's word.
    pub fn has_run_of(&self, patch: &Patch) -> Result<bool> {
        Ok(self.records::<Patch>(&patch.id)?.iter().any(|own| own.run == patch.run && own.diff == patch.diff))
    }
}
