//! The wall clock. Deadlines use `Instant` instead, which stands still while the machine sleeps.

use std::time::{SystemTime, UNIX_EPOCH};

/// Milliseconds since the Unix epoch.
pub fn now() -> i64 {
    milliseconds(SystemTime::now())
}

/// The time that is `time` from now, in milliseconds since the Unix epoch.
pub fn after(time: std::time::Duration) -> i64 {
    now().saturating_add(time.as_millis().try_into().unwrap_or(i64::MAX))
}

/// A time in milliseconds since the Unix epoch.
pub fn milliseconds(time: SystemTime) -> i64 {
    i64::try_from(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis()).unwrap_or(i64::MAX)
}

/// When a file was last written, in nanoseconds since the Unix epoch.
pub fn modified(metadata: &std::fs::Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    metadata.mtime().saturating_mul(1_000_000_000).saturating_add(metadata.mtime_nsec())
}
