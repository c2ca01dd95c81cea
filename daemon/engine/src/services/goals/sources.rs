//! Reads the documents that a goal must follow, such as a specification, and pins them by their hashes.

use std::path::Path;

use longhaul_goals::{Goal, Source};
use longhaul_record::Redacted;
use longhaul_system::{files, text};

use crate::error::{EngineError, Result};

const COUNT_LIMIT: usize = 8;
const SIZE_LIMIT: usize = 1 << 20;

/// Pins the files with these names, which are relative to the goal's folder.
pub(super) fn pin_all(names: &[String], goal: &Goal) -> Result<Vec<Source>> {
    if names.len() > COUNT_LIMIT {
        return Err(EngineError::Invalid(format!("a goal has at most {COUNT_LIMIT} sources")));
    }
    let mut sources = Vec::new();
    for name in names {
        let source = pin(&goal.folder.join(name), &goal.project).map_err(|why| {
            EngineError::Invalid(format!(
                "the source `{}` cannot be pinned: {why}",
                Redacted::new(name).one_line(200)
            ))
        })?;
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    Ok(sources)
}

/// The paths of the goal's sources that have changed since they were pinned.
pub(super) fn drifted(goal: &Goal) -> Vec<Redacted> {
    let has_drifted = |source: &&Source| {
        pin(&goal.project.join(&*source.path), &goal.project).ok().as_ref() != Some(source)
    };
    goal.sources.iter().filter(has_drifted).map(|source| source.path.clone()).collect()
}

fn pin(file: &Path, project: &Path) -> Result<Source, Box<dyn std::error::Error>> {
    let file = file.canonicalize()?;
    let path = Redacted::of_path(file.strip_prefix(project).map_err(|_| "it is outside the project")?);
    if path != path.one_line(usize::MAX) || project.join(&*path) != file {
        return Err("its name cannot be shown as it is".into());
    }
    Ok(Source::new(path, &text::decode(&files::read(&file, SIZE_LIMIT)?)?))
}
