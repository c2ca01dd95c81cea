//! Works out what each file is to hold once the chosen changes have been taken out of it.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;

use longhaul_system::files::{self, is_missing};
use longhaul_system::process;
use longhaul_worktree::{ContentId, Entry, EntryKind, View};
use parking_lot::Mutex;

use super::operations::{Operations, Target};
use super::{Action, Plan, PlannedPath, Selection};
use crate::copies::FILE_SIZE_LIMIT;
use crate::error::{AtPath, Result};
use crate::history::{FileChange, Step};
use crate::losses::is_in_git_folder;
use crate::sources::Sources;

/// A larger file that has been edited since cannot be merged.
const MERGE_SIZE_LIMIT: u64 = 4 << 20;

pub(super) struct Planner<'p> {
    pub(super) root: &'p Path,
    pub(super) view: Option<&'p Mutex<View>>,
    pub(super) selection: &'p Selection,
    pub(super) sources: &'p Sources<'p>,
}

/// What a path holds, or would hold, at one point of going back.
#[derive(Clone)]
struct Version {
    entry: Entry,
    content: Content,
}

#[derive(Clone, PartialEq)]
enum Content {
    OnDisk,
    /// The one that the entry's id names.
    Earlier,
    Merged(Vec<u8>),
}

/// Why a change cannot be taken out of a path.
struct Conflict(&'static str);

/// One path that is not as it is to be.
struct Wish<'w> {
    path: &'w Path,
    current: Option<Entry>,
    target: Option<Version>,
    is_uncertain: bool,
    was_committed: bool,
}

