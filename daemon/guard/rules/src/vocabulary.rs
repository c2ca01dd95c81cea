//! `vocabulary.toml`, ready for matching.

use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use crate::Matcher;
use crate::phrases::Phrases;

#[expect(clippy::expect_used, reason = "the file is built in, and every test reads it")]
pub(crate) static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(include_str!("../vocabulary.toml")).expect("a valid vocabulary"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Vocabulary {
    pub(crate) words: Words,
    pub(crate) stemmed: Stemmed,
    pub(crate) deed: Vec<DeedEntry>,
    pub(crate) files: Vec<FilesEntry>,
    pub(crate) check: Vec<CheckEntry>,
    pub(crate) programs: Programs,
}

fn exact<'de, D: Deserializer<'de>>(input: D) -> Result<Phrases, D::Error> {
    Ok(Phrases::new(&String::deserialize(input)?, false))
}

fn stemmed<'de, D: Deserializer<'de>>(input: D) -> Result<Phrases, D::Error> {
    Ok(Phrases::new(&String::deserialize(input)?, true))
}

macro_rules! lists {
    ($name:ident, $reader:literal, $($list:ident)*) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $name {
            $(#[serde(deserialize_with = $reader)] pub(crate) $list: Phrases,)*
        }
    };
}

lists!(Words, "exact",
    fillers standing passing never dont idioms always ask_first unless_asked banned frozen closed undeletable needs_approval
    light running neutral reasons exceptions rather_than preferring pronouns before without questions supposing reporting
    own_report pasting dropping dropped rule_nouns my_words allowing allowed resuming excusing asking_me lasting freeing once keeping
    refusing for_good wanting subjects wants_a_yes programs subcommands
    explicit occasions own_change indirect retracting no_longer_needed narrowing speaking requiring passive confining excepting foreign_never
    approving unnamed branches everyday file_names);
lists!(Stemmed, "stemmed",
    change create delete overwrite read list commit_files everything within folder outside project hosts message in_message);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeedEntry {
    #[serde(deserialize_with = "stemmed")]
    pub(crate) says: Phrases,
    tests: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    /// It is a deed only after "run" or "start".
    #[serde(default)]
    pub(crate) needs_running: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FilesEntry {
    #[serde(deserialize_with = "stemmed")]
    pub(crate) says: Phrases,
    pub(crate) paths: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CheckEntry {
    #[serde(deserialize_with = "stemmed")]
    pub(crate) says: Phrases,
    pub(crate) commands: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Programs {
    pub(crate) rivals: Vec<String>,
    pub(crate) looking: String,
}

impl DeedEntry {
    pub(crate) fn tests(&self) -> Vec<Matcher> {
        self.tests
            .iter()
            .filter_map(|text| Matcher::parse(text))
            .map(|test| Matcher { except: self.except.clone(), ..test })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_deed_names_tests_that_exist() {
        for entry in &VOCABULARY.deed {
            assert_eq!(entry.tests().len(), entry.tests.len(), "{:?}", entry.tests);
        }
    }
}
