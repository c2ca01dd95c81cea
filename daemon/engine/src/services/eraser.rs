//! Erases stored text: when the person purges it, when it turns out to be a secret, and when it expires.

mod expiry;
mod files;
mod outcome;
mod project_files;

use std::sync::Arc;
use std::time::Duration;

use longhaul_record::Needle;
use longhaul_system::Folders;
pub use outcome::Erased;

use super::goals::Goals;
use super::sessions::{SessionHandle, Sessions};
use super::storage::Storage;
use crate::error::{EngineError, Result};
use crate::locks::ErasingLock;

/// The sizes of a string that can be purged, in bytes. A shorter one is part of too many others.
const NEEDLE_LENGTHS: std::ops::RangeInclusive<usize> = 4..=4096;
/// How long a hook waits for a purge that is under way.
const HOOK_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Eraser {
    storage: Arc<Storage>,
    sessions: Arc<Sessions>,
    goals: Arc<Goals>,
    folders: Folders,
    erasing: ErasingLock,
}

impl Eraser {
    pub(crate) fn new(
        storage: &Arc<Storage>,
        sessions: &Arc<Sessions>,
        goals: &Arc<Goals>,
        folders: &Folders,
    ) -> Arc<Self> {
        Arc::new(Self {
            storage: storage.clone(),
            sessions: sessions.clone(),
            goals: goals.clone(),
            folders: folders.clone(),
            erasing: ErasingLock::default(),
        })
    }

    /// Erases all that is kept of a session, its rules and taint too.
    pub(crate) fn purge_session(&self, session: &SessionHandle) -> Result<Erased> {
        let _erasing = self.erasing.lock();
        session.lock().is_purged = true;
        // Only a bookmark at the end of its transcript stays, so that nothing is read from there again.
        let mut head = session.head();
        if let Some(transcript) = head.transcript.as_ref().and_then(|file| file.metadata().ok()) {
            head.bookmark.offset = transcript.len();
        }
        head.bookmark.context = head.bookmark.offset;

        self.goals.forget_those_of(head.id);
        self.storage.edit_backup(|backup| backup.erase_session(&head));
        let in_record = self.storage.record().erase_session(&head);
        self.sessions.unload(&head);
        in_record?;
        self.storage.archive().erase_session(head.id)?;
        self.wipe()?;
        tracing::info!(session = head.id, "purged");
        let mut erased = Erased { session: Some(head.name.clone()), ..Erased::default() };
        files::erase_session(&self.folders, &head, &mut erased);
        Ok(erased)
    }

    /// Erases a string from all that is stored, and keeps it out of all that is stored later.
    pub(crate) fn purge_string(&self, text: &str) -> Result<Erased> {
        let Some(needle) = Needle::of([text]).filter(|_| NEEDLE_LENGTHS.contains(&text.trim().len())) else {
            let (shortest, longest) = NEEDLE_LENGTHS.into_inner();
            return Err(EngineError::Invalid(format!("give a string of {shortest} to {longest} bytes")));
        };
        // The lock comes first. Otherwise the string would be erased as a new secret before it had been counted.
        let _erasing = self.erasing.lock();
        longhaul_secrets::known::learn(text);
        self.storage.write(Vec::new());
        let mut erased = self.erase_from_record(&needle, false)?;
        erased.places += self.storage.archive().erase_everywhere(&needle)?;
        files::erase_string(&self.folders, self.storage.record(), &needle, &mut erased)?;
        self.wipe()?;
        tracing::info!(count = erased.places, "purged a string");
        Ok(erased)
    }

    /// Erases the values that were stored before anything showed that they are secrets.
    ///
    /// Call it before stored text is shown to anyone.
    pub(crate) fn erase_new_secrets(&self) {
        let _erasing = self.erasing.lock();
        self.erase_new_secrets_unlocked();
    }

    /// Like [`Self::erase_new_secrets`], for a hook, which cannot wait for a long purge. Returns whether it was done.
    pub(crate) fn try_to_erase_new_secrets(&self) -> bool {
        let Some(_erasing) = self.erasing.try_lock_for(HOOK_PATIENCE) else { return false };
        self.erase_new_secrets_unlocked();
        true
    }

