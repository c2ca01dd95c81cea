//! Finds a secret that a person types with no name beside it.

use crate::known::ordinary;
use crate::name::{Credential, among, credential_named, words_of};
use crate::random::{is_hash_like, is_mixed_case, is_random};
use crate::{prefixes, value};

/// How much of the end of a reply is read for a question.
const QUESTION_LENGTH: usize = 600;
/// A longer message is no bare answer.
const ANSWER_LENGTH: usize = 4096;
const ANSWER_WORDS: usize = 8;
const REQUEST_WORDS: [&str; 10] =
    ["need", "needs", "provide", "paste", "enter", "send", "give", "tell", "share", "type"];
/// Answers of one word that are no password. Those of under six letters are never taken for one.
const REPLIES: &str = "continue proceed cancel ignore thanks please default unknown nothing neither whatever later \
    correct approved approve confirm confirmed generate rotate remove delete revert staging production development \
    already exported updated finished agreed either second random";

/// A secret in a person's message.
#[derive(Debug, PartialEq, Eq)]
pub enum Answered<'a> {
    /// The secret is unlike other text, so it can be removed wherever it recurs.
    Distinctive(&'a str),
    /// The whole message is a word that ordinary text may hold too.
    PlainWord,
}

/// Whether the end of an agent's reply asks the person for a password, a key or a code.
pub fn asks_for_a_secret(reply: &str) -> bool {
    let end = &reply[reply.floor_char_boundary(reply.len().saturating_sub(QUESTION_LENGTH))..];
    let words = words_of(end);
    let is_request = end.contains('?')
        || end.trim_end().ends_with(':')
        || words.iter().any(|word| REQUEST_WORDS.contains(&word.as_str()));
    let is_credential =
        |name: &str| credential_named(name).is_some_and(|kind| kind != Credential::PerhapsToken);
    is_request
        && (words.iter().any(|word| word.starts_with("credential") || word != "pass" && is_credential(word))
            || words.windows(2).any(|pair| {
                pair[1] == "key" && is_credential(&pair.join("_")) || pair == ["verification", "code"]
            }))
}

/// The secret in a short message. If none `was_asked_for`, only a message that is one random word holds one.
pub fn secret_in_answer(message: &str, was_asked_for: bool) -> Option<Answered<'_>> {
    if message.len() > ANSWER_LENGTH {
        return None;
    }
    let words: Vec<_> =
        message.split_whitespace().map(|word| word.trim_matches(['"', '\'', '`', ',', '.'])).collect();
    let is_random_word = |word: &str| {
        is_random(word) && is_mixed_case(word) && !prefixes::is_public(word) && !word.contains(['/', '.'])
    };
    match words[..] {
        [word] if value::is_placeholder(word) || value::is_path(word) => None,
        [word] if !was_asked_for => is_random_word(word).then_some(Answered::Distinctive(word)),
        [word] if word.len() >= 4 && ordinary::is_distinctive(word) => Some(Answered::Distinctive(word)),
        [word] => {
            let is_reply = among(REPLIES, &word.trim_end_matches('!').to_ascii_lowercase());
            let is_long_enough =
                word.len() >= 6 || word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_digit());
            (is_long_enough && !is_reply && !word.contains("://")).then_some(Answered::PlainWord)
        }
        _ if was_asked_for && words.len() <= ANSWER_WORDS => {
            // As in "sure, it's hunter2". A short hash is more likely a commit.
            let is_secret = |word: &&str| {
                value::is_password_like(word)
                    && ordinary::is_distinctive(word)
                    && !(is_hash_like(word) && word.len() < 16)
            };
            let is_offered = |position: usize| {
                position == 0
                    || words[position - 1].ends_with([':', '/'])
                    || ["is", "it's", "its", "use", "try", "sure", "ok", "yes", "here", "go"]
                        .contains(&words[position - 1].to_lowercase().as_str())
                    || is_random_word(words[position])
            };
            let offered =
                (0..words.len()).rfind(|&position| is_secret(&words[position]) && is_offered(position));
            offered.map(|position| Answered::Distinctive(words[position]))
        }
        _ => None,
    }
}
