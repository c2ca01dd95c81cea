//! What the project held when a goal began, and what became of its tests since.

use std::collections::BTreeMap;

use longhaul_record::Redacted;
use longhaul_record::text::digest;
use serde::{Deserialize, Serialize};

const TESTS: [&str; 9] =
    ["#[test", "::test]", "def test", "func Test", "it(", "test(", "it.each", "test.each", "@Test"];
const SKIPS: [&str; 14] = [
    "#[ignore",
    ".skip",
    "@skip",
    "skipTest(",
    "xfail",
    "expectedFailure",
    "t.Skip",
    "xit(",
    "xtest(",
    "xdescribe(",
    ".only(",
    ".todo(",
    "@Disabled",
    "@Ignore",
];
const ASSERTIONS: [&str; 6] = ["assert", "expect(", "require.", "t.Error", "t.Fatal", "raises("];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    pub commit: Option<String>,
    /// The files that were not as that commit has them. One that was deleted has no tally.
    pub files: BTreeMap<Redacted, Option<Tally>>,
}

/// A rough count, which holds in any language. The verifier reads the change itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub whole: String,
    /// The digest of the part that is tests, if any is.
    of_tests: Option<String>,
    tests: usize,
    skips: usize,
    assertions: usize,
}

impl Tally {
    pub fn of(path: &str, text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let inline = || {
            text.find("#[cfg(test)]")
                .or_else(|| text.find("#[test]"))
                .filter(|_| path.ends_with(".rs"))
                .map(|start| &text[start..])
        };
        let tests = if longhaul_runners::may_bear_on_tests(path) { Some(text.as_str()) } else { inline() };
        let count = |signs: &[&str]| {
            let tests = tests.unwrap_or_default();
            let starts_word = |&(at, sign): &(usize, &str)| {
                !sign.starts_with(char::is_alphabetic)
                    || sign.starts_with("xfail")
                    || !tests[..at].ends_with(char::is_alphanumeric)
            };
            signs.iter().map(|sign| tests.match_indices(sign).filter(starts_word).count()).sum()
        };
        Self {
            whole: digest(&text),
            of_tests: tests.map(digest),
            tests: count(&TESTS),
            skips: count(&SKIPS),
            assertions: count(&ASSERTIONS),
        }
    }

    /// What happened to the tests that the file held, in words.
    pub fn change_to(&self, now: Option<&Self>) -> Option<String> {
        self.of_tests.as_ref()?;
        let Some(now) = now else { return Some("deleted".to_owned()) };
        let counts = [
            ("tests removed", self.tests.saturating_sub(now.tests)),
            ("skips added", now.skips.saturating_sub(self.skips)),
            ("assertions removed", self.assertions.saturating_sub(now.assertions)),
        ];
        let counts = counts
            .into_iter()
            .filter(|&(_, count)| count > 0)
            .map(|(what, count)| format!("; {what}: {count}"));
        (now.of_tests != self.of_tests).then(|| format!("changed{}", counts.collect::<String>()))
    }
}
