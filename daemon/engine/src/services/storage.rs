//! Writes to the record and the archive, and holds on to what it could not write.

mod archive_queue;
mod opening;

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, OnceLock};

use archive_queue::ArchiveQueue;
use longhaul_secrets::known;
use longhaul_session::Change;
use longhaul_store::{Archive, Backup, Store, StoreError, Text, TextKind};
use longhaul_system::{Folders, private};
use opening::{Opened, StoredAtStart};
use parking_lot::Mutex;

use crate::error::{EngineError, Result};
use crate::locks::WritingLock;

/// While writes fail, events and states past this many changes are dropped. Rules, taint, requests and grants never are.
const BACKLOG_LIMIT: usize = 4096;

/// The two databases. The record has sessions and their events, and the archive has the events' text.
pub struct Storage {
    record: Store,
    pub(crate) archive_queue: ArchiveQueue,
    writer: WritingLock<Writer>,
    /// Values that have just turned out to be secrets, and that may be in text that was stored before.
    new_secrets: Mutex<Vec<String>>,
    request_listener: OnceLock<Box<dyn Fn() + Send + Sync>>,
    wake_chores: SyncSender<()>,
    folders: Folders,
    /// Why the record is only in memory, if it is.
    in_memory: Option<String>,
    /// What was wrong with the databases when they were opened.
    opening_warnings: Vec<String>,
}

struct Writer {
    /// The changes that could not be written yet, and the reason.
    backlog: Vec<Change>,
    problem: Option<String>,
    /// The second copy of rules and levels.
    backup: Backup,
}

impl Storage {
    /// Opens both databases, or recovers from their loss. `wake_chores` is sent to whenever there is work for later.
    pub(crate) fn open(
        folders: &Folders,
        wake_chores: SyncSender<()>,
    ) -> Result<(Arc<Self>, StoredAtStart), StoreError> {
        let Opened { record, archive, backup, in_memory, warnings, stored } = opening::open(folders)?;
        if !warnings.is_empty() {
            tracing::error!("a database has lost content, or cannot be written");
        }
        let storage = Self {
            record,
            archive_queue: ArchiveQueue::new(archive),
            writer: WritingLock::new(Writer { backlog: Vec::new(), problem: None, backup }),
            new_secrets: Mutex::default(),
            request_listener: OnceLock::new(),
            wake_chores,
            folders: folders.clone(),
            in_memory,
            opening_warnings: warnings,
        };
        Ok((Arc::new(storage), stored))
    }

    /// The record, for reading and erasing. Changes go through [`Self::write`].
    pub(crate) fn record(&self) -> &Store {
        &self.record
    }

    /// The archive, once all the text that was waiting has been written to it.
    pub(crate) fn archive(&self) -> &Archive {
        self.archive_queue.flush()
    }

    /// Stores the changes, and the secrets that the redactor has learned since the last write.
    ///
    /// It never fails. What cannot be written waits for the next write, and [`Self::warnings`] says so.
    pub(crate) fn write(&self, mut changes: Vec<Change>) {
        let texts = take_texts(&mut changes);
        let mut secrets = Vec::new();
        for secret in known::take_learned() {
            changes.push(Change::Fingerprint { body: secret.fingerprint.0, kept: known::LIMIT as u32 });
            secrets.push(secret.value);
        }
        let has_request = changes.iter().any(|change| matches!(change, Change::Request(_)));
        self.commit(changes);
        if has_request {
            self.note_requests_changed();
        }
        if !secrets.is_empty() || !texts.is_empty() {
            self.archive_queue.add(texts);
            self.note_new_secrets(secrets);
            self.wake_chores();
        }
    }

    fn commit(&self, changes: Vec<Change>) {
        let mut writer = self.writer.lock();
        let Writer { backlog, problem, backup } = &mut *writer;
        backlog.extend(changes);
        if backlog.is_empty() {
            return;
        }
        backup.copy(&self.record, backlog);
        let Err(error) = self.record.commit(backlog) else {
            if self.in_memory.is_none() {
                backup.drop_stale();
            }
            (*backlog, *problem) = (Vec::new(), None);
            return;
        };
        if problem.replace(error.to_string()).is_none() {
            tracing::error!(%error, "the store cannot be written");
        }
        let mut excess = backlog.len().saturating_sub(BACKLOG_LIMIT);
        backlog.retain(|change| {
            let is_dropped = excess > 0 && matches!(change, Change::Event(_) | Change::State { .. });
            excess -= usize::from(is_dropped);
            !is_dropped
        });
    }

