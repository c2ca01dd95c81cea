//! `grep` and its kin: which files they print from, and when they print no content at all.

mod recursive;

use recursive::Search;
pub(crate) use recursive::search_by_tool;

use crate::arguments::Arguments;
use crate::reader::{Process, command_line, listing};
use crate::value::{SourceKind, Value};

/// Parts of the names that credentials have in the environment.
const CREDENTIAL_HINTS: &str = "key token secret pass pw auth cred api aws azure gcp google openai anthropic github gh_ \
    gitlab npm stripe slack database db redis mongo postgres pg url dsn vault";

/// The short options with which a search prints more than the lines that match.
const MORE_LINES: [char; 13] = ['A', 'B', 'C', 'z', '1', '2', '3', '4', '5', '6', '7', '8', '9'];

pub(super) fn grep(process: &mut Process) -> Value {
    let arguments = &process.arguments;
    let has_pattern_option = arguments.has("--regexp|--file|--files");
    let mut files = arguments.operands_from(usize::from(!has_pattern_option));
    let patterns = if has_pattern_option {
        arguments.values("--regexp")
    } else {
        arguments.operands.iter().take(1).cloned().collect()
    };
    let pattern = Value::join(&patterns, "|").text;
    let is_piped = !process.input.text.is_empty();
    if files.is_empty() && (arguments.has("--recursive") || !process.name.contains("grep") && !is_piped) {
        files.push(".".into());
    }
    if arguments.has("--files-with-matches|--files-without-match|--files") {
        let name = |file: &Value| {
            if process.is_folder(file) { listing(std::slice::from_ref(file)) } else { file.clone() }
        };
        return Value::join(&files.iter().map(name).collect::<Vec<_>>(), "\n");
    }
    let is_inverted = arguments.has("--invert-match");
    let prints_only_names =
        arguments.has("--only-matching") && pattern.starts_with("^[") && !pattern.contains('.');
    let is_silent = arguments.has("--quiet|--count");
    let ignores_case = arguments.has("--ignore-case");
    if !is_silent && !prints_only_names {
        add_secret_files(process, &mut files, &patterns);
    }
    let mut lines = process.contents(&files);
    super::processes::filter_listings(&mut lines, &pattern, ignores_case, is_inverted);
    if is_silent {
        return Value::unknown();
    }
    if prints_only_names {
        return lines.digested();
    }
    let lower = pattern.to_lowercase();
    let picks_harmless_names =
        lower.contains(char::is_alphabetic) && !CREDENTIAL_HINTS.split(' ').any(|hint| lower.contains(hint));
    if picks_harmless_names && !is_inverted && !shows_more_lines(process) {
        lines.keep_sources(|source| source.kind != SourceKind::Environment);
    }
    lines
}

fn shows_more_lines(process: &Process) -> bool {
    let mut options = process.words.iter().map(|word| &word.text).filter(|word| word.starts_with('-'));
    options.any(|option| match option.strip_prefix("--") {
        Some(name) => name.contains("context"),
        None => option.contains(MORE_LINES),
    })
}

/// Adds to `files` those below them that may be secret, and that the search would print a line of. Takes out a named
/// file of which it would print no secret.
fn add_secret_files(process: &mut Process, files: &mut Vec<Value>, patterns: &[Value]) {
    let arguments = &process.arguments;
    let is_grep = process.name.contains("grep");
    let texts = |options| arguments.values(options).into_iter().map(|value| value.text);
    let (excluded, included): (Vec<_>, Vec<_>) =
        texts("--include|--glob").partition(|glob| glob.starts_with('!'));
    let excluded = excluded.iter().map(|glob| glob[1..].to_owned());
    let unrestrictions = arguments.options.iter().filter(|(name, _)| name == "--unrestricted").count();
    let search = Search {
        expression: Some(expression_of(patterns, arguments, process.name))
            .filter(|_| !arguments.has("--file")),
        is_inverted: arguments.has("--invert-match"),
        included: included.into_iter().chain(texts("--type").map(|kind| format!("*.{kind}"))).collect(),
        excluded: excluded.chain(texts("--exclude|--exclude-dir")).collect(),
        reads_hidden: is_grep || process.name == "ack" || arguments.has("--hidden") || unrestrictions > 1,
        reads_ignored: is_grep || process.name == "ack" || arguments.has("--no-ignore") || unrestrictions > 0,
    };
    let recurses = !is_grep || arguments.has("--recursive");
    if !shows_more_lines(process) {
        let (plain, rest): (Vec<_>, _) = std::mem::take(files)
            .into_iter()
            .partition(|file| search.picks_only_plain_lines(process.reader, file, &process.shell));
        *files = rest;
        for file in &plain {
            process.content(file);
        }
    }
    let searched = files.iter().filter(|file| recurses || file.known().is_none());
    let found: Vec<_> =
        searched.flat_map(|folder| search.secret_files(process.reader, folder, &process.shell)).collect();
    if found.is_empty() {
        return;
    }
    let option = |name: &str| {
        Value::from(if is_grep { format!("--exclude={name}") } else { format!("--glob=!{name}") })
    };
    let mut words: Vec<Value> = [&[process.name.into()], process.words].concat();
    // Where several of these options match a file, the last one counts.
    let end = words.iter().position(|word| word.text == "--").unwrap_or(words.len());
    words.splice(end..end, recursive::names_of(&found).iter().map(|name| option(name)));
    process
        .suggest(&format!("Leave that out of the search: `{}`", Value::from(command_line(&words)).shown()));
    files.extend(found);
}

/// The patterns as one expression in the syntax of ripgrep.
fn expression_of(patterns: &[Value], arguments: &Arguments, program: &str) -> String {
    let is_basic =
        ["grep", "ggrep", "zgrep"].contains(&program) && !arguments.has("--extended-regexp|--perl-regexp");
    let converted = |pattern: &str| match pattern {
        _ if program == "fgrep" || arguments.has("--fixed-strings") => regex::escape(pattern),
        _ if is_basic => from_basic_syntax(pattern),
        _ => pattern.to_owned(),
    };
    let lines = patterns.iter().flat_map(|pattern| pattern.text.split('\n'));
    let all = lines.map(converted).collect::<Vec<_>>().join("|");
    let is_lower_case = !all.contains(char::is_uppercase);
    let ignores_case =
        arguments.has("--ignore-case") || is_lower_case && (program == "ag" || arguments.has("--smart-case"));
    let edge = if arguments.has("--word-regexp") { r"\b" } else { "" };
    format!("{}{edge}(?:{all}){edge}", if ignores_case { "(?i)" } else { "" })
}

/// Converts a basic regular expression, in which these marks are plain letters unless they are escaped.
fn from_basic_syntax(pattern: &str) -> String {
    const MARKS: &str = "(){}|+?";
    let (mut converted, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        let escaped = if letter == '\\' { letters.next() } else { None };
        match escaped {
            Some(mark) if MARKS.contains(mark) => converted.push(mark),
            Some(other) => converted.extend(['\\', other]),
            None if MARKS.contains(letter) => converted.extend(['\\', letter]),
            None => converted.push(letter),
        }
    }
    converted
}
