//! Tells from a server's own count that it has dropped a part of a request, which Ollama does with no other sign.

use crate::wire::Question;

/// No request of ours is this short, so a lower count is a placeholder.
const LEAST_BELIEVED: u64 = 128;
/// The smallest context that a server is run with.
const SMALLEST_CONTEXT: u64 = 2048;

/// Whether a server that counted `tokens` of input cannot have read the whole question.
pub(crate) fn was_cut(question: &Question, tokens: u64) -> bool {
    let texts = question.turns.iter().map(|turn| &*turn.text).chain([question.system]);
    let fewest: u64 = texts.map(fewest_tokens).sum();
    // Ollama cuts to its context, or to half of it and two tokens, and a context is nearly always a power of two.
    let is_at_limit =
        tokens >= SMALLEST_CONTEXT && (tokens.is_power_of_two() || (tokens - 2).is_power_of_two());
    tokens >= LEAST_BELIEVED && (tokens < fewest * 9 / 10 || is_at_limit && tokens < fewest * 2)
}

/// A low estimate of the tokens in `text`. It holds for any tokenizer, since none joins words. A run of punctuation, or
/// a character of Chinese or Japanese, often shares a token with what follows, so it counts as a third.
fn fewest_tokens(text: &str) -> u64 {
    let (mut thirds, mut previous) = (0, ' ');
    for character in text.chars() {
        if character.is_alphanumeric() && !previous.is_alphanumeric() {
            thirds += 3;
        } else if character.is_ascii_punctuation() && !previous.is_ascii_punctuation()
            || ('\u{3040}'..='\u{9fff}').contains(&character)
        {
            thirds += 1;
        }
        previous = character;
    }
    thirds / 3
}
