//! Follows one project: it keeps the view up to date, and has each change recorded before anyone acts on it.
//!
//! A moment at which nothing has changed is handled on the caller's thread, in a few system calls. All other work is
//! done on a thread of its own, so that the caller can stop waiting.

mod coverage;
mod work;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use longhaul_system::heap;
use longhaul_worktree::{View, ViewOptions};
use parking_lot::{Mutex, MutexGuard};

use crate::calls::{CallInfo, Ending, SessionName};
use crate::copies::Copies;
use crate::error::{CheckpointError, Result};
use crate::history::Checkpoint;
use crate::recorder::Recorder;
use crate::vault::Vault;

/// Nobody waits longer than this for a checkpoint.
const PATIENCE: Duration = Duration::from_secs(3);
/// How often the project is looked at while a call waits at a prompt, if it is watched and if it is not.
const PROMPT_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(2)];
/// After work that took this long, the memory that it used is given back.
const LONG_WORK: Duration = Duration::from_millis(30);

/// A point in a session at which the project is looked at.
pub enum Moment {
    /// Somebody is about to rely on the view.
    Look,
    /// A call is about to be judged. This is the one moment that also waits for large copies.
    Proposal,
    /// A call goes ahead.
    Begin(Box<CallInfo>),
    /// The call with this key has ended, or will get no result.
    End { key: String, ending: Ending },
    /// A call has ended whose beginning this tracker did not see, because the daemon was started anew.
    EndOfUnseen(Box<CallInfo>),
    /// The session has ended, and its calls with it.
    Leave(i64),
}

/// A moment, with the session that it is of.
type Queued = (Moment, Option<SessionName>);

/// Follows one project. With no vault it keeps only the view, and for a root that holds the home folder only the files
/// that calls name.
pub struct Tracker {
    root: PathBuf,
    options: ViewOptions,
    vault: Option<Arc<Vault>>,
    /// It is called with each checkpoint that turns out to have losses, possibly after the caller has stopped waiting.
    on_loss: Box<dyn Fn(&Checkpoint) + Send + Sync>,
    view: OnceLock<Arc<Mutex<View>>>,
    copies: OnceLock<Arc<Copies>>,
    /// Whoever holds this does the work, one moment after the other. It is `None` until the project has been opened.
    pub(crate) recorder: Mutex<Option<Recorder>>,
    /// The moments that wait for the thread, in order.
    queue: Mutex<Vec<Queued>>,
    predecessors: Mutex<Vec<Arc<Self>>>,
    is_closed: AtomicBool,
    busy_since: Mutex<Option<Instant>>,
    /// The keys of the calls that wait at a prompt.
    prompted: Mutex<HashSet<String>>,
}

impl Tracker {
    /// A tracker that has not looked at anything yet. `root` must be absolute, and without links.
    pub fn new(
        root: &Path,
        options: ViewOptions,
        vault: Option<Arc<Vault>>,
        on_loss: Box<dyn Fn(&Checkpoint) + Send + Sync>,
    ) -> Arc<Self> {
        Arc::new(Self {
            root: root.to_owned(),
            options,
            vault,
            on_loss,
            view: OnceLock::new(),
            copies: OnceLock::new(),
            recorder: Mutex::default(),
            queue: Mutex::default(),
            predecessors: Mutex::default(),
            is_closed: AtomicBool::new(false),
            busy_since: Mutex::default(),
            prompted: Mutex::default(),
        })
    }

    /// The root of the project.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether the root is too wide to be a project: it holds the home folder, or is a place for everybody's files.
    pub fn is_too_wide(&self) -> bool {
        self.options.is_too_wide(&self.root)
    }

    /// The view, as of the last moment that was handled.
    pub fn view(&self) -> Option<Arc<Mutex<View>>> {
        self.view.get().cloned()
    }

    /// Handles a moment of the `witness` session, and waits until what has changed is recorded: for up to 3 seconds,
    /// and not beyond `latest`.
    ///
    /// When that time is over the work goes on, and whatever changes meanwhile may be missed.
    pub fn reach(
        self: &Arc<Self>,
        moment: Moment,
        witness: Option<SessionName>,
        latest: Option<Instant>,
    ) -> Result<()> {
        let deadline = latest.into_iter().fold(Instant::now() + PATIENCE, Instant::min);
        let is_before_a_change = matches!(moment, Moment::Proposal);
        let is_next = |recorder: &MutexGuard<Option<Recorder>>| {
            self.queue.lock().is_empty() && self.has_little_to_do(recorder.as_ref(), &moment)
        };
        match self.recorder.try_lock().filter(is_next) {
            Some(mut recorder) => self.handle(&mut recorder, moment, witness.as_ref(), false)?,
            None => {
                self.queue.lock().push((moment, witness));
                // Work that has outlasted one caller's patience does not get that of every later one too.
                let deadline =
                    self.busy_since.lock().map_or(deadline, |since| deadline.min(since + PATIENCE));
                let outcome = self
                    .work_in_background()?
                    .recv_timeout(deadline.saturating_duration_since(Instant::now()));
                outcome.unwrap_or(Err(CheckpointError::TooSlow))?;
            }
        }
        // A copy that is not done in time stays a gap, which is told by itself.
        if let Some(copies) = self.copies.get().filter(|_| is_before_a_change) {
            copies.wait(PATIENCE, deadline);
        }
        Ok(())
    }

