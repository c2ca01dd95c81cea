//! One session in memory, as the threads of the daemon share it.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use longhaul_record::{Audience, Host, SessionHead};
use longhaul_session::Session;
use longhaul_system::lock::Guard;
use parking_lot::Mutex;

use crate::locks::SessionLock;
use crate::services::storage::Storage;

/// A session behind its lock. The facts that never change can be read without it.
pub(crate) struct SessionHandle {
    pub(crate) id: i64,
    pub(crate) host: Host,
    /// The host's id for it, which is the one that people use.
    pub(crate) name: String,
    pub(crate) project: PathBuf,
    session: SessionLock<Session>,
    storage: Arc<Storage>,
    extensions: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl SessionHandle {
    pub(super) fn new(session: Session, storage: &Arc<Storage>) -> Arc<Self> {
        let SessionHead { id, host, name, project, .. } = session.head().clone();
        let session = SessionLock::new(session);
        Arc::new(Self {
            id,
            host,
            name,
            project,
            session,
            storage: storage.clone(),
            extensions: Mutex::default(),
        })
    }

    /// Locks the session. What is changed through the guard is stored with the next [`Self::change`].
    pub(crate) fn lock(&self) -> Guard<'_, 3, Session> {
        self.session.lock()
    }

    /// Changes the session, and stores the change before it returns.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Session) -> T) -> T {
        let mut session = self.lock();
        let result = change(&mut session);
        self.storage.write(session.take_changes());
        result
    }

    /// Leaves a message for the next answer that can carry it.
    pub(crate) fn notify(&self, audience: Audience, text: &str) {
        self.change(|session| session.log.notify(audience, text));
    }

    /// A copy of its head as it is now.
    pub(crate) fn head(&self) -> SessionHead {
        self.lock().head().clone()
    }

    /// This session's value of type `T`, which starts as the default.
    ///
    /// A feature or a service keeps here what it must remember of each session, in a private type of its own. The
    /// value is not stored, so it lasts only as long as the session stays in memory.
    pub(crate) fn extension<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut extensions = self.extensions.lock();
        extensions.iter().find_map(|value| value.clone().downcast().ok()).unwrap_or_else(|| {
            let value = Arc::new(T::default());
            extensions.push(value.clone());
            value
        })
    }
}
