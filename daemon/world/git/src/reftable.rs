//! Looks up one reference in a reftable, the binary format that git 2.45 added for references.
//!
//! A repository has a stack of tables, of which the newest that has a name wins. A table is a header and then blocks
//! of records, sorted by name. Each record's name is stored as what it adds to a prefix of the name before it.

use std::cmp::Ordering;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use longhaul_system::files;

use crate::varint::varint;

const LIST_SIZE_LIMIT: usize = 64 << 10;
/// The most bytes that one look-up reads of all the tables. `HEAD` and the branches sort before remote branches and
/// tags.
const READ_LIMIT: usize = 32 << 20;
const NAME_LIMIT: usize = 4096;
const REFERENCE_BLOCK: u8 = b'r';
/// A block starts with its type and its length.
const BLOCK_HEADER: usize = 4;

/// What a reference points at.
pub(crate) enum Target {
    Commit(String),
    Reference(String),
}

/// What one table, or one block, says of a name.
enum Found {
    Target(Target),
    Deleted,
    AbsentMachine,
    /// Every name so far sorts before it.
    FurtherOn,
}

/// What the reference `name` points at. `None` where it does not exist, or the tables cannot be read.
pub(crate) fn find(git_folder: &Path, name: &str) -> Option<Target> {
    let folder = git_folder.join("reftable");
    let list = String::from_utf8(files::read(&folder.join("tables.list"), LIST_SIZE_LIMIT).ok()?).ok()?;
    let mut allowance = READ_LIMIT;
    for table in list.lines().rev() {
        let (file, _) = files::open(&folder.join(table)).ok()?;
        match find_in_table(&file, name.as_bytes(), &mut allowance)? {
            Found::Target(target) => return Some(target),
            Found::Deleted => return None,
            Found::AbsentMachine | Found::FurtherOn => {}
        }
    }
    None
}

fn find_in_table(file: &File, name: &[u8], allowance: &mut usize) -> Option<Found> {
    let mut read = |offset: usize, length: usize| {
        *allowance = allowance.checked_sub(length)?;
        let mut bytes = vec![0; length];
        file.read_exact_at(&mut bytes, offset as u64).ok()?;
        Some(bytes)
    };
    // Even an empty table is longer than this, since it has a footer.
    let header = read(0, 28)?;
    let (header_length, id_length) = match (&header[..5], &header[24..]) {
        (b"REFT\x01", _) => (24, 20),
        (b"REFT\x02", b"sha1") => (28, 20),
        (b"REFT\x02", b"s256") => (28, 32),
        _ => return None,
    };
    let block_size = big_endian(&header[5..8]);
    // The first block includes the file's header.
    let (mut start, mut skipped) = (0, header_length);
    loop {
        let opening = read(start + skipped, BLOCK_HEADER)?;
        if opening[0] != REFERENCE_BLOCK {
            return Some(Found::AbsentMachine);
        }
        let block = read(start, big_endian(&opening[1..]))?;
        // It ends with a list of three-byte offsets for searching, and their count.
        let (body, count) = block.split_last_chunk::<2>()?;
        let records = body.get(skipped + BLOCK_HEADER..body.len().checked_sub(3 * big_endian(count))?)?;
        match find_in_block(records, name, id_length)? {
            Found::FurtherOn => {}
            found => return Some(found),
        }
        let is_padded = read(start + block.len(), 1)? == [0];
        start += if is_padded { block_size.max(block.len()) } else { block.len() };
        skipped = 0;
    }
}

fn find_in_block(mut records: &[u8], wanted: &[u8], id_length: usize) -> Option<Found> {
    let mut name = Vec::new();
    while !records.is_empty() {
        name.truncate(varint(&mut records)?);
        let length_and_type = varint(&mut records)?;
        name.extend_from_slice(records.split_off(..length_and_type >> 3)?);
        let _update_index = varint(&mut records)?;
        let value_type = length_and_type & 7;
        let value_length = match value_type {
            0 => 0,
            1 => id_length,
            // A tag's id, and that of what it points at.
            2 => 2 * id_length,
            3 => varint(&mut records)?,
            _ => return None,
        };
        let value = records.split_off(..value_length)?;
        match (name.as_slice().cmp(wanted), value_type) {
            _ if name.len() > NAME_LIMIT => return None,
            (Ordering::Less, _) => {}
            (Ordering::Greater, _) => return Some(Found::AbsentMachine),
            (Ordering::Equal, 0) => return Some(Found::Deleted),
            (Ordering::Equal, 3) => {
                return Some(Found::Target(Target::Reference(String::from_utf8_lossy(value).into_owned())));
            }
            (Ordering::Equal, _) => {
                return Some(Found::Target(Target::Commit(hex::encode(&value[..id_length]))));
            }
        }
    }
    Some(Found::FurtherOn)
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}