impl Planner<'_> {
    pub(super) fn plan(&self, steps: &[Step], plan: &mut Plan, operations: &mut Operations) -> Result<()> {
        let mut by_path: BTreeMap<&Path, Vec<&FileChange>> = BTreeMap::new();
        for change in steps.iter().flat_map(|step| &step.files).rev() {
            if self.selection.covers(&self.root.join(&change.path)) || self.is_folder_of_chosen(change) {
                by_path.entry(&change.path).or_default().push(change);
            }
        }
        let being_written = process::files_open_for_writing();
        let mut wishes = Vec::new();
        for (path, changes) in by_path {
            let file = self.root.join(path);
            let current = self.current(path, &file)?;
            let is_disposable = changes
                .iter()
                .flat_map(|change| change.before.or(change.after))
                .all(|entry| entry.is_disposable);
            let target = match self.go_back(&file, current, &changes)? {
                Ok(target) if is_same(current, target.as_ref()) => continue,
                _ if current.is_some() && being_written.contains(&file) => {
                    plan.left_alone.push((path.to_owned(), "a process has it open for writing".to_owned()));
                    continue;
                }
                Ok(target) => target,
                // A log that has grown since is no reason to keep everything else from coming back.
                Err(_) if is_disposable => continue,
                Err(Conflict(why)) => {
                    plan.conflicts.push((path.to_owned(), why.to_owned()));
                    continue;
                }
            };
            let is_uncertain = changes.iter().any(|change| !change.is_named);
            let was_committed = changes.iter().any(|change| change.was_committed);
            wishes.push(Wish { path, current, target, is_uncertain, was_committed });
        }
        self.grant(wishes, plan, operations)
    }

    /// Whether the change removed a folder that a chosen path is in, which is to come back with its own mode.
    fn is_folder_of_chosen(&self, change: &FileChange) -> bool {
        let folder = self.root.join(&change.path);
        change.before.is_some_and(|before| before.is_folder())
            && change.after.is_none()
            && self
                .selection
                .paths
                .range(folder.clone()..)
                .next()
                .is_some_and(|chosen| chosen.starts_with(&folder))
    }

    /// Makes operations of the wishes that neither need content which is gone, nor destroy any that has no copy.
    fn grant(&self, wishes: Vec<Wish>, plan: &mut Plan, operations: &mut Operations) -> Result<()> {
        let earlier = |wish: &Wish| {
            wish.target
                .as_ref()
                .filter(|target| target.content == Content::Earlier)
                .map(|target| target.entry)
        };
        let replaced = |wish: &Wish| {
            let stays = wish.target.as_ref().is_some_and(|target| target.content == Content::OnDisk);
            wish.current.filter(|current| !stays && !current.is_disposable)
        };
        // What is outside the view is copied just before the undo, if it is small enough.
        let in_view = wishes.iter().filter(|wish| wish.path.is_relative());
        let missing =
            self.sources.missing(wishes.iter().filter_map(earlier).chain(in_view.filter_map(replaced)))?;
        let mut lacking_commits = HashSet::new();
        for wish in &wishes {
            let has_no_copy = |entry: Entry| {
                if wish.path.is_relative() {
                    missing.contains(&entry.id)
                } else {
                    entry.size > FILE_SIZE_LIMIT
                }
            };
            let is_unrestorable = earlier(wish).is_some_and(|entry| missing.contains(&entry.id));
            if is_unrestorable
                && wish.was_committed
                && self.sources.fetched.is_empty()
                && !self.selection.only_missing
            {
                lacking_commits.insert(wish.path);
            }
            if is_unrestorable || replaced(wish).is_some_and(has_no_copy) {
                let why = if is_unrestorable {
                    "no copy is kept of what it held"
                } else {
                    "no copy is kept of what it holds now"
                };
                plan.left_alone.push((wish.path.to_owned(), why.to_owned()));
                continue;
            }
            if wish.current.is_none()
                && earlier(wish).is_some_and(|entry| entry.is_folder() && entry.is_disposable)
            {
                plan.left_alone
                    .push((wish.path.to_owned(), "no copy is kept of the build output in it".to_owned()));
            }
            let (action, target) = match wish.target.clone() {
                None => (Action::Remove, Target::Missing),
                Some(Version { entry, content: Content::OnDisk }) => {
                    (Action::Revert, Target::Mode(entry.mode))
                }
                Some(Version { entry, content: Content::Merged(bytes) }) => {
                    (Action::Merge, Target::Merged(entry.mode, bytes))
                }
                Some(Version { entry, .. }) => {
                    let target =
                        if entry.is_folder() { Target::Folder(entry.mode) } else { Target::Earlier(entry) };
                    (if wish.current.is_none() { Action::Restore } else { Action::Revert }, target)
                }
            };
            operations.add(self.root.join(wish.path), wish.current, target);
            plan.paths.push(PlannedPath {
                path: wish.path.to_owned(),
                action,
                is_uncertain: wish.is_uncertain,
            });
        }
        if !lacking_commits.is_empty() {
            plan.to_fetch.extend(
                self.sources.remote_urls(|root| lacking_commits.iter().any(|path| path.starts_with(root)))?,
            );
        }
        Ok(())
    }

    /// What is at the path now. Nothing is, if the way there leads through a link.
    fn current(&self, path: &Path, file: &Path) -> Result<Option<Entry>> {
        let unread = match file.symlink_metadata() {
            Ok(found) => Entry::unread(&found),
            Err(error) if is_missing(&error) => None,
            Err(error) => return Err(error).at(file),
        };
        let Some(unread) =
            unread.filter(|_| file.parent().is_some_and(|folder| files::real(folder) == folder))
        else {
            return Ok(None);
        };
        let listed = self.view.and_then(|view| view.lock().listing().get(path).copied());
        match listed.filter(|listed| listed.has_stamp_of(&unread) && listed.mode == unread.mode) {
            Some(listed) => Ok(Some(listed)),
            None => Entry::at(file).at(file),
        }
    }

    /// Takes the changes out of a path, newest first.
    fn go_back(
        &self,
        file: &Path,
        current: Option<Entry>,
        changes: &[&FileChange],
    ) -> Result<Result<Option<Version>, Conflict>> {
        let on_disk = current.map(|entry| Version { entry, content: Content::OnDisk });
        let earlier = |entry| Version { entry, content: Content::Earlier };
        if self.selection.only_missing {
            let deleted =
                changes.iter().find(|change| change.after.is_none() && !is_in_git_folder(&change.path));
            return Ok(Ok(on_disk.or_else(|| deleted?.before.map(earlier))));
        }
        let mut version = on_disk;
        for FileChange { before, after, .. } in changes {
            // A mode goes back unless it has been changed again since.
            let mode = match (&version, before, after) {
                (Some(now), Some(before), Some(after))
                    if before.kind == after.kind && now.entry.mode != after.mode =>
                {
                    Some(now.entry.mode)
                }
                _ => before.map(|before| before.mode),
            };
            let is_only_mode = before
                .zip(*after)
                .is_some_and(|(before, after)| (before.kind, before.id) == (after.kind, after.id));
            version = if is_only_mode
                && version.as_ref().map(|now| now.entry.kind) != after.map(|after| after.kind)
            {
                continue;
            } else if is_only_mode || self.holds(file, version.as_ref(), *before)? {
                version
            } else if self.holds(file, version.as_ref(), *after)? {
                before.map(earlier)
            } else {
                match self.merge(file, version, *before, *after)? {
                    Ok(merged) => Some(merged),
                    Err(conflict) => return Ok(Err(conflict)),
                }
            };
            if let Some((version, mode)) = version.as_mut().zip(mode) {
                version.entry.mode = mode;
            }
        }
        // Going back can end where the file is now, and then only its mode may differ.
        if let Some((target, current)) = version.as_mut().zip(current)
            && target.content == Content::Earlier
            && target.entry.kind == current.kind
            // A file that `chmod` has closed to its owner cannot be compared, and gets only its mode back.
            && (target.entry.id == current.id || current.mode & 0o400 == 0 && target.entry.size == current.size && File::open(file).is_err())
        {
            target.content = Content::OnDisk;
        }
        Ok(Ok(version))
    }

    /// Whether the version has the kind and the content of the entry.
    fn holds(&self, file: &Path, version: Option<&Version>, entry: Option<Entry>) -> Result<bool> {
        let (Some(version), Some(entry)) = (version, entry) else {
            return Ok(version.is_none() && entry.is_none());
        };
        if let Content::Merged(bytes) = &version.content {
            return Ok(entry.kind == EntryKind::File && ContentId::of(bytes) == entry.id);
        }
        if version.entry.kind != entry.kind || version.entry.size != entry.size {
            return Ok(false);
        }
        if version.entry.id == entry.id || entry.size == 0 {
            return Ok(true);
        }
        // A large file is known by its inode, so the same bytes can have two ids.
        let vault = self.sources.vault;
        let (mut recorded, mut present) = (blake3::Hasher::new(), blake3::Hasher::new());
        let is_read = vault.copy_to(entry.id, &mut recorded, file)?
            && match (&version.content, entry.kind) {
                (Content::OnDisk, EntryKind::File) => {
                    File::open(file).and_then(|mut file| io::copy(&mut file, &mut present)).is_ok()
                }
                _ => vault.copy_to(version.entry.id, &mut present, file)?,
            };
        Ok(is_read && recorded.finalize() == present.finalize())
    }

    /// Takes one change out of a file that has been edited since.
    fn merge(
        &self,
        file: &Path,
        version: Option<Version>,
        before: Option<Entry>,
        after: Option<Entry>,
    ) -> Result<Result<Version, Conflict>> {
        let (version, before, after) = match (version, before, after) {
            (Some(version), Some(before), Some(after)) => (version, before, after),
            (None, ..) => return Ok(Err(Conflict("it has been deleted since"))),
            (_, None, _) => return Ok(Err(Conflict("it was new then, and has been changed since"))),
            (_, _, None) => return Ok(Err(Conflict("another file has taken its place since"))),
        };
        let not_text = Conflict("it has been changed since, and is no text that can be merged");
        if [version.entry, before, after]
            .iter()
            .any(|entry| entry.kind != EntryKind::File || entry.size > MERGE_SIZE_LIMIT)
        {
            return Ok(Err(not_text));
        }
        let wanted = [before, after]
            .into_iter()
            .chain(Some(version.entry).filter(|_| version.content == Content::Earlier));
        let contents = self.sources.read(wanted)?;
        let now = match version.content {
            Content::OnDisk => Some(files::read(file, MERGE_SIZE_LIMIT as usize).at(file)?),
            Content::Earlier => contents.get(&version.entry.id).cloned(),
            Content::Merged(bytes) => Some(bytes),
        };
        let (Some(now), Some(old), Some(new)) = (now, contents.get(&before.id), contents.get(&after.id))
        else {
            return Ok(Err(Conflict("it has been changed since, and no copy is kept to merge it with")));
        };
        if [&now, old, new].iter().any(|bytes| bytes.contains(&0)) {
            return Ok(Err(not_text));
        }
        Ok(match diffy::merge_bytes(new, &now, old) {
            Ok(merged) => Ok(Version { entry: version.entry, content: Content::Merged(merged) }),
            Err(_) => Err(Conflict("the same lines have been changed since")),
        })
    }
}

fn is_same(current: Option<Entry>, target: Option<&Version>) -> bool {
    match (current, target) {
        (Some(current), Some(target)) => {
            target.content == Content::OnDisk && target.entry.mode == current.mode
        }
        (current, target) => current.is_none() && target.is_none(),
    }
}
