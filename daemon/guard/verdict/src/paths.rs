//! Small questions about paths and targets, which need no look at the disk.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use longhaul_effects::{Target, wildcard};

/// Whether `path` is one of `paths`, or lies inside one.
pub(crate) fn is_under_any(paths: &BTreeSet<PathBuf>, path: &Path) -> bool {
    !paths.is_empty() && path.ancestors().any(|folder| paths.contains(folder))
}

/// Those of `paths` that are `folder` itself, or inside it.
pub(crate) fn below(paths: &BTreeSet<PathBuf>, folder: &Path) -> Vec<PathBuf> {
    paths.range(folder.to_owned()..).take_while(|path| path.starts_with(folder)).cloned().collect()
}

/// The last part of the path, or nothing for the root.
pub(crate) fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// The file or folder on this machine that a target is, or lies in.
pub(crate) fn local_path(target: &Target) -> Option<&Path> {
    match target {
        Target::Path { path, .. } | Target::Within { folder: path, .. } => Some(path),
        Target::Elsewhere { .. } | Target::Unknown { .. } => None,
    }
}

/// Whether `path` is among what `target` names.
pub(crate) fn covers(target: &Target, path: &Path) -> bool {
    match target {
        Target::Path { path: named, .. } => path.starts_with(named),
        Target::Within { folder, name } => path.strip_prefix(folder).is_ok_and(|below| {
            name.as_ref()
                .is_none_or(|name| below.iter().any(|part| wildcard::matches(name, &part.to_string_lossy())))
        }),
        Target::Unknown { .. } => true,
        Target::Elsewhere { .. } => false,
    }
}

/// The target's local `path`, or for a pattern, a path in that folder which it would match.
pub(crate) fn sample_of(target: &Target, path: &Path) -> PathBuf {
    match target {
        Target::Within { name: Some(name), .. } => path.join(name.replace('*', "x")),
        _ => path.to_owned(),
    }
}
