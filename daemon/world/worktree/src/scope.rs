//! Which entries the view follows: all but build output, caches, and what the person excludes.
//!
//! The lists are those that verdicts use, so what a verdict counts as work is in the view. Where this module cannot
//! tell, it follows the entry.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use longhaul_regions::{Disposable, Marker};
use longhaul_system::files;

const MARKER_SIZE_LIMIT: usize = 64 << 10;
/// The parts of a `.git` folder that are not followed as files. Checkpoints keep the objects, the references and the
/// index in forms of their own, and git makes the rest again.
const LEFT_OUT_OF_GIT_FOLDER: &str = "objects refs logs reftable packed-refs index HEAD worktrees lfs annex rr-cache \
    FETCH_HEAD ORIG_HEAD AUTO_MERGE COMMIT_EDITMSG gc.log gc.pid fsmonitor--daemon longhaul";

/// What a view needs to know beside its root.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ViewOptions {
    /// Holds the person's git configuration.
    pub home: PathBuf,
    /// Longhaul's own folders, which are never followed.
    pub own_folders: Vec<PathBuf>,
    pub exclusions: Exclusions,
}

/// The person's patterns for what checkpoints leave out.
#[derive(Debug, Clone, Default)]
pub struct Exclusions {
    patterns: Vec<String>,
    set: GlobSet,
}

/// Which entries of a folder are followed, beside those that git tracks and those that the view has already.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// All but the files of caches.
    All,
    /// It is a build's output that git does not ignore, so it may be source: as `All`, but nobody would miss it.
    UnignoredOutput,
    /// It is probably a tool's output: only what looks valuable, at any depth.
    Valuables,
    /// It is a build's output: only databases and secrets, right at its top.
    Kept,
    /// It is a repository's own folder: its configuration, its hooks, and a merge that is under way.
    GitFolder,
    Nothing,
}

/// What must be known of a folder to choose its scope.
pub(crate) struct Folder<'f> {
    pub(crate) path: &'f Path,
    pub(crate) name: &'f str,
    /// The names in it.
    pub(crate) inside: &'f [OsString],
    pub(crate) holds_source: bool,
    /// Asks git whether it ignores the folder. `None` outside a work tree.
    pub(crate) is_ignored: Option<&'f dyn Fn() -> bool>,
}

impl ViewOptions {
    /// Whether a folder is too wide to be a project: it holds the home folder, or is a place for everybody's files.
    pub fn is_too_wide(&self, folder: &Path) -> bool {
        const SHARED: [&str; 6] = ["/tmp", "/var/tmp", "/private/tmp", "/home", "/Users", "/mnt"];
        self.home.starts_with(folder) || SHARED.iter().any(|shared| folder == Path::new(shared))
    }
}

impl PartialEq for Exclusions {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl Exclusions {
    /// Reads patterns as in `.gitignore`: one with no slash inside matches a name at any depth, and any other starts at
    /// the project's root. The error names a pattern that is not valid.
    pub fn new(patterns: &[String]) -> Result<Self, String> {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let bare = pattern.trim_end_matches("/**").trim_end_matches('/');
            let is_anchored = pattern.trim_end_matches('/').contains('/');
            let bare = bare.trim_start_matches("./").trim_start_matches('/');
            let glob = GlobBuilder::new(&if is_anchored { bare.to_owned() } else { format!("**/{bare}") })
                .literal_separator(true)
                .build();
            set.add(glob.map_err(|error| format!("the pattern `{pattern}` is not valid: {}", error.kind()))?);
        }
        Ok(Self { patterns: patterns.to_vec(), set: set.build().map_err(|error| error.to_string())? })
    }

    /// Whether a pattern matches this path from the project's root, or a folder above it.
    pub fn cover(&self, path: &Path) -> bool {
        !self.patterns.is_empty() && path.ancestors().any(|path| self.set.is_match(path))
    }
}

