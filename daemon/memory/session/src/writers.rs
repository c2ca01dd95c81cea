//! When each session's calls were changing files. A file that either of two sessions may have made belongs to neither.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use longhaul_record::SessionHead;
use parking_lot::Mutex;

/// A call with no result after this many milliseconds is taken to be waiting, and to make no more files.
const LONGEST_CALL: i64 = 10 * 60 * 1000;
const SPAN_LIMIT: usize = 4096;
const STILL_RUNNING: i64 = i64::MAX;

/// The spans of all sessions, oldest first. One that has ended is kept while a call that overlaps it still runs.
#[derive(Default)]
pub(crate) struct Writers(Mutex<Vec<Arc<Span>>>);

struct Span {
    session: i64,
    project: PathBuf,
    start: i64,
    end: AtomicI64,
}

/// One call that may be changing files. It ends when this is dropped.
pub(crate) struct Writing {
    span: Arc<Span>,
    clock: fn() -> i64,
}

impl Drop for Writing {
    fn drop(&mut self) {
        self.span.end.store((self.clock)(), Ordering::Relaxed);
    }
}

impl Span {
    fn range(&self, now: i64) -> Range<i64> {
        match self.end.load(Ordering::Relaxed) {
            STILL_RUNNING => self.start..now.min(self.start + LONGEST_CALL),
            end => self.start..end,
        }
    }

    fn is_running(&self) -> bool {
        self.end.load(Ordering::Relaxed) == STILL_RUNNING
    }
}

impl Writers {
    /// Notes that a call of this session may be changing files from `start` on, and forgets spans that no longer matter.
    pub(crate) fn begin(&self, session: &SessionHead, start: i64, clock: fn() -> i64) -> Writing {
        let span = Arc::new(Span {
            session: session.id,
            project: session.project.clone(),
            start,
            end: STILL_RUNNING.into(),
        });
        let mut spans = self.0.lock();
        spans.push(span.clone());
        let is_overlapped = |ended: &Span| {
            let end = ended.end.load(Ordering::Relaxed);
            let mut running =
                spans.iter().take_while(|other| other.start <= end).filter(|other| other.is_running());
            running.any(|other| other.session != ended.session && other.project == ended.project)
        };
        // A span that has only just ended is kept too, since the start of the next call is set back a little.
        let is_needed = |span: &&Arc<Span>| {
            span.range(start).end >= start - 100 || span.is_running() || is_overlapped(span)
        };
        let skipped = spans.len().saturating_sub(SPAN_LIMIT);
        *spans = spans.iter().skip(skipped).filter(is_needed).cloned().collect();
        Writing { span, clock }
    }

    /// The times at which other sessions were changing files in this session's project.
    pub(crate) fn others_than(&self, session: &SessionHead, now: i64) -> Vec<Range<i64>> {
        let spans = self.0.lock();
        let others =
            spans.iter().filter(|span| span.session != session.id && span.project == session.project);
        others.map(|span| span.range(now)).collect()
    }
}
