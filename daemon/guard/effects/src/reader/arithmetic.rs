//! Shell arithmetic, as far as counters need it. Without a counter's value, the file names that a loop makes from
//! it would all look the same.

use super::{Reader, Shell};
use crate::value::Value;

impl Reader<'_> {
    /// Reads the commands hidden in an expression. Arithmetic expands an array's index once more, so a substitution in
    /// one runs though it was quoted.
    pub(super) fn arithmetic(&mut self, expression: &Value, shell: &Shell) {
        self.affords(expression.text.len());
        let names = expression.text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let variables = names.filter_map(|name| shell.variables.get(name)?.first());
        for value in std::iter::once(expression).chain(variables) {
            let index = value.text.split_once('[').and_then(|(_, rest)| rest.rsplit_once(']'));
            if let Some((index, _)) = index.filter(|(index, _)| index.contains("$(") || index.contains('`')) {
                let code = value.with_text(format!(": {index}"));
                self.deeper(|reader| reader.run_code(&code, shell, &Value::default()));
            }
        }
    }
}

/// The value of a sum or a difference of numbers and variables.
pub(super) fn value_of(expression: &str, shell: &Shell) -> Value {
    let term = |text: &str| {
        let text = shell
            .variables
            .get(text.trim())
            .and_then(|values| values.first())
            .map_or(text, |value| &value.text);
        // The shell reads a number that starts with a zero as octal.
        text.trim().parse::<i64>().ok().filter(|number| number.to_string() == text.trim())
    };
    let difference = |text: &str| {
        let mut terms = text.split('-').map(term);
        terms.next()?.and_then(|first| terms.try_fold(first, |left, right| left.checked_sub(right?)))
    };
    let sum = expression.split('+').try_fold(0_i64, |sum, text| sum.checked_add(difference(text)?));
    sum.map_or_else(Value::unknown, |sum| sum.to_string().into())
}

/// Applies `n++`, `n += 2` and their kin. After any other assignment, its variables are no longer known.
pub(super) fn assign(expression: &str, shell: &mut Shell) {
    let text: String = expression.split_whitespace().collect();
    let is_name = |name: &&str| {
        !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let stepped = |mark: &str| text.strip_suffix(mark).or_else(|| text.strip_prefix(mark)).filter(is_name);
    let assigned =
        |mark: &str| text.split_once(mark).filter(|(name, rest)| is_name(name) && !rest.starts_with('='));
    let known = match (stepped("++"), stepped("--"), assigned("+="), assigned("=")) {
        (Some(name), ..) => Some((name, format!("{name}+1"))),
        (_, Some(name), ..) => Some((name, format!("{name}-1"))),
        (.., Some((name, step)), _) => Some((name, format!("{name}+{step}"))),
        (.., Some((name, value))) => Some((name, value.to_owned())),
        _ => None,
    };
    let without_comparisons =
        ["==", "!=", "<=", ">="].iter().fold(text.clone(), |text, mark| text.replace(mark, " "));
    if let Some((name, expression)) = known {
        shell.set(name, vec![value_of(&expression, shell)]);
    } else if ["=", "++", "--"].iter().any(|mark| without_comparisons.contains(mark)) {
        for name in text.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
            if shell.variables.contains_key(name) {
                shell.set(name, vec![Value::unknown()]);
            }
        }
    }
}