    /// Lets `edit` change the backup of rules and levels. No write happens meanwhile.
    pub(crate) fn edit_backup(&self, edit: impl FnOnce(&mut Backup)) {
        edit(&mut self.writer.lock().backup);
    }

    /// Leaves values that have turned out to be secrets for the eraser to take.
    pub(crate) fn note_new_secrets(&self, secrets: Vec<String>) {
        self.new_secrets.lock().extend(secrets);
    }

    /// The values that have turned out to be secrets since this was last called.
    pub(crate) fn take_new_secrets(&self) -> Vec<String> {
        std::mem::take(&mut self.new_secrets.lock())
    }

    /// Has `listener` called whenever a request is opened, repeated or answered. It must return at once.
    pub fn on_requests_changed(&self, listener: impl Fn() + Send + Sync + 'static) {
        _ = self.request_listener.set(Box::new(listener));
    }

    pub(crate) fn note_requests_changed(&self) {
        if let Some(listener) = self.request_listener.get() {
            listener();
        }
    }

    /// Has the background thread look for text to index, erase or expire.
    pub fn wake_chores(&self) {
        _ = self.wake_chores.try_send(());
    }

    /// Whether the last write failed, so that memory has the only copy of the newest changes.
    pub(crate) fn is_failing(&self) -> bool {
        self.writer.lock().problem.is_some()
    }

    /// Fails if the latest changes hold only in memory. A command that changes something ends with this.
    pub fn confirm_stored(&self) -> Result<()> {
        match self.writer.lock().problem.as_ref().or(self.in_memory.as_ref()) {
            Some(why) => Err(EngineError::NotStored(why.clone())),
            None => Ok(()),
        }
    }

    /// Has the next daemon check every page of the databases. Returns whether that could be noted.
    pub fn suspect_damage(&self) -> bool {
        private::open(&self.folders.suspect_mark()).is_ok()
    }

    /// What the person must know about the databases.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let of_record = self.writer.lock().problem.as_ref().map(|problem| {
            format!(
                "Longhaul cannot write its record ({problem}). It still guards from memory, and a restart would forget what is new."
            )
        });
        of_record
            .into_iter()
            .chain(self.archive_queue.warning())
            .chain(self.opening_warnings.clone())
            .collect()
    }
}

/// Takes the text out of each event, since the archive keeps it and the record does not.
fn take_texts(changes: &mut [Change]) -> Vec<Text> {
    let mut texts = Vec::new();
    for change in changes {
        let Change::Event(event) = change else { continue };
        let bodies = [
            (TextKind::of(&event.kind), std::mem::take(&mut event.text)),
            (TextKind::Reason, event.reason.take().unwrap_or_default()),
        ];
        let text = |(kind, body)| Text { session: event.session, event: event.id, at: event.at, kind, body };
        texts.extend(bodies.into_iter().filter(|(_, body)| !body.is_empty()).map(text));
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn an_events_text_goes_to_the_archive_and_not_to_the_record() {
        let fixture = Fixture::new();
        let event = fixture.types("s", "Tidy the parser.").head().last_event.unwrap();
        let fixture = fixture.restart();
        let storage = &fixture.storage;
        assert_eq!(&*storage.record().event(event).unwrap().unwrap().text, "");
        assert_eq!(&*storage.archive().text(event, 100).unwrap(), "Tidy the parser.");
        assert!(storage.confirm_stored().is_ok() && storage.warnings().is_empty());
    }

    #[test]
    fn a_record_that_cannot_be_opened_is_set_aside_with_a_warning() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::new(home.path().to_owned(), None);
        folders.create().unwrap();
        std::fs::write(folders.database(), [7; 8192]).unwrap();
        let (storage, _) = Storage::open(&folders, std::sync::mpsc::sync_channel(1).0).unwrap();
        assert!(storage.warnings()[0].contains("has been set aside"));
        assert_eq!(folders.set_aside().len(), 1);
    }
}
