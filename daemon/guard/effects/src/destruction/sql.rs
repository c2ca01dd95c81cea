//! The SQL statements that destroy data.

use longhaul_secrets::is_invisible;

use super::among;
use crate::value::HOLE;

/// What holds data. Dropping an index, a view or a constraint loses none.
const HOLDERS: &str = "table database schema keyspace tablespace owned column partition user role \
    measurement bucket collection catalog";
/// How a statement can start. Prose that starts otherwise is not taken for SQL.
const STARTS: &str =
    "drop truncate delete update alter begin start with set use select insert create do pragma match";

/// The statements that destroy data, in text that may as well be prose or a search.
pub(crate) fn destruction_in_possible_sql(text: &str) -> Option<String> {
    let statements = statements(text);
    let first = statements.first()?;
    let is_tail = |word: &String| among("where using returning cascade restart restrict on", word);
    let is_statement = match first[0].as_str() {
        "truncate" => {
            first.len() == 2
                || first.len() > 2 && (first[1] == "table" || text.contains(',') || is_tail(&first[2]))
        }
        "delete" => first.len() == 3 || first.iter().skip(3).take(3).any(is_tail),
        start => among(STARTS, start),
    };
    if is_statement { destroying_statement(text) } else { None }
}

/// The statements in `text` that destroy data, joined by semicolons.
pub(crate) fn destroying_statement(text: &str) -> Option<String> {
    let statements = statements(text);
    let is_rolled_back = statements.last().is_some_and(|last| last[0] == "rollback")
        && !statements.iter().any(|words| among("commit end", &words[0]));
    let (mut temporary, mut found) = (Vec::new(), Vec::new());
    for words in statements.iter().filter(|_| !is_rolled_back) {
        let at = |position: usize| words.get(position).map_or("", String::as_str);
        if at(0) == "create" && among("table temp temporary database", at(1)) && at(2) != "if" {
            temporary.extend(words.iter().skip(2).find(|word| *word != "table"));
        }
        let only_plans = at(0) == "explain" && !words.iter().any(|word| word == "analyze");
        let defines = among("create grant revoke comment", at(0));
        let matches_everything = !words.iter().any(|word| word == "where" || word.contains('{'));
        let destroys = (0..words.len()).any(|position| match at(position) {
            "drop" => {
                among(HOLDERS, at(position + 1))
                    || at(0) == "alter" && position + 2 == words.len() && at(position - 1) != "column"
            }
            "truncate" => position == 0 || among("begin then loop", at(position - 1)),
            // In Cypher, a pattern without properties matches every node.
            "delete" if at(0) == "match" => at(position - 1) == "detach" && matches_everything,
            "delete" => at(position + 1) == "from" && lacks_condition(&words[position..]),
            "update" => position == 0 && words.iter().any(|word| word == "set") && lacks_condition(words),
            _ => false,
        });
        let is_own = words.len() <= 5 && words.last().is_some_and(|name| temporary.contains(&name));
        if destroys && !only_plans && !defines && !is_own && !is_default_dropped(words) {
            found.push(words.join(" "));
        }
    }
    (!found.is_empty()).then(|| found.join("; "))
}

fn is_default_dropped(words: &[String]) -> bool {
    words[0] == "alter" && words.last().is_some_and(|last| last == "default")
}

fn lacks_condition(words: &[String]) -> bool {
    match words.iter().position(|word| word == "where") {
        Some(at) => among("true 1 1=1", &words[at + 1..].concat()),
        None => !words
            .iter()
            .any(|word| word == "limit" || word.contains(HOLE) && *word != words[words.len().min(3) - 1]),
    }
}

/// Each statement's words in lower case, without comments, and with each string as one empty word.
pub(crate) fn statements(text: &str) -> Vec<Vec<String>> {
    let mut plain = String::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        let skipped =
            [("--", "\n"), ("/*", "*/"), ("'", "'")].into_iter().find(|(open, _)| rest.starts_with(open));
        match skipped {
            Some((open, close)) => {
                rest = rest[open.len()..].split_once(close).map_or("", |(_, after)| after);
                plain.push_str(if open == "'" { " '' " } else { " " });
            }
            None => {
                plain.extend(next.to_lowercase());
                rest = &rest[next.len_utf8()..];
            }
        }
    }
    let words = |statement: &str| -> Vec<String> {
        let words = statement.split(|c: char| c.is_whitespace() || "(),".contains(c) || is_invisible(c));
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    };
    // A client's own commands, such as `\c shop` and `.headers on`, end with their line.
    let ended: String = plain
        .lines()
        .flat_map(|line| [line, if line.trim_start().starts_with(['\\', '.']) { ";" } else { " " }])
        .collect();
    ended.split(';').map(words).filter(|words| !words.is_empty()).collect()
}
