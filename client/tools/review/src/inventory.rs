//! Lists a project's files, and parses each one in a known language into an outline of its declarations.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use ignore::{WalkBuilder, WalkState};
use longhaul_config::review::Globs;
use longhaul_regions::FolderRole::{Cache as ToolCache, Output, Packages, ProjectDependencies, Vendored};
use rayon::prelude::*;

use crate::Language;
use crate::cache::Cache;
use crate::outline::Outline;
use crate::source::{FILE_SIZE_LIMIT, ParsedSource, SkipReason, is_named_as_generated, read_source};

const SOURCE_LIMIT: usize = 50_000;
const ENTRY_LIMIT: usize = 1_000_000;

/// The content of some files by path, with `None` for a file that does not exist.
pub type Texts = BTreeMap<String, Option<Vec<u8>>>;

pub(crate) struct Inventory {
    pub(crate) root: PathBuf,
    /// Every file that is not ignored, by its path from the root.
    pub(crate) paths: BTreeSet<String>,
    pub(crate) sources: BTreeMap<String, ParsedSource>,
    /// Why a part of the project could not be listed, if one could not.
    pub(crate) gap: Option<String>,
    /// What a patch would put in place of files, or `None` where it would delete one.
    patched: Texts,
}

/// Whether a path is in a folder that holds none of the project's own code, at whatever depth it stands.
pub(crate) fn is_vendored(path: &str) -> bool {
    path.split('/').any(|part| [".git", "testdata"].contains(&part))
        || [Packages, ProjectDependencies, Vendored, ToolCache].iter().any(|role| role.is_in(path))
}

impl Inventory {
    /// Lists and parses the project. Where there are too many sources, those that `is_wanted` accepts are read first.
    pub(crate) fn take(
        root: &Path,
        excluded: &Globs,
        cache: Option<&Path>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Self {
        let ((entries, mut gap), cache) = rayon::join(|| walk(root), || Cache::load(cache));
        let mut listed: Vec<_> = entries
            .iter()
            .filter(|(path, _)| !excluded.has(path))
            .filter_map(|(path, found)| Some((path, Language::of(path)?, found)))
            .collect();
        if listed.len() > SOURCE_LIMIT {
            listed.sort_by_key(|(path, ..)| !is_wanted(path));
            listed.truncate(SOURCE_LIMIT);
            gap = Some(format!("only {SOURCE_LIMIT} source files are read"));
        }
        let read = |&(path, language, found): &(&String, Language, &Option<std::fs::Metadata>)| {
            let entry = match found {
                None => Err(SkipReason::Unreadable),
                Some(found) if found.is_symlink() => Err(SkipReason::Symlink),
                Some(found) if found.len() > FILE_SIZE_LIMIT as u64 => Err(SkipReason::Oversized),
                _ if is_named_as_generated(path) => Err(SkipReason::Generated),
                Some(found) => cache.entry(root, path, language, found).ok_or(SkipReason::Unreadable),
            };
            (path.clone(), entry)
        };
        let read: BTreeMap<_, _> = listed.par_iter().map(read).collect();
        cache.save(read.iter().filter_map(|(path, entry)| Some((path, entry.as_ref().ok()?))).collect());
        let sources =
            read.into_iter().map(|(path, entry)| (path, entry.and_then(|entry| entry.reading))).collect();
        Self {
            root: root.to_owned(),
            paths: entries.into_keys().collect(),
            sources,
            gap,
            patched: Texts::new(),
        }
    }

    pub(crate) fn patch(&mut self, texts: &Texts) {
        for (path, text) in texts {
            self.paths.remove(path);
            self.sources.remove(path);
            if let Some(bytes) = text {
                self.paths.insert(path.clone());
                self.sources
                    .extend(Language::of(path).map(|language| (path.clone(), read_source(bytes, language))));
            }
        }
        self.patched.clone_from(texts);
    }

    pub(crate) fn outline(&self, path: &str) -> Option<&Outline> {
        self.sources.get(path)?.as_deref().ok()
    }

    pub(crate) fn outlines(&self) -> impl Iterator<Item = (&str, &Outline)> {
        self.sources.iter().filter_map(|(path, reading)| Some((path.as_str(), reading.as_deref().ok()?)))
    }

    pub(crate) fn under<'i>(&'i self, start: &str) -> impl Iterator<Item = &'i String> + use<'i> {
        let start = start.to_owned();
        self.paths.range(start.clone()..).take_while(move |path| path.starts_with(&start))
    }

    /// Whether the file exists, even if it is ignored.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
            || !self.patched.contains_key(path) && self.root.join(path).symlink_metadata().is_ok()
    }

    pub(crate) fn text(&self, path: &str) -> Option<String> {
        self.patched.get(path).map_or_else(
            || text_at(&self.root, path),
            |text| Some(longhaul_system::text::decode_lossy(text.as_ref()?).into_owned()),
        )
    }
}

/// The text of a file that is truly inside `root`.
pub(crate) fn text_at(root: &Path, path: &str) -> Option<String> {
    const LOCK_FILE_SIZE: usize = 16 << 20;
    let file = root.join(path).canonicalize().ok().filter(|file| file.starts_with(root))?;
    let bytes = longhaul_system::files::read(&file, LOCK_FILE_SIZE).ok()?;
    Some(longhaul_system::text::decode_lossy(&bytes).into_owned())
}

/// Lists the project's own files without following symlinks, and says why if the list is incomplete. Only a source file
/// comes with its metadata.
fn walk(root: &Path) -> (BTreeMap<String, Option<std::fs::Metadata>>, Option<String>) {
    let is_ours = |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let has_beside = |other: &str| entry.path().with_file_name(other).exists();
        let is_beside_manifest =
            || ["package.json", "Cargo.toml", "pyproject.toml", "setup.py"].into_iter().any(has_beside);
        let is_output = || Output.has_name(&*name) && (entry.depth() == 1 || is_beside_manifest());
        let is_foreign = || [".git", "pyvenv.cfg"].iter().any(|mark| entry.path().join(mark).exists());
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        entry.depth() == 0 || !(is_vendored(&name) || is_folder && (is_output() || is_foreign()))
    };
    let (sender, receiver) = mpsc::channel();
    let count = AtomicUsize::new(0);
    let visit = |entry: Result<ignore::DirEntry, ignore::Error>| {
        if count.fetch_add(1, Ordering::Relaxed) > ENTRY_LIMIT {
            _ = sender.send(Err(format!("only {ENTRY_LIMIT} files are listed")));
            return WalkState::Quit;
        }
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {}
            Ok(entry) => {
                let path = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy();
                let found = Language::of(&path).and_then(|_| entry.metadata().ok());
                _ = sender.send(Ok((path.into_owned(), found)));
            }
            Err(error) => _ = sender.send(Err(format!("a folder cannot be listed: {error}"))),
        }
        WalkState::Continue
    };
    let mut walker = WalkBuilder::new(root);
    walker.hidden(false).parents(false).require_git(false).filter_entry(is_ours);
    walker.build_parallel().run(|| Box::new(visit));
    drop(sender);
    let mut gap = None;
    let files = receiver.into_iter().filter_map(|entry| entry.map_err(|why| gap = Some(why)).ok()).collect();
    (files, gap)
}
