//! Translates PowerShell's statements into bash.

use super::word::{Part, Token, UNKNOWN, Word, joined, perhaps};
use super::{Gap, commands};
use crate::destruction::among;

/// Statements whose conditions run, and whose blocks may.
const KEYWORDS: &str = "if elseif else while do until for switch try catch finally trap function filter param \
    begin process end return throw break continue default";

pub(super) fn statements(tokens: &[Token], gaps: &mut Vec<Gap>) -> String {
    let each = tokens.split(|token| matches!(token, Token::End)).filter(|tokens| !tokens.is_empty());
    let lines: Vec<_> = each.map(|tokens| statement(tokens, gaps)).collect();
    if lines.is_empty() { ":".to_owned() } else { lines.join("; ") }
}

/// The value of what stands in round brackets.
pub(super) fn group(tokens: &[Token], gaps: &mut Vec<Gap>) -> Word {
    match tokens {
        [Token::Word(word)] if is_value(word) => word.clone(),
        // The head of a `foreach`. The variable is set for the block that follows, to one item after another.
        [Token::Word(variable), Token::Word(keyword), items @ ..]
            if keyword.bare().as_deref() == Some("in") =>
        {
            let name = variable_name(variable).unwrap_or("ps__");
            let head = format!("{} | while read -r {name}", statements(items, gaps));
            Word { parts: vec![Part::Expansion(format!("$({head}{LOOP_END}"))], is_quoted: false }
        }
        _ => Word::of_expansion(format!("$( {})", statements(tokens, gaps))),
    }
}

/// Ends the head of a `foreach` while it has no block.
const LOOP_END: &str = "; do :; done)";

/// A hash table as text, with `key: value` for each member, which is how a header is written.
pub(super) fn table(tokens: &[Token], gaps: &mut Vec<Gap>) -> String {
    let member = |tokens: &[Token]| {
        let (mut text, mut blocks) = (Word::default(), String::new());
        let mut has_key = false;
        for token in tokens {
            match token {
                Token::Word(word) => {
                    for part in &word.parts {
                        text.parts.push(match part {
                            Part::Text(key) if !has_key && key.contains('=') => {
                                has_key = true;
                                Part::Text(key.replacen('=', ": ", 1))
                            }
                            other => other.clone(),
                        });
                    }
                }
                Token::Block(block) => blocks += &format!("{}; ", perhaps(block)),
                _ => {}
            }
        }
        // A member's value may be a command, as in `@{ text = Get-Content a.txt }`.
        let is_equals = |token: &Token| matches!(token, Token::Word(word) if word.literal() == Some("="));
        let value = tokens.splitn(2, is_equals).nth(1).unwrap_or_default();
        if matches!(value.first(), Some(Token::Word(word)) if !is_value(word)) {
            return statement(value, gaps);
        }
        format!("{blocks}echo {}", text.as_text())
    };
    let members = tokens.split(|token| matches!(token, Token::End)).filter(|tokens| !tokens.is_empty());
    format!("$( {})", members.map(member).chain([":".to_owned()]).collect::<Vec<_>>().join("; "))
}

/// The values of a list with commas. One of several words, such as `"a" + $b`, is those words joined.
pub(super) fn values(tokens: &[Token]) -> Vec<Word> {
    let value = |tokens: &[Token]| {
        let mut value = Word { parts: Vec::new(), is_quoted: true };
        for token in tokens {
            match token {
                Token::Word(word) if word.bare().as_deref() == Some("+") => {}
                // An operator such as `-replace` makes something of its operands that we cannot tell.
                Token::Word(word) if word.bare().is_some_and(|text| text.starts_with('-')) => {
                    value.parts.push(Part::Expansion(UNKNOWN.to_owned()));
                }
                Token::Word(word) => value.parts.extend(word.parts.iter().cloned()),
                Token::Block(block) => value.parts.push(Part::Expansion(format!("$({})", perhaps(block)))),
                _ => {}
            }
        }
        value
    };
    let items = tokens.split(|token| matches!(token, Token::Comma));
    items.filter(|tokens| !tokens.is_empty()).map(value).collect()
}

fn statement(tokens: &[Token], gaps: &mut Vec<Gap>) -> String {
    if let [Token::Word(variable), Token::Assign, value @ ..] = tokens {
        let value = match values(value).as_slice() {
            [one] if is_expression(value) => one.as_value(),
            _ => format!("\"$( {})\"", pipeline(value, gaps)),
        };
        let name = variable_name(variable).unwrap_or("ps_member");
        return format!("{}{name}={value}", if name.starts_with("ps_") { "" } else { "export " });
    }
    pipeline(tokens, gaps)
}

