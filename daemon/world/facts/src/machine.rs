//! The live machine, as one call sees it.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use longhaul_effects::{Disk, Entry, NoText, OpenSocket, Repository, RunningProcess};
use longhaul_git::index::Index;
use longhaul_git::{Git, WorkTree, additions, history, lease, revisions, status};
use longhaul_system::paths::Resolver;
use longhaul_verdict::loss::{
    Addition, Commit, Coverage, Difference, Dropped, Facts, FileStatus, FolderLinks, LeasedPush, NoAnswer,
    Times, Unsaved,
};
use longhaul_worktree::View;
use parking_lot::Mutex;

use crate::project::uncommitted;
use crate::secret_files::{self, SecretValues};
use crate::{copies, links, paths, processes, text};

/// The time for all the runs of git in one call, from its first question.
const GIT_TIME_LIMIT: Duration = Duration::from_secs(3);
/// A view that stays busy for longer is passed over, and git is asked.
const VIEW_WAIT_LIMIT: Duration = Duration::from_millis(20);
const LISTING_LIMIT: usize = 200_000;

type CoverageTest = Box<dyn Fn(&[PathBuf]) -> Coverage>;

/// Answers a verdict's questions from the real disk, git and processes. Make one for each call, since it remembers what
/// git said and never asks again.
#[derive(Default)]
pub struct Machine {
    home: PathBuf,
    /// The live view of the project, which can answer most questions for git.
    view: Option<Arc<Mutex<View>>>,
    coverage: Option<CoverageTest>,
    deadline: OnceCell<Instant>,
    /// Each folder asked about, with the work tree that it is the root of.
    roots: RefCell<HashMap<PathBuf, Option<Rc<CachedTree>>>>,
    resolver: Resolver,
    secret_values: RefCell<HashMap<PathBuf, SecretValues>>,
    processes: OnceCell<Option<Arc<[RunningProcess]>>>,
    sockets: OnceCell<Vec<OpenSocket>>,
}

/// A work tree, with the answers that git has given about it so far.
struct CachedTree {
    tree: WorkTree,
    index: OnceCell<Result<Index, NoAnswer>>,
    unsaved: OnceCell<Result<Arc<[Unsaved]>, NoAnswer>>,
    /// The files whose entry in the index is not the last commit's. `None` before the first commit.
    staged: OnceCell<Option<HashSet<PathBuf>>>,
}

/// A work tree's branch, last commit and changed files.
pub struct TreeSummary {
    pub branch: Option<String>,
    pub commit: Option<Commit>,
    /// The edited, deleted and new files, from the root. `None` when git gave no answer.
    pub dirty: Option<Vec<PathBuf>>,
}

impl Machine {
    /// A machine on which nothing has been asked yet. `home` holds the person's git configuration.
    pub fn new(home: &Path) -> Self {
        Self { home: home.into(), ..Self::default() }
    }

    /// A machine for a recorded call, whose processes are not the ones that run now.
    pub fn without_processes(home: &Path) -> Self {
        Self { processes: OnceCell::from(Some(Arc::default())), ..Self::new(home) }
    }

    /// The same machine, with a view that has just caught up.
    pub fn with_view(self, view: Option<Arc<Mutex<View>>>) -> Self {
        Self { view, ..self }
    }

    /// The same machine, on which `coverage` says what checkpoints have a copy of.
    pub fn with_coverage(self, coverage: impl Fn(&[PathBuf]) -> Coverage + 'static) -> Self {
        Self { coverage: Some(Box::new(coverage)), ..self }
    }

