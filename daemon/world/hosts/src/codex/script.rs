//! Finds the commands in a script, as far as they are written out. In Codex's code mode the model writes JavaScript
//! that calls the tools.

use serde_json::{Map, Value};

const CALL: &str = "exec_command(";

/// The arguments of each call, in order. One that is not an object of plain values is null.
pub(super) fn commands_in(script: &str) -> Vec<Value> {
    let (mut found, mut rest) = (Vec::new(), script);
    while let Some((_, after)) = rest.split_once(CALL) {
        let (arguments, after) = object(after).unwrap_or((Value::Null, after));
        found.push(arguments);
        rest = after;
    }
    found
}

/// Reads the JavaScript object that `text` starts with. Like the functions below, it also returns the rest of the text.
fn object(text: &str) -> Option<(Value, &str)> {
    let (mut fields, mut rest) = (Map::new(), text.trim_start().strip_prefix('{')?.trim_start());
    loop {
        if let Some(after) = rest.strip_prefix('}') {
            return Some((fields.into(), after));
        }
        let (key, after) =
            string(rest).or_else(|| word(rest).map(|(word, after)| (word.to_owned(), after)))?;
        let (value, after) = plain_value(after.trim_start().strip_prefix(':')?.trim_start())?;
        fields.insert(key, value);
        rest = after.trim_start();
        rest = if rest.starts_with('}') { rest } else { rest.strip_prefix(',')?.trim_start() };
    }
}

fn plain_value(text: &str) -> Option<(Value, &str)> {
    if text.starts_with('[') {
        let mut values = serde_json::Deserializer::from_str(text).into_iter();
        return Some((values.next()?.ok()?, &text[values.byte_offset()..]));
    }
    let constant = || {
        word(text).and_then(|(word, after)| Some((serde_json::from_str(&word.replace('_', "")).ok()?, after)))
    };
    string(text).map(|(string, after)| (string.into(), after)).or_else(constant)
}

fn word(text: &str) -> Option<(&str, &str)> {
    Some(text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').filter(|&end| end > 0)?))
}

fn string(text: &str) -> Option<(String, &str)> {
    let mut characters = text.chars();
    let quote = characters.next().filter(|quote| "\"'`".contains(*quote))?;
    let mut string = String::new();
    loop {
        match characters.next()? {
            end if end == quote => return Some((string, characters.as_str())),
            '$' if quote == '`' && characters.as_str().starts_with('{') => return None,
            '\\' => string.push(match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => char::from_u32(
                    u32::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16).ok()?,
                )?,
                unread if unread.is_ascii_alphanumeric() => return None,
                itself => itself,
            }),
            plain => string.push(plain),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_arguments_that_are_written_out_are_read() {
        let script = r#"await tools.exec_command({ cmd: 'echo "a\'b" exec_command(', workdir: `src`, yield_time_ms: 10_000, });
            await tools.exec_command({"cmd": "ls", "workdir": base + "/x"}); await tools.exec_command({cmd: `rm ${x}`});
            await tools.exec_command({cmd: "ls", ...options})"#;
        let first = json!({"cmd": "echo \"a'b\" exec_command(", "workdir": "src", "yield_time_ms": 10000});
        assert_eq!(commands_in(script), [first, Value::Null, Value::Null, Value::Null]);
    }
}
