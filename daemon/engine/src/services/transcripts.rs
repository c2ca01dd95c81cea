//! Follows each session's transcript, for who wrote each prompt and for whatever no hook reported.

mod branches;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use branches::CommonPast;
use longhaul_config::Config;
use longhaul_facts::AbsentMachine;
use longhaul_hosts::adapter;
use longhaul_hosts::transcript::{PausedReader, Reader};
use longhaul_record::{Audience, Descent, Move, Report, ReportKind, SessionHead, Start};
use longhaul_session::{Session, Source, World, is_same_event};

use super::configs::Configs;
use super::sessions::SessionHandle;
use super::storage::Storage;
use crate::locks::TranscriptLock;
use crate::threads::in_background;
use crate::world::{Place, with_world};

/// After this long the rest of a transcript is read in the background, so that no hook misses its deadline.
const TIME_LIMIT: Duration = Duration::from_millis(2_500);
/// The host writes a prompt to its transcript a moment after the hook. A call that depends on it waits this long.
const PROMPT_WAIT: Duration = Duration::from_secs(1);
const POLL_TIME: Duration = Duration::from_millis(10);
/// How many bytes of transcript go into one transaction.
const BATCH_SIZE: u64 = 256 << 10;

pub(crate) struct Transcripts {
    storage: Arc<Storage>,
    configs: Arc<Configs>,
    home: PathBuf,
}

/// For each session: the reader of its transcript, as the last reading left it.
#[derive(Default)]
struct LastReader(TranscriptLock<Option<PausedReader>>);

impl Transcripts {
    pub(crate) fn new(storage: &Arc<Storage>, configs: &Arc<Configs>, home: &Path) -> Arc<Self> {
        Arc::new(Self { storage: storage.clone(), configs: configs.clone(), home: home.to_owned() })
    }

    /// Reads what is new in the session's transcript.
    pub(crate) fn catch_up(self: &Arc<Self>, session: &Arc<SessionHandle>) {
        self.catch_up_to(session, None);
    }

    /// Reads as much of the transcript as is needed to answer this report of a hook.
    pub(crate) fn catch_up_for(self: &Arc<Self>, session: &Arc<SessionHandle>, report: &Report) {
        match &report.kind {
            ReportKind::CallProposed(_) => self.catch_up_with_authors(session, Some(report)),
            ReportKind::Stopping { .. } if session.lock().has_unconfirmed_goal_command() => {
                self.catch_up_with_authors(session, Some(report))
            }
            // These come before the hook for the agent's reply, which the transcript would show as missed.
            ReportKind::Usage(_) | ReportKind::BetweenRequests { .. } => {}
            // The hook must tell of a compaction first, so that the model's notes cover what came before it.
            ReportKind::Summarised { summary } if !session.lock().state.knows_summary(summary) => {}
            // A fresh session has no past, and the host gives one that is ending no time.
            ReportKind::Started(Start::Fresh) | ReportKind::Ended { .. } => {}
            _ => self.catch_up_to(session, Some(report)),
        }
    }

    /// Like [`Self::catch_up`], but also waits a moment for the author of a prompt that could change a verdict.
    pub(crate) fn catch_up_with_authors(
        self: &Arc<Self>,
        session: &Arc<SessionHandle>,
        hooked: Option<&Report>,
    ) {
        self.catch_up_to(session, hooked);
        let Some(prompt) = session.lock().prompt_to_await() else { return };
        let began = Instant::now();
        while session.lock().is_prompt_unmatched(prompt) && began.elapsed() < PROMPT_WAIT {
            std::thread::sleep(POLL_TIME);
            self.catch_up_to(session, hooked);
        }
    }

    /// Stops before the entry of `hooked`, the report that is being answered, and leaves that event to its hook.
    fn catch_up_to(self: &Arc<Self>, session: &Arc<SessionHandle>, hooked: Option<&Report>) {
        let last_reader = session.extension::<LastReader>();
        let Some(mut paused) = last_reader.0.try_lock_for(TIME_LIMIT) else { return };
        if session.lock().is_catching_up
            || self.read(session, hooked, &mut paused, Some(Instant::now() + TIME_LIMIT))
        {
            return;
        }
        let (this, handle) = (self.clone(), session.clone());
        let mut session = session.lock();
        session.is_catching_up = in_background("catch-up", move || this.read_the_rest(&handle));
        let notice =
            "Longhaul is reading this long session's past. A rule from it applies once it has been read.";
        session.log.notify(Audience::Person, notice);
    }

    fn read_the_rest(&self, session: &SessionHandle) {
        self.storage.archive_queue.without_indexing(|| self.read(session, None, &mut None, None));
        self.storage.wake_chores();
        session.change(|session| {
            session.is_catching_up = false;
            session.state.set_owed(session.state.cut_at() > 0);
            session.log.notify(Audience::Person, "Longhaul has read this session's past.");
        });
    }

