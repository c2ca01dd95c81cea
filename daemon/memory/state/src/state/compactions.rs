//! Counts each compaction once, and knows whether the agent has had the state since.

use longhaul_record::text::digest;

use super::State;

impl State {
    /// The host is about to compact, so whatever it tells of next is another compaction.
    pub fn expect_compaction(&mut self) {
        self.progress.change().is_just_compacted = false;
    }

    /// Returns whether this is the first word of that compaction.
    pub fn note_compaction(&mut self, last_event: i64) -> bool {
        if self.progress.is_just_compacted {
            return false;
        }
        self.close_stretch(self.requests.recent.first().is_some_and(|current| current.is_finished));
        let progress = self.progress.change();
        progress.compactions = progress.compactions.saturating_add(1);
        (progress.cut_at, progress.is_just_compacted, progress.is_owed) = (last_event, true, true);
        true
    }

    pub fn knows_summary(&self, summary: &str) -> bool {
        self.progress.summary == digest(summary)
    }

    pub fn note_summary(&mut self, summary: &str) {
        self.progress.change().summary = digest(summary);
    }

    /// The last event before the latest compaction.
    pub fn cut_at(&self) -> i64 {
        self.progress.cut_at
    }

    pub fn is_owed(&self) -> bool {
        self.progress.is_owed
    }

    pub fn set_owed(&mut self, is_owed: bool) {
        self.progress.change().is_owed = is_owed;
    }
}
