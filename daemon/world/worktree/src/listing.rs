//! Every entry of a project, by folder. It is kept compact, since a project may have hundreds of thousands.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::entry::Entry;
use crate::path_bytes;

/// A file's name. Most are short enough to need no allocation.
type Name = SmallVec<[u8; 16]>;

/// The entries below a root, by their paths from it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Listing {
    /// What each folder holds, sorted by name. An empty folder is only an entry of its parent.
    folders: BTreeMap<FolderPath, Vec<(Name, Entry)>>,
    count: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct FolderPath(#[serde(with = "path_bytes")] PathBuf);

impl std::borrow::Borrow<Path> for FolderPath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

fn position(entries: &[(Name, Entry)], name: &OsStr) -> Result<usize, usize> {
    entries.binary_search_by(|(listed, _)| listed.as_slice().cmp(name.as_bytes()))
}

impl Listing {
    /// The entry at this path.
    pub fn get(&self, path: &Path) -> Option<&Entry> {
        let entries = self.folders.get(path.parent()?)?;
        Some(&entries[position(entries, path.file_name()?).ok()?].1)
    }

    /// Puts an entry at this path, or takes away the one that is there. What is below the path stays as it is.
    pub fn set(&mut self, path: &Path, entry: Option<Entry>) {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return };
        let entries = match self.folders.get_mut(folder) {
            Some(entries) => entries,
            None => self.folders.entry(FolderPath(folder.to_owned())).or_default(),
        };
        match (position(entries, name), entry) {
            (Ok(at), Some(entry)) => entries[at].1 = entry,
            (Ok(at), None) => {
                entries.remove(at);
                self.count -= 1;
            }
            (Err(at), Some(entry)) => {
                entries.insert(at, (Name::from_slice(name.as_bytes()), entry));
                self.count += 1;
            }
            (Err(_), None) => {}
        }
        if entries.is_empty() {
            self.folders.remove(folder);
        }
    }

    /// Every entry below `folder`, with its path. A folder comes before what it holds.
    pub fn below<'l>(&'l self, folder: &'l Path) -> impl Iterator<Item = (PathBuf, &'l Entry)> {
        let entries =
            |folder: &'l Path| self.in_folder(folder).map(move |(name, entry)| (folder.join(name), entry));
        self.folders_from(folder).flat_map(entries)
    }

    /// Every entry, without its path.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.folders.values().flatten().map(|(_, entry)| entry)
    }

    /// `folder` and those below it, as far as they hold anything.
    pub(crate) fn folders_from<'l>(&'l self, folder: &'l Path) -> impl Iterator<Item = &'l Path> {
        let later = self.folders.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        later.map(|(path, _)| path.0.as_path()).take_while(move |path| path.starts_with(folder))
    }

    /// The entries right in `folder`, sorted by name.
    pub(crate) fn in_folder<'l>(
        &'l self,
        folder: &Path,
    ) -> impl DoubleEndedIterator<Item = (&'l OsStr, &'l Entry)> + use<'l> {
        self.folders.get(folder).into_iter().flatten().map(|(name, entry)| (OsStr::from_bytes(name), entry))
    }

    /// How many entries there are.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// Gives back the room that the folders reserved while they grew.
    pub(crate) fn shrink(&mut self) {
        for entries in self.folders.values_mut() {
            entries.shrink_to_fit();
        }
    }
}
