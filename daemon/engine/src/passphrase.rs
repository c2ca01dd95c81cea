//! The passphrase that a person may require at the gate. Only a slow, salted hash of it is kept.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use longhaul_store::StoreError;
use longhaul_system::private;
use longhaul_system::process::Identity;
use parking_lot::Mutex;

use crate::{Answer, EngineError};

const LENGTHS: std::ops::RangeInclusive<usize> = 4..=1024;
const TRIES: u32 = 5;
const LOCK_OUT: Duration = Duration::from_secs(60);

pub(crate) struct Passphrase {
    file: PathBuf,
    attempts: Mutex<Attempts>,
}

#[derive(Default)]
struct Attempts {
    wrong: u32,
    last: Option<Instant>,
    /// The processes that have given it, and have yet to use that.
    unlocked: Vec<Identity>,
}

impl Passphrase {
    pub(crate) fn new(file: PathBuf) -> Self {
        Self { file, attempts: Mutex::default() }
    }

    /// A file that cannot be read still requires one.
    fn stored(&self) -> Option<String> {
        match std::fs::read_to_string(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.unwrap_or_default()),
        }
    }

    pub(crate) fn is_required(&self) -> bool {
        self.stored().is_some()
    }

    /// Lets `process` through once, if it has given the passphrase or none is required.
    pub(crate) fn admit(&self, process: Identity) -> Answer<()> {
        let is_unlocked = self.attempts.lock().unlocked.extract_if(.., |known| *known == process).count() > 0;
        if is_unlocked || !self.is_required() { Ok(()) } else { Err(EngineError::WantsPassphrase) }
    }

    pub(crate) fn give(&self, process: Identity, typed: &str) -> Answer<()> {
        let mut attempts = self.attempts.lock();
        if attempts.wrong >= TRIES && attempts.last.is_some_and(|last| last.elapsed() < LOCK_OUT) {
            return Err(EngineError::NotAllowed("too many wrong passphrases; try again in a minute".into()));
        }
        let matches = |stored: String| {
            PasswordHash::new(stored.trim())
                .is_ok_and(|hash| Argon2::default().verify_password(typed.as_bytes(), &hash).is_ok())
        };
        if !self.stored().is_none_or(matches) {
            (attempts.wrong, attempts.last) = (attempts.wrong.saturating_add(1), Some(Instant::now()));
            tracing::warn!(pid = process.pid, "a wrong passphrase");
            return Err(EngineError::NotAllowed("that is not the passphrase".into()));
        }
        attempts.wrong = 0;
        attempts.unlocked.retain(|known| known.is_running());
        attempts.unlocked.push(process);
        Ok(())
    }

    pub(crate) fn set(&self, new: Option<&str>) -> Answer<()> {
        let Some(new) = new else {
            let removed = std::fs::remove_file(&self.file)
                .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) });
            return Ok(removed.map_err(StoreError::from)?);
        };
        if !LENGTHS.contains(&new.chars().count()) {
            return Err(EngineError::Misuse(format!(
                "a passphrase is {} to {} characters",
                LENGTHS.start(),
                LENGTHS.end()
            )));
        }
        let write = || {
            let mut salt = [0; 16];
            std::fs::File::open("/dev/urandom")?.read_exact(&mut salt)?;
            let hash = SaltString::encode_b64(&salt)
                .and_then(|salt| Ok(Argon2::default().hash_password(new.as_bytes(), &salt)?.to_string()));
            private::replace(
                &self.file,
                hash.map_err(|error| std::io::Error::other(error.to_string()))?.as_bytes(),
            )
        };
        Ok(write().map_err(StoreError::from)?)
    }
}
