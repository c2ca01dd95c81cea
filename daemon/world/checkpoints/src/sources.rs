//! Finds earlier content: in the vault, in the project's repositories, in kept packs, or in a fetched remote.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use longhaul_git::{Git, WorkTree, objects};
use longhaul_system::private;
use longhaul_worktree::{ContentId, Entry};
use tempfile::TempDir;

use crate::copies::FILE_SIZE_LIMIT;
use crate::error::{AtPath, CheckpointError, Result};
use crate::history::RepositoryState;
use crate::repository::scratch_git_for;
use crate::vault::Vault;

/// Git is asked for about this many bytes of blobs at once.
const BYTES_AT_ONCE: u64 = 16 << 20;
const SHORT_OUTPUT: usize = 4096;

/// Every place where a project's earlier content may be.
pub(crate) struct Sources<'s> {
    pub(crate) vault: &'s Vault,
    pub(crate) home: &'s Path,
    project: i64,
    pub(crate) root: &'s Path,
    /// The project's repositories as they are now.
    present: &'s [RepositoryState],
    /// Bare clones of remotes.
    pub(crate) fetched: &'s [PathBuf],
    scratch: OnceCell<TempDir>,
    /// One pool for repositories that use SHA-1, and one for SHA-256.
    pools: [OnceCell<Pool>; 2],
    all_states: OnceCell<Vec<RepositoryState>>,
    /// Whether git found each folder of objects to be free of damage.
    checked: RefCell<HashMap<PathBuf, bool>>,
}

/// A scratch repository that borrows the objects of all others.
struct Pool {
    tree: WorkTree,
    has_packs: Cell<bool>,
}

impl<'s> Sources<'s> {
    pub(crate) fn new(
        vault: &'s Vault,
        project: i64,
        root: &'s Path,
        present: &'s [RepositoryState],
        fetched: &'s [PathBuf],
    ) -> Self {
        let (scratch, pools, all_states, checked) = Default::default();
        Self {
            vault,
            home: &vault.folders.home,
            project,
            root,
            present,
            fetched,
            scratch,
            pools,
            all_states,
            checked,
        }
    }

    /// A private folder that lasts as long as this does.
    pub(crate) fn scratch(&self) -> Result<&Path> {
        get_or_try_init(&self.scratch, || scratch_folder(self.vault)).map(TempDir::path)
    }

    /// Those of these contents that cannot be found anywhere.
    pub(crate) fn missing(&self, entries: impl IntoIterator<Item = Entry>) -> Result<HashSet<ContentId>> {
        let mut missing = Vec::new();
        for entry in entries.into_iter().filter(|entry| entry.size > 0) {
            if !self.vault.has(entry.id)? {
                missing.push(entry);
            }
        }
        self.for_pools(&mut missing, |_, _| Ok(()))?;
        Ok(missing.into_iter().map(|entry| entry.id).collect())
    }

