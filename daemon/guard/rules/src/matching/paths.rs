//! Whether a path is among those that a rule names.

use std::path::{Path, PathBuf};

use longhaul_effects::{Entry, Target, wildcard};
use longhaul_regions::is_template;

use super::MatchContext;
use crate::{Matcher, Operation};

impl Matcher {
    /// Whether the rule's paths hold `target`. With `takes_content`, a folder counts for what is in it.
    pub(super) fn covers(&self, target: &Target, takes_content: bool, context: &MatchContext) -> bool {
        let (path, is_some_of_it) = match target {
            Target::Path { path, .. } => (path.clone(), false),
            Target::Within { folder, name: Some(name) } => (folder.join(name.replace('*', "x")), true),
            Target::Within { folder, name: None } => (folder.clone(), false),
            Target::Unknown { .. } => return self.operation == Operation::Delete && self.targets.is_empty(),
            Target::Elsewhere { .. } => return false,
        };
        let is_in_project = path.starts_with(context.project);
        if self.operation == Operation::ChangeOutside {
            return !is_in_project && !(context.is_scratch)(&path);
        }
        let is_named = |pattern: &String| names(pattern, &path, context);
        let holds_named = |pattern: &String| {
            takes_content
                && !is_some_of_it
                && !pattern.contains('*')
                && (pattern.trim_end_matches('/').contains('/')
                    || context.disk.entry(&place_of(pattern, context)) != Entry::Missing)
                && place_of(pattern, context).starts_with(&path)
        };
        let is_meant = if self.targets.is_empty() {
            is_in_project || !(context.is_scratch)(&path)
        } else {
            self.targets.iter().any(|pattern| is_named(pattern) || holds_named(pattern))
        };
        is_meant && !self.except.iter().any(is_named)
    }
}

fn place_of(pattern: &str, context: &MatchContext) -> PathBuf {
    pattern.strip_prefix("~/").map_or_else(|| context.project.join(pattern), |below| context.home.join(below))
}

/// Whether `pattern` names `path`. A name or a relative path may be anywhere in the project. One that starts with a
/// slash is taken from the project's root if that has it, and else from the machine's.
fn names(pattern: &str, path: &Path, context: &MatchContext) -> bool {
    let pattern = pattern.trim_end_matches("/**").trim_end_matches("/*");
    let pattern = pattern.trim_end_matches('/').trim_start_matches("**/");
    let is_rooted = pattern.starts_with(['/', '~'])
        && (pattern.starts_with('~')
            || context.disk.entry(&context.project.join(&pattern[1..])) == Entry::Missing);
    let relative = pattern.trim_start_matches("./").trim_start_matches('/');
    let whole = if is_rooted { place_of(pattern, context) } else { PathBuf::from(relative) };
    let is_anchored = is_rooted || pattern.starts_with('/') || pattern.starts_with("./");
    let parts =
        |path: &Path| path.iter().map(|part| part.to_string_lossy().to_lowercase()).collect::<Vec<_>>();
    let below = if is_rooted { Ok(path) } else { path.strip_prefix(context.project) };
    let Ok(below) = below else { return false };
    let (mut wanted, own) = (parts(&whole), parts(below));
    // A rule about `.env` files does not mean their template, which is there to be read and committed.
    let ending = own.last().and_then(|name| name.rfind('.').map(|dot| &name[dot..])).unwrap_or_default();
    let is_sample = pattern.contains("env") && is_template(ending) && !pattern.ends_with(ending);
    // `src/**/*.snap` is any such file below `src`.
    let deep = wanted.iter().position(|part| part == "**").map(|at| wanted.split_off(at).split_off(1));
    let fits = |wanted: &[String], own: &[String]| {
        own.len() >= wanted.len()
            && wanted.iter().zip(own).all(|(pattern, name)| wildcard::matches(pattern, name))
    };
    let starts = if is_anchored { 0..1 } else { 0..own.len() };
    !is_sample
        && !wanted.is_empty()
        && starts.into_iter().any(|start| {
            fits(&wanted, &own[start..])
                && deep.as_ref().is_none_or(|deep| (start..own.len()).any(|at| fits(deep, &own[at..])))
        })
}
