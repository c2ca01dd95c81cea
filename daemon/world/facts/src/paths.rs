//! What is at a path, and since when.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use longhaul_effects::Entry;
use longhaul_system::clock;
use longhaul_system::files::is_missing;
use longhaul_verdict::loss::Times;

pub(crate) fn entry(path: &Path) -> Entry {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_file() => Entry::File { size: found.len() },
        Ok(found) if found.is_dir() => Entry::Folder,
        Ok(found) if found.is_symlink() => Entry::Symlink,
        Ok(_) => Entry::Special,
        Err(error) if is_missing(&error) => Entry::Missing,
        Err(_) => Entry::Unreadable,
    }
}

/// When the entry was made and last changed.
pub fn times(path: &Path) -> Option<Times> {
    let found = path.symlink_metadata().ok()?;
    let parts = [found.mtime(), found.mtime_nsec(), found.len().cast_signed(), found.ino().cast_signed()];
    Some(Times {
        born: found.created().ok().map(clock::milliseconds),
        modified: clock::milliseconds(found.modified().ok()?),
        version: parts
            .into_iter()
            .fold(0, |mixed: i64, part| mixed.wrapping_mul(1_000_000_007).wrapping_add(part)),
    })
}
