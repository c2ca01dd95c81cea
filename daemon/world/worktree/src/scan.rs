//! Looks at the disk, at one path and all below it, and brings the view's listing up to date.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use longhaul_git::status::ignored_among;
use longhaul_regions::Disposable;
use longhaul_system::clock;
use longhaul_system::files::is_missing;

use crate::entry::{Change, Entry, EntryKind, HASHED_SIZE_LIMIT};
use crate::scope::{self, Folder, Scope};
use crate::view::{Changes, Unseen, View};

/// With this many entries, the view enters no further folder that it does not know.
pub const ENTRY_LIMIT: usize = 1_000_000;
/// One scan hashes this many bytes of untracked files, the smallest first. The others are known by their inode, size
/// and time.
const HASHING_BUDGET: u64 = 64 << 20;
/// File times come from a coarser clock, which may lag by this many milliseconds.
const CLOCK_SLACK: i64 = 10;

/// One round of looking at the disk.
struct Scan<'v> {
    view: &'v mut View,
    changes: Changes,
    /// The view was empty, so nothing that is found counts as a change.
    is_first: bool,
    has_new_hard_link: bool,
    /// The folders of which more is followed now than before.
    widened: Vec<PathBuf>,
    /// The paths that were there all along, and have only now come to be followed.
    adopted: HashSet<PathBuf>,
    /// The files whose content has yet to be hashed.
    unread: Vec<(PathBuf, Entry)>,
}

impl<'v> Scan<'v> {
    fn new(view: &'v mut View, is_first: bool) -> Self {
        Self {
            view,
            changes: Changes::default(),
            is_first,
            has_new_hard_link: false,
            widened: Vec::new(),
            adopted: HashSet::new(),
            unread: Vec::new(),
        }
    }

    /// Looks at `path` and all below it. The folder above it must be one that the view follows.
    fn look_at(&mut self, path: &Path) {
        self.view.unseen.retain(|unseen, _| !unseen.starts_with(path));
        self.widened.extend(self.view.unwatched.extract_if(.., |folder| folder.starts_with(path)));
        let mut waiting = vec![path.to_owned()];
        while let Some(path) = waiting.pop() {
            match self.view.root.join(&path).symlink_metadata() {
                Ok(found) if found.is_dir() => waiting.extend(self.look_at_folder(&path, &found)),
                Ok(_) if path.as_os_str().is_empty() => self.remove(&path),
                Ok(found) => self.look_at_file(&path, &found),
                Err(error) if is_missing(&error) => self.remove(&path),
                Err(_) => drop(self.view.unseen.insert(path, Unseen::Unreadable)),
            }
        }
    }

    /// Hashes the files that need it, and returns all that has changed.
    fn finish(mut self) -> Changes {
        let mut unread = std::mem::take(&mut self.unread);
        unread.sort_by_key(|(_, entry)| entry.size);
        let mut budget = HASHING_BUDGET;
        for (path, mut entry) in unread {
            let repository = self.view.repository_of(&path);
            let is_sha256 = repository.is_some_and(|(repository, _)| repository.tree.uses_sha256());
            // A tracked file is probably as git has it, which only its hash can show.
            let is_tracked = repository.is_some_and(|(repository, below)| repository.tracked.has_file(below));
            if entry.size <= HASHED_SIZE_LIMIT && (is_tracked || entry.size <= budget) {
                budget -= if is_tracked { 0 } else { entry.size };
                // A file that cannot be read keeps the name that it has by its inode, size and time.
                entry = entry.read(&self.view.root.join(&path), is_sha256).unwrap_or(entry);
            }
            self.set(&path, Some(entry));
        }
        self.changes.files.sort_by(|one, other| one.path.cmp(&other.path));
        self.changes
    }

