//! Keeps outlines between scans, under the content that they were read from. A file's stamp only saves reading and
//! hashing it again.

use std::collections::{BTreeMap, HashMap};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use longhaul_system::{clock, private};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Language;
use crate::source::{FILE_SIZE_LIMIT, ParsedSource, read_source};

/// A file that is newer than this gets no stamp, because it could change again within one tick of the file system's
/// clock.
const TICK_MILLISECONDS: i64 = 50;
const SIZE_LIMIT: usize = 1 << 30;

/// The inode, the size, and the time of the last change in seconds and nanoseconds.
type Stamp = [i64; 4];
type Content = ([u8; 32], Language);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    stamp: Option<Stamp>,
    content: Content,
    pub(crate) reading: ParsedSource,
}

pub(crate) struct Cache {
    file: Option<PathBuf>,
    entries: HashMap<String, Entry>,
    by_content: OnceLock<HashMap<Content, ParsedSource>>,
}

/// Identifies this build of Longhaul. Another build may outline a file differently, so it cannot use this cache.
fn build() -> i64 {
    longhaul_system::this_program()
        .and_then(|program| program.metadata())
        .map_or(0, |found| clock::modified(&found))
}

impl Cache {
    pub(crate) fn load(file: Option<&Path>) -> Self {
        let read = |file| {
            let bytes = longhaul_system::files::read(file, SIZE_LIMIT).ok()?;
            let (written_by, rest) = postcard::take_from_bytes::<i64>(&bytes).ok()?;
            (written_by == build()).then(|| postcard::from_bytes(rest).ok())?
        };
        Self {
            file: file.map(Path::to_owned),
            entries: file.and_then(read).unwrap_or_default(),
            by_content: OnceLock::new(),
        }
    }

    /// The outline of the file at `path`, from the cache if it is there. Returns `None` if the file cannot be read.
    pub(crate) fn entry(
        &self,
        root: &Path,
        path: &str,
        language: Language,
        found: &Metadata,
    ) -> Option<Entry> {
        let stamp = [found.ino().cast_signed(), found.len().cast_signed(), found.ctime(), found.ctime_nsec()];
        if let Some(entry) = self.entries.get(path).filter(|entry| entry.stamp == Some(stamp)) {
            return Some(entry.clone());
        }
        let is_settled =
            stamp[2].saturating_mul(1000) + stamp[3] / 1_000_000 < clock::now() - TICK_MILLISECONDS;
        let bytes = longhaul_system::files::read(&root.join(path), FILE_SIZE_LIMIT).ok()?;
        let content = (Sha256::digest(&bytes).into(), language);
        let known = self.by_content.get_or_init(|| {
            self.entries.values().map(|entry| (entry.content, entry.reading.clone())).collect()
        });
        Some(Entry {
            stamp: is_settled.then_some(stamp),
            content,
            reading: known.get(&content).cloned().unwrap_or_else(|| read_source(&bytes, language)),
        })
    }

    /// Best effort: without a cache, the next scan is only slower.
    pub(crate) fn save(&self, entries: BTreeMap<&String, &Entry>) {
        let is_known = |(path, entry): (&&String, &&Entry)| {
            self.entries
                .get(*path)
                .is_some_and(|known| (known.stamp, known.content) == (entry.stamp, entry.content))
        };
        let has_changed = entries.len() != self.entries.len() || !entries.iter().all(is_known);
        if has_changed
            && let Some(file) = &self.file
            && let Ok(bytes) = postcard::to_stdvec(&(build(), entries))
        {
            _ = file.parent().map(private::create_folder);
            _ = private::replace(file, &bytes);
        }
    }
}
