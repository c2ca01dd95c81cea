//! What the fuzz targets share: how bytes become a text, and how long reading it may take.

pub mod json;
pub mod project;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// Separates the parts of an input, such as a command and the files that it finds.
pub const BREAK: char = '\u{c}';
/// Stands on both sides of a piece that is repeated, since mutation alone seldom builds a deep or a long input.
const REPEAT: char = '\u{1}';
const REPEATED_SIZE: usize = 12 << 10;
const PATIENCE: Duration = Duration::from_secs(5);

/// Gives `read` the input as text, and fails if that takes too long.
pub fn with_text(input: &[u8], read: impl FnOnce(&str)) {
    let text = with_repeats(&String::from_utf8_lossy(input));
    let start = processor_time();
    read(&text);
    let taken = processor_time() - start;
    assert!(taken < PATIENCE, "{} bytes took {taken:?}", text.len());
}

/// The first `N` parts of a text. Those that it lacks are empty.
pub fn parts<const N: usize>(text: &str) -> [&str; N] {
    let mut parts = text.splitn(N, BREAK);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// A folder for this process, under the one that `run` removes.
pub fn scratch() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = std::env::temp_dir().join(format!("longhaul-fuzz-{}", std::process::id()));
        std::fs::create_dir(&folder).unwrap();
        folder
    });
    &FOLDER
}

/// Every marked piece is repeated equally often, so that brackets stay balanced.
fn with_repeats(text: &str) -> String {
    let pieces: Vec<_> = text.split(REPEAT).collect();
    let is_marked = |index: usize| index % 2 == 1 && index + 1 < pieces.len();
    let marked: usize = (0..pieces.len()).filter(|&at| is_marked(at)).map(|at| pieces[at].len()).sum();
    let times = (REPEATED_SIZE / marked.max(1)).max(1);
    pieces.iter().enumerate().map(|(at, piece)| piece.repeat(if is_marked(at) { times } else { 1 })).collect()
}

/// Unlike the clock on the wall, it does not run on while other programs have the machine.
fn processor_time() -> Duration {
    let usage = getrusage(UsageWho::RUSAGE_SELF).unwrap();
    Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds().unsigned_abs())
}
