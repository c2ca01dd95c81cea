//! The passphrase that a person may require at the gate. Only a slow, salted hash of it is kept.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use longhaul_system::private;
use longhaul_system::process::Identity;
use parking_lot::Mutex;

use crate::error::{EngineError, Result};

const LENGTHS: std::ops::RangeInclusive<usize> = 4..=1024;
/// After this many wrong tries in a row, each further one must wait.
const TRIES: u32 = 5;
const LOCK_OUT: Duration = Duration::from_secs(60);

pub(super) struct Passphrase {
    file: PathBuf,
    attempts: Mutex<Attempts>,
}

#[derive(Default)]
struct Attempts {
    wrong: u32,
    last_wrong: Option<Instant>,
    /// The processes that have given it, and have yet to use that.
    unlocked: Vec<Identity>,
}

impl Passphrase {
    pub(super) fn new(file: PathBuf) -> Self {
        Self { file, attempts: Mutex::default() }
    }

    /// The stored hash. A file that cannot be read counts as a hash that nothing matches, so the gate stays shut.
    fn stored(&self) -> Option<String> {
        match std::fs::read_to_string(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.unwrap_or_default()),
        }
    }

    /// Lets `process` through once, if it has given the passphrase or none is required.
    pub(super) fn admit(&self, process: Identity) -> Result<()> {
        let is_unlocked = self.attempts.lock().unlocked.extract_if(.., |known| *known == process).count() > 0;
        if is_unlocked || self.stored().is_none() { Ok(()) } else { Err(EngineError::WantsPassphrase) }
    }

    /// Checks what `process` has typed. If it is right, [`Self::admit`] lets that process through once.
    pub(super) fn unlock(&self, process: Identity, typed: &str) -> Result<()> {
        let mut attempts = self.attempts.lock();
        if attempts.wrong >= TRIES && attempts.last_wrong.is_some_and(|last| last.elapsed() < LOCK_OUT) {
            return Err(EngineError::NotAllowed("too many wrong passphrases; try again in a minute".into()));
        }
        let matches = |stored: String| {
            PasswordHash::new(stored.trim())
                .is_ok_and(|hash| Argon2::default().verify_password(typed.as_bytes(), &hash).is_ok())
        };
        if !self.stored().is_none_or(matches) {
            attempts.wrong = attempts.wrong.saturating_add(1);
            attempts.last_wrong = Some(Instant::now());
            tracing::warn!(pid = process.pid, "a wrong passphrase");
            return Err(EngineError::NotAllowed("that is not the passphrase".into()));
        }
        attempts.wrong = 0;
        attempts.unlocked.retain(|known| known.is_running());
        attempts.unlocked.push(process);
        Ok(())
    }

    /// Stores the hash of a new passphrase, or with `None` removes the passphrase.
    pub(super) fn set(&self, new: Option<&str>) -> Result<()> {
        let Some(new) = new else {
            return match std::fs::remove_file(&self.file) {
                Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
                _ => Ok(()),
            };
        };
        if !LENGTHS.contains(&new.chars().count()) {
            let (shortest, longest) = LENGTHS.into_inner();
            return Err(EngineError::Invalid(format!("a passphrase is {shortest} to {longest} characters")));
        }
        let mut salt = [0; 16];
        std::fs::File::open("/dev/urandom")?.read_exact(&mut salt)?;
        let hash = SaltString::encode_b64(&salt)
            .and_then(|salt| Ok(Argon2::default().hash_password(new.as_bytes(), &salt)?.to_string()))
            .map_err(|error| std::io::Error::other(error.to_string()))?;
        Ok(private::replace(&self.file, hash.as_bytes())?)
    }
}