fn pipeline(tokens: &[Token], gaps: &mut Vec<Gap>) -> String {
    let (mut bash, mut is_piped) = (String::new(), false);
    for element in tokens.split_inclusive(|token| matches!(token, Token::Joint(_))) {
        let (element, joint) = match element {
            [before @ .., Token::Joint(joint)] => (before, Some(*joint)),
            whole => (whole, None),
        };
        bash += &redirected(element, is_piped, gaps);
        bash.extend(joint.map(|joint| format!(" {joint} ")));
        is_piped = joint == Some("|");
    }
    if matches!(tokens.last(), None | Some(Token::Joint(_))) { bash + ":" } else { bash }
}

fn redirected(tokens: &[Token], is_piped: bool, gaps: &mut Vec<Gap>) -> String {
    let (mut own, mut redirections, mut rest) = (Vec::new(), String::new(), tokens);
    while let [token, after @ ..] = rest {
        rest = after;
        if let (Token::Redirect(operator), [Token::Word(file), after @ ..]) = (token, after) {
            let file =
                if variable_name(file) == Some("ps_null") { "/dev/null".into() } else { file.as_path() };
            redirections += &format!(" {operator} {file}");
            rest = after;
        } else {
            own.push(token.clone());
        }
    }
    element(&own, is_piped, gaps) + &redirections
}

/// One command or expression of a pipeline.
fn element(tokens: &[Token], is_piped: bool, gaps: &mut Vec<Gap>) -> String {
    let first = if let Some(Token::Word(word)) = tokens.first() { word.bare() } else { None };
    match (first.as_deref(), tokens) {
        (_, []) => ":".to_owned(),
        (Some("foreach"), [_, Token::Word(head), Token::Block(block), rest @ ..]) if !is_piped => {
            let head = match head.parts.as_slice() {
                [Part::Expansion(head)] => {
                    head.strip_prefix("$(").and_then(|head| head.strip_suffix(LOOP_END))
                }
                _ => None,
            };
            format!("{}; do {block}; done; {}", head.unwrap_or("while read -r ps__"), control(rest))
        }
        (Some("foreach"), [_, rest @ ..]) if !is_piped => control(rest),
        (Some("return" | "throw"), [_, Token::Word(name), rest @ ..]) if !is_value(name) => {
            commands::command(name, rest, is_piped, gaps)
        }
        (Some(keyword), [_, rest @ ..]) if among(KEYWORDS, keyword) => control(rest),
        (Some("."), [_, Token::Word(name), rest @ ..])
        | (_, [Token::Invoke, Token::Word(name), rest @ ..]) => commands::command(name, rest, is_piped, gaps),
        (Some("."), [_, rest @ ..]) => control(rest),
        (_, [Token::Word(name), rest @ ..]) if !is_value(name) => {
            commands::command(name, rest, is_piped, gaps)
        }
        (_, [Token::Word(_), ..]) => format!("printf '%s\\n' {}", joined(&values(tokens), Word::as_value)),
        _ => control(tokens),
    }
}

/// The conditions and blocks of a statement such as `if`, in order.
fn control(tokens: &[Token]) -> String {
    let part = |token: &Token| match token {
        Token::Block(block) => Some(perhaps(block)),
        Token::Word(word) if word.literal().is_none() => Some(format!(": {}", word.as_text())),
        _ => None,
    };
    let parts: String = tokens.iter().filter_map(part).map(|part| part + "; ").collect();
    format!("{{ {parts}:; }}")
}

/// Whether the tokens only work out a value, and start no command.
fn is_expression(tokens: &[Token]) -> bool {
    matches!(tokens.first(), Some(Token::Word(word)) if is_value(word))
        && tokens.iter().all(|token| matches!(token, Token::Word(_)))
}

/// Whether a statement that starts with this word is an expression. Any other word names a command.
fn is_value(word: &Word) -> bool {
    match word.parts.first() {
        Some(Part::Text(text)) if !word.is_quoted => {
            text.starts_with(['[', '-', '!']) || text.parse::<f64>().is_ok() || among("true false", text)
        }
        _ => true,
    }
}

/// The bash name of a word that is one variable, perhaps after a type such as `[string]`.
fn variable_name(word: &Word) -> Option<&str> {
    let ([Part::Expansion(bash)] | [Part::Text(_), Part::Expansion(bash)]) = word.parts.as_slice() else {
        return None;
    };
    bash.strip_prefix("${")?.strip_suffix('}')
}
