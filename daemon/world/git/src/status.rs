//! What a work tree holds that its last commit does not.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use longhaul_system::files::is_missing;
use longhaul_verdict::loss::{FileStatus, NoAnswer, Unsaved};

use crate::index::Index;
use crate::revisions::DIFF_INDEX;
use crate::run::{Git, OUTPUT_LIMIT, records, succeeded};

/// The paths whose content the last commit does not hold, sorted. A deleted file is an edit that is neither staged nor
/// unstaged, since it holds nothing to lose.
pub fn changed(git: Git<'_>) -> Result<Vec<Unsaved>, NoAnswer> {
    let index = &Index::read(git)?;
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
        let state = if tracked.is_submodule() {
            FileStatus::Submodule
        } else if (tracked.is_unwatched() || !by_git) && tracked.is_edited(git)? {
            FileStatus::Edited { staged: false, unstaged: true }
        } else if !by_git && !tracked.is_unwatched() && is_gone(&root.join(tracked.path())) {
            FileStatus::Edited { staged: false, unstaged: false }
        } else {
            continue;
        };
        found.push(Unsaved { path: root.join(tracked.path()), state });
    }
    found.sort_by(|one, other| one.path.cmp(&other.path));
    found.dedup_by(merge_edits);
    Ok(found)
}

fn is_gone(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| is_missing(&error))
}

/// Whether git ignores the path, which need not exist yet. A file that git tracks is never ignored.
pub fn is_ignored(git: Git<'_>, path: &Path) -> bool {
    git.run(&["--no-literal-pathspecs".as_ref(), "check-ignore".as_ref(), "--".as_ref(), path.as_os_str()])
        .is_ok()
}

/// Those of these paths from the root that git's patterns match. The index is not read, so its size costs nothing.
pub fn ignored_among<'p>(
    git: Git<'_>,
    paths: impl IntoIterator<Item = &'p Path>,
) -> Result<HashSet<PathBuf>, NoAnswer> {
    const NONE_MATCHED: i32 = 1;
    // The dot keeps a name that starts with a colon from being read as a pathspec's magic.
    let input: Vec<u8> =
        paths.into_iter().flat_map(|path| [b"./", path.as_os_str().as_bytes(), b"\0"].concat()).collect();
    let words = ["--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin"];
    let finished = git.start(&[], &words, &input, OUTPUT_LIMIT.max(input.len()))?;
    if finished.status.code() == Some(NONE_MATCHED) {
        return Ok(HashSet::new());
    }
    let output = succeeded(finished)?.output;
    Ok(records(&output).map(|path| OsStr::from_bytes(path.get(2..).unwrap_or(path)).into()).collect())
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
        let files = index.0.iter().filter(|tracked| !tracked.is_submodule());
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
