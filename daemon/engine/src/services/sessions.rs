//! Finds a session in memory or in the store, or begins it.

mod handle;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use handle::SessionHandle;
use longhaul_facts::{head_commit, project_of};
use longhaul_record::{Event, Host, Needle, Report, SessionHead};
use longhaul_session::{Common, Session};
use longhaul_system::clock;
use longhaul_system::files::real;
use longhaul_system::process::Process;
use parking_lot::Mutex;

use super::agents::{id_of, is_running};
use super::storage::Storage;
use crate::error::{EngineError, Result};
use crate::locks::CacheLock;

/// More sessions than this stay in memory only while they are in use, or cannot be stored.
const CACHE_LIMIT: usize = 32;
/// This many sessions always stay in memory.
const ALWAYS_CACHED: usize = 6;
/// Any other leaves when it has no open call, and other sessions have been looked up this often since it was.
const IDLE_LOOK_UPS: u64 = 2000;
/// How long a session whose agent is not known counts as live after its last event, in milliseconds.
const QUIET_LIMIT: i64 = 30 * 60 * 1000;
/// How often, and after what pause, [`Sessions::while_unloaded`] tries again for a session that is in use.
const UNLOADING_TRIES: usize = 200;
const UNLOADING_PAUSE: Duration = Duration::from_millis(10);
/// How many sessions [`Sessions::lineage`] goes back.
const LINEAGE_LIMIT: usize = 8;

pub(crate) struct Sessions {
    storage: Arc<Storage>,
    common: Arc<Common>,
    cache: CacheLock<Cache>,
    /// What could not be read of the sessions that have been loaded.
    warnings: Mutex<BTreeSet<String>>,
}

#[derive(Default)]
struct Cache {
    /// Each session by its host and name, with the value that `look_ups` had at its latest look-up.
    sessions: HashMap<(Host, String), (Arc<SessionHandle>, u64)>,
    look_ups: u64,
}

/// Names the session whose id starts with `id`, or without an id, the newest one in the work tree of `cwd`.
#[derive(Debug, Clone, Default)]
pub struct Selector {
    pub id: Option<String>,
    pub cwd: PathBuf,
}

/// Whether the session's agent may still be at work.
pub(crate) fn is_live(head: &SessionHead) -> bool {
    !head.ended && head.agent.map_or(clock::now() - head.seen_at < QUIET_LIMIT, is_running)
}

impl Sessions {
    pub(crate) fn new(storage: &Arc<Storage>, common: Arc<Common>) -> Arc<Self> {
        Arc::new(Self {
            storage: storage.clone(),
            common,
            cache: CacheLock::default(),
            warnings: Mutex::default(),
        })
    }

    /// What all sessions share.
    pub(crate) fn common(&self) -> &Common {
        &self.common
    }

    /// The session that a hook reports on, and whether this report has begun it.
    pub(crate) fn find_or_begin(&self, report: &Report) -> Result<(Arc<SessionHandle>, bool)> {
        let record = self.storage.record();
        let mut is_new = false;
        let session = self.cached_or(report.host, &report.session, || {
            if let Some(head) = record.session_named(report.host, &report.session)? {
                return self.restore(head);
            }
            is_new = true;
            let project = project_of(report.project.as_ref().unwrap_or(&report.cwd));
            let mut session = Session::begin(report, project, &self.common);
            let head = &mut session.log.head;
            head.base = head_commit(&head.project);
            // What a purge has erased must not come back from the transcript.
            head.bookmark = record.bookmark_of_purged(report.host, &report.session)?.unwrap_or_default();
            Ok(session)
        })?;
        Ok((session, is_new))
    }

    /// The session with this head.
    pub(crate) fn load(&self, head: &SessionHead) -> Result<Arc<SessionHandle>> {
        // The stored head may have changed since the caller read it.
        let restore =
            || self.restore(self.storage.record().session(head.id)?.unwrap_or_else(|| head.clone()));
        self.cached_or(head.host, &head.name, restore)
    }

    /// The session with this id of ours.
    pub(crate) fn get(&self, id: i64) -> Result<Arc<SessionHandle>> {
        if let Some(session) = self.in_memory().into_iter().find(|session| session.id == id) {
            return Ok(session);
        }
        let head = self.storage.record().session(id)?;
        self.load(&head.ok_or_else(|| EngineError::NotFound("its session is gone".into()))?)
    }

