//! Stores and reads content. It is cut into chunks where its own bytes say, so an edit changes only the chunks near it.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::Ordering;

use fastcdc::v2020::{FastCDC, StreamCDC};
use longhaul_store::HashName;
use longhaul_worktree::ContentId;
use parking_lot::RwLockReadGuard;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Vault;
use super::cipher::{decode, encode};
use crate::error::{AtPath, CheckpointError, Result};

/// The smallest, the average and the largest chunk, for content up to `SMALL_CONTENT` bytes and for the rest.
const SMALL_CHUNKS: [usize; 3] = [1 << 10, 4 << 10, 16 << 10];
const LARGE_CHUNKS: [usize; 3] = [16 << 10, 64 << 10, 256 << 10];
const SMALL_CONTENT: usize = 1 << 20;
/// A batch is written when it has this many bytes, so that it never keeps other writers waiting for long.
const BATCH_SIZE: usize = 2 << 20;
/// What a row takes beside its body, in bytes.
const ROW_OVERHEAD: usize = 64;

/// Content on its way into the store. Nothing of it is sure to be there before [`Batch::write`].
pub(crate) struct Batch<'v> {
    vault: &'v Vault,
    chunks: Vec<(HashName, Vec<u8>)>,
    contents: Vec<(HashName, Vec<HashName>)>,
    size: usize,
    _hold: RwLockReadGuard<'v, ()>,
}

impl Vault {
    pub(crate) fn batch(&self) -> Batch<'_> {
        Batch { vault: self, chunks: Vec::new(), contents: Vec::new(), size: 0, _hold: self.hold() }
    }

    pub(super) fn name_of(&self, id: ContentId) -> HashName {
        self.cipher.name(&[b"content ", &id.0[..]].concat())
    }

    /// Whether the content is here. If it is, a sweep that is under way leaves it.
    pub(crate) fn has(&self, id: ContentId) -> Result<bool> {
        Ok(self.store.content(&self.spare(self.name_of(id)))?.is_some())
    }

    /// Writes the content to `output`. Returns false if it is not here.
    pub(crate) fn copy_to(&self, id: ContentId, output: &mut impl Write, path: &Path) -> Result<bool> {
        self.read_chunks(&self.name_of(id), &mut |chunk| output.write_all(chunk).at(path))
    }

    pub(crate) fn read(&self, id: ContentId) -> Result<Option<Vec<u8>>> {
        self.read_named(&self.name_of(id))
    }

    /// Stores a value as a content, and returns its id.
    pub(crate) fn put_value(&self, value: &impl Serialize) -> Result<ContentId> {
        let bytes = encode(value)?;
        let (id, mut batch) = (ContentId::from_git(blake3::hash(&bytes).as_bytes()), self.batch());
        if !self.has(id)? {
            batch.add(id, &bytes)?;
            batch.write()?;
        }
        Ok(id)
    }

    pub(crate) fn value<T: DeserializeOwned>(&self, id: ContentId) -> Result<T> {
        decode(&self.read(id)?.ok_or(CheckpointError::Damaged)?)
    }

    pub(super) fn read_named(&self, name: &HashName) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        let is_here = self.read_chunks(name, &mut |chunk| {
            bytes.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(is_here.then_some(bytes))
    }

    pub(super) fn read_chunks(
        &self,
        name: &HashName,
        take: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        let Some(chunks) = self.store.content(name)? else { return Ok(false) };
        for chunk in chunks {
            take(
                &self
                    .cipher
                    .open_bytes(&self.store.chunk(&chunk)?.ok_or(CheckpointError::Damaged)?, &chunk)?,
            )?;
        }
        Ok(true)
    }

    fn spare(&self, name: HashName) -> HashName {
        if let Some(spared) = &mut *self.spared.lock() {
            spared.insert(name);
        }
        name
    }
}

impl Batch<'_> {
    pub(crate) fn add(&mut self, id: ContentId, bytes: &[u8]) -> Result<()> {
        let [least, average, most] = if bytes.len() <= SMALL_CONTENT { SMALL_CHUNKS } else { LARGE_CHUNKS };
        let chunks = FastCDC::new(bytes, least, average, most);
        let names = chunks
            .map(|chunk| self.add_chunk(&bytes[chunk.offset..][..chunk.length]))
            .collect::<Result<_>>()?;
        self.name_chunks(id, names);
        Ok(())
    }

    /// Adds the chunks of a large file, without holding all of it. They become a content by [`Self::name_chunks`].
    pub(crate) fn add_chunks_of(&mut self, input: impl Read, path: &Path) -> Result<Vec<HashName>> {
        let [least, average, most] = LARGE_CHUNKS;
        let chunks = StreamCDC::new(input, least, average, most);
        chunks.map(|chunk| self.add_chunk(&chunk.map_err(Into::into).at(path)?.data)).collect()
    }

    pub(crate) fn name_chunks(&mut self, id: ContentId, chunks: Vec<HashName>) {
        self.size += ROW_OVERHEAD + chunks.as_flattened().len();
        self.contents.push((self.vault.spare(self.vault.name_of(id)), chunks));
    }

    fn add_chunk(&mut self, bytes: &[u8]) -> Result<HashName> {
        let name = self.vault.spare(self.vault.cipher.name(bytes));
        if !self.vault.store.has_chunk(&name)? {
            let sealed = self.vault.cipher.seal_bytes(bytes, &name)?;
            self.size += ROW_OVERHEAD + sealed.len();
            self.chunks.push((name, sealed));
        }
        if self.size >= BATCH_SIZE {
            self.write()?;
        }
        Ok(name)
    }

    /// Writes what has been added so far.
    pub(crate) fn write(&mut self) -> Result<()> {
        let (chunks, contents) = (std::mem::take(&mut self.chunks), std::mem::take(&mut self.contents));
        let size = std::mem::take(&mut self.size) as u64;
        if size > 0 {
            self.vault.check_disk(size)?;
            self.vault.store.add_contents(&chunks, &contents)?;
            self.vault.unchecked_bytes.fetch_add(size, Ordering::Relaxed);
        }
        Ok(())
    }
}
