//! Copies of the project as it is, with the person's uncommitted work and without what git ignores.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use longhaul_facts::{NoAnswer, Project};
use longhaul_regions::FolderRole;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::{Lab, LabError, MANIFEST_LIMIT, Patch, Result, refuse};

const GIT_PATIENCE: Duration = Duration::from_secs(60);
const FILE_LIMIT: usize = 500_000;
const SIZE_LIMIT: u64 = 8 << 30;

pub(crate) type Listing = Vec<(PathBuf, fs::Metadata)>;

impl Lab<'_> {
    pub(crate) fn project(&self) -> Project<'_> {
        Project::open(self.root, self.home, GIT_PATIENCE)
    }

    /// The project's files and symlinks, sorted by path.
    pub(crate) fn listing(&self) -> Result<Listing> {
        let (mut found, mut trees) = (Listing::new(), vec![PathBuf::new()]);
        while let Some(tree) = trees.pop() {
            let paths = Project::open(&self.root.join(&tree), self.home, GIT_PATIENCE)
                .files()
                .map_err(|NoAnswer(why)| LabError::Refused(format!("cannot list the project: {why}")))?;
            // These are left out even where git is not told to ignore them.
            let is_build_output = |path: &Path| {
                FolderRole::Cache.is_in(path)
                    || path.starts_with("target") && self.root.join("target/CACHEDIR.TAG").exists()
            };
            let is_wanted = |path: &PathBuf| {
                !FolderRole::ProjectDependencies.is_in(path)
                    && !is_build_output(path)
                    && !self
                        .hidden
                        .iter()
                        .any(|own| own.starts_with(self.root) && self.root.join(path).starts_with(own))
            };
            let entries: Vec<_> = paths
                .into_par_iter()
                .map(|path| tree.join(path))
                .filter(is_wanted)
                .filter_map(|path| Some((self.root.join(&path).symlink_metadata().ok()?, path)))
                .collect();
            for (metadata, path) in entries {
                if metadata.is_file() || metadata.is_symlink() {
                    found.push((path, metadata));
                } else if self.root.join(&path).join(".git").exists() {
                    trees.push(path);
                }
            }
            if found.len() > FILE_LIMIT {
                return refuse(format!("the project has more than {FILE_LIMIT} files"));
            }
        }
        // Git still lists what a folder held before a symlink took its place.
        let folders: BTreeSet<_> = found.iter().flat_map(|(path, _)| path.ancestors().skip(1)).collect();
        let links: Vec<_> = folders
            .into_iter()
            .filter(|folder| !folder.as_os_str().is_empty() && self.root.join(folder).is_symlink())
            .map(Path::to_owned)
            .collect();
        found.retain(|(path, _)| !links.iter().any(|link| path != link && path.starts_with(link)));
        found.sort_by(|one, other| one.0.cmp(&other.0));
        if found.iter().map(|(_, metadata)| metadata.len()).sum::<u64>() > SIZE_LIMIT {
            refuse("the project is larger than 8 GiB")
        } else {
            Ok(found)
        }
    }

    /// Copies the listed files into each of `copies`, and returns their digest. Each file is read once, so the copies
    /// are alike even if it changes meanwhile.
    pub(crate) fn copy(&self, listing: &Listing, copies: &[PathBuf]) -> Result<String> {
        let folders: BTreeSet<_> =
            listing.iter().filter_map(|(path, _)| path.parent()).chain([Path::new("")]).collect();
        copies.par_iter().try_for_each(|copy| {
            folders.iter().try_for_each(|folder| fs::create_dir_all(copy.join(folder)))
        })?;
        let one = |(path, metadata): &(PathBuf, fs::Metadata)| {
            if self.is_cancelled.load(Ordering::Relaxed) {
                return Err(LabError::Cancelled);
            }
            self.copy_one(path, metadata, copies)
                .or_else(|error| refuse(format!("cannot copy `{}`: {error}", path.display())))
        };
        let hashes = listing.par_iter().map(one).collect::<Result<Vec<_>>>()?;
        Ok(crate::digests::sha256(&Vec::from_iter(hashes.into_iter().flatten().flatten())))
    }

    /// Copies one file, and returns its hash. A manifest of the lab is left out and gives `None`, so that exporting a
    /// run does not make that run stale.
    fn copy_one(
        &self,
        path: &Path,
        metadata: &fs::Metadata,
        copies: &[PathBuf],
    ) -> io::Result<Option<[u8; 32]>> {
        let mut hash = Sha256::new()
            .chain_update(path.as_os_str().as_bytes())
            .chain_update([0])
            .chain_update(metadata.mode().to_be_bytes());
        if metadata.is_symlink() {
            let target = self.root.join(path).read_link()?;
            copies.iter().try_for_each(|copy| std::os::unix::fs::symlink(&target, copy.join(path)))?;
            return Ok(Some(hash.chain_update(target.as_os_str().as_bytes()).finalize().into()));
        }
        let mut source = File::options()
            .read(true)
            .custom_flags(nix::libc::O_NOFOLLOW | nix::libc::O_NONBLOCK)
            .open(self.root.join(path))?;
        let mut chunk = vec![0; metadata.len().clamp(1, 1 << 20) as usize];
        let mut count = source.read(&mut chunk)?;
        if Patch::is_manifest(&chunk[..count]) && holds_a_whole_manifest(&self.root.join(path)) {
            return Ok(None);
        }
        let mut files = copies
            .iter()
            .map(|copy| {
                File::options()
                    .write(true)
                    .create_new(true)
                    .mode(metadata.mode() & 0o777)
                    .open(copy.join(path))
            })
            .collect::<io::Result<Vec<_>>>()?;
        while count > 0 {
            hash.update(&chunk[..count]);
            files.iter_mut().try_for_each(|file| file.write_all(&chunk[..count]))?;
            count = source.read(&mut chunk)?;
        }
        Ok(Some(hash.finalize().into()))
    }
}

fn holds_a_whole_manifest(file: &Path) -> bool {
    longhaul_system::files::read(file, MANIFEST_LIMIT).is_ok_and(|bytes| Patch::of_manifest(&bytes).is_ok())
}
