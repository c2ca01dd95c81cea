//! The condition of a catalogue rule, such as `db push --force-reset|--accept-data-loss`.

use serde::Deserialize;

use crate::arguments::Arguments;
use crate::value::{Source, SourceKind, Value};
use crate::wildcard;

/// No operand past this position is taken for a subcommand, which keeps the pattern `..` cheap.
const REACH: usize = 24;

#[derive(Debug, Clone, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Condition {
    /// Patterns for the operands in order. `..` skips any number, and `$` is their end.
    words: Vec<String>,
    options: Vec<OptionTest>,
}

#[derive(Debug, Clone)]
struct OptionTest {
    names: String,
    value: Option<String>,
    wanted: bool,
}

impl From<String> for Condition {
    fn from(text: String) -> Self {
        let (options, words): (Vec<_>, Vec<_>) =
            text.split_whitespace().partition(|term| term.starts_with(['-', '!']));
        let test = |term: &str| {
            let plain = term.trim_start_matches('!');
            let (names, value) =
                plain.split_once('=').map_or((plain, None), |(names, value)| (names, Some(value)));
            OptionTest { names: names.to_owned(), value: value.map(str::to_lowercase), wanted: plain == term }
        };
        Self {
            words: words.into_iter().map(str::to_lowercase).collect(),
            options: options.into_iter().map(test).collect(),
        }
    }
}

impl Condition {
    /// If the condition holds, how many operands it took for subcommands.
    pub(crate) fn holds(&self, arguments: &Arguments) -> Option<usize> {
        let passes = |test: &OptionTest| match &test.value {
            None => arguments.has(&test.names),
            Some(patterns) => {
                arguments.values(&test.names).iter().any(|value| value_matches(patterns, value))
            }
        };
        let options_hold = self.options.iter().all(|test| passes(test) == test.wanted);
        options_hold.then(|| words_from(&self.words, arguments, 0)).flatten()
    }
}

/// Where a value comes from a credential's variable, the variable's name stands for its unknown text.
fn value_matches(patterns: &str, value: &Value) -> bool {
    let is_named =
        |source: &Source| matches!(&source.kind, SourceKind::Credential(name) if is_any_of(patterns, name));
    is_any_of(patterns, &value.text) || value.sources.iter().any(is_named)
}

fn words_from(words: &[String], arguments: &Arguments, position: usize) -> Option<usize> {
    let Some((word, later)) = words.split_first() else { return Some(position) };
    let Some(operand) = arguments.operands.get(position).filter(|_| position < REACH) else {
        return (word == "$" && position == arguments.operands.len()).then_some(position);
    };
    let here = match word.as_str() {
        ".." => words_from(later, arguments, position),
        "$" => None,
        patterns => {
            is_any_of(patterns, &operand.text).then(|| words_from(later, arguments, position + 1)).flatten()
        }
    };
    let may_skip = word == ".." || arguments.doubtful.contains(&position);
    here.or_else(|| may_skip.then(|| words_from(words, arguments, position + 1)).flatten())
}

fn is_any_of(patterns: &str, text: &str) -> bool {
    let text = text.to_lowercase();
    patterns.split('|').any(|pattern| wildcard::matches(pattern, &text))
}
