//! Tells when the agent uses words that it could only have had from text that is hidden.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// How many bytes of each text are read.
const SCAN_LIMIT: usize = 256 << 10;
const WORD_LIMIT: usize = 1 << 20;
/// A shorter line, or a shorter name, could be the agent's own.
const SHORTEST_LINE: usize = 24;
const SHORTEST_NAME: usize = 6;

/// The hash of a whole line or of a name, and where it stands in its text.
pub(super) type Word = (u64, usize);

/// The texts of the recorded conversation since its last compaction.
#[derive(Default)]
pub(super) struct History {
    texts: Vec<Text>,
    /// The newest text that holds each word, and where.
    sources: HashMap<u64, (usize, usize)>,
    word_count: usize,
}

struct Text {
    words: Vec<Word>,
    size: usize,
    /// The size of the conversation with it, in tokens.
    position: i64,
}

/// The words of the conversation that the agent can still see under one choice of savers.
#[derive(Default)]
pub(super) struct View {
    /// The words that stand for each text now.
    shown: Vec<Vec<u64>>,
    counts: HashMap<u64, u32>,
}

pub(super) fn words_in(text: &str) -> Vec<Word> {
    let text = &text[..text.floor_char_boundary(SCAN_LIMIT)];
    let word = |piece: &str| {
        let mut hasher = DefaultHasher::new();
        piece.hash(&mut hasher);
        (hasher.finish(), piece.as_ptr() as usize - text.as_ptr() as usize)
    };
    // Tools put a line's number, or the sign of a change, in front of it.
    let lines = text.lines().map(|line| {
        line.trim_start_matches(|c: char| c.is_ascii_digit() || c.is_whitespace() || "+-:|→".contains(c))
            .trim_end()
    });
    let is_name = |name: &&str| {
        name.len() >= SHORTEST_NAME && name.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase())
    };
    let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(is_name);
    lines.filter(|line| line.len() >= SHORTEST_LINE).chain(names).map(word).collect()
}

impl History {
    pub(super) fn add(&mut self, text: &str, position: i64) -> i64 {
        let (id, words) = (self.texts.len(), words_in(text));
        self.sources.extend(words.iter().map(|&(word, offset)| (word, (id, offset))));
        self.word_count += words.len() + 1;
        self.texts.push(Text { words, size: text.len(), position });
        id as i64
    }

    pub(super) fn is_full(&self) -> bool {
        self.word_count > WORD_LIMIT
    }
}

impl View {
    pub(super) fn add(&mut self, id: i64, history: &History) {
        self.shown.push(Vec::new());
        self.show(id as usize, history.texts[id as usize].words.iter());
    }

    /// Makes `words` visible, as a part of the text with the index `at`.
    fn show<'w>(&mut self, at: usize, words: impl Iterator<Item = &'w Word>) {
        for &(word, _) in words {
            *self.counts.entry(word).or_default() += 1;
            self.shown[at].push(word);
        }
    }

    fn hide(&mut self, at: usize) {
        for word in std::mem::take(&mut self.shown[at]) {
            self.counts.entry(word).and_modify(|count| *count -= 1);
        }
    }

    pub(super) fn replace(&mut self, id: i64, text: &str) {
        self.hide(id as usize);
        self.show(id as usize, words_in(text).iter());
    }

    /// Hides every text before `position`, as a compaction does. What the state would bring back is ignored, so the
    /// estimate charges more recalls than a real session would need.
    pub(super) fn keep_from(&mut self, position: i64, history: &History) {
        for at in 0..history.texts.partition_point(|text| text.position < position) {
            self.hide(at);
        }
    }

    /// Fetches the page around the first of `words` that is hidden. Returns its text's id, and its size.
    pub(super) fn recall_for(
        &mut self,
        words: &[Word],
        history: &History,
        page_size: usize,
    ) -> Option<(i64, usize)> {
        let mut hidden = words.iter().filter(|(word, _)| self.counts.get(word) == Some(&0));
        let &(id, offset) = hidden.find_map(|(word, _)| history.sources.get(word))?;
        let text = &history.texts[id];
        let start = offset.saturating_sub(page_size / 4).min(text.size.saturating_sub(page_size));
        self.show(
            self.shown.len() - 1,
            text.words.iter().filter(|(_, at)| (start..start + page_size).contains(at)),
        );
        Some((id as i64, text.size.min(page_size)))
    }
}
