//! A scratch copy of a repository's references and index, in which git makes the changes that an undo needs.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use longhaul_git::{Git, WorkTree};
use longhaul_system::files::is_missing;
use longhaul_worktree::Entry;

use super::super::operations::{Operations, Target};
use crate::error::{AtPath, CheckpointError, Result};
use crate::history::RepositoryState;
use crate::repository::{
    self, HEAD, IndexRow, IndexRows, References, SYMBOLIC, is_remote, present, revision_lines,
    scratch_git_for,
};
use crate::sources::{Sources, borrow_objects, make_repository};

/// The parts of a repository that are copied, and written back where they differ.
const PARTS: [&str; 6] = ["HEAD", "index", "packed-refs", "refs", "logs", "reftable"];
/// Those that each linked work tree has of its own.
const OWN_PARTS: [&str; 3] = ["HEAD", "index", "logs/HEAD"];
const OUTPUT_LIMIT: usize = 1 << 20;
const REASON: &str = "longhaulctl undo";

pub(super) struct ScratchCopy<'c> {
    state: &'c RepositoryState,
    sources: &'c Sources<'c>,
    tree: WorkTree,
    /// The real repository's folder of objects, if it can be used.
    objects: Option<PathBuf>,
    /// The files of the real repository that the copy stands for, by their paths from its folder.
    originals: BTreeMap<PathBuf, Entry>,
    /// The real repository is gone or broken, so the copy starts empty.
    pub(super) is_new: bool,
}

/// Whether all the objects that are needed could be found.
#[derive(PartialEq)]
pub(super) enum Transfer {
    Complete,
    /// Some files of old commits are missing, or the references with these names had to be left out.
    Partial(Vec<String>),
    Lacking,
}

impl<'c> ScratchCopy<'c> {
    pub(super) fn of(state: &'c RepositoryState, sources: &'c Sources<'c>) -> Result<Self> {
        let root = sources
            .scratch()?
            .join(&blake3::hash(state.git_folder.as_os_str().as_encoded_bytes()).to_hex()[..16]);
        let tree = make_repository(&root, state.uses_sha256, state.uses_reftable, sources.home)?;
        let common = &state.common_folder;
        let objects = sources.objects_of(state)?;
        let has_objects = objects.is_some() && common.join("refs").is_dir();
        let real = WorkTree::open(&sources.root.join(&state.root), sources.home)
            .filter(|real| real.git_folder == state.git_folder);
        let is_damaged = match real.filter(|_| state.is_readable) {
            Some(real) => !repository::is_readable(scratch_git_for(&real, sources.home))?,
            None => false,
        };
        let is_new = !has_objects || is_damaged || !state.git_folder.join(HEAD).is_file();
        let mut copy = Self { state, sources, tree, objects, originals: BTreeMap::new(), is_new };
        let mut names = files_below(common, &PARTS)?;
        names.extend(OWN_PARTS.map(PathBuf::from));
        for name in names {
            let real = copy.real_path(&name);
            let Some(entry) = Entry::at(&real).at(&real)? else { continue };
            // A linked work tree that is made again shares the branches that are there.
            if !is_new || state.is_linked() && has_objects && !real.starts_with(&state.git_folder) {
                copy_file(&real, &copy.tree.git_folder.join(&name))?;
            }
            if !state.is_linked() || has_objects || real.starts_with(&state.git_folder) {
                copy.originals.insert(name, entry);
            }
        }
        // Git needs these to read the index and the history, and does not change them.
        let shared_indexes =
            fs::read_dir(&state.git_folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let shared_indexes =
            shared_indexes.filter(|file| file.file_stem() == Some(OsStr::new("sharedindex")));
        for file in shared_indexes.chain([common.join("shallow")]).filter(|file| file.is_file()) {
            copy_file(&file, &copy.tree.git_folder.join(file.file_name().unwrap_or_default()))?;
        }
        borrow_objects(&copy.tree, copy.objects.clone())?;
        // It is opened again, since its `HEAD` has changed.
        copy.tree = WorkTree::open(&root, sources.home).unwrap_or(copy.tree);
        Ok(copy)
    }

    fn git(&self) -> Git<'_> {
        scratch_git_for(&self.tree, self.sources.home)
    }

