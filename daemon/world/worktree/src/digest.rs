//! A digest of what a project's files hold, which ties a check to the content that it ran on.
//!
//! Staging and committing leave it as it is. Ignored files and what checks leave behind are no part of it. Each
//! folder's share is remembered until something in that folder changes.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use longhaul_git::status::ignored_among;
use longhaul_regions::FolderRole;

use crate::entry::Entry;
use crate::view::{Unseen, View};

/// What runs leave behind besides build folders, in projects that have not told git to ignore it.
const OUTPUT_NAMES: &[&str] = &[".DS_Store", ".coverage", ".git"];
const OUTPUT_ENDINGS: &[&str] = &["class", "log", "o", "out", "pyc", "tsbuildinfo"];
/// Git's answers on what it ignores are forgotten when there are more than this, to save memory.
const REMEMBERED_ANSWERS: usize = 10_000;

impl View {
    /// The digest of the files below the absolute `folder`.
    ///
    /// It is `None` if the view does not follow that folder or cannot take in all of it, or if git gives no answer.
    pub fn digest(&mut self, folder: &Path) -> Option<String> {
        let top = folder.strip_prefix(&self.root).ok()?;
        let is_followed = top.as_os_str().is_empty() || self.listing.get(top).is_some_and(Entry::is_folder);
        if !is_followed
            || self.unseen.iter().any(|(path, why)| *why == Unseen::TooMany && path.starts_with(top))
        {
            return None;
        }
        self.check_settings();
        let is_new =
            |folder: &&Path| !self.folder_digests.contains_key(folder.as_os_str().as_encoded_bytes());
        let outdated: Vec<_> = self.listing.folders_from(top).filter(is_new).map(Path::to_owned).collect();
        self.ask_what_is_ignored(&outdated)?;
        for folder in outdated {
            let digest = self.digest_of_files_in(&folder);
            self.folder_digests.insert(folder.as_os_str().as_encoded_bytes().into(), digest);
        }
        if self.ignored.len() > REMEMBERED_ANSWERS {
            self.ignored = Default::default();
        }

        let mut shares = Vec::new();
        for folder in self.listing.folders_from(top) {
            let share = self.folder_digests.get(folder.as_os_str().as_encoded_bytes());
            shares.extend(share.into_iter().flatten().flat_map(blake3::Hash::as_bytes));
        }
        Some(hex::encode(&blake3::hash(&shares).as_bytes()[..16]))
    }

    /// Asks git, once for each work tree, about the files of these folders that count unless it ignores them.
    fn ask_what_is_ignored(&mut self, folders: &[PathBuf]) -> Option<()> {
        let mut questions: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
        for folder in folders {
            let Some(root) = folder.ancestors().find(|root| self.repositories.contains_key(*root)) else {
                continue;
            };
            let files = self.listing.in_folder(folder).filter(|(_, entry)| !entry.is_folder());
            let undecided =
                files.map(|(name, _)| folder.join(name)).filter(|path| self.counts(path).is_none());
            questions.entry(root).or_default().extend(undecided);
        }
        for (root, paths) in questions.into_iter().filter(|(_, paths)| !paths.is_empty()) {
            let git = self.repositories.get(root)?.git(&self.options.home);
            let ignored =
                ignored_among(git, paths.iter().filter_map(|path| path.strip_prefix(root).ok())).ok()?;
            for path in paths {
                let is_ignored = path.strip_prefix(root).is_ok_and(|below| ignored.contains(below));
                self.ignored.insert(path, is_ignored);
            }
        }
        Some(())
    }

    /// Whether the file is part of the digest. `None` if git has yet to be asked.
    fn counts(&self, path: &Path) -> Option<bool> {
        match self.repository_of(path) {
            None => Some(!is_left_by_checks(path)),
            Some((repository, below)) if repository.tracked.has_file(below) => Some(true),
            Some((_, below)) if is_left_by_checks(below) => Some(false),
            Some(_) => self.ignored.get(path).map(|is_ignored| !is_ignored),
        }
    }

    fn digest_of_files_in(&self, folder: &Path) -> Option<blake3::Hash> {
        let mut bytes = Vec::new();
        for (name, entry) in self.listing.in_folder(folder) {
            if !entry.is_folder() && self.counts(&folder.join(name)) == Some(true) {
                bytes.extend(name.as_encoded_bytes());
                bytes.extend([0, entry.kind as u8, u8::from(entry.mode & 0o100 != 0)]);
                bytes.extend(entry.id.0);
            }
        }
        // The absolute path is the same in a view of the project and in one of a repository inside it.
        let folder: PathBuf = self.root.join(folder).components().collect();
        (!bytes.is_empty())
            .then(|| blake3::hash(&[folder.as_os_str().as_encoded_bytes(), &[0], &bytes].concat()))
    }
}

/// Whether an untracked file at this path from a project's root is something that running a check leaves behind.
pub fn is_left_by_checks(path: &Path) -> bool {
    let is_among = |names: &[&str], name: &OsStr| names.iter().any(|listed| name == *listed);
    // Below the root, a folder that is called `build` or `target` may be source.
    let is_output_folder = |depth: usize, name| {
        FolderRole::LeftByChecks.has_name(name) && (depth == 0 || !FolderRole::Output.has_name(name))
    };
    path.iter().enumerate().any(|(depth, name)| is_among(OUTPUT_NAMES, name) || is_output_folder(depth, name))
        || path.extension().is_some_and(|ending| is_among(OUTPUT_ENDINGS, ending))
}
