//! The verbs that programs share, so that a subcommand which nobody listed is still understood.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::arguments::Arguments;
use crate::destruction::{Evidence, Phrase};
use crate::{Resource, wildcard};

/// No operand past this position is taken for a subcommand.
const REACH: usize = 12;
const SUBCOMMAND_LIMIT: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Looks,
    Changes,
    Deploys,
    Destroys(Resource),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Verbs {
    looks: String,
    changes: String,
    deploys: String,
    also_nouns: String,
    services: String,
    take_text: String,
    destroys: String,
}

#[expect(clippy::expect_used, reason = "the file is built in, and the catalogue's examples use it")]
static VERBS: LazyLock<Verbs> =
    LazyLock::new(|| toml::from_str(include_str!("../../catalogue/verbs.toml")).expect("valid verbs"));

/// What the first verb among the operands does. Later operands are names, so `describe delete-me` only looks.
pub(crate) fn first_verb(arguments: &Arguments, evidence: Evidence) -> Option<Verb> {
    // A harmless verb that may turn out to be a noun, or the value of an unknown option.
    let mut tentative = None;
    let mut follows_noun = false;
    for position in 0..arguments.operands.len().min(REACH) {
        let word = arguments.word(position);
        let is_doubtful = arguments.doubtful.contains(&position);
        if !is_subcommand(word) || is_doubtful && evidence != Evidence::AnyRemoval {
            continue;
        }
        let last_part = word.rsplit(':').next().unwrap_or(word);
        if let Some(verb) = harmless_verb(last_part) {
            let takes_next = position == 0
                && is_listed(&VERBS.take_text, word)
                && Phrase::of(arguments.word(1)).has_verb();
            if takes_next || !is_doubtful && !is_listed(&VERBS.also_nouns, last_part) {
                return Some(verb);
            }
            follows_noun |= !is_doubtful && (position > 0 || !is_listed(&VERBS.services, word));
            if tentative.is_none() || verb == Verb::Deploys {
                tentative = Some(verb);
            }
            continue;
        }
        // After a word that may be a verb, `delete-me` is a name.
        let is_name = follows_noun && last_part.contains(['-', '_']) && !word.contains(':')
            // The programs that the catalogue lists spell their subcommands in lower case.
            || evidence == Evidence::AnyRemoval && word.contains(char::is_uppercase);
        let leads_operand =
            !arguments.word(position + 1).is_empty() && !arguments.doubtful.contains(&(position + 1));
        let is_value = is_doubtful && (tentative.is_some() || position > 1 && !leads_operand);
        if !is_name
            && !is_value
            && let Some(resource) = destruction_at(arguments, position, evidence)
        {
            return Some(Verb::Destroys(resource));
        }
    }
    tentative
}

fn destruction_at(arguments: &Arguments, position: usize, evidence: Evidence) -> Option<Resource> {
    let word = arguments.word(position);
    if evidence == Evidence::AnyRemoval && is_listed(&VERBS.destroys, word) {
        return Some(Resource::Cloud);
    }
    let is_plain = |at: &usize| !arguments.doubtful.contains(at) && is_subcommand(arguments.word(*at));
    let phrase_at = |at: Option<usize>| at.map(|at| Phrase::of(arguments.word(at))).unwrap_or_default();
    let before = phrase_at((0..position).rfind(is_plain));
    let after = phrase_at(Some(position + 1).filter(is_plain));
    let phrase = Phrase::of(word);
    // A group before the verb, as in `widgets rm 7`, is how programs that manage things are spelled.
    let is_in_group = !before.words().is_empty() && phrase.words().len() == 1 && phrase.has("rm remove del");
    let evidence = if is_in_group && evidence == Evidence::PlainVerb { Evidence::Removal } else { evidence };
    phrase.destroys(&[&before, &after], evidence)
}

/// A path, a file's name, a class's name or a sentence is no subcommand.
fn is_subcommand(word: &str) -> bool {
    let is_file =
        word.rsplit_once('.').is_some_and(|(_, ending)| ending.len() <= 4 && !Phrase::of(ending).has_verb());
    word.len() <= SUBCOMMAND_LIMIT
        && word.starts_with(|letter: char| letter.is_ascii_lowercase())
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_:.".contains(letter))
        && !is_file
}

fn harmless_verb(word: &str) -> Option<Verb> {
    let Verbs { looks, changes, deploys, .. } = &*VERBS;
    let lists = [(changes, Verb::Changes), (looks, Verb::Looks), (deploys, Verb::Deploys)];
    lists.into_iter().find_map(|(patterns, verb)| is_listed(patterns, word).then_some(verb))
}

fn is_listed(patterns: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    patterns.split_ascii_whitespace().any(|pattern| wildcard::matches(pattern, &word))
}
