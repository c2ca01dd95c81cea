//! Cleans a model's sentences, and compares sentences by their words.

use std::collections::HashSet;

use longhaul_record::Redacted;

use super::refusal::Refusal;

const SPEAKER_TAGS: [&str; 5] = ["PERSON:", "AGENT:", "COMMAND:", "OUTPUT:", "OUTSIDE:"];
const FILLERS: &str = "a an the to of in on for and or is are be it this that please we i you";
const NEGATIONS: &str = "no not never don't dont cannot can't without avoid";

/// Redacts a model's sentence and puts it on one line. It refuses placeholders and copied lines of the transcript.
pub(super) fn sentence(text: &str, limit: usize) -> Result<Redacted, Refusal> {
    // Flattening can join a secret that was split, and can part one from the lines that gave it away.
    let line = Redacted::new(text).one_line(usize::MAX);
    let line = ["# ", "## ", "### ", "- ", "* ", "> "]
        .iter()
        .fold(&*line, |rest, mark| rest.trim_start_matches(mark));
    let is_placeholder = line.starts_with('<') && line.ends_with('>');
    // A weak model copies transcript lines, and one that is tagged as the person's would pass for their words.
    let is_transcript = SPEAKER_TAGS.iter().any(|tag| line.contains(tag));
    if is_placeholder || is_transcript || !line.contains(char::is_alphanumeric) {
        return Err(Refusal::BadShape);
    }
    Ok(Redacted::new(line).one_line(limit))
}

/// Whether a character is Chinese, Japanese or Korean, where one says as much as several letters.
pub(super) fn is_dense(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// The words of `text` in lower case. Each dense character is a word of its own.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\'' | '’' => spaced.push('\''),
            _ if is_dense(character) => spaced.extend([' ', character, ' ']),
            _ if character.is_alphanumeric() => spaced.extend(character.to_lowercase()),
            _ => spaced.push(' '),
        }
    }
    let words = spaced.split(' ').map(|word| word.trim_matches('\''));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// The words that carry a sentence's meaning.
pub(super) struct Keywords {
    words: HashSet<String>,
    is_negative: bool,
}

impl Keywords {
    pub(super) fn of(text: &str) -> Self {
        let (negations, words): (HashSet<_>, _) = words(text)
            .into_iter()
            .filter(|word| !is_among(word, FILLERS))
            .partition(|word| is_among(word, NEGATIONS));
        Self { words, is_negative: !negations.is_empty() }
    }

    /// Whether this sentence says next to nothing that `known` does not.
    pub(super) fn repeats(&self, known: &Self) -> bool {
        let shared = self.words.intersection(&known.words).count();
        self.is_negative == known.is_negative && shared * 10 >= self.words.len() * 9
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_word_that_matters_makes_a_sentence_new() {
        let repeats = |new, known| Keywords::of(new).repeats(&Keywords::of(known));
        assert!(repeats(
            "Please don't force-push to the main branch!",
            "R1: never force-push to main branch"
        ));
        assert!(!repeats("Never force-push to the release branch", "Never force-push to the main branch"));
        assert!(!repeats("Use tabs in Makefiles", "Never use tabs in Makefiles"));
    }
}