    /// Returns whether it came to the end before the `deadline`.
    fn read(
        &self,
        handle: &SessionHandle,
        hooked: Option<&Report>,
        paused: &mut Option<PausedReader>,
        deadline: Option<Instant>,
    ) -> bool {
        let head = handle.head();
        let Some(path) = &head.transcript else { return true };
        let Some(mut reader) = Reader::resume(adapter(head.host), path, head.bookmark, paused) else {
            return true;
        };
        let config = self.configs.of(&head.project).config;
        // A fork's transcript starts with a copy of its parent's, whose effects the fork has inherited already.
        let is_new_fork =
            head.descent == Some(Descent::Fork) && head.parent.is_some() && head.bookmark.offset == 0;
        let mut copied = is_new_fork.then(CommonPast::default);
        let mut stored_up_to = head.bookmark.offset;
        let mut is_in_time = true;
        while is_in_time && let Some(entries) = reader.next() {
            if hooked.is_some_and(|hooked| entries.iter().any(|entry| is_same_event(hooked, entry))) {
                break;
            }
            let mut session = handle.lock();
            for entry in entries {
                self.take_entry(&mut session, with_absolute_cwd(entry, &head), &mut copied, &config);
            }
            session.log.head.bookmark = reader.bookmark();
            if reader.bookmark().offset.saturating_sub(stored_up_to) > BATCH_SIZE {
                stored_up_to = reader.bookmark().offset;
                self.storage.write(session.take_changes());
            }
            // The copy is read to its end whatever the time, since a later reading could not tell it from the rest.
            let is_late = copied.is_none() && deadline.is_some_and(|deadline| Instant::now() >= deadline);
            is_in_time = !is_late && !session.is_purged;
            session.let_others_in();
        }

        let mut session = handle.lock();
        if let Some(copied) = copied {
            copied.start_fork(&mut session, self.storage.record());
        }
        if is_in_time {
            session.state.resume(i64::MAX);
        }
        let bookmark = reader.bookmark();
        // The file was replaced by a shorter one, and the reader has started again.
        if bookmark.offset < head.bookmark.offset {
            session.log.head.bookmark = bookmark;
        }
        if bookmark.skipped > head.bookmark.skipped {
            tracing::warn!(session = head.id, lines = bookmark.skipped, "skipped lines of a transcript");
        }
        *paused = reader.pause(path);
        // A hook stores the session a moment later anyway.
        if hooked.is_none() {
            self.storage.write(session.take_changes());
        }
        is_in_time
    }

    fn take_entry(
        &self,
        session: &mut Session,
        entry: Report,
        copied: &mut Option<CommonPast>,
        config: &Arc<Config>,
    ) {
        if session.confirm(&entry, &config.for_session(entry.host)) {
            // The first entry that a hook has reported is the first of the fork's own.
            if let Some(copied) = copied.take() {
                copied.start_fork(session, self.storage.record());
            }
        } else if let Some(copied) = copied {
            copied.add(entry.kind);
        } else {
            // A panic is logged, and the entry skipped. Stopping here would mean failing on it at every later call.
            _ = catch_unwind(AssertUnwindSafe(|| self.apply_past(session, &entry, Source::Missed, config)));
        }
    }

    /// Gives the state of the branch that the person has gone to in the conversation's tree.
    ///
    /// The rules and the taint stay as they are, since only a person ends those.
    pub(crate) fn switch_branch(
        &self,
        session: &mut Session,
        report: &Report,
        to: &Move,
        config: &Arc<Config>,
    ) {
        CommonPast::before(to).rewind(session, report, self.storage.record());
        for entry in &to.onward {
            self.apply_past(session, entry, Source::Revisited, config);
        }
    }

    fn apply_past(&self, session: &mut Session, entry: &Report, source: Source, config: &Arc<Config>) {
        let SessionHead { project, transcript, .. } = session.head().clone();
        let transcript = transcript.as_deref().map(|file| (entry.host, file));
        let place = Place {
            project: &project,
            home: &self.home,
            variables: &BTreeMap::new(),
            transcript,
            trees: None,
            tree: None,
        };
        with_world(place, config, |world| {
            // The disk has moved on since the call, and asking git about each old call would take hours.
            let world = World { facts: &AbsentMachine::new(&project), ..*world };
            session.examine_and_apply(entry, source, &world, &config.for_session(entry.host));
        });
    }
}

/// Some transcripts give an entry no folder, or one that is relative to the project.
fn with_absolute_cwd(mut entry: Report, head: &SessionHead) -> Report {
    entry.cwd =
        if entry.cwd.as_os_str().is_empty() { head.cwd.clone() } else { head.project.join(&entry.cwd) };
    entry
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, rules_of};

    #[test]
    fn a_prompt_that_the_hooks_missed_is_applied_and_one_that_they_reported_is_not_applied_again() {
        let fixture = Fixture::new();
        let session = fixture.types("s", "Never push to main.");
        let line = |text: &str| {
            let message = json!({"role": "user", "content": text});
            format!(
                "{}\n",
                json!({"type": "user", "sessionId": "s", "origin": {"kind": "human"}, "message": message})
            )
        };
        let file = fixture.folders.home.join("s.jsonl");
        std::fs::write(&file, line("Never push to main.") + &line("Never edit vendor/.")).unwrap();
        session.lock().log.head.transcript = Some(file);

        let transcripts = Transcripts::new(&fixture.storage, &fixture.configs, &fixture.folders.home);
        for _ in 0..2 {
            transcripts.catch_up(&session);
        }
        assert_eq!(rules_of(&session), ["Never push to main.", "Never edit vendor/."]);
        assert_eq!(fixture.storage.record().prompts(session.id).unwrap().len(), 2);
    }
}