impl Scope {
    /// Whether a file or link of this name is followed.
    pub(crate) fn has_file(self, name: &str) -> bool {
        let lists = Disposable::built_in();
        match self {
            Self::All | Self::UnignoredOutput => !lists.caches.include(name),
            Self::Valuables => lists.kept.include(name) || lists.valuable.include(name),
            Self::Kept => lists.kept.include(name),
            Self::GitFolder => {
                !is_left_out_of_git_folder(name)
                    && !name.starts_with("sharedindex.")
                    && ![".lock", ".sample"].iter().any(|ending| name.ends_with(ending))
            }
            Self::Nothing => false,
        }
    }

    /// The scope of a folder in this one, if its name is enough to tell.
    pub(crate) fn by_name(self, name: &str) -> Option<Self> {
        let lists = Disposable::built_in();
        match self {
            Self::GitFolder if is_left_out_of_git_folder(name) => Some(Self::Nothing),
            Self::GitFolder => Some(Self::GitFolder),
            Self::Kept | Self::Nothing => Some(Self::Nothing),
            _ if name == ".git" => Some(Self::GitFolder),
            _ if lists.caches.include(name) || lists.installed.include(name) => Some(Self::Nothing),
            _ => None,
        }
    }

    /// The scope of a folder in this one, by what is in and beside it.
    pub(crate) fn by_content(self, folder: &Folder) -> Self {
        let (lists, name) = (Disposable::built_in(), folder.name);
        if folder.holds_source || folder.inside.iter().any(|inside| inside == ".git") {
            return Self::All;
        }
        if lists.markers.iter().any(|marker| folder.has(marker)) {
            return Self::Nothing;
        }
        let is_made_by_manifest = |is_ignored| has_manifest(folder.path, is_ignored);
        match folder.is_ignored {
            None if is_made_by_manifest(false) => Self::Kept,
            Some(is_ignored) if is_made_by_manifest(true) && is_ignored() => Self::Kept,
            Some(is_ignored) if lists.well_known.include(name) && is_ignored() => Self::Valuables,
            _ if is_made_by_manifest(false) => Self::UnignoredOutput,
            _ if lists.data_folders.include(name) => Self::All,
            _ => self,
        }
    }
}

impl Folder<'_> {
    fn has(&self, marker: &Marker) -> bool {
        let is_there = |name: &String| self.inside.iter().any(|inside| inside == name.as_str());
        let has_start = |start: &String| {
            files::read(&self.path.join(&marker.name), MARKER_SIZE_LIMIT)
                .is_ok_and(|bytes| bytes.starts_with(start.as_bytes()))
        };
        is_there(&marker.name)
            && marker.starts_with.as_ref().is_none_or(has_start)
            && !marker.unless.as_ref().is_some_and(is_there)
    }
}

fn is_left_out_of_git_folder(name: &str) -> bool {
    LEFT_OUT_OF_GIT_FOLDER.split_whitespace().any(|listed| listed == name)
}

/// Whether a manifest beside `path` says that a tool makes it.
fn has_manifest(path: &Path, is_ignored: bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let manifests = Disposable::built_in().manifests_for(&name, is_ignored);
    let beside = || path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let is_one = |name: OsString| manifests.iter().any(|names| names.include(&name.to_string_lossy()));
    !manifests.is_empty() && beside().any(|entry| is_one(entry.file_name()))
}

/// Whether nobody would miss a file that git does not track, such as a log or a compiled program.
pub(crate) fn is_disposable(file: &Path, is_executable: bool, scope: Scope) -> bool {
    let (lists, name) = (Disposable::built_in(), file.file_name().unwrap_or_default().to_string_lossy());
    lists.transient.include(&name)
        || lists.compiled.include(&name)
        || scope == Scope::UnignoredOutput && !lists.kept.include(&name) && !lists.valuable.include(&name)
        || has_manifest(file, false)
        || is_executable && files::is_compiled(file)
}

/// Whether a folder's name shows it to be a cache or installed packages.
pub fn is_cache_or_packages(name: &OsStr) -> bool {
    Scope::All.by_name(&name.to_string_lossy()) == Some(Scope::Nothing)
}
