//! What a work tree holds that its last commit does not.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use longhaul_system::files::is_missing;
use longhaul_verdict::loss::{FileStatus, NoAnswer, Unsaved};

use super::index::Index;
use super::revisions::DIFF_INDEX;
use super::{Git, records};

pub(crate) fn unsaved(git: Git<'_>, index: &Index) -> Result<Vec<Unsaved>, NoAnswer> {
    let removed = FileStatus::Edited { staged: false, unstaged: false };
    Ok(changed(git, index)?.into_iter().filter(|unsaved| unsaved.state != removed).collect())
}

/// Like [`unsaved`], but with the deleted files that `git status` tells of, which hold nothing to lose.
pub(crate) fn changed(git: Git<'_>, index: &Index) -> Result<Vec<Unsaved>, NoAnswer> {
    let root = &git.tree.repository.root;
    let by_git = git.has_status();
    let mut found = if by_git { status(git)? } else { without_reading_files(git, index)? };
    if git.uses_lfs() {
        // Without git-lfs, a status takes each of its files that was touched for an edited one.
        let only_seems_edited = |item: &Unsaved| {
            item.state == FileStatus::Edited { staged: false, unstaged: true }
                && index.entry_matching(git, &item.path).is_some()
        };
        found.retain(|item| !only_seems_edited(item));
    }
    for tracked in &index.0 {
        let state = if tracked.is_submodule {
            FileStatus::Submodule
        } else if (tracked.is_unwatched || !by_git) && tracked.is_edited(git)? {
            FileStatus::Edited { staged: false, unstaged: true }
        } else {
            continue;
        };
        found.push(Unsaved { path: root.join(tracked.path()), state });
    }
    found.sort_by(|one, other| one.path.cmp(&other.path));
    found.dedup_by(merge_edits);
    Ok(found)
}

/// The tracked files that are gone, from the root, where there is no `git status` to tell of them.
pub(crate) fn deletions_unseen(git: Git<'_>, index: &Index) -> Vec<PathBuf> {
    let root = &git.tree.repository.root;
    let watched =
        index.0.iter().filter(|tracked| !git.has_status() && !tracked.is_unwatched && !tracked.is_submodule);
    let is_gone = |path: &PathBuf| root.join(path).symlink_metadata().is_err_and(|error| is_missing(&error));
    watched.map(|tracked| tracked.path().to_owned()).filter(is_gone).collect()
}

/// Whether git ignores the path, which need not exist yet. A file that git tracks is never ignored.
pub(crate) fn is_ignored(git: Git<'_>, path: &Path) -> bool {
    git.run(&["--no-literal-pathspecs".as_ref(), "check-ignore".as_ref(), "--".as_ref(), path.as_os_str()])
        .is_ok()
}

fn status(git: Git<'_>) -> Result<Vec<Unsaved>, NoAnswer> {
    // A submodule has a configuration of its own, so it is checked and asked separately.
    let finished = git.finish(&[
        "status",
        "--porcelain=v1",
        "-z",
        "--untracked-files=all",
        "--ignored=matching",
        "--ignore-submodules=all",
        "--no-renames",
    ])?;
    let read = |record: &[u8]| {
        let [in_index, in_file, b' ', path @ ..] = record else { return None };
        let is_new_content = |letter: &u8| !b" D".contains(letter);
        let state = match (in_index, in_file) {
            (b'?', _) => FileStatus::Untracked,
            (b'!', _) => FileStatus::Ignored,
            // Both sides of a conflict are in commits. Only what the file holds may be new.
            (b'U', _) | (_, b'U') | (b'A', b'A') => FileStatus::Edited { staged: false, unstaged: true },
            _ => FileStatus::Edited { staged: is_new_content(in_index), unstaged: is_new_content(in_file) },
        };
        Some(at(git, path, state))
    };
    Ok(records(&finished.output).filter_map(read).chain(unreadable_folders(git, &finished.errors)).collect())
}

/// The folders that git may not open. It passes over each with no more than a warning.
fn unreadable_folders(git: Git<'_>, warnings: &[u8]) -> Vec<Unsaved> {
    let warnings = String::from_utf8_lossy(warnings);
    let folders = warnings
        .lines()
        .filter_map(|line| line.strip_prefix("warning: could not open directory '")?.rsplit_once("': "));
    folders.map(|(folder, _)| at(git, folder.as_bytes(), FileStatus::Unreadable)).collect()
}

/// All but the unstaged edits, from subcommands that never open a tracked file.
fn without_reading_files(git: Git<'_>, index: &Index) -> Result<Vec<Unsaved>, NoAnswer> {
    let list = |words: &[&str], state| {
        let finished = git.finish(words)?;
        let listed = records(&finished.output).map(|path| at(git, path, state));
        Ok::<Vec<_>, NoAnswer>(listed.chain(unreadable_folders(git, &finished.errors)).collect())
    };
    let staged = FileStatus::Edited { staged: true, unstaged: false };
    let compare = [&DIFF_INDEX[..], &["--name-only", "--diff-filter=du", "HEAD", "--"]].concat();
    // With no commit to compare with, all that the index holds is new.
    let mut found = list(&compare, staged).unwrap_or_else(|_| {
        let files = index.0.iter().filter(|tracked| !tracked.is_submodule);
        files.map(|tracked| at(git, tracked.path().as_os_str().as_bytes(), staged)).collect()
    });
    let others = ["ls-files", "-z", "--others", "--exclude-standard"];
    let untracked = list(&others, FileStatus::Untracked)?;
    let mut ignored = list(&[&others[..], &["--ignored", "--directory"]].concat(), FileStatus::Ignored)?;
    // Git also lists a folder that merely holds ignored files, which `git status` does not.
    let holders: HashSet<_> =
        ignored.iter().filter_map(|entry| Some(entry.path.parent()?.to_owned())).collect();
    ignored.retain(|entry| !holders.contains(&entry.path));
    found.extend(untracked.into_iter().chain(ignored));
    Ok(found)
}

fn at(git: Git<'_>, path: &[u8], state: FileStatus) -> Unsaved {
    let path = OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path));
    Unsaved { path: git.tree.repository.root.join(path), state }
}

fn merge_edits(later: &mut Unsaved, earlier: &mut Unsaved) -> bool {
    match (later.state, &mut earlier.state) {
        (
            FileStatus::Edited { staged: also_staged, unstaged: also_unstaged },
            FileStatus::Edited { staged, unstaged },
        ) if later.path == earlier.path => {
            *staged |= also_staged;
            *unstaged |= also_unstaged;
            true
        }
        _ => false,
    }
}
