//! Which release is installed, and whether it should replace the one that runs.

use std::fs;

use crate::{Program, clock};

/// A release of Longhaul. Two builds can share a version number, so the time of the daemon's binary tells them apart.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release {
    pub version: String,
    /// When `longhauld` was written, in nanoseconds since the Unix epoch; 0 when it is missing.
    pub installed_at: i64,
}

impl Release {
    /// The release that the running program belongs to.
    pub fn installed() -> Self {
        let installed_at =
            Program::Daemon.path().and_then(fs::metadata).map_or(0, |file| clock::modified(&file));
        Self { version: env!("CARGO_PKG_VERSION").to_owned(), installed_at }
    }

    /// Whether a client of this release should replace a daemon of `running`. Restarting the very same binary
    /// would gain nothing, and an older client never replaces a newer daemon.
    pub fn supersedes(&self, running: &Self) -> bool {
        let is_another_binary = self.installed_at != 0 && self.installed_at != running.installed_at;
        is_another_binary && self.rank() > running.rank()
    }

    fn rank(&self) -> (Vec<u64>, i64) {
        (self.version.split(['.', '-']).map_while(|part| part.parse().ok()).collect(), self.installed_at)
    }
}

#[cfg(test)]
mod tests {
    use super::Release;

    fn release(version: &str, installed_at: i64) -> Release {
        Release { version: version.to_owned(), installed_at }
    }

    #[test]
    fn only_a_newer_binary_supersedes() {
        let running = release("0.9.0", 100);
        assert!(release("0.10.0", 50).supersedes(&running));
        assert!(release("0.9.0", 101).supersedes(&running));
        assert!(!release("0.9.0", 100).supersedes(&running));
        assert!(!release("0.8.0", 200).supersedes(&running));
        assert!(!release("0.10.0", 100).supersedes(&running));
        assert!(!release("0.10.0", 0).supersedes(&running));
    }
}