    fn real_path(&self, name: &Path) -> PathBuf {
        let is_own = OWN_PARTS.iter().any(|own| name == Path::new(own));
        if is_own { &self.state.git_folder } else { &self.state.common_folder }.join(name)
    }

    pub(super) fn references(&self) -> Result<References> {
        Ok(References::read(self.git())?)
    }

    pub(super) fn index(&self) -> Result<IndexRows> {
        Ok(repository::index_rows(self.git())?)
    }

    /// A lock that git has taken in the real repository.
    pub(super) fn lock_file(&self) -> Option<PathBuf> {
        let top = ["index", "HEAD", "packed-refs"]
            .map(|name| self.real_path(Path::new(name)).with_added_extension("lock"));
        let of_references = self.originals.keys().filter(|name| name.extension() == Some(OsStr::new("lock")));
        top.into_iter().chain(of_references.map(|name| self.real_path(name))).find(|lock| lock.exists())
    }

    /// Packs the objects that `wanted` and these rows need and that the real repository lacks. A remote's branch whose
    /// commit is nowhere to be found is taken out of `wanted`.
    ///
    /// With `is_last_try` there is no remote left to fetch, and a repository that is gone gets as much as there is.
    pub(super) fn bring_objects(
        &self,
        current: &References,
        wanted: &mut References,
        rows: &[&IndexRow],
        is_last_try: bool,
    ) -> Result<Transfer> {
        let had = &current.tips(false) | &current.tips(true);
        let needed = |wanted: &References| {
            let tips = wanted.tips(false).into_iter().chain(wanted.tips(true));
            let ids: BTreeSet<_> = tips.chain(rows.iter().filter_map(|row| row.blob())).collect();
            revision_lines(ids.difference(&had), &had)
        };
        let is_whole = |lines: &[u8]| {
            self.git().pipe(&["rev-list", "--objects", "--quiet", "--stdin"], lines, OUTPUT_LIMIT).is_ok()
        };
        if is_whole(&needed(wanted)) {
            return Ok(Transfer::Complete);
        }
        borrow_objects(
            &self.tree,
            self.objects.iter().cloned().chain([self.sources.all_objects(self.state.uses_sha256)?]),
        )?;
        let found = present(self.git(), wanted.tips(true))?;
        wanted
            .named
            .retain(|name, value| !is_remote(name) || value.starts_with(SYMBOLIC) || found.contains(value));
        if let Some(shallow) = self.state.shallow {
            let file = self.tree.git_folder.join("shallow");
            fs::write(&file, self.sources.vault.value::<Vec<u8>>(shallow)?).at(&file)?;
        }
        let mut transfer = Transfer::Complete;
        if !is_whole(&needed(wanted)) {
            if !(is_last_try && self.is_new) {
                return Ok(Transfer::Lacking);
            }
            let lost = self.drop_broken_references(wanted);
            if lost
                .iter()
                .any(|name| name == HEAD || wanted.named.get(HEAD) == Some(&format!("{SYMBOLIC}{name}")))
            {
                return Ok(Transfer::Lacking);
            }
            transfer = Transfer::Partial(lost);
        }
        let base = self.tree.git_folder.join("objects/pack/pack");
        let words = ["pack-objects", "--quiet", "--revs", "--delta-base-offset", "--missing=allow-any"]
            .map(OsStr::new);
        match self.git().pipe(&[&words[..], &[base.as_os_str()]].concat(), &needed(wanted), OUTPUT_LIMIT) {
            Err(_) if transfer != Transfer::Complete => Ok(Transfer::Lacking),
            packed => Ok(packed.map(|_| transfer)?),
        }
    }

