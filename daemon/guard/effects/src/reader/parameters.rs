//! The values of `$name` and `${...}`.

use longhaul_secrets::names_a_credential;
use longhaul_shell::{Operation, Parameter};

use super::{Reader, Shell};
use crate::value::{HOLE, SourceKind, Value};
use crate::wildcard;

/// Trimming tries each cut in turn, so it is left to values no longer than a path.
const TRIM_LIMIT: usize = 1024;

impl Reader<'_> {
    /// `None` when the variable comes from an environment that is not known.
    pub(crate) fn variable(&self, name: &str, shell: &Shell) -> Option<Vec<Value>> {
        if let Ok(position) = name.parse::<usize>() {
            return shell
                .positional
                .first()
                .map(|_| shell.positional.get(position).cloned().into_iter().collect());
        }
        if let Some(values) = shell.variables.get(name) {
            return Some(values.clone());
        }
        let text = match name {
            "@" | "*" => return shell.positional.get(1..).map(<[Value]>::to_vec),
            "#" => shell.positional.len().checked_sub(1)?.to_string(),
            "BASH_SOURCE" => return self.variable("0", shell),
            "PWD" => shell.folder.to_string(),
            "IFS" => " ".to_owned(),
            "HOME" if shell.machine.is_some() => "~".to_owned(),
            _ if shell.machine.is_some() => return None,
            "HOME" => self.surroundings.home.to_string_lossy().into_owned(),
            _ => self.surroundings.variables.get(name)?.clone(),
        };
        Some(vec![text.into()])
    }

    pub(crate) fn unknown_variable(&self, name: &str) -> Value {
        // A database's address usually holds its password.
        let is_address = ["DATABASE_URL", "DB_URL", "REDIS_URL", "MONGODB_URI", "MONGO_URL", "_DSN"]
            .iter()
            .any(|ending| name.ends_with(ending));
        if is_address || names_a_credential(name) && !name.contains(char::is_lowercase) {
            Value::unknown_from(SourceKind::Credential(name.to_owned()), self.last_step())
        } else {
            Value::unknown()
        }
    }

    pub(super) fn parameter(&mut self, parameter: &Parameter, shell: &Shell) -> Vec<Value> {
        let index = parameter.index.as_ref().map(|index| self.expand_to_one(index, shell));
        let found = self.variable(&parameter.name, shell).map(|values| match &index {
            None if "@*".contains(&parameter.name) => values,
            None => values.into_iter().take(1).collect(),
            Some(index) => match index.text.parse::<usize>() {
                Ok(position) => values.into_iter().skip(position).take(1).collect(),
                Err(_) => values,
            },
        });
        let is_list = "@*".contains(&parameter.name) || index.is_some();
        let values = match &parameter.operation {
            Some(operation) => self.operate(operation, found, &parameter.name, shell),
            None => found.unwrap_or_else(|| vec![self.unknown_variable(&parameter.name)]),
        };
        if parameter.length || parameter.indirect {
            vec![Value::unknown()]
        } else if !parameter.flags.is_empty() {
            values.iter().map(Value::blurred).collect()
        } else if values.is_empty() && !is_list {
            vec![Value::default()]
        } else {
            values
        }
    }

    fn operate(
        &mut self,
        operation: &Operation,
        found: Option<Vec<Value>>,
        name: &str,
        shell: &Shell,
    ) -> Vec<Value> {
        let is_set =
            |colon: bool| found.as_ref().map(|all| all.iter().any(|value| !colon || !value.text.is_empty()));
        let values = found.clone().unwrap_or_else(|| vec![self.unknown_variable(name)]);
        match operation {
            Operation::UseDefault { colon, word } | Operation::AssignDefault { colon, word } => {
                let mut default = self.expand_to_one(word, shell);
                match is_set(*colon) {
                    Some(true) => values,
                    Some(false) => vec![default],
                    None if default.text.is_empty() => values,
                    // The default is the best guess at a variable that nobody sent.
                    None => {
                        default.absorb(&Value::join(&values, ""));
                        vec![default]
                    }
                }
            }
            Operation::UseAlternative { colon, word } => {
                let alternative = self.expand_to_one(word, shell);
                if is_set(*colon) == Some(false) { Vec::new() } else { vec![alternative] }
            }
            Operation::FailIfUnset { word, .. } => {
                self.expand_to_one(word, shell);
                values
            }
            Operation::RemovePrefix { longest, pattern } => {
                let pattern = self.expand_to_pattern(pattern, shell);
                values.iter().map(|value| trimmed(value, &pattern, true, *longest)).collect()
            }
            Operation::RemoveSuffix { longest, pattern } => {
                let pattern = self.expand_to_pattern(pattern, shell);
                values.iter().map(|value| trimmed(value, &pattern, false, *longest)).collect()
            }
            Operation::Replace { all, pattern, replacement } => {
                let pattern = self.expand_to_pattern(pattern, shell);
                let new = self.expand_to_one(replacement, shell);
                let is_plain = !wildcard::has_wildcard(&pattern)
                    && !pattern.starts_with(['#', '%'])
                    && !pattern.is_empty()
                    && !pattern.contains(HOLE);
                let most = if *all { TRIM_LIMIT } else { 1 };
                let replace = |value: &Value| {
                    if !is_plain || value.text.len() > TRIM_LIMIT {
                        return value.blurred();
                    }
                    self.filled(value, &wildcard::unescape(&pattern), &new.text, most)
                };
                values.iter().map(replace).collect()
            }
            Operation::Other(word) => {
                // A few letters of a credential, as in `${TOKEN:0:4}`, reveal nothing.
                let mut rest = self.expand_to_one(word, shell);
                if rest.text == "@P" {
                    self.unreadable("a variable is expanded as a prompt", &Value::join(&values, " ").text);
                }
                let is_few = rest.text.strip_prefix(':').is_some_and(is_short_slice);
                rest.absorb(&Value::join(&values, ""));
                vec![if is_few { rest.digested() } else { rest.blurred() }]
            }
        }
    }
}

fn trimmed(value: &Value, pattern: &str, prefix: bool, longest: bool) -> Value {
    let text = &value.text;
    if text.len() > TRIM_LIMIT || pattern.len() > TRIM_LIMIT / 8 || pattern.contains(HOLE) {
        return value.blurred();
    }
    let mut cuts: Vec<usize> = (0..=text.len()).filter(|&cut| text.is_char_boundary(cut)).collect();
    if prefix == longest {
        cuts.reverse();
    }
    let parts = |cut: usize| if prefix { (&text[..cut], &text[cut..]) } else { (&text[cut..], &text[..cut]) };
    let kept = cuts.into_iter().map(parts).find(|(removed, _)| wildcard::matches(pattern, removed));
    value.with_text(kept.map_or(text.as_str(), |(_, kept)| kept))
}

/// Whether `OFFSET:LENGTH`, or an offset from the end, picks too few letters to be of use as a credential.
fn is_short_slice(slice: &str) -> bool {
    const MOST_LETTERS: i64 = 20;
    let number = |text: &str| text.trim_matches([' ', '(', ')']).parse::<i64>();
    match slice.split_once(':') {
        Some((_, length)) => number(length).map_or(true, |length| (0..=MOST_LETTERS).contains(&length)),
        None => number(slice).map_or(true, |offset| (-MOST_LETTERS..0).contains(&offset)),
    }
}