    /// Returns the paths in the folder that are to be looked at, with the first name last.
    fn look_at_folder(&mut self, path: &Path, found: &Metadata) -> Vec<PathBuf> {
        let (folder, is_root) = (self.view.root.join(path), path.as_os_str().is_empty());
        let is_known = is_root || self.view.listing.get(path).is_some_and(Entry::is_folder);
        let must_enter = is_known || self.view.tracked(path, |tracked, path| tracked.has_folder(path));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let outer = self.view.scope_of(path.parent().unwrap_or(path));
        let by_name = if is_root { Some(Scope::All) } else { self.scope_by_name(path, outer, &name) };
        if !must_enter && by_name == Some(Scope::Nothing) {
            return self.leave_out(path, outer, &name);
        }
        if !must_enter && self.view.listing.count() + self.unread.len() >= ENTRY_LIMIT {
            self.view.unseen.insert(path.to_owned(), Unseen::TooMany);
            return self.leave_out(path, outer, &name);
        }

        self.view.watcher.watch(&folder);
        let inside = match names_in(&folder) {
            Ok(inside) => inside,
            // It went away just now, and the folder above will report that.
            Err(error) if is_missing(&error) => return Vec::new(),
            // What it held is taken to be there still.
            Err(_) => {
                self.view.unseen.insert(path.to_owned(), Unseen::Unreadable);
                self.set(path, Entry::unread(found));
                return Vec::new();
            }
        };
        let scope = by_name.unwrap_or_else(|| self.scope_by_content(path, outer, &name, &inside));
        if !must_enter && scope == Scope::Nothing {
            return self.leave_out(path, outer, &name);
        }
        if matches!(self.view.scope_of(path), Scope::Kept | Scope::Valuables)
            && self.view.scope_of(path) != scope
        {
            self.widened.push(path.to_owned());
        }
        if !is_known {
            self.adopt_if_old(path, found, false);
        }
        if scope == Scope::All {
            self.view.scopes.remove(path);
        } else {
            self.view.scopes.insert(path.to_owned(), scope);
        }
        if scope == Scope::Nothing {
            self.view.unwatched.insert(path.to_owned());
        }
        if !is_root {
            let is_disposable = matches!(scope, Scope::Kept | Scope::Valuables | Scope::Nothing);
            self.set(path, Entry::unread(found).map(|entry| Entry { is_disposable, ..entry }));
        }
        if inside.iter().any(|name| name == ".git") && !self.view.repositories.contains_key(path) {
            self.view.catch_up_with_git(path, &mut self.changes);
        }
        let listed = self.view.listing.in_folder(path).rev().map(|(name, _)| name);
        let gone =
            listed.filter(|name| inside.binary_search_by(|inside| inside.as_os_str().cmp(name)).is_err());
        for path in gone.map(|name| path.join(name)).collect::<Vec<_>>() {
            self.remove(&path);
        }
        inside.iter().rev().map(|name| path.join(name)).collect()
    }

    fn scope_by_name(&self, path: &Path, outer: Scope, name: &str) -> Option<Scope> {
        let (options, folder) = (&self.view.options, self.view.root.join(path));
        let is_own = options.own_folders.iter().any(|own| folder.starts_with(own));
        if is_own || options.exclusions.cover(path) { Some(Scope::Nothing) } else { outer.by_name(name) }
    }

    fn scope_by_content(&mut self, path: &Path, outer: Scope, name: &str, inside: &[OsString]) -> Scope {
        let view = &*self.view;
        let (folder, answer) = (view.root.join(path), OnceCell::new());
        let repository = view.repository_of(path);
        let ask_git = || {
            let (repository, below) = repository?;
            Some(!ignored_among(repository.git(&view.options.home), [below]).ok()?.is_empty())
        };
        let is_ignored =
            || *answer.get_or_init(|| view.ignored.get(path).copied().or_else(ask_git)) == Some(true);
        let scope = outer.by_content(&Folder {
            path: &folder,
            name,
            inside,
            holds_source: view.tracked(path, |tracked, path| tracked.has_source_in(path)),
            is_ignored: repository.map(|_| &is_ignored as &dyn Fn() -> bool),
        });
        if let Some(Some(is_ignored)) = answer.into_inner() {
            self.view.ignored.insert(path.to_owned(), is_ignored);
        }
        scope
    }

    /// Notes a folder that is not followed, and so has no paths to look at.
    fn leave_out(&mut self, path: &Path, outer: Scope, name: &str) -> Vec<PathBuf> {
        self.remove(path);
        // No verdict depends on what a cache holds.
        if outer != Scope::GitFolder && !Disposable::built_in().caches.include(name) {
            self.view.unwatched.insert(path.to_owned());
        }
        Vec::new()
    }

    fn look_at_file(&mut self, path: &Path, found: &Metadata) {
        let Some(mut entry) = Entry::unread(found) else { return self.remove(path) };
        let known = self.view.listing.get(path).copied();
        if known.is_some_and(|known| known.is_folder()) {
            self.remove_below(path);
        }
        let is_tracked = self.view.tracked(path, |tracked, path| tracked.has_file(path));
        if known.is_none() && !is_tracked && !self.is_in_scope(path) {
            return;
        }
        if known.is_none() && !self.is_first {
            let is_only_tracked = is_tracked && !self.is_in_scope(path);
            self.adopt_if_old(path, found, is_only_tracked);
        }
        if found.nlink() > 1 && self.view.hard_links.insert(path.to_owned()) {
            self.has_new_hard_link = true;
        }
        let vouching = known.filter(|known| known.vouches_for(&entry));
        entry.is_disposable = match vouching {
            _ if is_tracked || entry.kind == EntryKind::Link => false,
            Some(known) => known.is_disposable,
            None => {
                let scope = self.view.scope_of(path.parent().unwrap_or(path));
                scope::is_disposable(&self.view.root.join(path), entry.mode & 0o100 != 0, scope)
            }
        };
        let from_index = || self.view.tracked(path, |tracked, path| tracked.id_of(path, &entry));
        match vouching.map(|known| known.id).or_else(from_index) {
            Some(id) => self.set(path, Some(Entry { id, ..entry })),
            None => self.unread.push((path.to_owned(), entry)),
        }
    }

