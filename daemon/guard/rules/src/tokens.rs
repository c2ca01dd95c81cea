//! Splits a sentence into words, marks and literals.

use std::collections::HashMap;
use std::hash::Hasher;
use std::ops::Range;
use std::sync::LazyLock;

use fnv::FnvHasher;
use rust_stemmers::{Algorithm, Stemmer};

use crate::sentences::quoted;

/// A longer sentence is read by its start.
const TOKEN_LIMIT: usize = 200;
/// `force-push` is two words, but `test-all` is a name.
const PREFIXES: [&str; 8] = ["force", "hand", "read", "off", "auto", "third", "hard", "append"];
/// What stands for a quotation, whose words are not the person's own.
const QUOTATION: &str = "“”";

/// A letter dropped or swapped inside one of these is still read as the word.
const KEYWORDS: [&str; 22] = [
    "forget",
    "remove",
    "applies",
    "anymore",
    "never",
    "ever",
    "always",
    "forward",
    "future",
    "commit",
    "push",
    "touch",
    "modify",
    "delete",
    "install",
    "without",
    "anything",
    "branch",
    "rebase",
    "deploy",
    "permission",
    "dependencies",
];

static MISSPELT: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    let slips = |word: &'static str| {
        (1..word.len() - 1).flat_map(move |at| {
            let (before, after) = (&word[..at], &word[at + 2..]);
            [
                format!("{before}{}", &word[at + 1..]),
                format!("{before}{}{}{after}", &word[at + 1..at + 2], &word[at..=at]),
            ]
            .map(|slip| (slip, word))
        })
    };
    KEYWORDS.into_iter().flat_map(slips).collect()
});
static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Token {
    /// As it was typed, without quotes or backticks.
    pub(crate) text: String,
    /// In lower case, without apostrophes.
    pub(crate) word: String,
    pub(crate) stem: String,
    /// Of the word and of the stem. Each is looked up hundreds of times.
    pub(crate) keys: [u64; 2],
    pub(crate) is_mark: bool,
    /// It was in backticks or quotes, so it names something.
    pub(crate) is_literal: bool,
    /// The words of a quotation, which may name a rule but never state one.
    pub(crate) quotation: String,
    pub(crate) range: Range<usize>,
}

impl Token {
    fn new(text: &str, range: Range<usize>, is_literal: bool) -> Self {
        let word = text.to_lowercase().replace(['\'', '’'], "");
        let word = MISSPELT.get(&word).filter(|_| !is_literal).map_or(word, |meant| (*meant).to_owned());
        let word = if word == "u" { "you".to_owned() } else { word };
        let is_plain = word.len() < 24 && word.bytes().all(|letter| letter.is_ascii_lowercase());
        let stem = if is_plain { STEMMER.stem(&word).into_owned() } else { word.clone() };
        let keys = [key_of(&word), key_of(&stem)];
        let is_mark = !is_literal && is_among(&word, ", : ( ) - – — ! ? . ; …");
        Self { text: text.to_owned(), word, stem, keys, is_mark, is_literal, quotation: String::new(), range }
    }

    pub(crate) fn is(&self, words: &str) -> bool {
        is_among(&self.word, words)
    }

    /// Punctuation that ends a clause.
    pub(crate) fn is_mark(&self) -> bool {
        self.is_mark
    }

    pub(crate) fn is_option(&self) -> bool {
        self.text.starts_with('-') && self.text.trim_start_matches('-').starts_with(char::is_alphanumeric)
    }
}

pub(crate) fn key_of(word: &str) -> u64 {
    let mut hash = FnvHasher::default();
    hash.write(word.as_bytes());
    hash.finish()
}

fn is_among(word: &str, words: &str) -> bool {
    let word = word.as_bytes();
    words.as_bytes().split(|&byte| byte == b' ').any(|other| other.first() == word.first() && other == word)
}

/// In these scripts each character is a token, so that phrases match without spaces.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

pub(crate) fn tokens(sentence: &str) -> Vec<Token> {
    let mut found: Vec<Token> = Vec::new();
    let mut at = 0;
    while let Some(next) = sentence[at..].chars().next().filter(|_| found.len() < TOKEN_LIMIT) {
        let rest = &sentence[at..];
        let length = if let Some((inside, length)) = quoted(rest) {
            push_quoted(inside, at..at + length, next == '`', &mut found);
            length
        } else if next.is_whitespace()
            || "*_\"“”|".contains(next)
                && !rest.starts_with("*.")
                && !rest.starts_with("**/")
                && !rest.starts_with("__")
        {
            next.len_utf8()
        } else if is_unspaced(next) || ",:()!?;–—…，、：（）！？。¿¡".contains(next) {
            let mark = "，,、,：:（(）)！!？?。."
                .chars()
                .skip_while(|&wide| wide != next || wide.is_ascii())
                .nth(1)
                .unwrap_or(next);
            found.push(Token::new(&mark.to_string(), at..at + next.len_utf8(), false));
            next.len_utf8()
        } else {
            push_word(rest, at, &mut found)
        };
        at += length;
        // In "edit or otherwise touch" the word joins two verbs, where elsewhere it ends a clause.
        if let [.., or, otherwise, verb] = &found[..]
            && or.is("or nor")
            && otherwise.is("otherwise")
            && !verb.is_mark()
            && !verb.is("the it its itll i ill we well you youll they things everything")
        {
            found.remove(found.len() - 2);
        }
    }
    found
}

/// Code and short names are kept word by word. Quoted prose becomes one token that means nothing.
fn push_quoted(inside: &str, range: Range<usize>, is_code: bool, found: &mut Vec<Token>) {
    let words: Vec<_> = inside.split_whitespace().take(13).collect();
    let is_directive = words
        .iter()
        .any(|word| Token::new(word, 0..0, false).is("never always dont do not you lift go please stop"));
    if words.len() > if is_code { 12 } else { 4 } || is_directive && words.len() > 1 && !words[0].eq("go") {
        return found.push(Token { quotation: inside.to_owned(), ..Token::new(QUOTATION, range, true) });
    }
    found.extend(words.into_iter().map(|word| Token::new(word, range.clone(), true)));
}

fn push_word(rest: &str, at: usize, found: &mut Vec<Token>) -> usize {
    let ends = |letter: char| {
        letter.is_whitespace() || is_unspaced(letter) || ",()!?;`\"“”–—…，、：（）！？。".contains(letter)
    };
    let first = rest.chars().next().map_or(0, char::len_utf8);
    let whole = &rest[..rest[first..].find(ends).map_or(rest.len(), |end| end + first)];
    let word = match whole.trim_end_matches(['.', ':']).trim_end_matches("**") {
        "" => &whole[..first],
        _ if whole.ends_with("/**") => whole,
        word => word,
    };
    let parts: Vec<&str> = match word.split_once('-') {
        Some((prefix, main))
            if PREFIXES.contains(&prefix.to_lowercase().as_str())
                && main.chars().all(char::is_alphabetic) =>
        {
            vec![prefix, main]
        }
        _ => vec![word],
    };
    found.extend(parts.into_iter().map(|part| Token::new(part, at..at + word.len(), false)));
    word.len()
}
