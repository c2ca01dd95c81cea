//! The calls that are under way in a project, and which of them a change is put down to.

use std::path::{Path, PathBuf};

use crate::history::{Cause, Checkpoint, FileChange, Step};

/// Longhaul's number for a session, and the host's id for it.
pub type SessionName = (i64, String);

type PathTest = Box<dyn Fn(&Path) -> bool + Send + Sync>;
type RuleTest = Box<dyn Fn(&Path, &FileChange) -> Option<String> + Send + Sync>;

/// What a tracker is told of a call that goes ahead. All paths are absolute.
pub struct CallInfo {
    /// Pairs the call with its result.
    pub key: String,
    pub session: Option<SessionName>,
    pub cause: Cause,
    /// The files and folders that it is read to change.
    pub named: Vec<PathBuf>,
    /// Those of them, and the folders that it searches, in which it may replace or delete something.
    pub at_risk: Vec<PathBuf>,
    /// Those of them whose change destroys nothing: it is an edit or a move, or the verdict found no work there.
    pub harmless: Vec<PathBuf>,
    /// It runs programs, so it may change what it does not name.
    pub runs_programs: bool,
    /// Those programs are not known only to look, as `ls` is.
    pub is_likely_writer: bool,
    /// Commits that it leaves behind are a loss. They are not when the verdict saw that they were the session's own.
    pub may_lose_commits: bool,
    pub cannot_be_undone: Vec<String>,
    /// Whether a path is in the `scratch` region, where nothing is work.
    pub is_scratch: PathTest,
    /// Whether a path is in the `secrets` region, where a single word can be the whole work.
    pub is_secret: PathTest,
    /// The id of a rule that forbids a change, which it is given with an absolute path.
    pub rule_against: RuleTest,
}

/// How a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Ran {
        /// When it began to run, in milliseconds since 1970, if it waited at a prompt before that.
        began: Option<i64>,
        /// It has left a program running.
        goes_on: bool,
    },
    /// It never ran, so whatever changed meanwhile is the person's.
    Declined,
    /// It had no result. It may have been interrupted, or declined without a word.
    Unknown,
}

/// A call that has had no result yet.
pub(crate) struct OpenCall {
    pub(crate) info: CallInfo,
    pub(crate) checkpoint: Checkpoint,
    /// Its steps so far, each with its id and its time.
    pub(crate) steps: Vec<(i64, i64, Step)>,
}

impl CallInfo {
    /// A call of which nothing is known but that it may change anything.
    pub fn new(key: String, session: Option<SessionName>, cause: Cause) -> Self {
        Self {
            key,
            session,
            cause,
            named: Vec::new(),
            at_risk: Vec::new(),
            harmless: Vec::new(),
            runs_programs: true,
            is_likely_writer: true,
            may_lose_commits: true,
            cannot_be_undone: Vec::new(),
            is_scratch: Box::new(|_| false),
            is_secret: Box::new(|_| false),
            rule_against: Box::new(|_, _| None),
        }
    }

    pub(crate) fn session_id(&self) -> Option<i64> {
        self.session.as_ref().map(|(id, _)| *id)
    }

    /// Whether it names the path or a folder above it, which must be in `self.named` in sorted order.
    pub(crate) fn names(&self, path: &Path) -> bool {
        is_under_any(&self.named, path)
    }

    /// Whether it names something in this folder, which it may have made or emptied for that.
    pub(crate) fn names_something_in(&self, folder: &Path) -> bool {
        let later = self.named.get(self.named.partition_point(|named| named.as_path() < folder));
        later.is_some_and(|named| named.starts_with(folder))
    }
}

impl OpenCall {
    pub(crate) fn new(mut info: CallInfo, at: i64) -> Self {
        info.named.sort();
        info.harmless.sort();
        let mut checkpoint = Checkpoint::new(at, info.session.clone(), info.cause.clone());
        checkpoint.cannot_be_undone.clone_from(&info.cannot_be_undone);
        Self { info, checkpoint, steps: Vec::new() }
    }
}

/// Whether `path` or a folder above it is among the `sorted` paths.
pub(crate) fn is_under_any(sorted: &[PathBuf], path: &Path) -> bool {
    path.ancestors().any(|path| sorted.binary_search_by(|listed| listed.as_path().cmp(path)).is_ok())
}

/// The position of the call to put a change down to, and whether that call names the path.
///
/// A watcher cannot say who wrote. Of the calls that could have, the last in the list is taken.
pub(crate) fn suspect(calls: &[OpenCall], path: Option<&Path>, is_folder: bool) -> Option<(usize, bool)> {
    let names_it = |call: &OpenCall| {
        path.is_some_and(|path| call.info.names(path) || is_folder && call.info.names_something_in(path))
    };
    let naming = calls.iter().rposition(names_it).map(|at| (at, true));
    let likely = || calls.iter().rposition(|call| call.info.runs_programs && call.info.is_likely_writer);
    let possible = || calls.iter().rposition(|call| call.info.runs_programs);
    naming.or_else(|| likely().or_else(possible).map(|at| (at, false)))
}
