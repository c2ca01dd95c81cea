//! Collects text and writes it to the archive a moment later, so that a long output holds up no verdict.

use std::time::{Duration, Instant};

use longhaul_store::{Archive, StoreError, Text};
use parking_lot::{Mutex, RwLock};

/// Once this many bytes wait, whoever adds more must write them all.
const QUEUE_LIMIT: usize = 16 << 20;
/// Indexing a few bytes at a time would cost far more, so it waits for this many or for a search.
const INDEXING_STEP: usize = 256 << 10;

pub(crate) struct ArchiveQueue {
    archive: Archive,
    queue: Mutex<Queue>,
    /// Held while texts are out of the queue and not yet in the archive.
    writing: Mutex<()>,
    /// Shared by the threads that read a long transcript.
    indexing_paused: RwLock<()>,
}

#[derive(Default)]
struct Queue {
    texts: Vec<Text>,
    /// The bytes in `texts`.
    size: usize,
    /// The bytes that were written and have not been indexed.
    unindexed: usize,
    /// Why the last write failed, if it did.
    problem: Option<String>,
}

impl ArchiveQueue {
    pub(crate) fn new(archive: Archive) -> Self {
        Self {
            archive,
            queue: Mutex::new(Queue { unindexed: INDEXING_STEP, ..Queue::default() }),
            writing: Mutex::default(),
            indexing_paused: RwLock::default(),
        }
    }

    pub(crate) fn add(&self, texts: Vec<Text>) {
        let mut queue = self.queue.lock();
        queue.size += texts.iter().map(|text| text.body.len()).sum::<usize>();
        queue.texts.extend(texts);
        if queue.size > QUEUE_LIMIT {
            drop(queue);
            self.flush();
        }
    }

    /// Writes all the text that waits, and returns the archive.
    pub(crate) fn flush(&self) -> &Archive {
        let _writing = self.writing.lock();
        let texts = {
            let mut queue = self.queue.lock();
            queue.unindexed += std::mem::take(&mut queue.size);
            std::mem::take(&mut queue.texts)
        };
        if !texts.is_empty() {
            self.note_outcome(self.archive.put(&texts));
        }
        &self.archive
    }

    /// Whether the event's whole text is on the disk.
    pub(crate) fn holds(&self, event: i64, size: usize) -> bool {
        self.flush().page(event, false, 0, 0).is_ok_and(|page| page.is_some_and(|page| page.size == size))
    }

    /// Runs `work` while indexing waits, so that the two never take two cores between them.
    pub(crate) fn without_indexing<T>(&self, work: impl FnOnce() -> T) -> T {
        let _paused = self.indexing_paused.read();
        work()
    }

    /// Writes what waits, and indexes it if there is enough. Returns whether that took more than one batch.
    pub(crate) fn index_if_due(&self) -> bool {
        let mut has_grown = false;
        loop {
            self.flush();
            if self.indexing_paused.is_locked() || self.queue.lock().unindexed < INDEXING_STEP {
                return has_grown;
            }
            let has_more =
                self.archive.index_some().inspect_err(|error| tracing::error!(%error, "cannot index"));
            if !has_more.unwrap_or(false) {
                self.queue.lock().unindexed = 0;
                return has_grown;
            }
            has_grown = true;
        }
    }

    /// Writes and indexes what waits. Returns the archive, and whether all of it was indexed within the time limit.
    pub(crate) fn indexed(&self, time_limit: Duration) -> (&Archive, bool) {
        let archive = self.flush();
        let began = Instant::now();
        loop {
            match archive.index_some() {
                Ok(true) if began.elapsed() < time_limit => {}
                more => return (archive, matches!(more, Ok(false))),
            }
        }
    }

    fn note_outcome(&self, written: Result<(), StoreError>) {
        let problem = written.err().map(|error| error.to_string());
        if std::mem::replace(&mut self.queue.lock().problem, problem.clone()).is_none() && problem.is_some() {
            tracing::error!(error = problem, "the archive cannot be written");
        }
    }

    pub(crate) fn warning(&self) -> Option<String> {
        let problem = self.queue.lock().problem.clone()?;
        Some(format!(
            "Longhaul cannot write its archive ({problem}). It still guards, but what is new cannot be recalled."
        ))
    }
}
