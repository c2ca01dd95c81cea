//! Works out what each repository's references and index are to be once the chosen changes have been taken back.

mod copy;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use copy::{ScratchCopy, Transfer};
use longhaul_worktree::Entry;

use super::operations::Operations;
use super::{Plan, Selection};
use crate::error::{AtPath, CheckpointError, Result};
use crate::history::{RepositoryChange, RepositoryState, Step};
use crate::repository::{HEAD, IndexRow, IndexRows, References, SYMBOLIC, is_remote, plain_name};
use crate::sources::Sources;

/// A repository's references, and the entries of its index by path.
#[derive(Clone, Default, PartialEq)]
struct Contents {
    references: References,
    index: BTreeMap<Vec<u8>, IndexRows>,
}

/// Plans the undo of one repository's changes.
struct Planner<'p> {
    project: &'p Path,
    selection: &'p Selection,
    sources: &'p Sources<'p>,
    /// The oldest of its states among the changes.
    state: &'p RepositoryState,
    plan: &'p mut Plan,
}

pub(super) fn plan(
    project: &Path,
    steps: &[Step],
    selection: &Selection,
    sources: &Sources,
    plan: &mut Plan,
    operations: &mut Operations,
) -> Result<()> {
    let mut by_repository: BTreeMap<_, Vec<&RepositoryChange>> = BTreeMap::new();
    for change in steps.iter().flat_map(|step| &step.repositories) {
        by_repository.entry(change.git_folder()).or_default().push(change);
    }
    // A linked work tree's folder is inside its repository's, which may have to go with it. So it comes first.
    for changes in by_repository.values().rev() {
        if let Some(state) =
            changes.first().and_then(|oldest| oldest.before.as_ref().or(oldest.after.as_ref()))
        {
            Planner { project, selection, sources, state, plan }.plan(changes, operations)?;
        }
    }
    Ok(())
}

