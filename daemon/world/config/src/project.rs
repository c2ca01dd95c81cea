//! A project's `.longhaul.toml`, which a stranger may have written.

use std::path::Path;

use longhaul_regions::{KNOWN, LOCAL, PROJECT, SCRATCH};
use sha2::{Digest, Sha256};

use crate::Config;
use crate::file::Written;
use crate::source::{ConfigError, Source};

/// The name of a project's configuration file, which lies in its root.
pub const PROJECT_FILE: &str = ".longhaul.toml";

/// A project's file, parsed but not yet applied.
#[derive(Debug, Clone)]
pub struct ProjectFile {
    source: Source,
    written: Written,
    /// The tables in it that are ignored even if it is trusted, because only the person's own file may have them.
    pub personal_tables: Vec<&'static str>,
}

impl ProjectFile {
    /// Reads the file of the project with this root, or returns `None` if it has none.
    pub fn read(project: &Path) -> Result<Option<Self>, ConfigError> {
        let Some(source) = Source::read(&project.join(PROJECT_FILE))? else { return Ok(None) };
        let mut written: Written = source.parse()?;
        let tables = [
            written.archive.take().map(|_| "archive"),
            written.checkpoints.take().map(|_| "checkpoints"),
            written.model.take().map(|_| "model"),
        ];
        Ok(Some(Self { source, written, personal_tables: tables.into_iter().flatten().collect() }))
    }

    /// The text of the file, to show to the person who is asked to trust it.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The hash that trust is bound to. Line ends do not count, since git may change them.
    pub fn hash(&self) -> String {
        hex::encode(Sha256::digest(self.source.text.replace("\r\n", "\n")))
    }

    /// The part of the file that can make no verdict milder, and the keys that were left out of it.
    fn tightening(&self) -> (Written, Vec<String>) {
        // Every field is named, so that a new key cannot be added without a decision here.
        let Written {
            level: _,
            archive: _,
            checkpoints: _,
            model: _,
            savers,
            goals,
            review,
            lab,
            ask,
            grant_lifetime,
            typed_approvals,
            notify,
            regions,
            levels,
            lines,
            program,
            wrapper,
        } = &self.written;
        let (review, is_all_of_review) = review.tightening();
        let present = [
            ("ask", ask.is_some()),
            ("grant_lifetime", grant_lifetime.is_some()),
            ("typed_approvals", *typed_approvals == Some(true)),
            ("notify", notify.is_some()),
            ("savers", savers.is_some()),
            ("goals", goals.is_some()),
            ("lab", lab.is_some()),
            ("review settings other than layers", !is_all_of_review),
            ("levels", !levels.is_empty()),
            ("program", !program.is_empty()),
            ("wrapper", !wrapper.is_empty()),
        ];
        let mut left_out: Vec<_> =
            present.into_iter().filter(|(_, is_there)| *is_there).map(|(key, _)| key.to_owned()).collect();
        let mut regions = regions.clone();
        for (name, region) in &mut regions {
            let is_milder_ground = [PROJECT, SCRATCH, LOCAL, KNOWN].contains(&name.to_lowercase().as_str());
            if is_milder_ground || !region.except.is_empty() || !region.hosts.is_empty() {
                left_out.push(format!("regions.{name}"));
            }
            (region.except, region.hosts) = Default::default();
            if is_milder_ground {
                *region = Default::default();
            }
        }
        let tightening = Written {
            regions,
            review,
            lab: lab.as_ref().map(crate::lab::LabTable::tightening),
            lines: lines.clone(),
            typed_approvals: typed_approvals.filter(|is_on| !is_on),
            ..Written::default()
        };
        (tightening, left_out)
    }
}

impl Config {
    /// The configuration inside a project, and the keys of its file that wait for the person's trust.
    pub fn for_project(
        &self,
        file: &ProjectFile,
        is_trusted: bool,
    ) -> Result<(Self, Vec<String>), ConfigError> {
        if is_trusted {
            return Ok((self.with(&file.written, &file.source)?, Vec::new()));
        }
        let (written, mut left_out) = file.tightening();
        let mut config = self.with(&written, &file.source)?;
        if let Some(level) = &file.written.level {
            match config.policy.levels.find(level) {
                Ok(known) if !config.policy.levels.loosens(&config.level, known) => {
                    config.policy.project_level = Some(known.to_owned())
                }
                Err(error) if file.written.levels.is_empty() => {
                    return Err(file.source.error_at(level, error));
                }
                _ => left_out.push("level".into()),
            }
        }
        Ok((config, left_out))
    }
}
