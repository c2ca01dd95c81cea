//! Splits a program's arguments into options and operands, whatever their order and spelling.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use crate::value::Value;

/// The options that a program is known to have, written as `-r|-R|--recursive -t|--target=`.
///
/// The last spelling of each is its name. `=` marks one that takes a value, and `?` one whose value is
/// optional and so must be attached. `=*` marks one that takes every word up to the next option.
#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    declared: String,
    /// It is filled on first use, since a daemon meets few of the programs in the catalogue.
    spellings: OnceLock<HashMap<String, Declared>>,
    /// `-name` is one long option, as in Go programs, and no cluster of short ones.
    single_dash: bool,
}

#[derive(Debug, Clone)]
struct Declared {
    name: String,
    takes: Takes,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    Values,
    AttachedValue,
}

/// A program's arguments, parsed.
#[derive(Debug, Clone, Default)]
pub(crate) struct Arguments {
    /// Each option by its one name, with its value, in the order given.
    pub(crate) options: Vec<(String, Option<Value>)>,
    pub(crate) operands: Vec<Value>,
    /// The positions of operands that follow an unknown option, and so may be its value.
    pub(crate) doubtful: BTreeSet<usize>,
    /// How many operands came before `--`.
    pub(crate) separator: Option<usize>,
}

impl Options {
    pub(crate) fn new(declared: &str, single_dash: bool) -> Self {
        Self { declared: declared.to_owned(), spellings: OnceLock::new(), single_dash }
    }

    fn spellings(&self) -> &HashMap<String, Declared> {
        self.spellings.get_or_init(|| self.read_spellings())
    }

    fn read_spellings(&self) -> HashMap<String, Declared> {
        let mut spellings = HashMap::new();
        for option in self.declared.split_whitespace() {
            let takes = match option.chars().last() {
                Some('=') => Takes::Value,
                Some('*') => Takes::Values,
                Some('?') => Takes::AttachedValue,
                _ => Takes::Nothing,
            };
            let option = option.trim_end_matches(['=', '?', '*']);
            let name = option.rsplit('|').next().unwrap_or(option);
            for spelling in option.split('|') {
                spellings.insert(spelling.to_owned(), Declared { name: name.to_owned(), takes });
            }
        }
        spellings
    }

    pub(crate) fn parse(&self, words: &[Value]) -> Arguments {
        self.parse_until(words, |_| false)
    }

    /// Like [`Self::parse`], but options end with the first operand after which `is_last` is true. All that follows is
    /// operands.
    pub(crate) fn parse_until(
        &self,
        words: &[Value],
        mut is_last: impl FnMut(&Arguments) -> bool,
    ) -> Arguments {
        let mut parsed = Arguments::default();
        let mut rest = words.iter();
        let mut after_unknown = false;
        while let Some(word) = rest.next() {
            if word.text == "--" {
                parsed.separator = Some(parsed.operands.len());
                break;
            } else if let Some(Declared { name, takes: Takes::Values }) = self.spellings().get(&word.text) {
                let count = rest.clone().take_while(|next| !next.text.starts_with('-')).count();
                let values = rest.by_ref().take(count);
                parsed.options.extend(values.map(|value| (name.clone(), Some(value.clone()))));
                continue;
            } else if word.text.len() > 1 && word.text.starts_with('-') {
                after_unknown = !self.option(word, &mut rest, &mut parsed);
                continue;
            }
            if std::mem::take(&mut after_unknown) {
                parsed.doubtful.insert(parsed.operands.len());
            }
            parsed.operands.push(word.clone());
            if is_last(&parsed) {
                break;
            }
        }
        parsed.operands.extend(rest.cloned());
        parsed
    }

