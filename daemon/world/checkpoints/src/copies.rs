//! Copies a project's present files into the vault, and knows which of them have no copy.
//!
//! Small files are copied at once. Large ones and git's packs wait in a backlog, which a thread works off.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::ops::Bound;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use longhaul_git::WorkTree;
use longhaul_system::files;
use longhaul_worktree::{Entry, EntryKind};
use parking_lot::{Condvar, Mutex};

use crate::error::{AtPath, CheckpointError, Result};
use crate::repository::{PackOrder, git_for};
use crate::vault::{Batch, Vault};

/// No copy is kept of a larger file, or of more unpushed history.
pub const FILE_SIZE_LIMIT: u64 = 256 << 20;
/// A log or a compiled program is copied only up to this size, and a larger file is copied in the background.
const SMALL_FILE: u64 = 1 << 20;
/// One look copies this many bytes of small files at once.
const AT_ONCE: u64 = 32 << 20;
/// A copy that failed is tried again after this time.
const RETRY_PAUSE: Duration = Duration::from_secs(20);

/// Why something has no copy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gap {
    /// It is waiting in the backlog.
    Pending,
    TooLarge,
    /// The present files would take more than their share of `max_size`.
    NoRoom,
    Excluded,
    /// It is build output, or is outside the project and was not named.
    NotFollowed,
    Failed(String),
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Pending => "its copy is still being made",
            Self::TooLarge => "it is larger than 256 MiB",
            Self::NoRoom => "`checkpoints.max_size` has no room for it",
            Self::Excluded => "`checkpoints.exclude` names it",
            Self::NotFollowed => "checkpoints do not follow it",
            Self::Failed(why) => why,
        })
    }
}

pub(crate) struct Copies {
    vault: Arc<Vault>,
    project: i64,
    root: PathBuf,
    home: PathBuf,
    state: Mutex<State>,
    job_done: Condvar,
}

#[derive(Default)]
struct State {
    /// Each present file with no copy, by its path from the root. The history of a repository goes by its `.git`.
    gaps: BTreeMap<PathBuf, (Gap, Option<Entry>)>,
    /// The jobs that wait, each with the time that it came. The last is done first.
    backlog: Vec<(Instant, Job)>,
    /// When the job came that the thread is working on.
    working_on: Option<Instant>,
    last_failure: Option<Instant>,
}

enum Job {
    File(PathBuf, Entry),
    Pack(PackOrder),
}

impl Copies {
    pub(crate) fn new(vault: &Arc<Vault>, project: i64, root: &Path, home: &Path) -> Arc<Self> {
        vault.count_present(project, 0);
        let (state, job_done) = Default::default();
        Arc::new(Self {
            vault: vault.clone(),
            project,
            root: root.into(),
            home: home.into(),
            state,
            job_done,
        })
    }

    /// Copies these present files, the smallest first, as far as there is room. What fails becomes a gap.
    pub(crate) fn keep(self: &Arc<Self>, mut files: Vec<(PathBuf, Entry)>) {
        files.retain(|(_, entry)| entry.size > 0 && (entry.size <= SMALL_FILE || !entry.is_disposable));
        files.sort_by_key(|(_, entry)| entry.size);
        let (room, mut taken) = (self.vault.room_for_present_files(), 0);
        let (mut batch, mut batched, mut later) = (self.vault.batch(), Vec::new(), Vec::new());
        let mut outcome = Ok(());
        for (path, entry) in files {
            if entry.size > FILE_SIZE_LIMIT {
                self.set_gap(&path, Gap::TooLarge, Some(entry));
                continue;
            }
            let is_there = self.vault.has(entry.id).unwrap_or(false);
            if !is_there && taken + entry.size > room {
                self.set_gap(&path, Gap::NoRoom, Some(entry));
                continue;
            }
            taken += entry.size;
            if is_there {
                continue;
            }
            if entry.size > SMALL_FILE || taken > AT_ONCE {
                later.push(Job::File(path, entry));
                continue;
            }
            match copy(&mut batch, &self.root.join(&path), &entry) {
                Err(error @ CheckpointError::File { .. }) => self.note_failure(&path, &error, Some(entry)),
                copied => {
                    outcome = outcome.and(copied);
                    batched.push((path, entry));
                }
            }
        }
        if let Err(error) = outcome.and(batch.write()) {
            for (path, entry) in
                batched.iter().filter(|(_, entry)| !self.vault.has(entry.id).unwrap_or(false))
            {
                self.note_failure(path, &error, Some(*entry));
            }
        }
        self.vault.count_present(self.project, taken.cast_signed());
        self.add_jobs(later.into_iter().rev());
    }

