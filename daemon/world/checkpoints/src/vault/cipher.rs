//! The key, and what it does: it names content by a keyed hash, and seals it with XChaCha20-Poly1305.

use std::io::{self, Write};
use std::path::Path;

use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use longhaul_store::HashName;
use longhaul_system::{files, private};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{AtPath, CheckpointError, Result};

const KEY_LENGTH: usize = 32;
const NONCE_LENGTH: usize = 24;

pub(crate) struct Cipher {
    sealing: XChaCha20Poly1305,
    naming_key: [u8; KEY_LENGTH],
    nonce_key: [u8; KEY_LENGTH],
}

impl Cipher {
    /// Reads the key from its file. One that is missing or cut short is made anew.
    pub(crate) fn open(file: &Path) -> Result<Self> {
        let key = match files::read(file, KEY_LENGTH) {
            Ok(key) if key.len() == KEY_LENGTH => key,
            Err(error) if !files::is_missing(&error) => return Err(error).at(file),
            _ => make_key(file).at(file)?,
        };
        let derived = |purpose| blake3::derive_key(purpose, &key);
        Ok(Self {
            sealing: XChaCha20Poly1305::new(&derived("longhaul checkpoints 1 sealing").into()),
            naming_key: derived("longhaul checkpoints 1 naming"),
            nonce_key: derived("longhaul checkpoints 1 nonces"),
        })
    }

    /// A name for these bytes. Without the key, nobody can test a guess against it.
    pub(crate) fn name(&self, bytes: &[u8]) -> HashName {
        blake3::keyed_hash(&self.naming_key, bytes).as_bytes().first_chunk().copied().unwrap_or_default()
    }

    /// Compresses and encrypts. The result opens only with the same `label`.
    pub(crate) fn seal_bytes(&self, bytes: &[u8], label: &[u8]) -> Result<Vec<u8>> {
        let compressed = lz4_flex::block::compress_prepend_size(bytes);
        // The nonce is a keyed hash of the message, so two different messages never share one.
        let mut nonce = [0; NONCE_LENGTH];
        let mut hash = blake3::Hasher::new_keyed(&self.nonce_key);
        hash.update(&label.len().to_le_bytes())
            .update(label)
            .update(&compressed)
            .finalize_xof()
            .fill(&mut nonce);
        let sealed = self.sealing.encrypt(&XNonce::from(nonce), Payload { msg: &compressed, aad: label });
        Ok([&nonce[..], &sealed.map_err(|_| CheckpointError::Damaged)?].concat())
    }

    pub(crate) fn open_bytes(&self, sealed: &[u8], label: &[u8]) -> Result<Vec<u8>> {
        let open = || {
            let (nonce, message) = sealed.split_first_chunk::<NONCE_LENGTH>()?;
            let compressed =
                self.sealing.decrypt(&XNonce::from(*nonce), Payload { msg: message, aad: label }).ok()?;
            lz4_flex::block::decompress_size_prepended(&compressed).ok()
        };
        open().ok_or(CheckpointError::Damaged)
    }

    pub(crate) fn seal(&self, value: &impl Serialize, label: &str) -> Result<Vec<u8>> {
        self.seal_bytes(&encode(value)?, label.as_bytes())
    }

    pub(crate) fn unseal<T: DeserializeOwned>(&self, sealed: &[u8], label: &str) -> Result<T> {
        decode(&self.open_bytes(sealed, label.as_bytes())?)
    }
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|_| CheckpointError::Damaged)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| CheckpointError::Damaged)
}

fn make_key(file: &Path) -> io::Result<Vec<u8>> {
    let mut key = vec![0; KEY_LENGTH];
    getrandom::fill(&mut key).map_err(io::Error::other)?;
    let mut open = private::open(file)?;
    open.set_len(0)?;
    open.write_all(&key)?;
    open.sync_all()?;
    Ok(key)
}