impl Planner<'_> {
    fn plan(&mut self, changes: &[&RepositoryChange], operations: &mut Operations) -> Result<()> {
        let is_whole = self.selection.paths.is_empty();
        let was_missing = changes.first().is_some_and(|oldest| oldest.before.is_none());
        if changes.iter().all(|change| change.summary.is_empty())
            || was_missing && !self.is_made_by_changes(operations)
        {
            return Ok(());
        }
        if self.state.uses_reftable && self.state.is_linked() {
            self.leave_alone(
                "the branches and the index of a linked work tree that uses a reftable cannot be restored",
            );
            return Ok(());
        }
        let copy = ScratchCopy::of(self.state, self.sources)?;
        if copy.is_new && (was_missing || !is_whole) {
            return Ok(());
        }
        let current =
            if copy.is_new { Contents::default() } else { Contents::new(copy.references()?, copy.index()?) };
        let mut target = current.clone();
        for change in changes.iter().rev() {
            self.go_back(&mut target, change)?;
        }
        if was_missing {
            return self.remove(&target, changes, operations);
        }
        if target == current || !self.plan.conflicts.is_empty() {
            return Ok(());
        }
        if let Some(lock) = copy.lock_file() {
            self.plan
                .conflicts
                .push((lock, "git is at work there; if it is not, delete this lock".to_owned()));
            return Ok(());
        }

        let changed_paths: BTreeSet<_> = current
            .index
            .keys()
            .chain(target.index.keys())
            .filter(|path| current.index.get(*path) != target.index.get(*path))
            .collect();
        let rows: Vec<&IndexRow> =
            changed_paths.iter().filter_map(|path| target.index.get(*path)).flatten().collect();
        let mut references = target.references.clone();
        let remotes = self.sources.remote_urls(|root| root == self.state.root)?;
        let is_last_try = remotes.is_empty() || !self.sources.fetched.is_empty();
        match copy.bring_objects(&current.references, &mut references, &rows, is_last_try)? {
            Transfer::Complete => {}
            Transfer::Partial(lost) if lost.is_empty() => {
                self.leave_alone("some files of its old commits are neither kept nor on a remote")
            }
            Transfer::Partial(lost) => {
                for name in lost {
                    self.leave_alone(&format!(
                        "the commits of {} are neither kept nor on a remote",
                        plain_name(&name)
                    ));
                }
            }
            Transfer::Lacking if is_last_try => {
                self.leave_alone("its history is neither kept nor on a remote");
                return Ok(());
            }
            Transfer::Lacking => {
                self.plan.to_fetch.extend(remotes);
                return Ok(());
            }
        }
        copy.set_references(&current.references, &references)?;
        copy.set_index(&changed_paths, &rows)?;
        copy.add_operations(operations)?;

        let mut lines = if copy.is_new {
            vec!["the repository: made again".to_owned()]
        } else {
            current.references.changes_to(&references)
        };
        if !copy.is_new && !changed_paths.is_empty() {
            let count = changed_paths.len();
            lines.push(format!("the index: {count} entr{} as before", if count == 1 { "y" } else { "ies" }));
        }
        if lines.is_empty() {
            lines.push("the remotes' branches: known again".to_owned());
        }
        self.describe(lines);
        Ok(())
    }

    /// Whether the changes made the work tree's `.git` too. If not, the repository was only out of sight before them.
    fn is_made_by_changes(&self, operations: &Operations) -> bool {
        self.selection.paths.is_empty() && operations.removes(&self.project.join(self.git_path()))
    }

    /// Removes a repository that the changes made, unless it has gained something since.
    fn remove(
        &mut self,
        left: &Contents,
        changes: &[&RepositoryChange],
        operations: &mut Operations,
    ) -> Result<()> {
        let (state, vault) = (self.state, self.sources.vault);
        let has_gained =
            left.references.named.keys().any(|name| !is_remote(name)) || !left.references.stashes.is_empty();
        let mut packs = changes
            .last()
            .and_then(|newest| newest.after.as_ref())
            .into_iter()
            .flat_map(|state| &state.packs);
        if !state.is_linked() && (has_gained || !packs.all(|&pack| vault.has(pack).unwrap_or(false))) {
            let why = "it was new then, and has history now of which this undo would keep no copy";
            self.plan.conflicts.push((self.git_path(), why.to_owned()));
        } else if (state.is_linked() || operations.removes(&state.git_folder))
            && let Some(current) = Entry::at(&state.git_folder).at(&state.git_folder)?
        {
            operations.remove_whole(&state.git_folder, current);
            self.describe(vec!["the repository: removed".to_owned()]);
        }
        Ok(())
    }

    /// Takes one change out of `now`. What has been changed again since is a conflict.
    fn go_back(&mut self, now: &mut Contents, change: &RepositoryChange) -> Result<()> {
        let is_index_same =
            change.before.as_ref().map(|state| state.index) == change.after.as_ref().map(|state| state.index);
        let load = |state: &Option<RepositoryState>| {
            let (Some(state), vault) = (state, self.sources.vault) else { return Ok(Contents::default()) };
            let rows = if is_index_same { Vec::new() } else { vault.value(state.index)? };
            Ok::<_, CheckpointError>(Contents::new(vault.value(state.references)?, rows))
        };
        let (before, after) = (load(&change.before)?, load(&change.after)?);
        let root = self.project.join(&self.state.root);
        let is_chosen =
            |rows: &IndexRows| rows.first().is_some_and(|row| self.selection.covers(&root.join(row.path())));
        let is_wanted =
            |path: &Vec<u8>| before.index.get(path).or(after.index.get(path)).is_some_and(is_chosen);
        for path in take_back(&mut now.index, &before.index, &after.index, is_wanted) {
            let path = self.state.root.join(String::from_utf8_lossy(&path).as_ref());
            self.plan.conflicts.push((path, "it has been staged anew since".to_owned()));
        }
        let [head_before, head_after, head_now] =
            [&before, &after, &*now].map(|it| it.references.named.get(HEAD));
        // The files and the index of one branch must not be laid over another.
        if let Some(branch) = head_after.and_then(|head| head.strip_prefix(SYMBOLIC))
            && head_before == head_after
            && head_now.is_some_and(|head| Some(head) != head_after)
            && before.references.named.get(branch) != after.references.named.get(branch)
            && !is_index_same
            && self.selection.paths.is_empty()
        {
            let why = format!("the call worked on {}, which is no longer checked out", plain_name(branch));
            self.plan.conflicts.push((self.git_path(), why));
        }
        if self.selection.paths.is_empty() {
            self.take_back_references(
                &mut now.references,
                &before.references,
                &after.references,
                change.before.is_none(),
            );
        }
        Ok(())
    }

    fn take_back_references(
        &mut self,
        now: &mut References,
        before: &References,
        after: &References,
        was_missing: bool,
    ) {
        // The branches of a work tree inside its repository's project are taken back with that repository.
        let shares_branches =
            self.state.is_linked() && (was_missing || self.state.common_folder.starts_with(self.project));
        // What a remote has is no matter of undoing, unless all knowledge of it went.
        let knows_remotes = |references: &References| references.named.keys().any(|name| is_remote(name));
        let restores_remotes = !knows_remotes(after) && !knows_remotes(now);
        let in_use = self.branches_in_use_elsewhere();
        let is_wanted = |name: &String| {
            name == HEAD
                || !shares_branches && !in_use.contains(name) && (restores_remotes || !is_remote(name))
        };
        for name in take_back(&mut now.named, &before.named, &after.named, is_wanted) {
            self.plan
                .conflicts
                .push((self.git_path(), format!("{} has been moved since", plain_name(&name))));
        }
        for name in
            in_use.iter().filter(|name| before.named.get(*name) != after.named.get(*name) && !shares_branches)
        {
            self.leave_alone(&format!("{} is checked out in another work tree", plain_name(name)));
        }
        if !shares_branches {
            now.stashes.retain(|stash| before.stashes.contains(stash) || !after.stashes.contains(stash));
            for (position, stash) in before.stashes.iter().enumerate() {
                if !after.stashes.contains(stash) && !now.stashes.contains(stash) {
                    now.stashes.insert(position.min(now.stashes.len()), stash.clone());
                }
            }
        }
    }

    /// The branches that work trees outside the project have checked out, where somebody else may be committing.
    fn branches_in_use_elsewhere(&self) -> BTreeSet<String> {
        let common = &self.state.common_folder;
        let linked =
            fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_outside = |folder: &PathBuf| match fs::read_to_string(folder.join("gitdir")) {
            Ok(place) => {
                !longhaul_system::paths::resolve(&folder.join(place.trim_end())).starts_with(self.project)
            }
            Err(_) => !folder.starts_with(self.project),
        };
        let others = linked
            .chain([common.clone()])
            .filter(|folder| *folder != self.state.git_folder && is_outside(folder));
        let heads = others.filter_map(|folder| fs::read_to_string(folder.join(HEAD)).ok());
        heads.filter_map(|head| Some(head.trim_end().strip_prefix(SYMBOLIC)?.to_owned())).collect()
    }

    fn git_path(&self) -> PathBuf {
        self.state.root.join(".git")
    }

    fn leave_alone(&mut self, why: &str) {
        let note = (self.git_path(), why.to_owned());
        if !self.plan.left_alone.contains(&note) {
            self.plan.left_alone.push(note);
        }
    }

    fn describe(&mut self, lines: Vec<String>) {
        let root = &self.state.root;
        let placed =
            |line| if root.as_os_str().is_empty() { line } else { format!("in {}, {line}", root.display()) };
        self.plan.git.extend(lines.into_iter().map(placed));
    }
}

impl Contents {
    fn new(references: References, rows: IndexRows) -> Self {
        let mut index: BTreeMap<_, IndexRows> = BTreeMap::new();
        for row in rows {
            index.entry(row.path.clone()).or_default().push(row);
        }
        Self { references, index }
    }
}

/// Gives each wanted key that differs between `before` and `after` its earlier value. Returns those that have a third.
fn take_back<K: Ord + Clone, V: PartialEq + Clone>(
    now: &mut BTreeMap<K, V>,
    before: &BTreeMap<K, V>,
    after: &BTreeMap<K, V>,
    is_wanted: impl Fn(&K) -> bool,
) -> Vec<K> {
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let mut conflicts = Vec::new();
    for key in keys.into_iter().filter(|key| before.get(key) != after.get(key) && is_wanted(key)) {
        match before.get(key) {
            earlier if earlier == now.get(key) => {}
            _ if after.get(key) != now.get(key) => conflicts.push(key.clone()),
            Some(earlier) => drop(now.insert(key.clone(), earlier.clone())),
            None => drop(now.remove(key)),
        }
    }
    conflicts
}