    /// Takes out the references and stashes that lack some of their commits, and returns their names.
    fn drop_broken_references(&self, references: &mut References) -> Vec<String> {
        let (mut whole, mut broken) = (BTreeSet::new(), BTreeSet::new());
        for tip in &references.tips(false) | &references.tips(true) {
            // The commits that have been walked once are not walked again.
            let walked = self.git().pipe(
                &["rev-list", "--quiet", "--stdin"],
                &revision_lines([&tip], &whole),
                OUTPUT_LIMIT,
            );
            if walked.is_ok() {
                whole.insert(tip)
            } else {
                broken.insert(tip)
            };
        }
        let named = references.named.extract_if(.., |_, id| broken.contains(id)).map(|(name, _)| name);
        let mut names: Vec<_> = named.filter(|name| !is_remote(name)).collect();
        let stashes = references.stashes.extract_if(.., |(id, _)| broken.contains(id));
        names.extend(stashes.map(|(_, message)| format!("the stash \"{message}\"")));
        names
    }

    pub(super) fn set_references(&self, current: &References, wanted: &References) -> Result<()> {
        let (git, mut deletions, mut updates) = (self.git(), String::new(), String::new());
        let update = |lines: &str| {
            git.pipe(&["update-ref", "-m", REASON, "--no-deref", "--stdin"], lines.as_bytes(), OUTPUT_LIMIT)
        };
        for name in current.named.keys().filter(|name| *name != HEAD && !wanted.named.contains_key(*name)) {
            deletions += &format!("delete {name}\n");
        }
        let changed = wanted.named.iter().filter(|(name, value)| current.named.get(*name) != Some(value));
        let (last, plain): (Vec<_>, Vec<_>) =
            changed.partition(|(name, value)| *name == HEAD || value.starts_with(SYMBOLIC));
        for (name, id) in plain {
            updates += &format!("update {name} {id}\n");
        }
        // Git refuses one transaction in which `a` goes and `a/b` comes, or in which `HEAD` and its branch both move.
        for lines in [deletions, updates].iter().filter(|lines| !lines.is_empty()) {
            update(lines)?;
        }
        for (name, value) in last {
            match value.strip_prefix(SYMBOLIC) {
                Some(target) => git.run(&["symbolic-ref", "-m", REASON, name, target])?,
                None => update(&format!("update {name} {value}\n"))?,
            };
        }

        // The stashes are the log of one reference, so those from the first difference on are stored anew.
        let kept = if wanted.stashes.starts_with(&current.stashes) { current.stashes.len() } else { 0 };
        if kept < current.stashes.len() {
            update("delete refs/stash\n")?;
        }
        for (id, message) in &wanted.stashes[kept..] {
            let message = if message.is_empty() { REASON } else { message };
            git.run(&["update-ref", "--create-reflog", "-m", message, "refs/stash", id])?;
        }
        Ok(())
    }

    /// Replaces the entries at these paths with these rows.
    pub(super) fn set_index(&self, paths: &BTreeSet<&Vec<u8>>, rows: &[&IndexRow]) -> Result<()> {
        let no_id = "0".repeat(if self.state.uses_sha256 { 64 } else { 40 });
        let mut lines = Vec::new();
        for path in paths {
            lines.extend([format!("0 {no_id}\t").as_bytes(), path, b"\0"].concat());
        }
        for row in rows.iter().filter(|row| !row.is_only_intended) {
            let fields = format!("{:o} {} {}\t", row.mode, hex::encode(&row.id), row.stage);
            lines.extend([fields.as_bytes(), &row.path, b"\0"].concat());
        }
        let run = |words: &[&str], input: Vec<u8>| {
            if input.is_empty() { Ok(()) } else { self.git().pipe(words, &input, OUTPUT_LIMIT).map(drop) }
        };
        run(&["update-index", "-z", "--index-info"], lines)?;

        let paths_of = |has_flag: fn(&IndexRow) -> bool| {
            rows.iter().filter(|row| has_flag(row)).flat_map(|row| [&row.path[..], b"\0"].concat()).collect()
        };
        // Git marks a path as intended only if there is a file, whose content it does not read.
        for row in rows.iter().filter(|row| row.is_only_intended) {
            let file = self.tree.repository.root.join(row.path());
            if !file.components().all(|part| part.as_os_str() != "..") || row.path().is_absolute() {
                return Err(CheckpointError::Git(
                    "the index has a path that leads out of its work tree".to_owned(),
                ));
            }
            fs::create_dir_all(file.parent().unwrap_or(&file))
                .and_then(|()| fs::write(&file, ""))
                .at(&file)?;
            let mode = std::os::unix::fs::PermissionsExt::from_mode(row.mode & 0o777 | 0o600);
            fs::set_permissions(&file, mode).at(&file)?;
        }
        let intend = ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
        run(&intend, paths_of(|row| row.is_only_intended))?;
        run(
            &["update-index", "-z", "--assume-unchanged", "--stdin"],
            paths_of(|row| row.is_assumed_unchanged),
        )?;
        run(&["update-index", "-z", "--skip-worktree", "--stdin"], paths_of(|row| row.skips_work_tree))?;
        Ok(())
    }

