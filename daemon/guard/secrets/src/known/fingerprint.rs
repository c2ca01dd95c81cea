//! What is kept of a value: enough to recognise it, and nothing that spells it.

use sha2::{Digest as _, Sha256};

/// A shorter value is not remembered.
pub(crate) const SHORTEST: usize = 4;
/// Anything shorter turns up inside other words by chance, so it matches only as a whole token.
pub(crate) const MATCHES_ANYWHERE: usize = 8;
/// The most bytes of one value, which bounds the cost of a comparison. A longer value is remembered in pieces.
pub(crate) const LONGEST: usize = 2048;

/// How sure it is that a value is a secret. It is the first byte of a stored fingerprint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Certainty {
    /// Sure enough to remove the value from what is stored.
    Likely = 1,
    /// Sure enough to stop a call that would send it.
    Sure = 2,
}

pub(crate) type Digest = [u8; 16];

/// An opaque blob to store. It means something only with the salt it was made with.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub Vec<u8>);

/// A value that has just been remembered. It has no `Debug`, so that it cannot reach a log.
pub struct Learned {
    pub fingerprint: Fingerprint,
    pub value: String,
    pub(crate) certainty: Certainty,
}

/// A [`Fingerprint`], decoded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Signature {
    pub(crate) length: usize,
    /// Whether the value has white space in it. Most have none, which lets the scan skip every word that is shorter
    /// than they are.
    pub(crate) has_blank: bool,
    /// A quick hash of the value's first bytes, by which the scan finds the places worth hashing.
    pub(crate) tag: u16,
    pub(crate) digest: Digest,
}

impl Signature {
    /// How many leading bytes the tag spans. It is over half the value, so a maker's prefix does not decide it.
    pub(crate) fn head(&self) -> usize {
        1 << self.length.ilog2()
    }

    pub(crate) fn encoded(&self, certainty: Certainty) -> Fingerprint {
        let (length, tag) = ((self.length as u16).to_le_bytes(), self.tag.to_le_bytes());
        Fingerprint([&[certainty as u8, u8::from(self.has_blank)][..], &length, &tag, &self.digest].concat())
    }

    pub(crate) fn decoded(Fingerprint(bytes): &Fingerprint) -> Option<(Self, Certainty)> {
        let (&[certainty @ (1 | 2), has_blank @ (0 | 1)], rest) = bytes.split_first_chunk()? else {
            return None;
        };
        let (length, rest) = rest.split_first_chunk()?;
        let (tag, digest) = rest.split_first_chunk()?;
        let length = usize::from(u16::from_le_bytes(*length));
        let (tag, digest) = (u16::from_le_bytes(*tag), digest.try_into().ok()?);
        let signature = Self { length, has_blank: has_blank == 1, tag, digest };
        let certainty = if certainty == Certainty::Sure as u8 { Certainty::Sure } else { Certainty::Likely };
        (SHORTEST..=LONGEST).contains(&length).then_some((signature, certainty))
    }
}

/// The key of all the hashes, so that a stored fingerprint cannot be looked up in a table of guesses.
pub(crate) struct Salt {
    bytes: [u8; 16],
    tag_keys: [u64; 2],
}

impl Default for Salt {
    fn default() -> Self {
        Self::new([0; 16])
    }
}

impl Salt {
    pub(crate) fn new(bytes: [u8; 16]) -> Self {
        let spread = Sha256::digest(bytes);
        Self { bytes, tag_keys: [word(&spread), word(&spread[8..])] }
    }

    pub(crate) fn signature(&self, value: &[u8]) -> Option<Signature> {
        (SHORTEST..=LONGEST).contains(&value.len()).then(|| Signature {
            length: value.len(),
            has_blank: value.iter().any(u8::is_ascii_whitespace),
            tag: self.tag(&value[..1 << value.len().ilog2()]),
            digest: self.digest(value),
        })
    }

    /// The tag of a value that starts with `head`. It mixes only the two ends of that, so that it costs the same at any
    /// length.
    #[inline]
    pub(crate) fn tag(&self, head: &[u8]) -> u16 {
        let (first, last) = (word(head), word(&head[head.len().saturating_sub(8)..]));
        let product = u128::from(first ^ self.tag_keys[0]) * u128::from(last ^ self.tag_keys[1]);
        let folded = (product >> 64) as u64 ^ product as u64;
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
    }

    pub(crate) fn digest(&self, value: &[u8]) -> Digest {
        let whole = Sha256::new().chain_update(self.bytes).chain_update(value).finalize();
        std::array::from_fn(|at| whole[at])
    }
}

#[inline]
fn word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(eight) => u64::from_le_bytes(*eight),
        None => bytes.first_chunk().map_or(0, |four| u32::from_le_bytes(*four).into()),
    }
}