    /// Where the work tree that holds `path` stands. `None` outside git.
    pub fn summary(&self, path: &Path) -> Option<TreeSummary> {
        let summarise = |git: Git<'_>, _: &CachedTree| {
            let Repository { root, branch, .. } = &*git.tree.repository;
            let dirty = self.status(git).ok().map(|status| uncommitted(&status, root));
            Ok(TreeSummary { branch: branch.clone(), commit: history::last_commit(git), dirty })
        };
        self.ask(path, summarise).ok()
    }

    fn ask_view<T>(&self, ask: impl FnOnce(&mut View) -> Option<T>) -> Option<T> {
        ask(&mut *self.view.as_ref()?.try_lock_for(VIEW_WAIT_LIMIT)?)
    }

    /// What `git status` says. Git runs only if the view has no answer that still holds.
    fn status(&self, git: Git<'_>) -> Result<Arc<[Unsaved]>, NoAnswer> {
        let root = &git.tree.repository.root;
        let ticket = match self.ask_view(|view| Some(view.status(root))) {
            Some(Ok(status)) => return Ok(status),
            known => known.and_then(Result::err),
        };
        let status: Arc<[Unsaved]> = status::changed(git)?.into();
        self.ask_view(|view| ticket.map(|ticket| view.keep_status(root, ticket, status.clone())));
        Ok(status)
    }

    fn holder_of(&self, path: &Path) -> Option<Rc<CachedTree>> {
        let mut roots = self.roots.borrow_mut();
        path.ancestors().filter(|folder| folder.is_absolute()).find_map(|folder| {
            let open = || {
                let tree = WorkTree::open(folder, &self.home)?;
                let (index, unsaved, staged) = Default::default();
                Some(Rc::new(CachedTree { tree, index, unsaved, staged }))
            };
            roots.entry(folder.into()).or_insert_with(open).clone()
        })
    }

    fn ask<T>(
        &self,
        path: &Path,
        ask: impl FnOnce(Git<'_>, &CachedTree) -> Result<T, NoAnswer>,
    ) -> Result<T, NoAnswer> {
        let cached = self.holder_of(path);
        let cached =
            cached.ok_or_else(|| NoAnswer(format!("`{}` is not in a git work tree", path.display())))?;
        let deadline = *self.deadline.get_or_init(|| Instant::now() + GIT_TIME_LIMIT);
        ask(Git { tree: &cached.tree, home: &self.home, deadline }, &cached)
    }
}

impl CachedTree {
    fn index(&self, git: Git<'_>) -> Result<&Index, NoAnswer> {
        self.index.get_or_init(|| Index::read(git)).as_ref().map_err(Clone::clone)
    }
}

impl Disk for Machine {
    fn entry(&self, path: &Path) -> Entry {
        paths::entry(path)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        self.resolver.resolve(path)
    }

    fn list(&self, folder: &Path) -> Option<Vec<String>> {
        let entries = folder.read_dir().ok()?.take(LISTING_LIMIT + 1);
        let names = entries.map(|entry| Some(entry.ok()?.file_name().to_string_lossy().into_owned()));
        let mut names: Vec<String> = names.collect::<Option<_>>()?;
        names.sort_unstable();
        (names.len() <= LISTING_LIMIT).then_some(names)
    }

    fn read_text(&self, path: &Path, limit: usize) -> Result<String, NoText> {
        text::read(path, limit)
    }

    fn repository(&self, path: &Path) -> Option<Arc<Repository>> {
        self.holder_of(path).map(|cached| Arc::clone(&cached.tree.repository))
    }

    fn possible_secret_files(&self, folder: &Path) -> Vec<PathBuf> {
        secret_files::below(folder, secret_files::SEARCH_LIMIT)
    }

    fn is_ignored(&self, path: &Path) -> bool {
        self.ask(path, |git, _| Ok(status::is_ignored(git, path))) == Ok(true)
    }

    fn known_secret_in(&self, text: &str, folder: &Path) -> Option<String> {
        let root =
            self.repository(folder).map_or_else(|| folder.to_owned(), |repository| repository.root.clone());
        let from_file = SecretValues::of(&root, &self.home).describe_one_in(text);
        from_file.or_else(|| {
            longhaul_secrets::known::occurs_in(text).then(|| "a secret that was seen earlier".into())
        })
    }

    fn processes(&self) -> Option<Arc<[RunningProcess]>> {
        self.processes.get_or_init(processes::running).clone()
    }

    fn sockets(&self) -> Vec<OpenSocket> {
        self.sockets.get_or_init(processes::sockets).clone()
    }
}

impl Facts for Machine {
    fn unsaved(&self, root: &Path) -> Result<Arc<[Unsaved]>, NoAnswer> {
        // A deleted file holds nothing to lose.
        let is_there = |item: &&Unsaved| item.state != FileStatus::Edited { staged: false, unstaged: false };
        self.ask(root, |git, cached| {
            cached
                .unsaved
                .get_or_init(|| Ok(self.status(git)?.iter().filter(is_there).cloned().collect()))
                .clone()
        })
    }