    /// Adds an operation for each file in which the copy now differs from the real repository.
    pub(super) fn add_operations(&self, operations: &mut Operations) -> Result<()> {
        let (folder, state) = (&self.tree.git_folder, self.state);
        let mut names = files_below(folder, &PARTS)?;
        names.extend(files_below(folder, &["objects/pack"])?);
        // A repository that is made again keeps what it has left of its logs, but for the one that lists the stashes.
        let stays = |name: &Path| {
            self.is_new
                && name.starts_with("logs")
                && !name.ends_with("refs/stash")
                && self.originals.contains_key(name)
        };
        names.retain(|name| !stays(name));
        for (name, original) in
            self.originals.iter().filter(|(name, _)| !names.contains(*name) && !stays(name))
        {
            operations.add(self.real_path(name), Some(*original), Target::Missing);
        }
        for name in names {
            let (file, real) = (folder.join(&name), self.real_path(&name));
            let original = self.originals.get(&name).copied();
            // A pack's name is a hash of what it holds.
            let is_same = if name.starts_with("objects") {
                self.objects.is_some() && real.exists()
            } else {
                Entry::at(&file).at(&file)?.map(|entry| entry.id) == original.map(|entry| entry.id)
            };
            if !is_same {
                operations.add(real, original, Target::CopyOf(file));
            }
        }
        if !self.is_new {
            return Ok(());
        }
        let objects = state.common_folder.join("objects");
        if let Some(damaged) = Entry::at(&objects).at(&objects)?.filter(|_| self.objects.is_none()) {
            operations.add(objects, Some(damaged), Target::FolderForDamaged);
        }
        let folders = ["objects", "refs"].map(|name| state.common_folder.join(name));
        for folder in folders.into_iter().filter(|folder| !folder.exists()) {
            operations.add(folder, None, Target::Folder(0o755));
        }
        if state.is_linked() {
            let place = self.sources.root.join(&state.root).join(".git");
            for (name, path) in [("commondir", &state.common_folder), ("gitdir", &place)] {
                let (file, line) =
                    (state.git_folder.join(name), [path.as_os_str().as_encoded_bytes(), b"\n"].concat());
                operations.add(file.clone(), Entry::at(&file).at(&file)?, Target::Merged(0o644, line));
            }
        }
        Ok(())
    }
}

/// The paths from `folder` of the files at and below these parts of it.
fn files_below(folder: &Path, parts: &[&str]) -> Result<BTreeSet<PathBuf>> {
    let (mut waiting, mut files): (Vec<_>, _) = (parts.iter().map(PathBuf::from).collect(), BTreeSet::new());
    while let Some(name) = waiting.pop() {
        let path = folder.join(&name);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                waiting.extend(
                    fs::read_dir(&path).at(&path)?.flatten().map(|entry| name.join(entry.file_name())),
                );
            }
            Ok(found) if found.is_file() => drop(files.insert(name)),
            Err(error) if !is_missing(&error) => return Err(error).at(&path),
            _ => {}
        }
    }
    Ok(files)
}

fn copy_file(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::copy(from, to)).map(drop).at(from)
}
