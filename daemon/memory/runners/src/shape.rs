//! Matches a command's words against the shape that `commands.toml` gives it.

use serde::Deserialize;

/// The programs, subcommands and flags that make a command one of some sort.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Shape {
    programs: Vec<String>,
    takes_value: Vec<String>,
    subcommands: Vec<String>,
    not_subcommands: Vec<String>,
    no_operands: bool,
    needs: Vec<String>,
    unless: Vec<String>,
    /// `-Bn` means `-B -n`.
    joins_flags: bool,
}

/// The name of the program that `words` run, without its folder or version.
pub(crate) fn program(words: &[String]) -> &str {
    let path = words.first().map_or("", String::as_str);
    let name = path.rsplit('/').next().unwrap_or(path);
    let name = name.split('@').next().unwrap_or(name);
    if name.starts_with("python") || name.starts_with("pypy") {
        return name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    }
    name
}

/// Whether one of `flags` is among `words`, alone or with a value that does not turn it off.
pub(crate) fn has_flag(words: &[String], flags: &[String]) -> bool {
    words.iter().any(|word| {
        let mut rests = flags.iter().filter_map(|flag| word.strip_prefix(flag.as_str()));
        rests.any(|rest| rest.is_empty() || (rest.starts_with('=') && rest != "=false"))
    })
}

impl Shape {
    /// Where the arguments after the subcommand start, if `words` have this shape.
    pub(crate) fn fit(&self, words: &[String]) -> Option<usize> {
        let start = self.after_subcommand(words)?;
        let fits = (self.needs.is_empty() || self.has_flag(words, &self.needs))
            && !self.has_flag(words, &self.unless)
            && !self.not_subcommands.iter().any(|subcommand| self.after(words, subcommand).is_some())
            && !(self.no_operands && self.operands(words, start).next().is_some());
        fits.then_some(start)
    }

    /// Where the arguments start, if `words` name one of the programs and one of its subcommands.
    fn after_subcommand(&self, words: &[String]) -> Option<usize> {
        if !lists(&self.programs, program(words)) {
            return None;
        }
        if self.subcommands.is_empty() {
            return Some(1);
        }
        self.subcommands.iter().filter_map(|subcommand| self.after(words, subcommand)).max()
    }

    fn after(&self, words: &[String], subcommand: &str) -> Option<usize> {
        let mut operands = self.operands(words, 1);
        subcommand.split_whitespace().try_fold(1, |_, wanted| {
            operands.next().filter(|&at| wanted == "*" || words[at] == wanted).map(|at| at + 1)
        })
    }

    /// The positions, from `start` on, of the words that are no flag, flag's value or assignment.
    pub(crate) fn operands(&self, words: &[String], start: usize) -> impl Iterator<Item = usize> {
        let mut value_is_due = false;
        (start..words.len()).filter(move |&at| {
            let word = &words[at];
            // The number after `-j` is optional.
            let is_value = value_is_due
                && (words[at - 1] != "-j" || word.starts_with(|first: char| !first.is_ascii_alphabetic()));
            value_is_due = lists(&self.takes_value, word);
            !is_value && !word.starts_with(['-', '+']) && !is_assignment(word)
        })
    }

    pub(crate) fn has_flag(&self, words: &[String], flags: &[String]) -> bool {
        has_flag(words, flags) || (self.joins_flags && words.iter().any(|word| self.joins(word, flags)))
    }

    fn joins(&self, word: &str, flags: &[String]) -> bool {
        let letters = word.strip_prefix('-').unwrap_or_default().chars();
        let joined = letters.take_while(char::is_ascii_alphabetic).map(|letter| format!("-{letter}"));
        joined.take_while(|flag| !lists(&self.takes_value, flag)).any(|flag| lists(flags, &flag))
    }
}

/// Whether `word` is in `list`.
pub(crate) fn lists(list: &[String], word: &str) -> bool {
    list.iter().any(|listed| listed == word)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}