    /// Hands each of these contents to `take`, if git has it. The vault is not looked in.
    pub(crate) fn read_from_git(
        &self,
        mut entries: Vec<Entry>,
        mut take: impl FnMut(ContentId, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        entries.sort_by_key(|entry| entry.id);
        entries.dedup_by_key(|entry| entry.id);
        self.for_pools(&mut entries, |git, mut found| {
            while !found.is_empty() {
                let mut size = 0;
                let count = found
                    .iter()
                    .take_while(|entry| {
                        let has_room = size < BYTES_AT_ONCE;
                        size += if has_room { entry.size } else { 0 };
                        has_room
                    })
                    .count();
                let batch: Vec<_> = found.drain(..count).collect();
                let ids: Vec<_> = batch.iter().map(|entry| entry.id.to_string()).collect();
                for (entry, bytes) in batch.iter().zip(objects::blobs(git, &ids, size as usize)?) {
                    take(entry.id, bytes)?;
                }
            }
            Ok(())
        })
    }

    /// The bytes of each of these contents that can be found.
    pub(crate) fn read(
        &self,
        entries: impl IntoIterator<Item = Entry>,
    ) -> Result<HashMap<ContentId, Vec<u8>>> {
        let (mut found, mut rest) = (HashMap::new(), Vec::new());
        for entry in entries {
            match if entry.size == 0 { Some(Vec::new()) } else { self.vault.read(entry.id)? } {
                Some(bytes) => drop(found.insert(entry.id, bytes)),
                None => rest.push(entry),
            }
        }
        self.read_from_git(rest, |id, bytes| {
            found.insert(id, bytes);
            Ok(())
        })?;
        Ok(found)
    }

    /// The addresses of the remotes of the repositories that the project has had.
    pub(crate) fn remote_urls(&self, of_root: impl Fn(&Path) -> bool) -> Result<BTreeSet<(PathBuf, String)>> {
        let states = self.all_states()?.iter().filter(|state| of_root(&state.root));
        Ok(states
            .flat_map(|state| state.remote_urls.iter().map(|url| (state.root.clone(), url.clone())))
            .collect())
    }

    /// A folder of objects that has, or borrows, all that can be found of this format.
    pub(crate) fn all_objects(&self, uses_sha256: bool) -> Result<PathBuf> {
        Ok(self.pool(uses_sha256, true)?.tree.git_folder.join("objects"))
    }

    /// The folder with a repository's objects, unless it is gone or has a damaged one, which would hide a good copy.
    pub(crate) fn objects_of(&self, state: &RepositoryState) -> Result<Option<PathBuf>> {
        let folder = state.common_folder.join("objects");
        let is_in_use =
            self.present.iter().any(|now| now.is_readable && now.common_folder == state.common_folder);
        let known = self.checked.borrow().get(&folder).copied();
        let is_intact = match known {
            _ if is_in_use || !folder.is_dir() => is_in_use,
            Some(is_intact) => is_intact,
            None => {
                let root = self.scratch()?.join(format!("check-{}", self.checked.borrow().len()));
                let tree = make_repository(&root, state.uses_sha256, false, self.home)?;
                borrow_objects(&tree, [folder.clone()])?;
                let is_intact = scratch_git_for(&tree, self.home).succeeds(&[
                    "fsck",
                    "--no-dangling",
                    "--no-progress",
                ])?;
                self.checked.borrow_mut().insert(folder.clone(), is_intact);
                is_intact
            }
        };
        Ok(is_intact.then_some(folder))
    }

    /// The folders of objects of these repositories, and of the fetched remotes.
    fn objects_of_all<'r>(
        &self,
        states: impl Iterator<Item = &'r RepositoryState>,
    ) -> Result<BTreeSet<PathBuf>> {
        let own = states.filter_map(|state| self.objects_of(state).transpose());
        own.chain(self.fetched.iter().map(|clone| Ok(clone.join("objects")))).collect()
    }

    /// Hands the `entries` that git has to `take`, with the repository to ask, and leaves the others in the list.
    fn for_pools(
        &self,
        entries: &mut Vec<Entry>,
        mut take: impl FnMut(Git<'_>, Vec<Entry>) -> Result<()>,
    ) -> Result<()> {
        // Unpacking takes time, and is seldom needed.
        for needs_packs in [false, true] {
            if entries.is_empty() {
                break;
            }
            let states = if needs_packs { self.all_states()? } else { self.present };
            for uses_sha256 in BTreeSet::from_iter(states.iter().map(|state| state.uses_sha256)) {
                let git = scratch_git_for(&self.pool(uses_sha256, needs_packs)?.tree, self.home);
                let ids: Vec<_> = entries.iter().map(|entry| entry.id.to_string()).collect();
                let mut sizes = objects::sizes(git, &ids)?.into_iter();
                take(
                    git,
                    entries.extract_if(.., |entry| sizes.next().flatten() == Some(entry.size)).collect(),
                )?;
            }
        }
        Ok(())
    }

    fn all_states(&self) -> Result<&[RepositoryState]> {
        let gather = || {
            let mut states = self.present.to_vec();
            self.vault.for_steps(self.project, 0, |_, step| {
                states.extend(step.states().cloned());
                Ok(())
            })?;
            Ok(states)
        };
        get_or_try_init(&self.all_states, gather).map(Vec::as_slice)
    }

    fn pool(&self, uses_sha256: bool, needs_packs: bool) -> Result<&Pool> {
        let of_format = |state: &&RepositoryState| state.uses_sha256 == uses_sha256;
        let make = || {
            let root = self.scratch()?.join(if uses_sha256 { "sha256" } else { "sha1" });
            let tree = make_repository(&root, uses_sha256, false, self.home)?;
            borrow_objects(&tree, self.objects_of_all(self.present.iter().filter(of_format))?)?;
            Ok(Pool { tree, has_packs: Cell::new(false) })
        };
        let pool = get_or_try_init(&self.pools[usize::from(uses_sha256)], make)?;
        if needs_packs && !pool.has_packs.replace(true) {
            let states = self.all_states()?.iter().filter(of_format);
            // A submodule's repository is still there when its work tree is gone.
            borrow_objects(&pool.tree, self.objects_of_all(states.clone())?)?;
            for &pack in BTreeSet::from_iter(states.flat_map(|state| &state.packs)) {
                if let Some(bytes) = self.vault.read(pack)? {
                    scratch_git_for(&pool.tree, self.home).pipe(
                        &["index-pack", "--stdin"],
                        &bytes,
                        SHORT_OUTPUT,
                    )?;
                }
            }
        }
        Ok(pool)
    }
}

fn get_or_try_init<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}

