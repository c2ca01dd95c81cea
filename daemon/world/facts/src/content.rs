//! A digest of what a project's files hold, which ties a check to the content that it ran on.
//!
//! Staging and committing leave it as it is. Ignored files and build output are no part of it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use longhaul_regions::FolderRole;
use sha2::{Digest, Sha256};

use crate::git::index::{Index, content_id};
use crate::git::work_tree::WorkTree;
use crate::git::{Git, paths_in};

const TIME_LIMIT: Duration = Duration::from_secs(2);
/// Outside git, a folder with more entries than this is no project.
const WALK_LIMIT: usize = 50_000;
const NESTING_LIMIT: usize = 4;
/// A larger file that git does not vouch for is known by its size and time.
const HASHED_SIZE_LIMIT: u64 = 16 << 20;

/// Stands for what can no longer be known of a file.
const CHANGED: &[u8] = b"changed";
/// What runs leave behind besides build folders, in projects that have not told git to ignore it.
const OUTPUT_NAMES: &[&str] = &[".DS_Store", ".coverage", ".git"];
const OUTPUT_ENDINGS: &[&str] = &["class", "log", "o", "out", "pyc", "tsbuildinfo"];

/// The digest of the project at `root`. `None` when it cannot be had in time.
pub fn content_digest(root: &Path, home: &Path) -> Option<String> {
    digest_in_time(root, home, None)
}

/// The digest that the project had at `time`. If a file has changed since, the result is a digest that no real content
/// has, so that it matches no later one.
pub fn content_digest_as_of(root: &Path, home: &Path, time: SystemTime) -> Option<String> {
    digest_in_time(root, home, Some(time))
}

fn digest_in_time(root: &Path, home: &Path, time: Option<SystemTime>) -> Option<String> {
    let digest = digest_of(root, home, time, Instant::now() + TIME_LIMIT, 0)?;
    Some(hex::encode(&digest[..16]))
}

/// Whether the file has changed since `time`. A change that is dated in the future is from another clock, and does not
/// count.
fn has_changed_since(found: &Metadata, time: Option<SystemTime>) -> bool {
    let changed =
        UNIX_EPOCH + Duration::new(found.ctime().try_into().unwrap_or(0), found.ctime_nsec() as u32);
    time.is_some_and(|time| time < changed && changed <= SystemTime::now())
}

fn digest_of(
    root: &Path,
    home: &Path,
    time: Option<SystemTime>,
    deadline: Instant,
    depth: usize,
) -> Option<Vec<u8>> {
    let tree = WorkTree::open(root, home);
    let git = tree.as_ref().map(|tree| Git { tree, home, deadline });
    let index = git.map(Index::read).transpose().ok()?;
    let others = match git {
        Some(git) => untracked(git)?,
        None => walk(root)?,
    };
    let tracked = index.iter().flat_map(Index::entries).map(|tracked| (tracked.path(), Some(tracked)));
    let files: BTreeMap<_, _> = others.iter().map(|path| (path.as_path(), None)).chain(tracked).collect();
    let is_sha256 = git.is_some_and(|git| git.uses_sha256());

    let mut hash = Sha256::new();
    for (path, tracked) in files {
        let file = root.join(path);
        let Ok(found) = file.symlink_metadata() else {
            let folder = file.ancestors().find_map(|folder| folder.symlink_metadata().ok());
            if folder.is_some_and(|folder| has_changed_since(&folder, time)) {
                hash.update(CHANGED);
            }
            continue;
        };
        let by_stamp = || format!("{} {} {}", found.len(), found.mtime(), found.mtime_nsec()).into_bytes();
        let id = match tracked.and_then(|tracked| tracked.id_if_unchanged(&found)) {
            _ if found.is_dir() && depth < NESTING_LIMIT => {
                digest_of(&file, home, time, deadline, depth + 1)?
            }
            _ if found.is_symlink() => file.read_link().ok()?.as_os_str().as_bytes().to_vec(),
            Some(id) => id.to_vec(),
            None if has_changed_since(&found, time) => CHANGED.to_vec(),
            None if found.is_file() && found.len() <= HASHED_SIZE_LIMIT => {
                content_id(&file, is_sha256, deadline).unwrap_or_else(|_| by_stamp())
            }
            None => by_stamp(),
        };
        hash.update([path.as_os_str().as_bytes(), &[0, u8::from(found.mode() & 0o100 != 0)], &id].concat());
        if Instant::now() > deadline {
            return None;
        }
    }
    Some(hash.finalize().to_vec())
}

fn untracked(git: Git<'_>) -> Option<Vec<PathBuf>> {
    let listing = git.run(&["ls-files", "-z", "--others", "--exclude-standard"]).ok()?;
    Some(paths_in(&listing).filter(|path| !is_output(path)).collect())
}

/// The files below a folder outside git, from its root and without build output. `None` if there are too many.
pub(crate) fn walk(root: &Path) -> Option<Vec<PathBuf>> {
    let (mut folders, mut files, mut seen) = (vec![PathBuf::new()], Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        for entry in root.join(&folder).read_dir().ok()?.flatten() {
            seen = Some(seen + 1).filter(|&seen| seen <= WALK_LIMIT)?;
            let path = folder.join(entry.file_name());
            if !is_output(&path) {
                let list = if entry.file_type().ok()?.is_dir() { &mut folders } else { &mut files };
                list.push(path);
            }
        }
    }
    Some(files)
}

pub(crate) fn is_output(path: &Path) -> bool {
    let is_among = |names: &[&str], name: &OsStr| names.iter().any(|listed| name == *listed);
    // Below the root, a folder that is called `build` or `target` may be source.
    let is_left_by_checks = |depth: usize, name| {
        FolderRole::LeftByChecks.has_name(name) && (depth == 0 || !FolderRole::Output.has_name(name))
    };
    path.iter()
        .enumerate()
        .any(|(depth, name)| is_among(OUTPUT_NAMES, name) || is_left_by_checks(depth, name))
        || path.extension().is_some_and(|ending| is_among(OUTPUT_ENDINGS, ending))
}
