//! Recognises a command that prints a secret by its words alone, so that a program which nobody listed is still
//! understood.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::arguments::Arguments;
use crate::destruction::{Phrase, among};

/// No operand past this position is taken for a subcommand.
const REACH: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vocabulary {
    verbs: String,
    secrets: String,
    plurals: String,
    kinds_of_key: String,
    endings: String,
    facts: String,
    take_text: String,
    options: String,
    hiding_options: String,
}

#[expect(clippy::expect_used, reason = "the file is built in, and the catalogue's examples use it")]
static WORDS: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(include_str!("../../catalogue/revealing.toml")).expect("valid words"));

/// Whether the program `name` prints a secret when it is given these arguments.
pub(crate) fn asks_for_secret(name: &str, arguments: &Arguments) -> bool {
    if arguments.has(&WORDS.hiding_options) || name.contains("grep") {
        return false;
    }
    let is_credential_helper = name.contains("-credential-") || name.contains("credential-helper");
    if is_credential_helper {
        return arguments.operands.iter().any(|operand| operand.text == "get");
    }
    let subcommands = subcommands_in(arguments);
    let is_fact = |at: usize| subcommands.get(at).is_some_and(|words| among(&WORDS.facts, &words.join("-")));
    let in_one = |words: &Vec<&str>| match words.as_slice() {
        [verb, noun @ ..] if is_verb(verb) && ends_in_secret(noun) => true,
        [noun @ .., verb] if is_verb(verb) => ends_in_secret(noun) || is_plural(noun),
        words => words == ["auth", "token"],
    };
    let in_two = |first: &[&str], second: &[&str]| match (first, second) {
        (["auth" | "oauth"], ["token"] | ["access", "token"]) => true,
        (noun, [verb]) if is_verb(verb) => ends_in_secret(noun) || is_plural(noun),
        ([verb], noun) => is_verb(verb) && ends_in_secret(noun),
        _ => false,
    };
    // `x auth token list` and `x auth token revoke` go on to another verb.
    let goes_on = matches!(subcommands.as_slice(), [.., auth, token, verb]
        if auth == &["auth"] && token == &["token"] && !is_verb(verb[0]));
    let mut pairs = subcommands.windows(2).enumerate();
    arguments.has(&WORDS.options)
        || arguments.has("--reveal")
            && subcommands.iter().any(|words| ends_in_secret(words) || is_plural(words))
        || subcommands.iter().any(in_one)
        || !goes_on && pairs.any(|(at, pair)| in_two(&pair[0], &pair[1]) && !is_fact(at + 2))
        || is_secret_store(name)
            && subcommands.first().is_some_and(|words| words == &["get"] || words == &["reveal"])
}

/// The words of each subcommand, up to and with the first that takes free text.
fn subcommands_in(arguments: &Arguments) -> Vec<Vec<&str>> {
    let mut subcommands = Vec::new();
    let own = arguments.separator.unwrap_or(arguments.operands.len());
    for position in (0..own).filter(|at| !arguments.doubtful.contains(at)).take(REACH) {
        let operand = arguments.word(position);
        if !operand.chars().all(|letter| letter.is_ascii_lowercase() || "-:".contains(letter)) {
            break;
        }
        subcommands.push(operand.split(['-', ':']).collect());
        if among(&WORDS.take_text, operand) {
            break;
        }
    }
    subcommands
}

fn is_secret_store(name: &str) -> bool {
    Phrase::of(name).has("secret secrets keychain keyring passwords")
}

fn is_verb(word: &str) -> bool {
    among(&WORDS.verbs, word)
}

fn is_plural(words: &[&str]) -> bool {
    words.last().is_some_and(|last| among(&WORDS.plurals, last))
}

fn ends_in_secret(words: &[&str]) -> bool {
    let words = match words {
        [rest @ .., last] if among(&WORDS.endings, last) => rest,
        _ => words,
    };
    match words {
        [.., "random", _] | [] => false,
        [.., kind, "key"] => among(&WORDS.kinds_of_key, kind),
        [.., last] => among(&WORDS.secrets, last),
    }
}
