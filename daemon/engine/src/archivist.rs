//! Takes text from the path of a request, and puts it in the archive a moment later.

use std::time::{Duration, Instant};

use longhaul_store::{Archive, StoreError, Text};
use parking_lot::Mutex;

/// With more than this waiting, whoever adds to it writes it.
const QUEUE_LIMIT: usize = 16 << 20;
/// Indexing a few bytes at a time would cost far more, so it waits for this many or for a search.
const INDEXING_STEP: usize = 256 << 10;

pub(crate) struct Archivist {
    archive: Archive,
    queue: Mutex<Queue>,
    /// Held while texts are out of the queue and not yet in the archive.
    writing: Mutex<()>,
}

#[derive(Default)]
struct Queue {
    texts: Vec<Text>,
    size: usize,
    unindexed: usize,
    problem: Option<String>,
}

impl Archivist {
    pub(crate) fn new(archive: Archive) -> Self {
        Self {
            archive,
            queue: Mutex::new(Queue { unindexed: INDEXING_STEP, ..Queue::default() }),
            writing: Mutex::default(),
        }
    }

    pub(crate) fn add(&self, texts: Vec<Text>) {
        let mut queue = self.queue.lock();
        queue.size += texts.iter().map(|text| text.body.len()).sum::<usize>();
        queue.texts.extend(texts);
        if queue.size > QUEUE_LIMIT {
            drop(queue);
            self.written();
        }
    }

    /// The archive, with all that was added so far in it.
    pub(crate) fn written(&self) -> &Archive {
        let _writing = self.writing.lock();
        let texts = {
            let mut queue = self.queue.lock();
            queue.unindexed += std::mem::take(&mut queue.size);
            std::mem::take(&mut queue.texts)
        };
        if !texts.is_empty() {
            self.note(self.archive.put(&texts));
        }
        &self.archive
    }

    /// Whether the event's whole text is on the disk.
    pub(crate) fn holds(&self, event: i64, size: usize) -> bool {
        self.written().page(event, false, 0, 0).is_ok_and(|page| page.is_some_and(|page| page.size == size))
    }

    /// Indexes one batch if enough is waiting. Returns whether there may be more.
    pub(crate) fn index_if_due(&self) -> bool {
        if self.queue.lock().unindexed < INDEXING_STEP {
            return false;
        }
        let has_more = self
            .archive
            .index_some()
            .inspect_err(|error| tracing::error!(%error, "cannot index"))
            .unwrap_or(false);
        self.queue.lock().unindexed *= usize::from(has_more);
        has_more
    }

    /// The archive, and whether all of it could be indexed in this time.
    pub(crate) fn indexed(&self, time_limit: Duration) -> (&Archive, bool) {
        let (archive, began) = (self.written(), Instant::now());
        loop {
            match archive.index_some() {
                Ok(true) if began.elapsed() < time_limit => {}
                more => return (archive, matches!(more, Ok(false))),
            }
        }
    }

    fn note(&self, written: Result<(), StoreError>) {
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