fn scratch_folder(vault: &Vault) -> Result<TempDir> {
    let folder = vault.folders.undo();
    private::create_folder(&folder)
        .and_then(|()| TempDir::new_in(longhaul_system::files::real(&folder)))
        .at(&folder)
}

/// Makes an empty repository with its work tree at `root`, whose configuration is ours.
pub(crate) fn make_repository(
    root: &Path,
    uses_sha256: bool,
    uses_reftable: bool,
    home: &Path,
) -> Result<WorkTree> {
    let folder = root.join(".git");
    let format = if uses_sha256 { "sha256" } else { "sha1" };
    let mut config = format!(
        "[core]\nrepositoryformatversion = 1\nlogallrefupdates = true\nsplitindex = false\n\
         [user]\nname = Longhaul\nemail = longhaul@localhost\n[extensions]\nobjectformat = {format}\n"
    );
    let (mut folders, mut files) =
        (vec!["objects/info", "objects/pack"], vec![("HEAD", "ref: refs/heads/main\n")]);
    if uses_reftable {
        config += "refstorage = reftable\n";
        folders.extend(["refs", "reftable"]);
        files =
            vec![("HEAD", "ref: refs/heads/.invalid\n"), ("refs/heads", "\n"), ("reftable/tables.list", "")];
    } else {
        folders.extend(["refs/heads", "refs/tags"]);
    }
    for name in folders {
        fs::create_dir_all(folder.join(name)).at(&folder)?;
    }
    for (name, text) in files.into_iter().chain([("config", config.as_str())]) {
        fs::write(folder.join(name), text).at(&folder)?;
    }
    WorkTree::open(root, home)
        .ok_or_else(|| CheckpointError::Git("a scratch repository cannot be opened".to_owned()))
}

/// Lets a scratch repository read the objects in those of these folders that exist.
pub(crate) fn borrow_objects(tree: &WorkTree, folders: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let mut list = Vec::new();
    for folder in folders.into_iter().filter(|folder| folder.is_dir()) {
        // Git reads a line in quotes as C would, so any byte can be given in octal.
        let bytes = folder.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}"));
        list.push(format!("\"{}\"\n", bytes.collect::<String>()));
    }
    let file = tree.git_folder.join("objects/info/alternates");
    fs::write(&file, list.concat()).at(&file)
}

/// The content of all the objects in a kept pack, one after the other.
pub(crate) fn objects_in_pack(vault: &Vault, pack: ContentId, uses_sha256: bool) -> Result<Vec<u8>> {
    let (scratch, home) = (scratch_folder(vault)?, &vault.folders.home);
    let tree = make_repository(scratch.path(), uses_sha256, false, home)?;
    let git = scratch_git_for(&tree, home);
    git.pipe(&["index-pack", "--stdin"], &vault.read(pack)?.ok_or(CheckpointError::Damaged)?, SHORT_OUTPUT)?;
    Ok(git.pipe(
        &["cat-file", "--batch-all-objects", "--batch", "--unordered"],
        &[],
        FILE_SIZE_LIMIT as usize,
    )?)
}
