//! The operations on files that an undo consists of, and how they fit the folders that are there.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use longhaul_system::files::is_missing;
use longhaul_worktree::{Entry, EntryKind};

/// The mode of a folder that has to be made, and of which nothing is known.
pub(super) const FOLDER_MODE: u16 = 0o755;

/// What is to be at each absolute path, in the order of the paths.
#[derive(Default)]
pub(super) struct Operations(pub(super) BTreeMap<PathBuf, Operation>);

pub(super) struct Operation {
    /// What is there now. The undo gives up if it finds something else.
    pub(super) current: Option<Entry>,
    pub(super) target: Target,
}

pub(super) enum Target {
    /// A folder goes only if nothing is left in it.
    Missing,
    /// A repository's folder goes with all in it.
    MissingWithContents,
    /// What is there stays, with this mode.
    Mode(u16),
    Folder(u16),
    /// An empty folder. The damaged one that is there stays beside it, under another name.
    FolderForDamaged,
    /// A file or a link with the mode and content of this entry.
    Earlier(Entry),
    Merged(u16, Vec<u8>),
    /// A copy of this scratch file.
    CopyOf(PathBuf),
}

impl Operation {
    pub(super) fn is_folder_now(&self) -> bool {
        self.current.is_some_and(|entry| entry.kind == EntryKind::Folder)
    }

    /// Whether what is at the path now has to go.
    pub(super) fn takes_away(&self) -> bool {
        self.current.is_some() && !matches!(self.target, Target::Mode(_))
    }

    /// Whether a folder goes though it is not empty.
    pub(super) fn takes_contents(&self) -> bool {
        matches!(self.target, Target::MissingWithContents | Target::FolderForDamaged)
    }

    /// Whether something new comes to the path.
    pub(super) fn puts(&self) -> bool {
        !matches!(self.target, Target::Missing | Target::MissingWithContents | Target::Mode(_))
    }
}

impl Operations {
    pub(super) fn add(&mut self, path: PathBuf, current: Option<Entry>, target: Target) {
        self.0.entry(path).or_insert(Operation { current, target });
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub(super) fn current(&self, path: &Path) -> Option<Entry> {
        self.0.get(path)?.current
    }

    /// Whether what is at this path is to be removed.
    pub(super) fn removes(&self, path: &Path) -> bool {
        self.0.get(path).is_some_and(|operation| operation.takes_away() && !operation.puts())
    }

    /// Removes a folder with all in it, in place of whatever was to happen there.
    pub(super) fn remove_whole(&mut self, folder: &Path, current: Entry) {
        self.0.retain(|path, _| !path.starts_with(folder));
        self.add(folder.to_owned(), Some(current), Target::MissingWithContents);
    }

    /// Whether there is an operation at this path that the others below it do not imply.
    pub(super) fn is_worth_showing(&self, path: &Path) -> bool {
        self.0.get(path).is_some_and(|operation| {
            let is_implied = matches!(operation.target, Target::Folder(_)) && operation.current.is_none()
                || matches!(operation.target, Target::Missing) && operation.is_folder_now();
            !is_implied || self.below(path).next().is_none()
        })
    }

    fn below<'o>(&'o self, folder: &'o Path) -> impl Iterator<Item = (&'o PathBuf, &'o Operation)> {
        let later = self.0.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        later.take_while(move |(path, _)| path.starts_with(folder))
    }

    /// Keeps the folders that still hold something, and makes those that are missing. What cannot fit is a conflict,
    /// with its path from `root`.
    pub(super) fn fit_to_folders(&mut self, conflicts: &mut Vec<(PathBuf, String)>, root: &Path) {
        let mut conflict = |path: &Path, why: &str| {
            conflicts.push((path.strip_prefix(root).unwrap_or(path).to_owned(), why.to_owned()))
        };
        let is_emptied = |(_, operation): &(&PathBuf, &Operation)| {
            operation.is_folder_now() && operation.takes_away() && !operation.takes_contents()
        };
        for folder in self.0.iter().rev().filter(is_emptied).map(|(path, _)| path.clone()).collect::<Vec<_>>()
        {
            let all_goes = folder.read_dir().is_ok_and(|mut inside| {
                inside.all(|entry| entry.is_ok_and(|entry| self.removes(&entry.path())))
            });
            if all_goes && !self.below(&folder).any(|(_, operation)| operation.puts()) {
                continue;
            }
            if self.0.remove(&folder).is_some_and(|operation| operation.puts()) {
                conflict(&folder, "it is a folder now, and holds other files");
            }
        }

        let mut checked = HashSet::new();
        let new_paths: Vec<_> =
            self.0.iter().filter(|(_, operation)| operation.puts()).map(|(path, _)| path.clone()).collect();
        for path in &new_paths {
            let folders: Vec<_> =
                path.ancestors().skip(1).take_while(|folder| !checked.contains(*folder)).collect();
            for &folder in folders.iter().rev() {
                checked.insert(folder);
                // What lies below a folder that is yet to be made is not there, wherever a link may lead now.
                let is_in_new_folder =
                    folder.parent().and_then(|above| self.0.get(above)).is_some_and(Operation::puts);
                let found = if is_in_new_folder {
                    Err(std::io::ErrorKind::NotFound.into())
                } else {
                    folder.symlink_metadata()
                };
                match (self.0.get(folder).map(|operation| &operation.target), found) {
                    (Some(Target::Folder(_) | Target::FolderForDamaged), _) => {}
                    (None | Some(Target::Mode(_)), Ok(found)) if found.is_dir() => {}
                    (None, Err(error)) if is_missing(&error) => {
                        self.add(folder.to_owned(), None, Target::Folder(FOLDER_MODE))
                    }
                    _ => conflict(folder, "files are to come back into it, and it is no folder now"),
                }
            }
        }
    }
}
