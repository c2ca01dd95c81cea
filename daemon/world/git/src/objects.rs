//! Git's objects: the ids that it gives to content, and which objects a repository has.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Instant;

use longhaul_system::files;
use longhaul_verdict::loss::NoAnswer;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::run::{Git, OUTPUT_LIMIT};

/// The id that git would give these bytes as a blob.
pub fn id_of_bytes(bytes: &[u8], is_sha256: bool) -> Vec<u8> {
    let header = format!("blob {}\0", bytes.len());
    if is_sha256 {
        Sha256::new_with_prefix(header).chain_update(bytes).finalize().to_vec()
    } else {
        Sha1::new_with_prefix(header).chain_update(bytes).finalize().to_vec()
    }
}

/// The id that git would give the file, with no filter.
pub fn id_of_file(file: &Path, is_sha256: bool, deadline: Instant) -> io::Result<Vec<u8>> {
    let (file, size) = files::open(file)?;
    let header = format!("blob {size}\0");
    if is_sha256 {
        hash_of(file, Sha256::new_with_prefix(header), deadline)
    } else {
        hash_of(file, Sha1::new_with_prefix(header), deadline)
    }
}

pub(crate) fn hash_of(mut file: File, mut hash: impl Digest, deadline: Instant) -> io::Result<Vec<u8>> {
    let mut chunk = [0; 32 * 1024];
    while Instant::now() < deadline {
        match file.read(&mut chunk)? {
            0 => return Ok(hash.finalize().to_vec()),
            count => hash.update(&chunk[..count]),
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

/// The size of each of these objects in bytes, in order. It is `None` for one that the repository lacks.
pub fn sizes(git: Git<'_>, ids: &[impl AsRef<str>]) -> Result<Vec<Option<u64>>, NoAnswer> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let input: String = ids.iter().flat_map(|id| [id.as_ref(), "\n"]).collect();
    let words = ["cat-file", "--buffer", "--batch-check=%(objectsize)"];
    let output = git.pipe(&words, input.as_bytes(), OUTPUT_LIMIT.max(2 * input.len()))?;
    Ok(String::from_utf8_lossy(&output).lines().map(|line| line.parse().ok()).collect())
}

/// The content of each of these blobs, in order. All must be there, and be at most `limit` bytes together.
pub fn blobs(git: Git<'_>, ids: &[impl AsRef<str>], limit: usize) -> Result<Vec<Vec<u8>>, NoAnswer> {
    let input: String = ids.iter().flat_map(|id| [id.as_ref(), "\n"]).collect();
    let words = ["cat-file", "--buffer", "--batch=%(objectsize)"];
    let output = git.pipe(&words, input.as_bytes(), limit.saturating_add(input.len()))?;
    let mut rest = output.as_slice();
    let mut next = || {
        let line = rest.split_off(..=rest.iter().position(|&byte| byte == b'\n')?)?;
        let size: usize = str::from_utf8(line).ok()?.trim_end().parse().ok()?;
        Some(rest.split_off(..=size)?[..size].to_vec())
    };
    ids.iter()
        .map(|id| next().ok_or_else(|| NoAnswer(format!("git lacks the blob {}", id.as_ref()))))
        .collect()
}
