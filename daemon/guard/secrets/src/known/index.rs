//! Holds fingerprints, and finds the values they stand for in a text.
//!
//! Each position is tagged and looked up in a bitset. Only a hit is hashed, once for each length on file.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use super::fingerprint::{Digest, MATCHES_ANYWHERE, SHORTEST, Salt, Signature};
use crate::REDACTED;
use crate::words::long_words;

/// How many values are remembered. The oldest are forgotten past it.
pub const LIMIT: usize = 4096;
/// Bytes that may be hashed for each byte of text, and to start with. Only text built against the values on file
/// uses them up. A hit is then removed unconfirmed, so that such text can neither stall the scan nor hide one.
const HASHING_PER_BYTE: usize = 256;
const HASHING_TO_START: usize = 1 << 22;
/// What starting and finishing a hash costs, in bytes.
const HASHING_OVERHEAD: usize = 64;

/// A set of fingerprints.
#[derive(Default)]
pub(crate) struct Index {
    salt: Salt,
    oldest_first: VecDeque<Signature>,
    buckets: Vec<Bucket>,
}

/// The values whose tags span the same number of bytes, and that all have blanks or all have none.
struct Bucket {
    head: usize,
    has_blank: bool,
    /// One bit for each tag, set if some value has it.
    tags: Box<[u64; 1 << 10]>,
    by_tag_and_length: BTreeMap<(u16, usize), BTreeSet<Digest>>,
}

impl Index {
    pub(crate) fn new(salt: [u8; 16]) -> Self {
        Self { salt: Salt::new(salt), ..Self::default() }
    }

    pub(crate) fn signature(&self, value: &str) -> Option<Signature> {
        self.salt.signature(value.as_bytes())
    }

    pub(crate) fn contains(&self, signature: &Signature) -> bool {
        let bucket = self.buckets.iter().find(|bucket| bucket.is_for(signature));
        let digests =
            bucket.and_then(|bucket| bucket.by_tag_and_length.get(&(signature.tag, signature.length)));
        digests.is_some_and(|digests| digests.contains(&signature.digest))
    }

    /// Adds a fingerprint, and returns whether it is new.
    pub(crate) fn insert(&mut self, signature: Signature) -> bool {
        if self.contains(&signature) {
            return false;
        }
        self.bucket_for(&signature).insert(&signature);
        self.oldest_first.push_back(signature);
        if self.oldest_first.len() > LIMIT
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bucket_for(&oldest).remove(&oldest);
            self.buckets.retain(|bucket| !bucket.by_tag_and_length.is_empty());
        }
        true
    }

    fn bucket_for(&mut self, signature: &Signature) -> &mut Bucket {
        let at = self.buckets.iter().position(|bucket| bucket.is_for(signature)).unwrap_or_else(|| {
            let (head, has_blank) = (signature.head(), signature.has_blank);
            let tags = Box::new([0; 1 << 10]);
            self.buckets.push(Bucket { head, has_blank, tags, by_tag_and_length: BTreeMap::new() });
            self.buckets.len() - 1
        });
        &mut self.buckets[at]
    }

    pub(crate) fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        if self.buckets.is_empty() {
            return;
        }
        let (anywhere, mut in_words): (Vec<_>, Vec<_>) =
            self.buckets.iter().partition(|bucket| bucket.has_blank || bucket.head < MATCHES_ANYWHERE);
        in_words.sort_by_key(|bucket| bucket.head);
        let allowance = HASHING_TO_START + text.len() * HASHING_PER_BYTE;
        let mut scan = Scan { text, salt: &self.salt, hashed: 0, allowance, last_miss: (false, &[]), found };
        let mut start = 0;
        // No match may touch a marker, or a value such as `redacted` would be removed from it without end.
        for between in text.split(REDACTED) {
            for bucket in &anywhere {
                scan.read(bucket, start..start + between.len());
            }
            if let Some(shortest) = in_words.first() {
                for word in long_words(between.as_bytes(), shortest.head, |byte| !byte.is_ascii_whitespace())
                {
                    for bucket in in_words.iter().take_while(|bucket| bucket.head <= word.len()) {
                        scan.read(bucket, start + word.start..start + word.end);
                    }
                }
            }
            start += between.len() + REDACTED.len();
        }
    }
}

impl Bucket {
    fn is_for(&self, signature: &Signature) -> bool {
        (self.head, self.has_blank) == (signature.head(), signature.has_blank)
    }

    fn has(&self, tag: u16) -> bool {
        self.tags[usize::from(tag / 64)] & 1 << (tag % 64) != 0
    }

