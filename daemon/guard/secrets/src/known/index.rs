//! Holds fingerprints, and finds the values they stand for in a text.
//!
//! Each position is tagged and looked up in a bitset. Only a hit is hashed, once for each length on file.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use super::LIMIT;
use super::fingerprint::{Digest, MATCHES_ANYWHERE, Print, SHORTEST, Salt};
use crate::REDACTED;
use crate::words::long_words;

/// Bytes that may be hashed for each byte of text, and to start with. Only text built against the values on file
/// uses them up. A hit is then removed unconfirmed, so that such text can neither stall the scan nor hide one.
const HASHING_PER_BYTE: usize = 256;
const HASHING_TO_START: usize = 1 << 22;
/// What starting and finishing a hash costs, in bytes.
const HASHING_OVERHEAD: usize = 64;

#[derive(Default)]
pub(crate) struct Index {
    salt: Salt,
    oldest_first: VecDeque<Print>,
    shelves: Vec<Shelf>,
}

/// The values that are tagged alike.
struct Shelf {
    head: usize,
    has_blank: bool,
    tags: Box<[u64; 1 << 10]>,
    by_tag_and_length: BTreeMap<(u16, usize), BTreeSet<Digest>>,
}

impl Index {
    pub(crate) fn new(salt: [u8; 16]) -> Self {
        Self { salt: Salt::new(salt), ..Self::default() }
    }

    pub(crate) fn print(&self, value: &str) -> Option<Print> {
        self.salt.print(value.as_bytes())
    }

    pub(crate) fn contains(&self, print: &Print) -> bool {
        let shelf = self.shelves.iter().find(|shelf| shelf.is_for(print));
        let digests = shelf.and_then(|shelf| shelf.by_tag_and_length.get(&(print.tag, print.length)));
        digests.is_some_and(|digests| digests.contains(&print.digest))
    }

    /// Whether it is new.
    pub(crate) fn insert(&mut self, print: Print) -> bool {
        if self.contains(&print) {
            return false;
        }
        self.shelf_for(&print).insert(&print);
        self.oldest_first.push_back(print);
        if self.oldest_first.len() > LIMIT
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.shelf_for(&oldest).remove(&oldest);
            self.shelves.retain(|shelf| !shelf.by_tag_and_length.is_empty());
        }
        true
    }

    fn shelf_for(&mut self, print: &Print) -> &mut Shelf {
        let at = self.shelves.iter().position(|shelf| shelf.is_for(print)).unwrap_or_else(|| {
            let (tags, by_tag_and_length) = (Box::new([0; 1 << 10]), BTreeMap::new());
            self.shelves.push(Shelf {
                head: print.head(),
                has_blank: print.has_blank,
                tags,
                by_tag_and_length,
            });
            self.shelves.len() - 1
        });
        &mut self.shelves[at]
    }

    pub(crate) fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        if self.shelves.is_empty() {
            return;
        }
        let (anywhere, mut in_words): (Vec<_>, Vec<_>) =
            self.shelves.iter().partition(|shelf| shelf.has_blank || shelf.head < MATCHES_ANYWHERE);
        in_words.sort_by_key(|shelf| shelf.head);
        let allowance = HASHING_TO_START + text.len() * HASHING_PER_BYTE;
        let mut scan = Scan { text, salt: &self.salt, hashed: 0, allowance, last_miss: (false, &[]), found };
        let mut start = 0;
        // No match may touch a marker, or a value such as `redacted` would be removed from it without end.
        for between in text.split(REDACTED) {
            for shelf in &anywhere {
                scan.read(shelf, start..start + between.len());
            }
            if let Some(shortest) = in_words.first() {
                for word in long_words(between.as_bytes(), shortest.head, |byte| !byte.is_ascii_whitespace())
                {
                    for shelf in in_words.iter().take_while(|shelf| shelf.head <= word.len()) {
                        scan.read(shelf, start + word.start..start + word.end);
                    }
                }
            }
            start += between.len() + REDACTED.len();
        }
    }
}

impl Shelf {
    fn is_for(&self, print: &Print) -> bool {
        (self.head, self.has_blank) == (print.head(), print.has_blank)
    }

    fn has(&self, tag: u16) -> bool {
        self.tags[usize::from(tag / 64)] & 1 << (tag % 64) != 0
    }

    /// Kept out of line, so that the loop which reads every byte has the registers to itself.
    #[inline(never)]
    fn first_hit(&self, salt: &Salt, text: &[u8]) -> Option<(usize, u16)> {
        let hit = |(at, head)| Some((at, salt.tag(head))).filter(|&(_, tag)| self.has(tag));
        match self.head {
            SHORTEST => text.windows(SHORTEST).enumerate().find_map(hit),
            head => text.windows(head.max(MATCHES_ANYWHERE)).enumerate().find_map(hit),
        }
    }

    fn insert(&mut self, print: &Print) {
        self.tags[usize::from(print.tag / 64)] |= 1 << (print.tag % 64);
        self.by_tag_and_length.entry((print.tag, print.length)).or_default().insert(print.digest);
    }

    fn remove(&mut self, print: &Print) {
        let key = (print.tag, print.length);
        let digests = self.by_tag_and_length.entry(key).or_default();
        digests.remove(&print.digest);
        if digests.is_empty() {
            self.by_tag_and_length.remove(&key);
        }
        if self.longest_first(print.tag, usize::MAX).next().is_none() {
            self.tags[usize::from(print.tag / 64)] &= !(1 << (print.tag % 64));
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
    /// Spares hashing the same bytes at every step of a text that repeats itself.
    last_miss: (bool, &'a [u8]),
    found: &'a mut Vec<Range<usize>>,
}

impl Scan<'_> {
    fn read(&mut self, shelf: &Shelf, Range { mut start, end }: Range<usize>) {
        while let Some((skipped, tag)) = shelf.first_hit(self.salt, &self.text.as_bytes()[start..end]) {
            let at = start + skipped;
            start = at + 1;
            if shelf.head < MATCHES_ANYWHERE {
                self.confirm_token(shelf, tag, at..end);
            } else if self.hashed <= self.allowance {
                self.confirm(shelf, tag, at..end);
            } else if let Some((length, _)) = shelf.longest_first(tag, end - at).next() {
                start = at + length;
                self.push(at..start);
            }
        }
    }

    fn confirm(&mut self, shelf: &Shelf, tag: u16, room: Range<usize>) {
        let bytes = &self.text.as_bytes()[room.clone()];
        let Some((longest, _)) = shelf.longest_first(tag, bytes.len()).next() else { return };
        if self.last_miss == (shelf.has_blank, &bytes[..longest]) {
            return;
        }
        for (length, digests) in shelf.longest_first(tag, longest) {
            self.hashed += length + HASHING_OVERHEAD;
            if digests.contains(&self.salt.digest(&bytes[..length])) {
                return self.push(room.start..room.start + length);
            }
        }
        self.last_miss = (shelf.has_blank, &bytes[..longest]);
    }

    fn confirm_token(&mut self, shelf: &Shelf, tag: u16, room: Range<usize>) {
        let bytes = self.text.as_bytes();
        if !is_token_edge(bytes, room.start) {
            return;
        }
        let known = shelf.longest_first(tag, room.len()).find(|&(length, digests)| {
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

/// Letters outside ASCII count as an edge, since some scripts put no blank between words.
fn is_token_edge(text: &[u8], at: usize) -> bool {
    let is_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let before = &text[..at];
    !is_word(before.last()) || !is_word(text.get(at)) || matches!(before, [.., b'\\', b'n' | b'r' | b't'])
}
