//! A proposed patch, with what it was made for.

use std::collections::BTreeMap;
use std::path::Path;

use longhaul_record::Redacted;
use longhaul_system::clock;
use serde::{Deserialize, Serialize};

use crate::diff::{Changes, Content, Diff};
use crate::digests::{sha256, sha256_of};
use crate::records::Record;
use crate::{Critique, Lab, Result, Verification, refuse};

const CLAIM_LIMIT: usize = 1000;

/// A proposed change, with its latest run. This is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub id: String,
    pub created_at: i64,
    pub claim: Redacted,
    pub base: Option<String>,
    /// Each touched file's version before and after. A file that does not exist has none.
    pub files: BTreeMap<String, [Option<Version>; 2]>,
    pub diff: Diff,
    #[serde(rename = "standing")]
    pub status: PatchStatus,
    /// The folders that applying it made, which a rollback removes.
    #[serde(default)]
    pub(crate) new_folders: Vec<String>,
    pub run: Option<Verification>,
    /// A model's opinions on that run.
    #[serde(default)]
    pub critiques: Vec<Critique>,
}

/// The content and the mode of a file, on one side of a patch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub sha256: String,
    pub mode: u32,
}

/// Whether a patch is in the work tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PatchStatus {
    Proposed,
    Applied,
    RolledBack,
}

impl Record for Patch {
    const KIND: &str = "patches";

    fn id(&self) -> &str {
        &self.id
    }
}

pub(crate) fn version_of(content: &Content) -> Version {
    Version { sha256: sha256(&content.bytes), mode: content.mode }
}

fn versions(changes: &Changes) -> BTreeMap<String, [Option<Version>; 2]> {
    changes
        .iter()
        .map(|(path, sides)| (path.clone(), sides.each_ref().map(|side| side.as_ref().map(version_of))))
        .collect()
}

impl Lab<'_> {
    /// Checks and stores a diff. The same change to the same files always gets the same id.
    pub fn propose(&self, diff: &[u8], claim: &str) -> Result<Patch> {
        if claim.chars().count() > CLAIM_LIMIT {
            return refuse(format!("a claim is at most {CLAIM_LIMIT} characters"));
        }
        if diff.len() > crate::DIFF_LIMIT {
            return refuse("the patch is larger than 1 MiB");
        }
        let text = longhaul_system::text::decode(diff)
            .or_else(|error| refuse(format!("the patch cannot be read: {error}")))?;
        // The redactor drops colour codes, which are no secret.
        let lines = longhaul_record::text::without_colours(&text);
        if *Redacted::new(&lines) != *lines {
            return refuse(
                "the patch seems to hold a secret, and Longhaul stores none; `longhaulctl redact` shows where",
            );
        }
        let lock = self.lock()?;
        let (diff, changes) = Diff::read(&text, self.root, &lock.work)?;
        let files = versions(&changes);
        let id = sha256_of(&files)[..10].to_owned();
        let mut patch = self.records::<Patch>(&id)?.pop().unwrap_or_else(|| Patch {
            id,
            created_at: clock::now(),
            claim: Redacted::default(),
            base: self.project().head().unwrap_or_default(),
            files,
            diff,
            status: PatchStatus::Proposed,
            new_folders: Vec::new(),
            run: None,
            critiques: Vec::new(),
        });
        if !claim.trim().is_empty() {
            patch.claim = Redacted::new(claim).one_line(CLAIM_LIMIT);
        }
        self.save(&patch).map(|()| patch)
    }
}

impl Patch {
    /// Applies the diff anew, to files that must be just as they were.
    pub(crate) fn changes(&self, root: &Path, work: &Path, is_reversed: bool) -> Result<Changes> {
        let (from, to) = (usize::from(is_reversed), usize::from(!is_reversed));
        for (path, sides) in &self.files {
            if crate::diff::content_at(root, path)?.as_ref().map(version_of) != sides[from] {
                return refuse(format!(
                    "`{path}` has changed since the patch was {}",
                    if is_reversed { "applied" } else { "proposed" }
                ));
            }
        }
        let mut changes = self.diff.changes(root, work, is_reversed)?;
        for (path, [_, result]) in &mut changes {
            if let Some((result, wanted)) =
                result.as_mut().zip(self.files.get(path).and_then(|sides| sides[to].as_ref()))
            {
                result.mode = wanted.mode;
            }
        }
        let is_as_recorded = versions(&changes)
            .iter()
            .map(|(path, sides)| (path, &sides[1]))
            .eq(self.files.iter().map(|(path, sides)| (path, &sides[to])));
        if is_as_recorded {
            Ok(changes)
        } else {
            refuse("the diff no longer gives the files that were recorded")
        }
    }
}