    /// Notes an entry that is new to the view but not to the disk. Taking it for a change would let an undo remove it.
    fn adopt_if_old(&mut self, path: &Path, found: &Metadata, was_out_of_scope: bool) {
        let changed = found.ctime() * 1000 + found.ctime_nsec() / 1_000_000;
        let was_left_out = was_out_of_scope || self.widened.iter().any(|folder| path.starts_with(folder));
        if was_left_out && changed < self.view.caught_up_at - CLOCK_SLACK {
            self.adopted.insert(path.to_owned());
        }
    }

    /// Whether the view follows an untracked file that it sees for the first time.
    fn is_in_scope(&mut self, path: &Path) -> bool {
        if self.view.options.exclusions.cover(path) {
            // It may be work all the same, which git's last answer lacks.
            self.view.note_change(path, None, None);
            return false;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.view.scope_of(path.parent().unwrap_or(path)).has_file(&name)
    }

    fn remove(&mut self, path: &Path) {
        self.remove_below(path);
        self.set(path, None);
    }

    fn remove_below(&mut self, folder: &Path) {
        let below: Vec<_> = self.view.listing.below(folder).map(|(path, _)| path).collect();
        for path in below.iter().rev() {
            self.set(path, None);
        }
    }

    fn set(&mut self, path: &Path, after: Option<Entry>) {
        let before = self.view.listing.get(path).copied();
        let facts = |entry: Option<Entry>| {
            entry.map(|entry| (entry, entry.stamp, entry.is_racy, entry.is_disposable))
        };
        if facts(before) == facts(after) {
            return;
        }
        self.view.listing.set(path, after);
        if self.is_first {
            return;
        }
        self.view.note_change(path, before.as_ref(), after.as_ref());
        if before.is_none() && self.adopted.contains(path) {
            self.changes.adopted.extend(after.map(|entry| (path.to_owned(), entry)));
        } else if before != after {
            self.changes.files.push(Change { path: path.to_owned(), before, after, was_committed: false });
        }
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let mut names =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok(names)
}

/// Brings the view up to date at these paths from its root, and returns what has changed.
pub(crate) fn refresh(view: &mut View, mut paths: Vec<PathBuf>, is_first: bool) -> Changes {
    let began = clock::now();
    // Whether a folder is build output depends on whether git ignores it.
    if paths.iter().any(|path| path.ends_with(".gitignore")) {
        view.forget_what_is_ignored();
        paths.extend(
            view.scopes
                .iter()
                .filter(|(_, scope)| **scope != Scope::GitFolder)
                .map(|(folder, _)| folder.clone()),
        );
    }
    let mut scan = Scan::new(view, is_first);
    let earlier: Vec<_> = scan
        .view
        .repositories
        .iter()
        .map(|(root, repository)| (root.clone(), repository.tracked.clone()))
        .collect();
    // The indexes come first, since they spare the reading of files and decide what is followed.
    for root in scan.view.repositories_touched_by(&paths) {
        paths.extend(scan.view.catch_up_with_git(&root, &mut scan.changes));
    }
    paths.retain(|path| path.is_relative());
    for path in &mut paths {
        // A path in a folder that is not followed stands for that folder, which may have to be entered now.
        let is_followed = |folder: &Path| {
            folder.as_os_str().is_empty() || scan.view.listing.get(folder).is_some_and(Entry::is_folder)
        };
        while path.parent().is_some_and(|parent| !is_followed(parent)) {
            path.pop();
        }
    }
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    for path in &paths {
        scan.look_at(path);
    }
    // The file may have been written through its new name, and only a search finds the old one.
    if scan.has_new_hard_link && paths.first().is_some_and(|first| !first.as_os_str().is_empty()) {
        scan.unread.clear();
        scan.look_at(Path::new(""));
    }

    let mut changes = scan.finish();
    view.caught_up_at = began;
    for change in &mut changes.files {
        let below = |root| change.path.strip_prefix(root).ok();
        let innermost = earlier.iter().rev().find_map(|(root, tracked)| Some((tracked, below(root)?)));
        change.was_committed = change.before.is_some_and(|before| match innermost {
            Some((tracked, below)) => tracked.is_committed(below, &before),
            // The view has only just been opened, and knows no index but the present one.
            None => view.tracked(&change.path, |tracked, below| tracked.is_committed(below, &before)),
        });
    }
    changes
}