    /// Forgets a version of a file that is no longer there.
    pub(crate) fn forget(&self, path: &Path, entry: &Entry) {
        if self.state.lock().gaps.remove(path).is_none()
            && entry.size > 0
            && self.vault.has(entry.id).unwrap_or(false)
        {
            self.vault.count_present(self.project, -entry.size.cast_signed());
        }
    }

    pub(crate) fn keep_pack(self: &Arc<Self>, order: PackOrder) {
        if !self.vault.has(order.id).unwrap_or(false) {
            self.add_jobs([Job::Pack(order)]);
        }
    }

    /// Takes out the files whose copy failed a while ago, so that they can be tried again.
    pub(crate) fn take_failed(&self) -> Vec<(PathBuf, Entry)> {
        let mut state = self.state.lock();
        if state.last_failure.take_if(|failed| failed.elapsed() > RETRY_PAUSE).is_none() {
            return Vec::new();
        }
        let failed =
            state.gaps.extract_if(.., |_, (gap, entry)| matches!(gap, Gap::Failed(_)) && entry.is_some());
        failed.filter_map(|(path, (_, entry))| Some((path, entry?))).collect()
    }

    pub(crate) fn has_retry_due(&self) -> bool {
        self.state.lock().last_failure.is_some_and(|failed| failed.elapsed() > RETRY_PAUSE)
    }

    /// The first `limit` gaps at or below this path from the root.
    pub(crate) fn gaps_in(&self, folder: &Path, limit: usize) -> Vec<(PathBuf, Gap)> {
        let state = self.state.lock();
        let later = state.gaps.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        let inside = later.take_while(|(path, _)| path.starts_with(folder));
        inside.take(limit).map(|(path, (gap, _))| (path.clone(), gap.clone())).collect()
    }

    /// Waits until the jobs that came within `patience` are done. Returns false if one was not done by the `deadline`.
    pub(crate) fn wait(&self, patience: Duration, deadline: Instant) -> bool {
        let mut state = self.state.lock();
        let newest = |state: &State| state.backlog.last().map(|(came, _)| *came).max(state.working_on);
        let Some(first) = Instant::now().checked_sub(patience) else { return true };
        while let Some(came) = newest(&state).filter(|&came| came >= first) {
            if self.job_done.wait_until(&mut state, deadline.min(came + patience)).timed_out() {
                return false;
            }
        }
        true
    }

    /// Drops the jobs that wait, and waits for the one that has begun.
    pub(crate) fn stop(&self) {
        let mut state = self.state.lock();
        state.backlog.clear();
        self.job_done.wait_while(&mut state, |state| state.working_on.is_some());
    }

    pub(crate) fn set_history_gap(&self, root: &Path, gap: Option<Gap>) {
        match gap {
            Some(gap) => self.set_gap(&root.join(".git"), gap, None),
            None => drop(self.state.lock().gaps.remove(&root.join(".git"))),
        }
    }

    fn set_gap(&self, path: &Path, gap: Gap, entry: Option<Entry>) {
        if entry.is_none_or(|entry| !entry.is_disposable) {
            self.state.lock().gaps.insert(path.to_owned(), (gap, entry));
        }
    }