    /// The head of the session with this id of ours. The session is not loaded for that.
    pub(crate) fn head_of(&self, id: i64) -> Option<SessionHead> {
        let in_memory = self.in_memory().into_iter().find(|session| session.id == id);
        in_memory.map(|session| session.head()).or_else(|| self.storage.record().session(id).ok()?)
    }

    /// The session that a command only looks at. Without an id, that is the newest one.
    pub(crate) fn select(&self, selector: &Selector) -> Result<Arc<SessionHandle>> {
        self.select_among(selector, false)
    }

    /// The session that a command is to change. It fails rather than guess between several live ones.
    pub(crate) fn select_to_change(&self, selector: &Selector) -> Result<Arc<SessionHandle>> {
        self.select_among(selector, true)
    }

    /// The session whose id starts with `prefix`.
    pub(crate) fn select_by_id(&self, prefix: &str) -> Result<Arc<SessionHandle>> {
        self.select(&Selector { id: Some(prefix.to_owned()), ..Selector::default() })
    }

    fn select_among(&self, selector: &Selector, all_live: bool) -> Result<Arc<SessionHandle>> {
        let mut found = match &selector.id {
            Some(prefix) => self.storage.record().sessions_starting_with(prefix.trim())?,
            None => self.storage.record().sessions_around(&real(&selector.cwd))?,
        };
        match &selector.id {
            Some(id) if found.iter().any(|head| head.name == *id) => found.retain(|head| head.name == *id),
            Some(_) => {}
            None if all_live && found.iter().any(is_live) => found.retain(is_live),
            None => found.truncate(1),
        }
        match (found.as_slice(), &selector.id) {
            ([only], _) => self.load(only),
            ([], Some(id)) => Err(EngineError::NotFound(format!(
                "no session's id starts with `{id}`; `longhaulctl status` lists them"
            ))),
            ([], None) => Err(EngineError::NotFound(format!(
                "no session has worked in {}; start your agent there, or name a session with --session",
                selector.cwd.display()
            ))),
            (several, _) => {
                let names: Vec<_> = several.iter().take(5).map(|head| head.name.as_str()).collect();
                let (count, names) = (several.len(), names.join(", "));
                Err(EngineError::Invalid(format!(
                    "{count} sessions could be meant ({names}); name one with --session"
                )))
            }
        }
    }

    /// The newest session whose hooks this agent has run.
    pub(crate) fn latest_of(&self, agent: Option<&Process>) -> Result<Option<SessionHead>> {
        let Some(agent) = agent else { return Ok(None) };
        Ok(self.storage.record().latest_session_of(id_of(agent))?)
    }

    /// The session, its parent, and so on.
    pub(crate) fn lineage(&self, session: &SessionHandle) -> Vec<SessionHead> {
        let parent = |head: &SessionHead| self.storage.record().session(head.parent?).ok()?;
        std::iter::successors(Some(session.head()), parent).take(LINEAGE_LIMIT).collect()
    }

    /// The event with this id, if it belongs to the session or to one of its ancestors.
    pub(crate) fn event_in_lineage(&self, session: &SessionHandle, id: Option<i64>) -> Result<Option<Event>> {
        let Some(id) = id else { return Ok(None) };
        let event = self.storage.record().event(id)?;
        Ok(event.filter(|event| self.lineage(session).iter().any(|head| head.id == event.session)))
    }

    /// Every session that is in memory. These may be ahead of the store.
    pub(crate) fn in_memory(&self) -> Vec<Arc<SessionHandle>> {
        self.cache.lock().sessions.values().map(|(session, _)| session.clone()).collect()
    }

    /// Takes a session out of memory.
    pub(crate) fn unload(&self, head: &SessionHead) {
        self.cache.lock().sessions.remove(&(head.host, head.name.clone()));
    }