    fn is_committed(&self, file: &Path) -> bool {
        let is_unstaged = |git: Git<'_>, cached: &CachedTree| {
            let staged = cached.staged.get_or_init(|| revisions::staged(git));
            Ok(staged.as_ref().is_some_and(|staged| !staged.contains(file)))
        };
        // Git runs only once the file and the index agree.
        self.ask_view(|view| view.is_committed(file))
            .unwrap_or_else(|| self.is_as_staged(file) && self.ask(file, is_unstaged) == Ok(true))
    }

    fn is_tracked(&self, path: &Path) -> Result<bool, NoAnswer> {
        self.ask(path, |git, cached| {
            match self.ask_view(|view| view.is_tracked(path, &git.tree.repository.root)) {
                Some(is_tracked) => Ok(is_tracked),
                None => Ok(cached.index(git)?.tracks(git, path)),
            }
        })
    }

    fn exact_text(&self, file: &Path, limit: usize) -> Option<String> {
        Some(String::from_utf8_lossy(&longhaul_system::files::read(file, limit).ok()?).into_owned())
    }

    fn committed_text(&self, file: &Path) -> Option<String> {
        self.ask(file, |git, _| revisions::committed_text(git, file)).ok()
    }

    fn differences(&self, root: &Path, revision: &str) -> Result<Vec<Difference>, NoAnswer> {
        self.ask(root, |git, _| revisions::differences(git, revision))
    }

    fn staged_additions(&self, root: &Path) -> Result<Vec<Addition>, NoAnswer> {
        self.ask(root, |git, _| additions::staged(git))
    }

    fn unpushed_additions(&self, root: &Path, revisions: &[&str]) -> Result<Vec<Addition>, NoAnswer> {
        self.ask(root, |git, _| additions::unpushed(git, revisions))
    }

    fn source_of_secret_in(&self, text: &str, root: &Path, except: &Path) -> Option<PathBuf> {
        let mut cached = self.secret_values.borrow_mut();
        let values = cached
            .entry(root.into())
            .or_insert_with(|| SecretValues::read(root, &self.home, secret_files::SEARCH_LIMIT));
        values.source_of_one_in(text, except)
    }

    fn is_compiled(&self, file: &Path) -> bool {
        longhaul_system::files::is_compiled(file)
    }

    fn have_same_content(&self, one: &Path, other: &Path) -> bool {
        copies::have_same_content(one, other)
    }

    fn can_copy(&self, source: &Path, folder: &Path) -> bool {
        copies::can_copy(source, folder)
    }

    fn replaces_only_own_commits(&self, root: &Path, push: &LeasedPush<'_>) -> Result<bool, NoAnswer> {
        self.ask(root, |git, _| lease::replaces_only_own_commits(git, push))
    }

    fn is_as_staged(&self, file: &Path) -> bool {
        let ask_index =
            |git: Git<'_>, cached: &CachedTree| Ok(cached.index(git)?.entry_matching(git, file).is_some());
        self.ask_view(|view| view.is_as_staged(file)).unwrap_or_else(|| self.ask(file, ask_index) == Ok(true))
    }

    fn times(&self, path: &Path) -> Option<Times> {
        paths::times(path)
    }

    fn folder_links(&self, folder: &Path) -> Option<Arc<FolderLinks>> {
        links::folder_links(folder)
    }

    fn links_followed(&self) -> Vec<PathBuf> {
        self.resolver.links_followed()
    }

    fn coverage(&self, paths: &[PathBuf]) -> Coverage {
        self.coverage.as_ref().map_or(Coverage::NotKnown, |coverage| coverage(paths))
    }

    fn stashes(&self, root: &Path) -> Result<Vec<Commit>, NoAnswer> {
        self.ask(root, |git, _| history::stashes(git))
    }

    fn stranded_commits(&self, root: &Path, dropped: Dropped<'_>) -> Result<Vec<Commit>, NoAnswer> {
        self.ask(root, |git, _| history::stranded_commits(git, dropped))
    }
}
