//! Follows a session's transcript, for who wrote each prompt and for whatever no hook reported.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use longhaul_config::Config;
use longhaul_effects::Surroundings;
use longhaul_facts::{AbsentMachine, SecretValues};
use longhaul_hosts::adapter;
use longhaul_hosts::transcript::{PausedReader, Reader};
use longhaul_record::{Audience, Descent, Report, ReportKind};

use crate::Engine;
use crate::branches::Trunk;
use crate::session::{Ending, Session, is_same_happening};
use crate::sessions::Shared;

/// After this the rest is read in the background, so that no hook misses its deadline.
const TIME_LIMIT: Duration = Duration::from_millis(2_500);
/// The host writes a prompt to its transcript a moment after the hook. A call that depends on it waits this long.
const PROMPT_WAIT: Duration = Duration::from_secs(1);
const POLL_TIME: Duration = Duration::from_millis(10);
/// How many bytes of transcript go into one transaction.
const BATCH_SIZE: u64 = 256 << 10;

impl Engine {
    /// Reads what is new. `hooked` is the report that is being answered, which is left to its hook.
    pub(crate) fn catch_up(&self, shared: &Shared, hooked: Option<&Report>) {
        let follower = Some(shared.lock())
            .filter(|session| !session.is_far_behind)
            .map(|session| session.follower.clone());
        let Some(mut parked) = follower.as_ref().and_then(|follower| follower.try_lock_for(TIME_LIMIT))
        else {
            return;
        };
        if shared.lock().is_far_behind
            || self.read_on(shared, hooked, &mut parked, Some(Instant::now() + TIME_LIMIT))
        {
            return;
        }
        let session = shared.clone();
        let mut held = shared.lock();
        held.is_far_behind =
            self.in_background("catch-up", move |engine| engine.finish_catching_up(&session)).is_ok();
        held.notify(
            Audience::Person,
            "Longhaul is reading this long session's past. A rule from it applies once it has been read.",
        );
    }

    /// Also waits a moment for the author of a prompt that could change a verdict.
    pub(crate) fn catch_up_before_call(&self, shared: &Shared, hooked: Option<&Report>) {
        self.catch_up(shared, hooked);
        let (awaited, began) = (shared.lock().prompt_to_await(), Instant::now());
        while awaited.is_some_and(|event| shared.lock().is_sighted(event)) && began.elapsed() < PROMPT_WAIT {
            std::thread::sleep(POLL_TIME);
            self.catch_up(shared, hooked);
        }
    }

    fn finish_catching_up(&self, shared: &Shared) {
        let reading = self.catching_up.read();
        self.read_on(shared, None, &mut None, None);
        drop(reading);
        self.keeper.wake_chores();
        self.change(shared, |session| {
            session.is_far_behind = false;
            session.state.set_owed(session.state.cut_at() > 0);
            session.notify(Audience::Person, "Longhaul has read this session's past.");
        });
    }

    /// Returns whether it came to the end in time.
    fn read_on(
        &self,
        shared: &Shared,
        hooked: Option<&Report>,
        parked: &mut Option<PausedReader>,
        deadline: Option<Instant>,
    ) -> bool {
        let head = shared.lock().head.clone();
        let Some(path) = &head.transcript else { return true };
        let Some(mut reader) = Reader::resume(adapter(head.host), path, head.bookmark, parked) else {
            return true;
        };
        let config = self.config_of(shared);
        let is_new_fork =
            head.descent == Some(Descent::Fork) && head.parent.is_some() && head.bookmark.offset == 0;
        let (mut copied, mut stored_to, mut is_in_time) =
            (is_new_fork.then(Trunk::default), head.bookmark.offset, true);
        while is_in_time && let Some(entries) = reader.next() {
            if hooked.is_some_and(|hooked| entries.iter().any(|entry| is_same_happening(hooked, entry))) {
                break;
            }
            let mut session = shared.lock();
            for mut entry in entries {
                if entry.cwd.is_relative() {
                    entry.cwd = if entry.cwd.as_os_str().is_empty() {
                        head.cwd.clone()
                    } else {
                        head.project.join(&entry.cwd)
                    };
                }
                if session.recognise(&entry, &config) {
                    copied.take().into_iter().for_each(|copied| self.branch_off(&mut session, &copied));
                } else if let Some(copied) = &mut copied {
                    copied.note(entry.kind);
                } else {
                    // The panic is in the log. To stop here would be to fail on this entry at each later call.
                    _ = catch_unwind(AssertUnwindSafe(|| self.take_missed(&mut session, &entry, &config)));
                }
            }
            session.head.bookmark = reader.bookmark();
            if session.head.bookmark.offset.saturating_sub(stored_to) > BATCH_SIZE {
                stored_to = session.head.bookmark.offset;
                self.keeper.keep(session.take_journal());
            }
            is_in_time = !session.is_purged
                && (copied.is_some() || deadline.is_none_or(|deadline| Instant::now() < deadline));
            parking_lot::MutexGuard::unlock_fair(session);
        }
        let mut session = shared.lock();
        copied.into_iter().for_each(|copied| self.branch_off(&mut session, &copied));
        if is_in_time {
            session.state.resume(i64::MAX);
        }
        if reader.bookmark().offset < head.bookmark.offset {
            session.head.bookmark = reader.bookmark();
        }
        if reader.bookmark().skipped > head.bookmark.skipped {
            tracing::warn!(
                session = head.id,
                lines = reader.bookmark().skipped,
                "skipped lines of a transcript"
            );
        }
        *parked = reader.pause(path);
        // A hook stores the session anyway.
        if hooked.is_none() {
            self.keeper.keep(session.take_journal());
        }
        is_in_time
    }

    pub(crate) fn take_missed(&self, session: &mut Session, entry: &Report, config: &Config) {
        match &entry.kind {
            ReportKind::CallProposed(_) => {}
            // An open host tells of each request itself.
            ReportKind::Usage(_) if adapter(entry.host).profile().is_extensible => {}
            ReportKind::Usage(_) => session.measure(entry, config),
            ReportKind::CallDeclined(call) if session.expectation(call).is_some() => {
                session.decline(entry, call)
            }
            ReportKind::CallFinished { call, result } => {
                let consequences =
                    session.expectation(call).map(|(consequences, _)| consequences).unwrap_or_else(|| {
                        session.record_missed(entry, call);
                        // The disk has moved on since, and asking git about each old call would take hours.
                        let surroundings = Surroundings {
                            cwd: &entry.cwd,
                            home: &self.folders.home,
                            variables: &BTreeMap::new(),
                            blind_spots: entry.blind_spots,
                        };
                        let (snapshot, shared_files) =
                            (session.snapshot(config), self.shared_files.read().clone());
                        snapshot
                            .decide(
                                &call.call,
                                surroundings,
                                &shared_files,
                                config,
                                &AbsentMachine::new(&snapshot.project),
                            )
                            .consequences
                    });
                let (_, late) = session.finish(
                    entry,
                    call,
                    result,
                    Ending::new(
                        &call.call,
                        result,
                        consequences,
                        Some(&SecretValues::of(&session.head.project, &self.folders.home)),
                    ),
                    config,
                );
                self.go_ahead(session, &late, config);
            }
            _ => session.take_late(entry, config),
        }
    }
}
