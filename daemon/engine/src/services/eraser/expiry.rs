//! Keeps stored text within its age, and the record and the archive within their sizes.

use std::collections::BTreeSet;

use longhaul_config::Retention;
use longhaul_record::{RuleBook, RuleSource, SessionHead};
use longhaul_session::Change;
use longhaul_system::clock;

use super::outcome::Cutoff;
use super::{Eraser, files};
use crate::error::Result;
use crate::services::sessions::is_live;

/// However full the record is, a session that goes on keeps this many of its newest events.
const EVENTS_KEPT: u32 = 500;
/// A record that is over its cap is cut to this share of it, so that it is not cut again at once.
const PERCENT_AFTER_CUT: u64 = 80;

impl Eraser {
    /// Deletes what is too old or too much. Returns when the oldest text that is left, and can expire, was written.
    pub(crate) fn expire(&self, retention: Retention) -> Result<Option<i64>> {
        let before =
            clock::now().saturating_sub(retention.max_age.as_millis().try_into().unwrap_or(i64::MAX));
        let store = self.storage.record();
        let spared = self.spared_events()?;
        let mut cutoff = Cutoff { before, oldest_kept: None };
        files::expire(&self.folders, store, &mut cutoff)?;

        let archive = self.storage.archive();
        let pieces = archive.expire(before, retention.max_size, &spared)?;
        let mut is_one_busy = false;
        let mut count = store.expire_goals(before, retention.keeps_episodes)?;
        for head in store.sessions_to_expire(before, &spared)? {
            is_one_busy |= !self.expire_session(&head, &spared)?;
            count += 1;
        }
        for (head, book) in store.idle_rule_books(before)? {
            if without_spent_text(&book, &spared) != book {
                is_one_busy |= !self.expire_rules(&head, &spared)?;
                count += 1;
            }
        }
        let is_full = store.size()? > retention.max_record_size;
        if is_full {
            self.cut_record(retention.max_record_size / 100 * PERCENT_AFTER_CUT, &spared)?;
        }
        if pieces > 0 || count > 0 || is_full {
            self.wipe()?;
            tracing::info!(pieces, count, is_full, "expired");
        }
        let retry = is_one_busy.then_some(before);
        Ok([cutoff.oldest_kept, retry, store.oldest_since(before)?, archive.oldest_since(before)?]
            .into_iter()
            .flatten()
            .min())
    }

    /// Cuts the record to `target` bytes. Idle sessions go first, the oldest first, and then the early events of the
    /// longest sessions.
    fn cut_record(&self, target: u64, spared: &BTreeSet<i64>) -> Result<()> {
        let store = self.storage.record();
        let fits = || store.size().map(|size| size <= target);
        for head in store.sessions_to_expire(i64::MAX, spared)? {
            if fits()? {
                return Ok(());
            }
            if is_live(&head) {
                continue;
            }
            // A session that waits for the person, or has a goal to finish, needs its state.
            if self.goals.of_session(head.id).is_none() && store.open_requests(Some(head.id))?.is_empty() {
                self.expire_session(&head, spared)?;
            } else {
                while !fits()? && self.drop_oldest_events(head.id, head.last_event.unwrap_or(0), spared)? {}
            }
        }
        if !fits()? {
            store.erase_settled(clock::now())?;
        }
        for (session, last) in store.long_sessions(EVENTS_KEPT)? {
            while !fits()? && self.drop_oldest_events(session, last, spared)? {}
        }
        Ok(())
    }

    /// Returns false, and drops nothing, if the session is in use.
    fn expire_session(&self, head: &SessionHead, spared: &BTreeSet<i64>) -> Result<bool> {
        let has_expired =
            self.sessions.while_unloaded(head, |_| Ok(self.storage.record().expire_session(head.id)?))?;
        self.storage.note_requests_changed();
        // Events that come meanwhile have higher ids, so they stay.
        while has_expired && self.drop_oldest_events(head.id, head.last_event.unwrap_or(0), spared)? {}
        Ok(has_expired)
    }

    /// Drops the lifted rules and the permissions of an idle session. Returns false if the session is in use.
    ///
    /// It writes through the storage service, so that the backup loses the same text.
    fn expire_rules(&self, head: &SessionHead, spared: &BTreeSet<i64>) -> Result<bool> {
        self.sessions.while_unloaded(head, |head| {
            // The person may have added a rule since the book was first read.
            if let Some(book) = self.storage.record().whole_rule_book(head.id)? {
                let rules = Change::Rules { session: head.id, book: without_spent_text(&book, spared) };
                self.storage.write(vec![Change::Session(head), rules]);
            }
            Ok(())
        })
    }

    /// Drops one batch of events with their text. Returns whether there were any.
    fn drop_oldest_events(&self, session: i64, last: i64, spared: &BTreeSet<i64>) -> Result<bool> {
        let events = self.storage.record().oldest_events(session, last, spared)?;
        // The text goes first, so that a crash in between leaves none without its event.
        self.storage.archive().erase_events(&events)?;
        self.storage.record().erase_events(&events)?;
        Ok(!events.is_empty())
    }

    /// The events that never expire: the messages in which the rules in force were stated.
    fn spared_events(&self) -> Result<BTreeSet<i64>> {
        let rules = self.storage.record().rule_books()?.into_iter().flat_map(|book| book.rules);
        Ok(rules.filter(|rule| !rule.is_lifted).filter_map(|rule| rule.source.message()).collect())
    }
}

/// The book without its permissions and its lifted rules.
///
/// A lifted rule stays while its words are still in an instruction file or a spared message, or it would come back.
fn without_spent_text(book: &RuleBook, spared: &BTreeSet<i64>) -> RuleBook {
    let mut book = book.clone();
    book.permissions.clear();
    book.checks_passed.clear();
    book.rules.retain(|rule| {
        !rule.is_lifted
            || matches!(rule.source, RuleSource::File { .. })
            || rule.source.message().is_some_and(|event| spared.contains(&event))
    });
    book
}