    fn note_failure(&self, path: &Path, error: &CheckpointError, entry: Option<Entry>) {
        let why = match error {
            CheckpointError::File { source, .. } => format!("it cannot be copied: {source}"),
            error => error.to_string(),
        };
        self.set_gap(path, Gap::Failed(why), entry);
        self.state.lock().last_failure.get_or_insert_with(Instant::now);
    }

    fn add_jobs(self: &Arc<Self>, jobs: impl IntoIterator<Item = Job>) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        for job in jobs {
            let (path, entry) = job.subject();
            state.gaps.entry(path).or_insert((Gap::Pending, entry));
            state.backlog.push((now, job));
        }
        if state.working_on.is_none() && !state.backlog.is_empty() {
            let copies = self.clone();
            // With no thread to spare, the jobs stay pending until the next one comes.
            let started = thread::Builder::new().name("copies".to_owned()).spawn(move || copies.work());
            state.working_on = started.is_ok().then_some(now);
        }
    }

    fn work(&self) {
        loop {
            let mut state = self.state.lock();
            let next = state.backlog.pop();
            state.working_on = next.as_ref().map(|(came, _)| *came);
            self.job_done.notify_all();
            let Some((_, job)) = next else { return };
            drop(state);

            let outcome = self.run(&job);
            let (path, entry) = job.subject();
            let mut state = self.state.lock();
            // A later version of the file has a gap of its own.
            if state.gaps.get(&path) == Some(&(Gap::Pending, entry)) {
                state.gaps.remove(&path);
            } else if entry.is_some() {
                continue;
            }
            drop(state);
            if let Err(error) = outcome {
                self.note_failure(&path, &error, entry);
            }
        }
    }

    fn run(&self, job: &Job) -> Result<()> {
        let mut batch = self.vault.batch();
        match job {
            Job::File(path, entry) => copy(&mut batch, &self.root.join(path), entry)?,
            Job::Pack(order) => {
                let gone = || CheckpointError::Git("the repository is gone".to_owned());
                let tree = WorkTree::open(&self.root.join(&order.root), &self.home).ok_or_else(gone)?;
                let limit = FILE_SIZE_LIMIT.min(self.vault.room_for_present_files()) as usize;
                let pack = order.make(git_for(&tree, &self.home), limit).map_err(|why| {
                    CheckpointError::Git(format!(
                        "its unpushed history is too large or cannot be read ({})",
                        why.0
                    ))
                })?;
                batch.add(order.id, &pack)?;
            }
        }
        batch.write()
    }
}

impl Job {
    /// The key and the entry of the gap that stands for it.
    fn subject(&self) -> (PathBuf, Option<Entry>) {
        match self {
            Self::File(path, entry) => (path.clone(), Some(*entry)),
            Self::Pack(order) => (order.root.join(".git"), None),
        }
    }
}

/// Adds the content of the file or link at this absolute path. It fails if that is no longer what `entry` describes.
pub(crate) fn copy(batch: &mut Batch, file: &Path, entry: &Entry) -> Result<()> {
    let changed = || Err(std::io::Error::other("it keeps changing")).at(file);
    let found = || file.symlink_metadata().at(file);
    if entry.kind == EntryKind::Link || entry.size <= SMALL_FILE || entry.must_be_hashed_again() {
        let bytes = match entry.kind {
            EntryKind::Link => file.read_link().at(file)?.into_os_string().into_vec(),
            _ => files::read(file, FILE_SIZE_LIMIT as usize).at(file)?,
        };
        return if entry.describes(&bytes, &found()?) { batch.add(entry.id, &bytes) } else { changed() };
    }
    // The open file is asked, and not its name, so a copy can be finished though the file is deleted meanwhile.
    let (open, _) = files::open(file).at(file)?;
    let version = || open.metadata().ok().as_ref().and_then(Entry::unread);
    let Some(first) = version().filter(|first| entry.vouches_for(first)) else { return changed() };
    let chunks = batch.add_chunks_of((&open).take(entry.size), file)?;
    if version().is_none_or(|last| last.id != first.id) {
        return changed();
    }
    batch.name_chunks(entry.id, chunks);
    Ok(())
}