    /// Opens the project in the background, so that the first call need not wait for that.
    pub fn prepare(self: &Arc<Self>, witness: SessionName) {
        self.queue.lock().push((Moment::Look, Some(witness)));
        // The next moment meets the same failure, and tells of it.
        _ = self.work_in_background();
    }

    /// Keeps looking at the project until the call with this key ends, because the person may go on working while its
    /// prompt is open.
    pub fn watch_during_prompt(self: &Arc<Self>, key: &str) {
        let mut prompted = self.prompted.lock();
        let is_first = prompted.is_empty();
        prompted.insert(key.to_owned());
        let tracker = Arc::downgrade(self);
        let watch = move || {
            while let Some(tracker) = tracker.upgrade().filter(|tracker| !tracker.prompted.lock().is_empty())
            {
                // The call's own end meets the same failure, and tells of it.
                _ = tracker.reach(Moment::Look, None, None);
                let pause = PROMPT_PAUSES[usize::from(!tracker.is_watched())];
                drop(tracker);
                thread::sleep(pause);
            }
        };
        if is_first && thread::Builder::new().name("prompt".to_owned()).spawn(watch).is_err() {
            prompted.clear();
        }
    }

    /// Has an earlier tracker of the same project closed before this one opens.
    pub fn succeed(&self, earlier: Arc<Self>) {
        self.predecessors.lock().push(earlier);
    }

    /// Drops the copies that wait, and closes the project's record.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        self.prompted.lock().clear();
        self.recorder.lock().take();
    }

    pub(crate) fn data_folder(&self) -> Option<&Path> {
        Some(&self.vault.as_ref()?.folders.data)
    }

    /// Whether changes at this absolute path are found by the view.
    pub(crate) fn follows(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && !self.is_too_wide()
    }

    fn is_watched(&self) -> bool {
        self.view.get().and_then(|view| view.try_lock()).is_none_or(|view| view.why_not_watched().is_none())
    }

    /// Whether the moment can be handled without looking at the disk or copying anything.
    fn has_little_to_do(&self, recorder: Option<&Recorder>, moment: &Moment) -> bool {
        let is_open =
            (self.view.get().is_some() || self.is_too_wide()) && recorder.is_some() == self.vault.is_some();
        let mut calls = recorder.into_iter().flat_map(|recorder| &recorder.calls);
        let (call, is_light) = match moment {
            Moment::Look | Moment::Proposal => (None, true),
            Moment::Begin(call) => (Some(&**call), call.at_risk.iter().all(|path| self.follows(path))),
            Moment::End { key, .. } => match calls.find(|call| call.info.key == *key) {
                Some(call) => (Some(&call.info), call.checkpoint.id == 0),
                None => (None, true),
            },
            Moment::EndOfUnseen(_) | Moment::Leave(_) => (None, false),
        };
        let Some(view) = self.view.get() else { return is_open && is_light };
        let Some(mut view) = view.try_lock() else { return false };
        // Where every look is a scan, the one before the call's verdict has to do.
        let needs_no_look = view.why_not_watched().is_some() && matches!(moment, Moment::Begin(_));
        let named =
            call.iter().flat_map(|call| &call.named).filter_map(|path| path.strip_prefix(&self.root).ok());
        let is_current =
            needs_no_look || !view.is_behind(named) && !recorder.is_some_and(Recorder::is_behind);
        is_open && is_light && is_current
    }

    fn work_in_background(self: &Arc<Self>) -> Result<mpsc::Receiver<Result<()>>> {
        let (tracker, (done, outcome)) = (self.clone(), mpsc::sync_channel(1));
        let work = move || {
            let mut recorder = tracker.recorder.lock();
            let began = *tracker.busy_since.lock().insert(Instant::now());
            let moments = std::mem::take(&mut *tracker.queue.lock());
            let outcome = tracker.work(&mut recorder, moments);
            *tracker.busy_since.lock() = None;
            drop(recorder);
            // The caller may have stopped waiting.
            _ = done.send(outcome);
            if began.elapsed() > LONG_WORK {
                heap::give_back();
            }
        };
        let started = thread::Builder::new().name("tracker".to_owned()).spawn(work);
        started.map(|_| outcome).map_err(|source| CheckpointError::File { path: self.root.clone(), source })
    }
}
