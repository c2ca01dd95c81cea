//! Copies the files outside the view that a call is read to replace or delete, and looks at them again afterwards.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use longhaul_worktree::{Entry, ViewOptions, is_cache_or_packages};

use crate::copies::{FILE_SIZE_LIMIT, Gap, copy};
use crate::error::{CheckpointError, Result};
use crate::history::{FileChange, OutsidePath};
use crate::vault::Vault;

/// One call has at most this many entries outside the view copied, with [`FILE_SIZE_LIMIT`] bytes in all.
const ENTRY_LIMIT: usize = 10_000;
/// Of a temporary folder, no more than this many entries and bytes are copied.
const TEMPORARY_LIMITS: (usize, u64) = (500, 8 << 20);

/// The paths that would be copied for these absolute `targets`, and the targets for which that would not be all.
pub(crate) fn survey(
    targets: &[PathBuf],
    options: &ViewOptions,
    is_temporary: &dyn Fn(&Path) -> bool,
) -> (Vec<PathBuf>, Vec<(PathBuf, Gap)>) {
    let (mut paths, mut gaps, mut size) = (BTreeSet::new(), Vec::new(), 0);
    for target in targets {
        let room = (ENTRY_LIMIT - paths.len(), FILE_SIZE_LIMIT - size);
        let limits = if is_temporary(target) {
            (room.0.min(TEMPORARY_LIMITS.0), room.1.min(TEMPORARY_LIMITS.1))
        } else {
            room
        };
        match walk(target, options, limits, &paths) {
            Ok((found, bytes)) => {
                paths.extend(found);
                size += bytes;
            }
            Err(gap) => gaps.push((target.clone(), gap)),
        }
    }
    (paths.into_iter().collect(), gaps)
}

/// The paths at and below `target` that are not `known` yet, with their size in all.
fn walk(
    target: &Path,
    options: &ViewOptions,
    (entry_limit, size_limit): (usize, u64),
    known: &BTreeSet<PathBuf>,
) -> Result<(Vec<PathBuf>, u64), Gap> {
    if options.home.starts_with(target) {
        return Err(Gap::Failed("checkpoints never take in the whole home folder".to_owned()));
    }
    let (mut waiting, mut paths, mut size) = (vec![target.to_owned()], Vec::new(), 0);
    while let Some(path) = waiting.pop() {
        let found = path.symlink_metadata().ok();
        let entry = found.as_ref().and_then(Entry::unread);
        let is_folder = entry.is_some_and(|entry| entry.is_folder());
        if known.contains(&path)
            || found.is_some() && entry.is_none()
            || is_folder && path.file_name().is_some_and(is_cache_or_packages)
            || options.own_folders.iter().any(|own| path.starts_with(own))
            || ["/proc", "/sys", "/dev"]
                .iter()
                .any(|system| path.starts_with(system) && !path.starts_with("/dev/shm"))
        {
            continue;
        }
        if is_folder {
            let inside =
                path.read_dir().map_err(|error| Gap::Failed(format!("it cannot be read: {error}")))?;
            waiting.extend(inside.flatten().take(entry_limit + 1).map(|entry| entry.path()));
        }
        size += entry.map_or(0, |entry| entry.size);
        paths.push(path);
        if size > size_limit || paths.len() + waiting.len() > entry_limit {
            return Err(Gap::Failed(
                "it is outside the project, and too large to copy before a call".to_owned(),
            ));
        }
    }
    Ok((paths, size))
}

/// Copies what is at these paths now. A file that cannot be read is noted without a copy.
pub(crate) fn keep(vault: &Vault, paths: impl IntoIterator<Item = PathBuf>) -> Result<Vec<OutsidePath>> {
    let (mut batch, mut kept) = (vault.batch(), Vec::new());
    for path in paths {
        let Ok(before) = Entry::at(&path) else { continue };
        if let Some(entry) = before.filter(|entry| (1..=FILE_SIZE_LIMIT).contains(&entry.size))
            && !vault.has(entry.id)?
            && let Err(error) = copy(&mut batch, &path, &entry)
            && !matches!(error, CheckpointError::File { .. })
        {
            return Err(error);
        }
        kept.push(OutsidePath { path, before });
    }
    batch.write()?;
    Ok(kept)
}

/// How these paths have changed since they were copied. They are sorted.
pub(crate) fn changes(vault: &Vault, earlier: &[OutsidePath], options: &ViewOptions) -> Vec<FileChange> {
    let change = |outside: &OutsidePath| {
        let OutsidePath { path, before } = outside.clone();
        let after = Entry::at(&path).ok().filter(|after| *after != before)?;
        Some(FileChange {
            path,
            before,
            after,
            is_named: true,
            was_committed: false,
            held_others_work: false,
            owner: None,
        })
    };
    let mut changes: Vec<_> = earlier.iter().filter_map(change).collect();
    // All that is in a new folder is new, as when a folder has been moved.
    let new_folders =
        changes.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone());
    let (mut inside, _) = survey(&new_folders.collect::<Vec<_>>(), options, &|_| false);
    inside.retain(|path| earlier.binary_search_by(|known| known.path.cmp(path)).is_err());
    changes.extend(inside.into_iter().filter_map(|path| change(&OutsidePath { path, before: None })));
    // The new content serves only to show the change and to merge round later ones, so an undo can do without it.
    _ = keep(vault, changes.iter().map(|change| change.path.clone()));
    changes
}
