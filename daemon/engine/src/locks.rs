//! The order in which the engine's locks are taken.
//!
//! A thread that holds one of these may take only those further down. None is held while git or any other program
//! runs. [`Lock`] checks both in debug builds, so every test checks them too. Any other mutex in the engine guards a
//! few fields of one service, which calls no other service while it holds that mutex.

use longhaul_system::lock::Lock;

/// Held while text is being erased from everything that is stored.
pub(crate) type ErasingLock = Lock<0, ()>;
/// Held by whoever reads one session's transcript.
pub(crate) type TranscriptLock<T> = Lock<1, T>;
/// Guards the list of the sessions that are in memory.
pub(crate) type CacheLock<T> = Lock<2, T>;
/// Guards one session. No thread holds two sessions at once.
pub(crate) type SessionLock<T> = Lock<3, T>;
/// Guards the unfinished goals.
pub(crate) type GoalsLock<T> = Lock<4, T>;
/// Held while changes are written to the record.
pub(crate) type WritingLock<T> = Lock<5, T>;
