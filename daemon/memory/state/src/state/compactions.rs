//! Counts each compaction once, and knows whether the agent has had the state since.

use longhaul_record::text::digest;

use super::State;

impl State {
    /// The host is about to compact, so whatever it tells of next is another compaction.
    pub fn expect_compaction(&mut self) {
        self.progress.change().is_just_compacted = false;
    }

    /// Counts a compaction. Returns false if the host has already reported this one in another way.
    pub fn note_compaction(&mut self, last_event: i64) -> bool {
        if self.progress.is_just_compacted {
            return false;
        }
        self.close_stretch(self.requests.recent.first().is_some_and(|current| current.is_finished));
        let progress = self.progress.change();
        progress.compactions = progress.compactions.saturating_add(1);
        progress.cut_at = last_event;
        progress.is_just_compacted = true;
        progress.is_owed = true;
        true
    }

    /// Whether this is the host's latest summary, which has been seen before.
    pub fn knows_summary(&self, summary: &str) -> bool {
        self.progress.summary == digest(summary)
    }

    /// Remembers the host's latest summary, so that it counts as one compaction only.
    pub fn note_summary(&mut self, summary: &str) {
        self.progress.change().summary = digest(summary);
    }

    /// The last event before the latest compaction.
    pub fn cut_at(&self) -> i64 {
        self.progress.cut_at
    }

    /// Whether the agent has yet to be given the state after the latest compaction.
    pub fn is_owed(&self) -> bool {
        self.progress.is_owed
    }

    /// Sets what [`Self::is_owed`] returns.
    pub fn set_owed(&mut self, is_owed: bool) {
        self.progress.change().is_owed = is_owed;
    }
}
