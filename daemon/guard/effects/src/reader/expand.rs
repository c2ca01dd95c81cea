//! Turns words into arguments: braces, tildes, substitutions, splitting and globs.

use std::path::PathBuf;

use longhaul_shell::{Script, Word, WordPart};

use super::listing::UNKNOWN;
use super::{Reader, Shell, arithmetic, braces};
use crate::value::{HOLE, Value};
use crate::{ExitStatus, OutputTarget, wildcard};

/// The arguments that one word is becoming.
#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    open: Option<Field>,
    /// Roughly the bytes that have been added, and not yet counted as effort.
    uncounted: usize,
}

#[derive(Default)]
struct Field {
    value: Value,
    /// The same text as a pattern, with what was quoted escaped.
    pattern: String,
}

impl Fields {
    fn push(&mut self, value: &Value, quoted: bool) {
        self.uncounted += value.text.len() + if self.open.is_none() { 10 } else { 0 };
        let field = self.open.get_or_insert_default();
        field.value.append(value);
        field.pattern.push_str(&if quoted { wildcard::escape(&value.text) } else { value.text.clone() });
    }

    fn end_field(&mut self) {
        self.done.extend(self.open.take());
    }

    /// An expansion's values. Outside quotes, blanks in them separate arguments.
    fn push_expansion(&mut self, values: &[Value], quoted: bool) {
        for (position, value) in values.iter().enumerate() {
            if position > 0 {
                self.end_field();
            }
            if quoted {
                self.push(value, true);
                continue;
            }
            for (position, piece) in value.text.split([' ', '\t', '\n']).enumerate() {
                if position > 0 {
                    self.end_field();
                }
                if !piece.is_empty() {
                    self.push(&value.with_text(piece), false);
                }
            }
        }
    }

    fn finish(mut self) -> Vec<Field> {
        self.end_field();
        self.done
    }
}

impl Reader<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], shell: &Shell) -> Vec<Value> {
        if self.listing.is_on {
            return words.iter().map(|word| self.expand_to_one(word, shell)).collect();
        }
        let mut arguments = Vec::new();
        for word in words {
            for parts in braces::expand(&word.parts).as_deref().unwrap_or(std::slice::from_ref(&word.parts)) {
                self.expand(parts, shell, &mut arguments);
            }
        }
        arguments
    }

    fn expand(&mut self, parts: &[WordPart], shell: &Shell, arguments: &mut Vec<Value>) {
        for field in self.fields(parts, shell, false) {
            let matched = |path| Value { swept: true, ..field.value.with_text(path) };
            match self.glob(&field.pattern, shell) {
                Some(paths) => arguments.extend(paths.into_iter().map(matched)),
                None => arguments.push(field.value),
            }
        }
    }

    /// As in an assignment: nothing is split or globbed.
    pub(super) fn expand_to_one(&mut self, word: &Word, shell: &Shell) -> Value {
        let value = Value::join(self.fields(&word.parts, shell, true).iter().map(|field| &field.value), " ");
        if self.listing.is_on { word.unquoted(UNKNOWN).into() } else { value }
    }

    /// Reads the script of a substitution, and returns what it prints.
    fn substitute(&mut self, script: &Script, shell: &Shell) -> Value {
        let first = self.listing.next();
        let read = |reader: &mut Self| reader.script(script, shell, &Value::default()).output;
        let output = self.apart(|reader| reader.tested(true, read));
        self.listing.divert(first, &OutputTarget::Shown, &OutputTarget::Substituted);
        self.listing.mark(first, |command| command.is_substituted = true);
        (self.listing.last, self.listing.first_stage) = (ExitStatus::unrelated(), None);
        output
    }

    pub(super) fn expand_to_pattern(&mut self, word: &Word, shell: &Shell) -> String {
        self.fields(&word.parts, shell, true).into_iter().map(|field| field.pattern).collect()
    }

    fn fields(&mut self, parts: &[WordPart], shell: &Shell, quoted: bool) -> Vec<Field> {
        let mut fields = Fields::default();
        self.add_parts(parts, shell, quoted, &mut fields);
        fields.finish()
    }

    fn add_parts(&mut self, parts: &[WordPart], shell: &Shell, quoted: bool, fields: &mut Fields) {
        for part in parts {
            match part {
                WordPart::Literal(text) => fields.push(&text.into(), false),
                WordPart::Quoted(text) => fields.push(&text.into(), true),
                WordPart::DoubleQuoted(inner) if inner.is_empty() => fields.push(&Value::default(), true),
                WordPart::DoubleQuoted(inner) => self.add_parts(inner, shell, true, fields),
                WordPart::Tilde(user) => fields.push(&self.tilde(user, shell), true),
                WordPart::Parameter(parameter) => {
                    let values = self.deeper(|reader| reader.parameter(parameter, shell));
                    fields.push_expansion(&values.unwrap_or_else(|| vec![Value::unknown()]), quoted);
                }
                WordPart::CommandSubstitution(script) => {
                    let output = self.substitute(script, shell);
                    fields.push_expansion(&[output.with_text(output.text.trim_end_matches('\n'))], quoted);
                }
                WordPart::ProcessSubstitution { writes, script } => {
                    let output = self.substitute(script, shell);
                    let path = format!("/dev/fd/{}", 63 + self.made.files.len() + self.made.pipes.len());
                    if *writes {
                        self.made.pipes.insert(PathBuf::from(&path), (script.clone(), shell.clone()));
                    } else {
                        self.made.files.insert(PathBuf::from(&path), output);
                    }
                    fields.push(&path.into(), true);
                }
                WordPart::Arithmetic(expression) => {
                    let expression = self.expand_to_one(expression, shell);
                    self.arithmetic(&expression, shell);
                    fields.push(&arithmetic::value_of(&expression.text, shell), true);
                }
                WordPart::Array(elements) => {
                    let elements = self.expand_all(elements, shell);
                    fields.push(&Value::join(&elements, " "), true);
                }
                // A qualifier only narrows a glob, so the glob alone finds at least as much.
                WordPart::GlobQualifier { scripts, .. } => {
                    for script in scripts {
                        self.substitute(script, shell);
                    }
                }
            }
            // Counted part by part, since one word can hold a long value thousands of times.
            self.effort += fields.uncounted / 100;
            fields.uncounted %= 100;
        }
    }

    fn tilde(&self, user: &str, shell: &Shell) -> Value {
        let home = self.surroundings.home;
        match user {
            "" => Value::join(&self.variable("HOME", shell).unwrap_or_default(), ""),
            "+" => shell.folder.as_ref().into(),
            "-" => Value::join(&self.variable("OLDPWD", shell).unwrap_or_else(|| vec![Value::unknown()]), ""),
            _ if home.ends_with(user) => home.to_string_lossy().into(),
            "root" => "/root".into(),
            _ if user.starts_with(|first: char| first.is_ascii_digit()) => HOLE.into(),
            _ => format!("{}/{user}", if home.starts_with("/Users") { "/Users" } else { "/home" }).into(),
        }
    }
}
