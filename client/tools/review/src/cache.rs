//! Outlines by the content that they were read from. A file's stamp only saves reading it again.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use longhaul_system::{clock, private};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Language;
use crate::inventory::{Reading, read_source};

/// A file may change again within one tick of the clock that stamps it.
const TICK_MILLISECONDS: i64 = 50;
const SIZE_LIMIT: usize = 1 << 30;

/// The inode, the size, and the time of the last change in seconds and nanoseconds.
pub(crate) type Stamp = [i64; 4];
type Content = ([u8; 32], Language);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    stamp: Option<Stamp>,
    content: Content,
    pub(crate) reading: Reading,
}

pub(crate) struct Cache {
    file: Option<PathBuf>,
    entries: HashMap<String, Entry>,
    by_content: OnceLock<HashMap<Content, Reading>>,
}

/// Another build may read a file otherwise.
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

    pub(crate) fn entry(
        &self,
        path: &str,
        language: Language,
        stamp: Stamp,
        read: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Option<Entry> {
        if let Some(entry) = self.entries.get(path).filter(|entry| entry.stamp == Some(stamp)) {
            return Some(entry.clone());
        }
        let is_settled =
            stamp[2].saturating_mul(1000) + stamp[3] / 1_000_000 < clock::now() - TICK_MILLISECONDS;
        let bytes = read()?;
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
        if let Some(file) = self
            .file
            .as_ref()
            .filter(|_| entries.len() != self.entries.len() || !entries.iter().all(is_known))
            && let Ok(bytes) = postcard::to_stdvec(&(build(), entries))
        {
            _ = file.parent().map(private::create_folder);
            _ = private::replace(file, &bytes);
        }
    }
}
