//! Whether a copy would work, and whether two files are copies of each other.

use std::path::Path;

use longhaul_system::files;

/// A larger tree is not measured, so its copy is not certain.
const ENTRY_LIMIT: usize = 50_000;
const COMPARED_SIZE_LIMIT: usize = 16 << 20;
/// What each entry may take beyond its own bytes.
const BLOCK_SIZE: u64 = 4096;

pub(crate) fn can_copy(source: &Path, folder: &Path) -> bool {
    files::room_in(folder).zip(readable_size(source)).is_some_and(|(room, size)| size < room)
}

/// The room that a copy of `source` needs. `None` when some of it cannot be read. What is not there yet, such as a
/// command's output, takes one block.
fn readable_size(source: &Path) -> Option<u64> {
    let (mut waiting, mut size) = (vec![source.to_owned()], 0);
    for _ in 0..ENTRY_LIMIT {
        let Some(path) = waiting.pop() else { return Some(size) };
        size += BLOCK_SIZE;
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                for entry in path.read_dir().ok()?.take(ENTRY_LIMIT) {
                    waiting.push(entry.ok()?.path());
                }
            }
            Ok(found) if found.is_file() => size += files::open(&path).ok()?.1,
            Err(error) if !files::is_missing(&error) => return None,
            _ => {}
        }
    }
    None
}

pub(crate) fn have_same_content(one: &Path, other: &Path) -> bool {
    // A link to a file is no copy of it.
    let size =
        |file: &Path| file.symlink_metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    let content = |file| files::read(file, COMPARED_SIZE_LIMIT).ok();
    size(one).is_some_and(|own| size(other) == Some(own))
        && content(one).is_some_and(|own| content(other) == Some(own))
}