    /// Parses one option. Returns whether it is certain that the next word does not belong to it.
    fn option(&self, word: &Value, rest: &mut std::slice::Iter<Value>, parsed: &mut Arguments) -> bool {
        let (spelling, attached) = match word.text.split_once('=') {
            Some((spelling, value)) => (spelling, Some(word.with_text(value))),
            None => (word.text.as_str(), None),
        };
        let is_long =
            spelling.starts_with("--") || spelling.len() > 2 && self.spellings().contains_key(spelling);
        if !is_long && !self.single_dash {
            return self.cluster(word, rest, parsed);
        }
        let spelling =
            if is_long || spelling.len() == 2 { spelling.to_owned() } else { format!("-{spelling}") };
        let declared = self.spellings().get(&spelling).or_else(|| self.abbreviated(&spelling));
        let is_certain = declared.is_some() || attached.is_some();
        let takes_next = declared.is_some_and(|declared| declared.takes == Takes::Value);
        let value = attached.or_else(|| takes_next.then(|| rest.next().cloned()).flatten());
        parsed.options.push((declared.map_or(spelling, |declared| declared.name.clone()), value));
        is_certain
    }

    /// The option that `start` abbreviates, as `--forc` does `--force`. Only switches are found, since a wrong guess
    /// about a value would shift the operands.
    fn abbreviated(&self, start: &str) -> Option<&Declared> {
        let mut found =
            self.spellings().iter().filter(|(spelling, _)| start.len() > 3 && spelling.starts_with(start));
        let (spelling, only) = found.next()?;
        let is_whole_word = spelling[start.len()..].starts_with('-');
        (found.next().is_none() && only.takes == Takes::Nothing && !is_whole_word).then_some(only)
    }

    /// Parses short options that are written together, such as `-rf`. It returns what [`Self::option`] does.
    fn cluster(&self, word: &Value, rest: &mut std::slice::Iter<Value>, parsed: &mut Arguments) -> bool {
        let mut is_certain = true;
        for (at, letter) in word.text.char_indices().skip(1) {
            let spelling = format!("-{letter}");
            let declared = self.spellings().get(&spelling);
            is_certain = declared.is_some();
            let name = declared.map_or(spelling, |declared| declared.name.clone());
            let attached = &word.text[at + letter.len_utf8()..];
            let value = match declared.map_or(Takes::Nothing, |declared| declared.takes) {
                Takes::Nothing => {
                    parsed.options.push((name, None));
                    continue;
                }
                Takes::Value if attached.is_empty() => rest.next().cloned(),
                _ => Some(word.with_text(
                    attached.strip_prefix('=').filter(|rest| !rest.is_empty()).unwrap_or(attached),
                )),
            };
            parsed.options.push((name, value));
            break;
        }
        is_certain
    }
}

impl Arguments {
    /// Whether any of the options in `names`, separated by `|`, is given and not switched off by its value.
    pub(crate) fn has(&self, names: &str) -> bool {
        let is_off = |value: &Value| ["false", "none"].iter().any(|off| value.text.eq_ignore_ascii_case(off));
        self.given(names).last().is_some_and(|value| !value.is_some_and(is_off))
    }

    pub(crate) fn values(&self, names: &str) -> Vec<Value> {
        self.given(names).flatten().cloned().collect()
    }

    /// The text of the option's last value, or else `default`.
    pub(crate) fn text_or(&self, names: &str, default: &str) -> String {
        self.value(names).map_or_else(|| default.to_owned(), |value| value.text)
    }

    pub(crate) fn value(&self, names: &str) -> Option<Value> {
        self.given(names).flatten().last().cloned()
    }

    fn given(&self, names: &str) -> impl Iterator<Item = Option<&Value>> {
        let wanted = move |name: &str| names.split('|').any(|wanted| wanted == name);
        self.options.iter().filter(move |(name, _)| wanted(name)).map(|(_, value)| value.as_ref())
    }

    /// The text of an operand, which is empty if there is none at that position.
    pub(crate) fn word(&self, position: usize) -> &str {
        self.operands.get(position).map_or("", |operand| &operand.text)
    }

    pub(crate) fn operands_from(&self, position: usize) -> Vec<Value> {
        self.operands.get(position..).unwrap_or_default().to_vec()
    }
}