    /// The first position in `text` whose tag is in the bucket. It is kept out of line, so that this loop over every
    /// byte has the registers to itself.
    #[inline(never)]
    fn first_hit(&self, salt: &Salt, text: &[u8]) -> Option<(usize, u16)> {
        let hit = |(at, head)| Some((at, salt.tag(head))).filter(|&(_, tag)| self.has(tag));
        match self.head {
            SHORTEST => text.windows(SHORTEST).enumerate().find_map(hit),
            head => text.windows(head.max(MATCHES_ANYWHERE)).enumerate().find_map(hit),
        }
    }

    fn insert(&mut self, signature: &Signature) {
        self.tags[usize::from(signature.tag / 64)] |= 1 << (signature.tag % 64);
        self.by_tag_and_length.entry((signature.tag, signature.length)).or_default().insert(signature.digest);
    }

    fn remove(&mut self, signature: &Signature) {
        let key = (signature.tag, signature.length);
        let digests = self.by_tag_and_length.entry(key).or_default();
        digests.remove(&signature.digest);
        if digests.is_empty() {
            self.by_tag_and_length.remove(&key);
        }
        if self.longest_first(signature.tag, usize::MAX).next().is_none() {
            self.tags[usize::from(signature.tag / 64)] &= !(1 << (signature.tag % 64));
        }
    }

    fn longest_first(&self, tag: u16, room: usize) -> impl Iterator<Item = (usize, &BTreeSet<Digest>)> {
        let fitting = self.by_tag_and_length.range((tag, 0)..=(tag, room));
        fitting.rev().map(|(&(_, length), digests)| (length, digests))
    }
}

struct Scan<'a> {
    text: &'a str,
    salt: &'a Salt,
    hashed: usize,
    allowance: usize,
    /// The bytes that last failed to match, which spares hashing them at every step of a text that repeats itself.
    last_miss: (bool, &'a [u8]),
    found: &'a mut Vec<Range<usize>>,
}

impl Scan<'_> {
    fn read(&mut self, bucket: &Bucket, Range { mut start, end }: Range<usize>) {
        while let Some((skipped, tag)) = bucket.first_hit(self.salt, &self.text.as_bytes()[start..end]) {
            let at = start + skipped;
            start = at + 1;
            if bucket.head < MATCHES_ANYWHERE {
                self.confirm_token(bucket, tag, at..end);
            } else if self.hashed <= self.allowance {
                self.confirm(bucket, tag, at..end);
            } else if let Some((length, _)) = bucket.longest_first(tag, end - at).next() {
                start = at + length;
                self.push(at..start);
            }
        }
    }

    fn confirm(&mut self, bucket: &Bucket, tag: u16, room: Range<usize>) {
        let bytes = &self.text.as_bytes()[room.clone()];
        let Some((longest, _)) = bucket.longest_first(tag, bytes.len()).next() else { return };
        if self.last_miss == (bucket.has_blank, &bytes[..longest]) {
            return;
        }
        for (length, digests) in bucket.longest_first(tag, longest) {
            self.hashed += length + HASHING_OVERHEAD;
            if digests.contains(&self.salt.digest(&bytes[..length])) {
                return self.push(room.start..room.start + length);
            }
        }
        self.last_miss = (bucket.has_blank, &bytes[..longest]);
    }

    fn confirm_token(&mut self, bucket: &Bucket, tag: u16, room: Range<usize>) {
        let bytes = self.text.as_bytes();
        if !is_token_edge(bytes, room.start) {
            return;
        }
        let known = bucket.longest_first(tag, room.len()).find(|&(length, digests)| {
            let end = room.start + length;
            is_token_edge(bytes, end) && digests.contains(&self.salt.digest(&bytes[room.start..end]))
        });
        if let Some((length, _)) = known {
            self.push(room.start..room.start + length);
        }
    }

    fn push(&mut self, range: Range<usize>) {
        let range = self.text.floor_char_boundary(range.start)..self.text.ceil_char_boundary(range.end);
        match self.found.last_mut() {
            Some(last) if last.contains(&range.start) => last.end = last.end.max(range.end),
            _ => self.found.push(range),
        }
    }
}

/// Whether a token can start or end at `at`. Letters outside ASCII count as an edge, since some scripts put no blank
/// between words.
fn is_token_edge(text: &[u8], at: usize) -> bool {
    let is_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let before = &text[..at];
    !is_word(before.last()) || !is_word(text.get(at)) || matches!(before, [.., b'\\', b'n' | b'r' | b't'])
}
