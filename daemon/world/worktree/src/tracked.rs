//! What git's index says of each path, in a fraction of the index's room. Paths are known by a hash alone.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use longhaul_git::index::{Index, IndexEntry};
use longhaul_git::{Git, objects, revisions};

use crate::entry::{ContentId, Entry, stamp_hash};

/// Git is given this much more time for each entry of the index.
const TIME_FOR_ENTRY: Duration = Duration::from_micros(200);
/// Its random key keeps anyone from choosing two paths with one hash.
static PATH_HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// The files of one index. All paths are from the root of its work tree.
#[derive(Default)]
pub(crate) struct Tracked {
    /// It is false for an index that could not be read.
    pub(crate) is_read: bool,
    /// Sorted by key.
    files: Vec<TrackedFile>,
    /// The keys of the folders that hold a tracked file, and of those in which one is more than a placeholder.
    folders: HashSet<u64>,
    source_folders: HashSet<u64>,
    /// The files whose blob is not what the file held when it was staged, as with CRLF line ends or git-lfs.
    converted: HashSet<u64>,
    /// The files whose entry is not the last commit's. `None` if there is no commit to compare with.
    staged: Option<HashSet<u64>>,
}

struct TrackedFile {
    key: u64,
    id: ContentId,
    /// The low half of the file's stamp when it was staged, or 0 if that proves nothing.
    stamp: u32,
}

fn key(path: &Path) -> u64 {
    PATH_HASHER.hash_one(path.as_os_str().as_bytes())
}

impl Tracked {
    /// Reads the index. It also returns those of the paths that `earlier` lacks which `is_of_note` accepts.
    pub(crate) fn read(
        git: Git<'_>,
        earlier: &Self,
        is_of_note: &dyn Fn(&Path) -> bool,
    ) -> Option<(Self, Vec<PathBuf>)> {
        let index = Index::read(git).ok()?;
        let git = Git { deadline: git.deadline + TIME_FOR_ENTRY * index.entries().len() as u32, ..git };
        let (mut tracked, mut new_paths, mut unchecked) =
            (Self { is_read: true, ..Self::default() }, Vec::new(), Vec::new());
        let mut last_source_folder = None;
        tracked.files.reserve_exact(index.entries().len());
        for entry in index.entries() {
            let path = entry.path();
            if last_source_folder != path.parent() {
                let folders = path.ancestors().skip(1).map(key);
                tracked.folders.extend(folders.clone());
                if !entry.is_placeholder() {
                    tracked.source_folders.extend(folders);
                    last_source_folder = path.parent();
                }
            }
            let stamp =
                entry.stamp.filter(|_| !entry.is_only_intended).map_or(0, |stamp| stamp_hash(stamp) as u32);
            let file = TrackedFile { key: key(path), id: ContentId::from_git(&entry.id), stamp };
            match earlier.file(file.key) {
                Some(known) if (known.id, known.stamp) == (file.id, file.stamp) => {
                    tracked.converted.extend(earlier.converted.get(&file.key));
                }
                known => {
                    unchecked.push(entry);
                    if known.is_none() && is_of_note(path) {
                        new_paths.push(path.to_owned());
                    }
                }
            }
            tracked.files.push(file);
        }
        tracked.files.sort_unstable_by_key(|file| file.key);

        let has_attributes = || index.entries().iter().any(|entry| entry.path().ends_with(".gitattributes"));
        let root = &git.tree.repository.root;
        if git.tree.has_conversion_settings(git.home)
            || root.join(".gitattributes").exists()
            || has_attributes()
        {
            tracked.converted.extend(converted(git, unchecked));
        }
        let in_conflict =
            index.entries().iter().filter(|entry| entry.stage > 0).map(|entry| key(entry.path()));
        tracked.staged = revisions::staged(git).map(|staged| {
            staged
                .iter()
                .filter_map(|path| path.strip_prefix(root).ok())
                .map(key)
                .chain(in_conflict)
                .collect()
        });
        Some((tracked, new_paths))
    }

    fn file(&self, key: u64) -> Option<&TrackedFile> {
        Some(&self.files[self.files.binary_search_by_key(&key, |file| file.key).ok()?])
    }

    pub(crate) fn has_file(&self, path: &Path) -> bool {
        self.file(key(path)).is_some()
    }

    /// Whether any tracked file is below this folder.
    pub(crate) fn has_folder(&self, path: &Path) -> bool {
        self.folders.contains(&key(path))
    }

    /// Whether a tracked file below this folder is more than a placeholder such as `.gitkeep`.
    pub(crate) fn has_source_in(&self, path: &Path) -> bool {
        self.source_folders.contains(&key(path))
    }

    /// The id of the file's content, if the index proves it, so that the file need not be read.
    pub(crate) fn id_of(&self, path: &Path, unread: &Entry) -> Option<ContentId> {
        let file = self.file(key(path)).filter(|file| file.has_stamp_of(unread))?;
        (!self.converted.contains(&file.key)).then_some(file.id)
    }

    /// Whether the index names a blob with exactly the entry's bytes.
    pub(crate) fn has_content(&self, path: &Path, entry: &Entry) -> bool {
        self.file(key(path)).is_some_and(|file| file.id == entry.id)
    }

    /// Whether the entry is what was staged, though git may have converted it.
    pub(crate) fn is_as_staged(&self, path: &Path, entry: &Entry) -> bool {
        self.file(key(path)).is_some_and(|file| file.id == entry.id || file.has_stamp_of(entry))
    }

    pub(crate) fn is_committed(&self, path: &Path, entry: &Entry) -> bool {
        self.is_as_staged(path, entry)
            && self.staged.as_ref().is_some_and(|staged| !staged.contains(&key(path)))
    }
}

impl TrackedFile {
    fn has_stamp_of(&self, entry: &Entry) -> bool {
        self.stamp != 0 && self.stamp == entry.stamp as u32
    }
}

/// The keys of the entries whose blob has another size than their file had. If git does not say, that is all of them.
fn converted(git: Git<'_>, mut entries: Vec<&IndexEntry>) -> Vec<u64> {
    entries.retain(|entry| entry.stamp.is_some() && !entry.is_submodule());
    let ids: Vec<_> = entries.iter().map(|entry| hex::encode(&entry.id)).collect();
    let mut sizes = objects::sizes(git, &ids).unwrap_or_default().into_iter();
    entries.retain(|entry| sizes.next().flatten() != entry.stamp.map(|stamp| stamp.size.into()));
    entries.iter().map(|entry| key(entry.path())).collect()
}
