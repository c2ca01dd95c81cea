//! The documents that a goal answers to, pinned by their hashes.

use std::path::Path;

use longhaul_record::Redacted;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::refusal::refuse;
use crate::{Goal, Refusal};

const COUNT_LIMIT: usize = 8;
const SIZE_LIMIT: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// From the project's root.
    pub path: Redacted,
    pub sha256: String,
}

impl Source {
    pub(crate) fn pin_all(names: &[String], project: &Path, folder: &Path) -> Result<Vec<Self>, Refusal> {
        if names.len() > COUNT_LIMIT {
            return refuse("bad-source", format!("A goal has at most {COUNT_LIMIT} sources."));
        }
        let mut sources = Vec::new();
        for name in names {
            let source = Self::pin(&folder.join(name), project).or_else(|why| {
                refuse(
                    "bad-source",
                    format!("The source `{}` cannot be pinned: {why}.", Redacted::new(name).one_line(200)),
                )
            })?;
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        Ok(sources)
    }

    fn pin(file: &Path, project: &Path) -> Result<Self, String> {
        let file = file.canonicalize().map_err(|error| error.to_string())?;
        let path = Redacted::of_path(file.strip_prefix(project).map_err(|_| "it is outside the project")?);
        if path != path.one_line(usize::MAX) || project.join(&*path) != file {
            return Err("its name cannot be shown as it is".into());
        }
        let bytes = longhaul_system::files::read(&file, SIZE_LIMIT).map_err(|error| error.to_string())?;
        let text = longhaul_system::text::decode(&bytes).map_err(|error| error.to_string())?;
        // Git or an editor may change line ends without anyone meaning to.
        let text = text.replace("\r\n", "\n");
        Ok(Self { path, sha256: hex::encode(Sha256::digest(text)) })
    }
}

impl Goal {
    /// It reads them.
    pub fn drifted_sources(&self) -> Vec<Redacted> {
        let has_drifted = |source: &&Source| {
            Source::pin(&self.project.join(&*source.path), &self.project).as_ref() != Ok(source)
        };
        self.sources.iter().filter(has_drifted).map(|source| source.path.clone()).collect()
    }
}
