//! Reads a name such as `admin-delete-user` or `dropDatabase` as a verb and its object.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Resource;

/// Only the start of a longer text is read, since it is no name.
const NAME_LIMIT: usize = 200;

/// The words of a name, in lower case.
#[derive(Debug, Clone, Default)]
pub(crate) struct Phrase(Vec<String>);

/// How much a phrase must say before it counts as destruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// The program manages hosted things, so any removal counts, whatever its object.
    AnyRemoval,
    /// Any removal counts, unless its object is low in stakes.
    Removal,
    /// A verb that can only mean destruction counts, unless its object is low in stakes.
    PlainVerb,
    /// The object must be known to be valuable.
    ValuableObject,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vocabulary {
    destroys: Words,
    removes: Words,
    clears: Words,
    rotates: Words,
    credentials: Words,
    mentions: Words,
    fillers: Words,
    prepositions: Words,
    low_stakes: Words,
    valuable: HashMap<Resource, Words>,
}

#[derive(Deserialize)]
#[serde(from = "String")]
struct Words(HashSet<String>);

#[expect(clippy::expect_used, reason = "the file is built in, and the tests of destruction use it")]
static WORDS: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(include_str!("../../catalogue/destruction.toml")).expect("valid words"));

impl Phrase {
    /// Splits `name` at punctuation and where a capital starts a word, so `DeleteDBInstance` has three words.
    pub(crate) fn of(name: &str) -> Self {
        let letters: Vec<char> = name.chars().take(NAME_LIMIT).collect();
        let mut spaced = String::new();
        for (at, letter) in letters.iter().enumerate() {
            let follows_small = at > 0 && !letters[at - 1].is_uppercase();
            let leads_small = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            if letter.is_uppercase() && (follows_small || leads_small) {
                spaced.push(' ');
            }
            spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        }
        Self(spaced.split_whitespace().flat_map(unglued).map(str::to_owned).collect())
    }

    pub(crate) fn words(&self) -> &[String] {
        &self.0
    }

    /// Whether it has one of the words in `list`, which are separated by spaces.
    pub(crate) fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| among(list, word))
    }

    /// Whether it has a verb that may destroy, given the right object.
    pub(crate) fn has_verb(&self) -> bool {
        self.verb().is_some()
    }

    /// Whether its last word names something that is cheap to make again.
    pub(crate) fn is_low_stakes(&self) -> bool {
        self.0.last().is_some_and(|word| WORDS.low_stakes.has_noun(word))
    }

    /// The kind of resource that its last word names, if that is valuable.
    pub(crate) fn value(&self) -> Option<Resource> {
        self.0.last().and_then(|word| value_of(word))
    }

    /// What the phrase destroys. If it names no object, that is the first known one among `neighbours`.
    /// [`Resource::Data`] stands for an object that is not known.
    pub(crate) fn destroys(&self, neighbours: &[&Self], evidence: Evidence) -> Option<Resource> {
        if self.weakens_review() {
            return Some(Resource::Review);
        }
        let at = self.verb()?;
        let verb = self.0[at].as_str();
        let object = self.object(at, neighbours);
        // Renewing a token or a certificate only extends it.
        let only_extends = verb == "renew"
            && object.is_some_and(|noun| among("token tokens certificate certificates", noun));
        if WORDS.rotates.has(verb) && object.is_some_and(|noun| WORDS.credentials.has_noun(noun)) {
            return (!only_extends).then_some(Resource::Credential);
        }
        let is_removal = WORDS.destroys.has(verb) || WORDS.removes.has(verb);
        if !is_removal && !WORDS.clears.has(verb) {
            return None;
        }
        if let Some(resource) = object.and_then(value_of) {
            return Some(resource);
        }
        let is_low_stakes = object.is_some_and(|noun| WORDS.low_stakes.has_noun(noun));
        let takes_all = self.0[at + 1..] == ["all"];
        let is_bare_reset = self.0.len() == 1 && among("reset flush", verb);
        let counts = match evidence {
            Evidence::AnyRemoval => is_removal,
            Evidence::Removal => !is_low_stakes && (is_removal || takes_all || is_bare_reset),
            Evidence::PlainVerb => !is_low_stakes && (WORDS.destroys.has(verb) || takes_all),
            Evidence::ValuableObject => false,
        };
        counts.then_some(Resource::Data)
    }

    /// The position of the first verb that may destroy, unless the phrase only mentions it.
    fn verb(&self) -> Option<usize> {
        let at = self.0.iter().position(|word| WORDS.is_verb(word))?;
        let is_mention = |position: usize| WORDS.mentions.has(&self.0[position]);
        // In `record_set_delete` the verb is last, and `set` is part of its object.
        let is_mentioned = at > 0 && (is_mention(0) || is_mention(at - 1) && at + 1 < self.0.len());
        (!is_mentioned).then_some(at)
    }

    /// The noun that the verb acts on. In English that is the last of several: `delete_project_label`.
    fn object<'p>(&'p self, verb: usize, neighbours: &[&'p Self]) -> Option<&'p str> {
        let is_noun = |word: &&String| !WORDS.fillers.has(word);
        let after = self.0[verb + 1..].iter().take_while(|word| !WORDS.prepositions.has(word));
        if let Some(noun) = after.filter(is_noun).last() {
            return Some(noun);
        }
        let before = self.0[..verb].iter().rfind(is_noun);
        let nearby = neighbours.iter().filter_map(|phrase| phrase.0.iter().rfind(is_noun));
        before.into_iter().chain(nearby).map(String::as_str).find(|noun| WORDS.is_noun(noun))
    }

    fn weakens_review(&self) -> bool {
        let is_protection =
            self.has("ruleset rulesets") || self.has("branch branches") && self.has("protection protected");
        let changes = self.has("delete remove update edit set put patch disable");
        is_protection && changes && !self.has("get list")
            || self.has("unprotect") && self.has("branch")
            || self.has("dismiss") && self.has("review")
    }
}

impl Vocabulary {
    fn is_verb(&self, word: &str) -> bool {
        [&self.destroys, &self.removes, &self.clears, &self.rotates].iter().any(|verbs| verbs.has(word))
    }

    fn is_noun(&self, word: &str) -> bool {
        self.low_stakes.has_noun(word) || self.credentials.has_noun(word) || value_of(word).is_some()
    }
}

impl Words {
    fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    /// As [`Self::has`], in the singular or the plural.
    fn has_noun(&self, word: &str) -> bool {
        self.has(word)
            || ["s", "es"].iter().any(|ending| word.strip_suffix(ending).is_some_and(|stem| self.has(stem)))
            || word.strip_suffix("ies").is_some_and(|stem| self.has(&format!("{stem}y")))
    }
}

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }
}

fn value_of(noun: &str) -> Option<Resource> {
    WORDS.valuable.iter().find(|(_, nouns)| nouns.has_noun(noun)).map(|(resource, _)| *resource)
}

/// Separates a verb from an object that is written onto it, as in `dropdb` and `flushall`.
fn unglued(word: &str) -> Vec<&str> {
    let is_pair =
        |(verb, noun): &(&str, &str)| WORDS.is_verb(verb) && (*noun == "all" || value_of(noun).is_some());
    let pair = (2..word.len().min(12)).filter_map(|at| word.split_at_checked(at)).find(is_pair);
    pair.map_or_else(|| vec![word], |(verb, noun)| vec![verb, noun])
}

/// Whether `word` is in `list`, whose words are separated by spaces.
pub(crate) fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