    fn erase_new_secrets_unlocked(&self) {
        let Some(secrets) = Needle::of(self.storage.take_new_secrets()) else { return };
        let erase = || {
            // Whatever the record holds was in some archived text first, so only what is found there is looked for.
            let Some(found) = self.storage.archive().erase_as_words(&secrets)? else { return Ok(()) };
            // Rules and checks are spared, since a tool's output must not be able to change what they match.
            self.erase_from_record(&found, true)?;
            // Until a moment ago the sessions still held the values, and may have archived them again from their state.
            self.storage.archive().erase_as_words(&found)?;
            self.wipe()
        };
        if let Err(error) = erase() {
            // The caller goes on, since a database that cannot be written must not stop the guard.
            tracing::error!(%error, "cannot erase a secret from earlier text");
        }
    }

    fn erase_from_record(&self, needle: &Needle, spares_rules: bool) -> Result<Erased> {
        let record = self.storage.record();
        let holders = record.sessions_holding(needle)?;
        let stored = holders.iter().map(|&id| self.sessions.get(id));
        let mut erased = Erased { places: holders.len(), ..Erased::default() };
        for session in self.sessions.in_memory().into_iter().map(Ok).chain(stored) {
            erased.unenforced_rules.extend(session?.change(|session| session.erase(needle, spares_rules)));
        }
        erased.places += self.goals.erase(needle, spares_rules)?;
        erased.places += record.erase_from_plain_text(needle, spares_rules)?;
        self.sessions.erase_warnings(needle);
        self.storage.edit_backup(|backup| {
            backup.copy_projects(record);
            backup.drop_stale();
        });
        Ok(erased)
    }

    /// Removes the last traces of deleted text, from the search index and the write-ahead logs of both databases.
    fn wipe(&self) -> Result<()> {
        self.storage.archive().wipe()?;
        Ok(self.storage.record().wipe()?)
    }
}

#[cfg(test)]
mod tests {
    use longhaul_record::EventKind;
    use longhaul_state::LiveFacts;

    use crate::testing::Fixture;

    #[test]
    fn a_new_secret_that_a_session_archives_again_while_it_is_erased_is_gone_too() {
        let secret = "Vb6nQ1zT8wK3rJ5hX9cM";
        let fixture = Fixture::new();
        let session = fixture.types("s", &format!("Use {secret} for the shop."));
        let archived = |event| fixture.storage.archive().text(event, 100).unwrap();
        let first = session.head().last_event.unwrap();
        let old_text = archived(first);
        assert!(old_text.contains(secret));
        fixture.storage.note_new_secrets(vec![secret.to_owned()]);

        let second = std::thread::scope(|scope| {
            session.change(|session| {
                // The eraser cleans the archive, and then waits for this session.
                scope.spawn(|| fixture.eraser.erase_new_secrets());
                while archived(first).contains(secret) {
                    std::thread::yield_now();
                }
                session.log.record(None, EventKind::StateDelivered, old_text)
            })
        });
        let text = archived(second);
        assert!(text.contains("for the shop") && !text.contains(secret), "{}", &*text);
    }

    #[test]
    fn a_purged_string_leaves_the_state_and_the_archive_and_a_purged_session_is_gone() {
        let fixture = Fixture::new();
        let session = fixture.types("s", "Rename the client Zebulon-Harbour.");
        let event = session.head().last_event.unwrap();
        assert!(fixture.eraser.purge_string("Zebulon-Harbour").unwrap().places > 0);
        let state = session.lock().render_state(&LiveFacts::default(), 8000);
        for text in [state, fixture.storage.archive().text(event, 100).unwrap().into_string()] {
            assert!(text.contains("Rename the client") && !text.contains("Zebulon"), "{text}");
        }

        fixture.eraser.purge_session(&session).unwrap();
        assert!(fixture.sessions.select_by_id("s").is_err());
    }
}