    /// Lets `edit` change a stored session, which nobody can load meanwhile. Every hook waits, so it must be brief.
    ///
    /// Returns false, and does nothing, if the session is in use or has been active since `head` was read.
    pub(crate) fn while_unloaded(
        &self,
        head: &SessionHead,
        edit: impl FnOnce(SessionHead) -> Result<()>,
    ) -> Result<bool> {
        let key = (head.host, head.name.clone());
        for _ in 0..UNLOADING_TRIES {
            let mut cache = self.cache.lock();
            if cache.sessions.get(&key).is_some_and(|(session, _)| is_in_use(session)) {
                // A command that only looks at the session soon lets go of it.
                drop(cache);
                std::thread::sleep(UNLOADING_PAUSE);
                continue;
            }
            let unchanged = self.storage.record().session(head.id)?.filter(|now| now.seen_at == head.seen_at);
            let Some(stored) = unchanged.filter(|_| !self.storage.is_failing()) else { break };
            cache.sessions.remove(&key);
            edit(stored)?;
            return Ok(true);
        }
        Ok(false)
    }

    /// What could not be read of the sessions that have been loaded.
    pub(crate) fn warnings(&self) -> BTreeSet<String> {
        self.warnings.lock().clone()
    }

    /// Drops the warnings that quote a purged string.
    pub(crate) fn erase_warnings(&self, needle: &Needle) {
        self.warnings.lock().retain(|warning| !needle.is_in(warning));
    }

    fn restore(&self, head: SessionHead) -> Result<Session> {
        let mut stored = self.storage.record().load(head.id, clock::now())?;
        let unreadable = std::mem::take(&mut stored.unreadable);
        let mut session = Session::restore(head, stored, &self.common);
        if !unreadable.is_empty() {
            tracing::error!(session = session.head().id, "a part of the record could not be read");
            self.warnings.lock().insert(session.go_on_without(&unreadable));
            self.storage.write(session.take_changes());
        }
        Ok(session)
    }

    fn cached_or(
        &self,
        host: Host,
        name: &str,
        make: impl FnOnce() -> Result<Session>,
    ) -> Result<Arc<SessionHandle>> {
        let mut cache = self.cache.lock();
        cache.look_ups += 1;
        let now = cache.look_ups;
        let key = (host, name.to_owned());
        if let Some((session, looked_up)) = cache.sessions.get_mut(&key) {
            *looked_up = now;
            return Ok(session.clone());
        }
        if !self.storage.is_failing() {
            cache.make_room();
        }
        let session = SessionHandle::new(make()?, &self.storage);
        cache.sessions.insert(key, (session.clone(), now));
        Ok(session)
    }
}

/// Whether anything but the cache refers to the session.
fn is_in_use(session: &Arc<SessionHandle>) -> bool {
    Arc::strong_count(session) > 1
}

impl Cache {
    /// Unloads sessions, least recently used first. Only unused ones are locked, so this never waits.
    fn make_room(&mut self) {
        while self.sessions.len() >= ALWAYS_CACHED {
            let is_full = self.sessions.len() >= CACHE_LIMIT;
            let may_leave = |(session, looked_up): &(Arc<SessionHandle>, u64)| {
                let is_idle =
                    || self.look_ups - looked_up > IDLE_LOOK_UPS && session.lock().open_calls.is_empty();
                !is_in_use(session) && (is_full || is_idle())
            };
            let leaving = self.sessions.iter().filter(|(_, entry)| may_leave(entry));
            let Some((oldest, _)) = leaving.min_by_key(|(_, (_, looked_up))| *looked_up) else { return };
            self.sessions.remove(&oldest.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, rules_of};

    #[test]
    fn a_session_that_has_left_memory_comes_back_with_its_rules() {
        let fixture = Fixture::new();
        let id = fixture.types("first", "Never push to main.").id;
        for number in 0..CACHE_LIMIT {
            fixture.types(&format!("other-{number}"), "Go on.");
        }
        assert!(fixture.sessions.in_memory().iter().all(|session| session.id != id));
        assert_eq!(rules_of(&fixture.sessions.get(id).unwrap()), ["Never push to main."]);
    }

    #[test]
    fn a_command_that_changes_a_session_does_not_guess_between_two() {
        let fixture = Fixture::new();
        fixture.types("one", "Go on.");
        fixture.types("two", "Go on.");
        let here = Selector { id: None, cwd: fixture.project.clone() };
        assert_eq!(fixture.sessions.select(&here).unwrap().name, "two");
        assert!(matches!(fixture.sessions.select_to_change(&here), Err(EngineError::Invalid(_))));
        assert_eq!(fixture.sessions.select_by_id("on").unwrap().name, "one");
    }
}
