//! Moves the write-ahead log into the database, away from the path of a request.

use std::io;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use rusqlite::Connection;

const COMMITS_PER_CHECKPOINT: u32 = 200;
/// While writes never pause, the log cannot start over. Once it has this many pages, a commit makes a checkpoint
/// itself.
pub(crate) const BACKSTOP_PAGES: u32 = 16_384;
/// The log's file is cut back to this many bytes after a checkpoint.
pub(crate) const LOG_SIZE_KEPT: i64 = 8 << 20;

/// The thread that makes the checkpoints of one database.
#[derive(Debug)]
pub(crate) struct Checkpointer {
    commits: AtomicU32,
    worker: Option<(SyncSender<()>, JoinHandle<()>)>,
}

impl Checkpointer {
    pub(crate) fn start(connection: Connection) -> io::Result<Self> {
        let (wake, woken) = mpsc::sync_channel(1);
        let thread = thread::Builder::new().name("checkpoint".to_owned()).spawn(move || {
            for () in woken {
                // A failure loses nothing: the pages stay in the log for the next try.
                let _ = connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
            }
        })?;
        Ok(Self { commits: AtomicU32::new(1), worker: Some((wake, thread)) })
    }

    pub(crate) fn count_commit(&self) {
        if self.commits.fetch_add(1, Ordering::Relaxed).is_multiple_of(COMMITS_PER_CHECKPOINT) {
            self.wake();
        }
    }

    /// Asks for a checkpoint, and does not wait for it.
    pub(crate) fn wake(&self) {
        if let Some((wake, _)) = &self.worker {
            let _ = wake.try_send(());
        }
    }
}

impl Drop for Checkpointer {
    fn drop(&mut self) {
        if let Some((wake, thread)) = self.worker.take() {
            drop(wake);
            let _ = thread.join();
        }
    }
}
