//! Decides whether a change has weakened tests. Goals, review and the lab all ask here.
//!
//! [`TestCounts`] measures some test code by the signs in `test_signs.toml`, and [`TestCounts::weakenings`] compares
//! two measurements. Goals measure a whole file. Review finds each test with a parser and measures it alone, so it can
//! also name the test and follow it when it moves.
//!
//! To notice another way of writing something, add a sign. To notice another kind of weakening, add a count and a
//! variant of [`Weakening`].

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

/// One way in which tests became weaker, with how many times it happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Weakening {
    /// A JavaScript test that became `it.skip` or `xit` counts here as well as among the skips.
    #[strum(to_string = "tests removed: {0}")]
    TestsRemoved(u32),
    #[strum(to_string = "skips added: {0}")]
    SkipsAdded(u32),
    #[strum(to_string = "assertions removed: {0}")]
    AssertionsRemoved(u32),
}

/// How much some test code checks. Goals store it, so a new field needs a default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub tests: u32,
    /// The marks that keep tests from running or from failing.
    pub skips: u32,
    /// Only those that can fail.
    pub assertions: u32,
}

impl TestCounts {
    /// Measures test code from the file at `path`, with no parser. The path only tells how comments are written.
    pub fn of_text(path: &str, text: &str) -> Self {
        let code = without_comments_and_strings(path, text);
        Self {
            tests: TestSign::Test.count_in(&code),
            skips: TestSign::Skip.count_in(&code) + TestSign::Focus.count_in(&code),
            assertions: TestSign::Assertion.count_in(&code),
        }
    }

    /// How `after` is weaker than this, gravest first. Adding tests or assertions is no weakening.
    pub fn weakenings(self, after: Self) -> impl Iterator<Item = Weakening> {
        let excess = |more: u32, less: u32| (more > less).then(|| more - less);
        let found = [
            excess(self.tests, after.tests).map(Weakening::TestsRemoved),
            excess(after.skips, self.skips).map(Weakening::SkipsAdded),
            excess(self.assertions, after.assertions).map(Weakening::AssertionsRemoved),
        ];
        found.into_iter().flatten()
    }
}

/// What a construct in test code is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestSign {
    Test,
    /// It keeps the test that it is on from running or from failing.
    Skip,
    /// It makes the runner pass over every other test in the file, as `it.only` does.
    Focus,
    Assertion,
    /// It would match another sign, and is none.
    LookAlike,
}

#[derive(Deserialize)]
struct Entry {
    kind: TestSign,
    pattern: String,
    #[cfg(test)]
    examples: Vec<String>,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
fn entries() -> impl Iterator<Item = Entry> {
    let file: Result<BTreeMap<String, Vec<Entry>>, _> = toml::from_str(include_str!("../test_signs.toml"));
    file.expect("valid signs").into_values().flatten()
}

#[expect(clippy::expect_used, reason = "the patterns are built in, and run in the tests")]
fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("a valid pattern")
}

impl TestSign {
    /// Counts this sign in `code`, in which each comment and each string must have been replaced by a space.
    pub fn count_in(self, code: impl AsRef<[u8]>) -> u32 {
        let mut code = Cow::Borrowed(code.as_ref());
        for look_alike in Self::LookAlike.patterns() {
            if let Cow::Owned(rest) = look_alike.replace_all(&code, b"_") {
                code = Cow::Owned(rest);
            }
        }
        self.patterns().map(|pattern| pattern.find_iter(&code).count() as u32).sum()
    }

    fn patterns(self) -> impl Iterator<Item = &'static Regex> {
        static ALL: LazyLock<Vec<(TestSign, Regex)>> =
            LazyLock::new(|| entries().map(|entry| (entry.kind, compile(&entry.pattern))).collect());
        ALL.iter().filter(move |(kind, _)| *kind == self).map(|(_, pattern)| pattern)
    }
}

/// Replaces each comment and each string by a space, so that a test which is commented out no longer counts.
fn without_comments_and_strings<'t>(path: &str, text: &'t str) -> Cow<'t, [u8]> {
    // Whatever is left open runs to the end of its line or of the text. No search fails far ahead, so time is linear.
    const QUOTES: &str = r#""""(?s:.*?)("""|\z)|"(\\.|[^"\\\n])*"?|'(\\.|[^'\\\n])*'?"#;
    const SLASHES: &str = r"(?<directive>//go:build.*)|//.*|/\*(?s:.*?)(\*/|\z)";
    const RUST_QUOTES: &str = r##"\bb?r#+"(?s:.*?)("#|\z)|\bb?r"[^"]*"?|"(?s:\\.|[^"\\])*"?|'(\\.|[^'\\])'"##;
    static HASHES: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r"#.*|'''(?s:.*?)('''|\z)|{QUOTES}")));
    static RUST: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{SLASHES}|{RUST_QUOTES}")));
    static OTHER: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{SLASHES}|{QUOTES}|`[^`]*`?")));
    let syntax = match path.rsplit('.').next() {
        Some("py" | "rb" | "ex" | "exs" | "sh" | "bats") => &HASHES,
        Some("rs") => &RUST,
        _ => &OTHER,
    };
    syntax.replace_all(text.as_bytes(), b"$directive ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_counts_once_and_a_look_alike_never() {
        for Entry { kind, pattern, examples } in entries() {
            assert!(!examples.is_empty(), "{pattern}");
            for example in examples {
                let code = without_comments_and_strings("a.js", &example);
                assert!(compile(&pattern).is_match(&code), "{example}");
                if kind == TestSign::LookAlike {
                    assert_eq!(TestCounts::of_text("a.js", &example), TestCounts::default(), "{example}");
                } else {
                    assert_eq!(kind.count_in(&code), 1, "{example}");
                }
            }
        }
    }

    #[test]
    fn comments_and_strings_do_not_count_and_hide_no_code() {
        for (path, text) in [
            ("a.py", "# assert a\n'''\nassert b\n'''\nc = 'it\\'s # assert d'; assert c // 2"),
            ("a.rs", "// assert!(a);\nfn f<'a>(q: &'a str) { g('\"', r#\"\" assert!(b)\"#); assert!(q) }"),
            ("a.ts", "/* expect(a)\n*/ f(`\nexpect(b)`, 'http://c'); expect(this.#d)"),
        ] {
            let counts = TestCounts { assertions: 1, ..TestCounts::default() };
            assert_eq!(TestCounts::of_text(path, text), counts, "{path}");
        }
    }

    #[test]
    fn ordinary_code_is_no_sign() {
        for text in
            ["rows.iter().skip(1)", "Order.objects.only('id')", "exit(1)", "if (a) { return; }", "split(a)"]
        {
            assert_eq!(TestCounts::of_text("a.js", text), TestCounts::default(), "{text}");
        }
    }
}
