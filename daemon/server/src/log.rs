//! The daemon's log: ids, counts and causes, and never the text of a message or a call.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use longhaul_system::private;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// At this size the log becomes `longhauld.log.1`, in place of the one before.
const SIZE_LIMIT: u64 = 5 << 20;

struct Rotating {
    path: PathBuf,
    limit: u64,
    file: Option<File>,
}

pub(crate) fn start(path: PathBuf) {
    let writer = Mutex::new(Rotating { path, limit: SIZE_LIMIT, file: None });
    let lines =
        tracing_subscriber::fmt().with_writer(writer).with_target(false).log_internal_errors(false).finish();
    // The libraries' own events may quote what they carry.
    _ = lines.with(Targets::new().with_target("longhaul", Level::INFO)).try_init();
    // A panic's message may quote its input, so only its place is kept.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panicked")
    }));
}

impl Write for Rotating {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut file = self.file.take().map_or_else(|| private::open(&self.path), Ok)?;
        if file.metadata()?.len() + line.len() as u64 > self.limit {
            std::fs::rename(&self.path, self.path.with_added_extension("1"))?;
            file = private::open(&self.path)?;
        }
        self.file.insert(file).write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_one_older_file() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Rotating { path: folder.path().join("a.log"), limit: 8, file: None };
        for line in ["one\n", "two\n", "three\n", "four\n"] {
            log.write_all(line.as_bytes()).unwrap();
        }
        let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
        assert_eq!((read("a.log.1"), read("a.log")), ("three\n".into(), "four\n".into()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
