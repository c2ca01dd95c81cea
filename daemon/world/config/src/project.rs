//! A project's `.longhaul.toml`, which a stranger may have written.

use std::path::Path;

use longhaul_regions::{KNOWN, LOCAL, PROJECT, SCRATCH};
use sha2::{Digest, Sha256};

use crate::file::{Source, Written};
use crate::{Config, ConfigError};

pub const PROJECT_FILE: &str = ".longhaul.toml";

#[derive(Debug, Clone)]
pub struct ProjectFile {
    source: Source,
    written: Written,
    /// Tables in it that only the person's own file may have, trusted or not.
    pub personal_tables: Vec<&'static str>,
}

impl ProjectFile {
    pub fn read(project: &Path) -> Result<Option<Self>, ConfigError> {
        let parse = |source: Source| {
            let mut written = source.parse()?;
            let tables =
                [("archive", written.archive.take().is_some()), ("model", written.model.take().is_some())];
            let personal_tables =
                tables.into_iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name).collect();
            Ok(Self { source, written, personal_tables })
        };
        Source::read(&project.join(PROJECT_FILE))?.map(parse).transpose()
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// What the person trusts. Line ends do not count, since git may change them.
    pub fn hash(&self) -> String {
        hex::encode(Sha256::digest(self.source.text.replace("\r\n", "\n")))
    }

    /// Only what can make no verdict milder, and the keys that were left out for that.
    fn tightening(&self) -> (Written, Vec<String>) {
        let Written {
            level: _,
            archive: _,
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
        (
            Written {
                regions,
                review,
                lab: lab.as_ref().map(crate::lab::LabTable::tightening),
                lines: lines.clone(),
                typed_approvals: typed_approvals.filter(|is_on| !is_on),
                ..Written::default()
            },
            left_out,
        )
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
