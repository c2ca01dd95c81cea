//! Lists of phrases, matched against tokens.

use std::ops::Range;

use fnv::FnvHashMap;

use crate::tokens::{Token, key_of, tokens};

const GAP_LIMIT: usize = 3;

#[derive(Debug, Clone)]
enum Slot {
    Word { choices: Vec<u64>, is_optional: bool },
    Gap,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Phrases {
    phrases: Vec<Vec<Slot>>,
    /// The phrases that can start with each word, so that a match costs the same however many there are.
    by_first_word: FnvHashMap<u64, Vec<usize>>,
    /// A bit for each of those words. Most words start no phrase, and this says so far sooner.
    first_words: [u64; 32],
    is_stemmed: bool,
}

impl Phrases {
    pub(crate) fn new(list: &str, is_stemmed: bool) -> Self {
        let mut phrases = Self { is_stemmed, ..Self::default() };
        for phrase in list.split([',', '\n']).filter(|phrase| !phrase.trim().is_empty()) {
            let slots: Vec<_> = phrase.split_whitespace().flat_map(|slot| phrases.slots(slot)).collect();
            for slot in &slots {
                let Slot::Word { choices, is_optional } = slot else { break };
                choices.iter().for_each(|word| {
                    let (place, bit) = bit_of(*word);
                    phrases.first_words[place] |= bit;

                    phrases.by_first_word.entry(*word).or_default().push(phrases.phrases.len())
                });
                if !is_optional {
                    break;
                }
            }
            phrases.phrases.push(slots);
        }
        phrases
    }

    fn slots(&self, written: &str) -> Vec<Slot> {
        let is_optional = written.ends_with('?');
        let keys = |text: &str| tokens(text).iter().map(|token| self.key(token)).collect::<Vec<_>>();
        match written.trim_end_matches('?') {
            "*" => vec![Slot::Gap],
            choices if choices.contains('/') => vec![Slot::Word {
                choices: choices.split('/').map(|word| self.key_of_one(&tokens(word))).collect(),
                is_optional,
            }],
            word => {
                keys(word).into_iter().map(|key| Slot::Word { choices: vec![key], is_optional }).collect()
            }
        }
    }

    fn key(&self, token: &Token) -> u64 {
        token.keys[usize::from(self.is_stemmed)]
    }

    /// A choice is one token, so its parts are joined as they would be typed.
    fn key_of_one(&self, parts: &[Token]) -> u64 {
        let texts = parts.iter().map(|token| if self.is_stemmed { token.stem.as_str() } else { &token.word });
        key_of(&texts.collect::<Vec<_>>().join("-"))
    }

    /// How many tokens the longest phrase at the start takes.
    pub(crate) fn at(&self, tokens: &[Token]) -> Option<usize> {
        let key = self.key(tokens.first()?);
        let (place, bit) = bit_of(key);
        if self.first_words[place] & bit == 0 { None } else { self.longest(key, tokens) }
    }

    #[inline(never)]
    fn longest(&self, key: u64, tokens: &[Token]) -> Option<usize> {
        self.by_first_word
            .get(&key)?
            .iter()
            .filter_map(|&phrase| self.length(&self.phrases[phrase], tokens))
            .max()
            .filter(|&length| length > 0)
    }

    fn length(&self, slots: &[Slot], tokens: &[Token]) -> Option<usize> {
        let Some((slot, later)) = slots.split_first() else { return Some(0) };
        let taking = |count: usize| Some(count + self.length(later, tokens.get(count..)?)?);
        match slot {
            Slot::Gap => {
                let room = tokens.iter().take(GAP_LIMIT).take_while(|token| !token.is_mark()).count();
                if later.is_empty() { taking(room.min(1)) } else { (0..=room).find_map(taking) }
            }
            Slot::Word { choices, is_optional } => {
                let is_next = tokens.first().is_some_and(|token| choices.contains(&self.key(token)));
                is_next.then(|| taking(1)).flatten().max(is_optional.then(|| taking(0)).flatten())
            }
        }
    }

    /// What follows a phrase at the start.
    pub(crate) fn after<'t>(&self, tokens: &'t [Token]) -> Option<&'t [Token]> {
        self.at(tokens).map(|length| &tokens[length..])
    }

    /// What follows any number of them.
    pub(crate) fn skip<'t>(&self, mut tokens: &'t [Token]) -> &'t [Token] {
        while let Some(rest) = self.after(tokens) {
            tokens = rest;
        }
        tokens
    }

    pub(crate) fn find(&self, tokens: &[Token]) -> Option<Range<usize>> {
        (0..tokens.len()).find_map(|start| Some(start..start + self.at(&tokens[start..])?))
    }

    pub(crate) fn occurs_in(&self, tokens: &[Token]) -> bool {
        self.find(tokens).is_some()
    }
}

fn bit_of(key: u64) -> (usize, u64) {
    ((key >> 6) as usize % 32, 1 << (key % 64))
}
