//! `find` and `fd`. What they find is a path with holes, which the verdict compares with the disk.

use crate::WriteMode;
use crate::destruction::among;
use crate::reader::{Process, with_holes};
use crate::value::Value;

/// Tests that are followed by a value.
const WITH_VALUE: &str = "-type -xtype -maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -size -user -group -perm \
    -newer -newermt -regex -iregex -regextype -links -inum -lname -samefile -printf";

/// What is known of the files that reach an action.
#[derive(Clone, Default)]
struct Filter {
    /// Any of these patterns matches their path below the start. None means any path.
    patterns: Vec<String>,
    only_empty: bool,
}

pub(super) fn find(process: &mut Process) -> Value {
    let words: Vec<_> = process.words.iter().skip_while(|word| among("-H -L -P -E -x", &word.text)).collect();
    let count = words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count();
    let here = Value::from(".");
    let starts = if count == 0 { vec![&here] } else { words[..count].to_vec() };

    let (mut output, mut has_action) = (Value::default(), false);
    // The groups in brackets, innermost last. Each has its alternatives so far, the one being read, and whether it is
    // negated.
    let mut groups: Vec<(Vec<Filter>, Filter, bool)> = vec![Default::default()];
    let mut negated = false;
    let mut rest = words[count..].iter().copied();
    while let Some(word) = rest.next() {
        let is_negated = std::mem::take(&mut negated);
        let mut innermost_first = groups.iter().rev().map(|(_, found, _)| found);
        let reaching = innermost_first.find(|found| !found.patterns.is_empty() || found.only_empty);
        let reaching = reaching.cloned().unwrap_or_default();
        let is_nested = groups.len() > 1;
        let Some((alternatives, current, _)) = groups.last_mut() else { break };
        match word.text.as_str() {
            "!" | "-not" => negated = !is_negated,
            "(" => groups.push((Vec::new(), Filter::default(), is_negated)),
            ")" if is_nested => close_group(&mut groups),
            "-o" | "-or" | "," => alternatives.push(std::mem::take(current)),
            "-empty" => current.only_empty |= !is_negated,
            "-prune" => *current = Filter { patterns: Vec::new(), only_empty: true },
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let pattern = rest.next().map(|pattern| pattern.text.clone()).unwrap_or_default();
                if !is_negated && current.patterns.is_empty() {
                    let is_whole_path = word.text.ends_with("path");
                    current.patterns.push(if is_whole_path { pattern } else { format!("*/{pattern}") });
                }
            }
            "-delete" => {
                has_action = true;
                for path in paths(&starts, &reaching) {
                    process.delete(&path);
                }
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                has_action = true;
                let command: Vec<_> =
                    rest.by_ref().take_while(|word| word.text != ";" && word.text != "+").cloned().collect();
                output.append(&run_for_each(process, &command, &paths(&starts, &reaching)));
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                process.write_each(rest.next().cloned().as_slice(), WriteMode::Replace);
            }
            test if among(WITH_VALUE, test) => _ = rest.next(),
            _ => {}
        }
    }
    if !has_action {
        let (mut alternatives, last, _) = groups.swap_remove(0);
        alternatives.push(last);
        let found: Vec<_> = alternatives.iter().flat_map(|found| paths(&starts, found)).collect();
        output = Value::join(&found, "\n");
    }
    output
}

fn close_group(groups: &mut Vec<(Vec<Filter>, Filter, bool)>) {
    let (Some((mut alternatives, last, negated)), Some((_, outer, _))) = (groups.pop(), groups.last_mut())
    else {
        return;
    };
    alternatives.push(last);
    if !negated && outer.patterns.is_empty() && alternatives.iter().all(|found| !found.patterns.is_empty()) {
        outer.patterns = alternatives.into_iter().flat_map(|found| found.patterns).collect();
    }
}

/// The paths that the search finds, with holes for what is not known. An empty file or folder holds nothing to lose or
/// to read, so a search for those finds none.
fn paths(starts: &[&Value], found: &Filter) -> Vec<Value> {
    let any = ["*".to_owned()];
    let patterns = if found.patterns.is_empty() { &any[..] } else { &found.patterns };
    let path = |start: &Value, pattern: &String| {
        let start = start.text.trim_end_matches('/');
        let below = pattern.strip_prefix(start).and_then(|below| below.strip_prefix('/')).map(str::to_owned);
        // `-path '*/cache/*'` finds what is in any folder of that name.
        let below =
            below.unwrap_or_else(|| format!("*/{}", pattern.trim_end_matches("/*").trim_start_matches("*/")));
        Value::swept(with_holes(&format!("{}/{below}", crate::wildcard::escape(start))))
    };
    let starts = starts.iter().filter(|_| !found.only_empty);
    starts.flat_map(|start| patterns.iter().map(move |pattern| path(start, pattern))).collect()
}

/// Runs `command` once for each path, in place of `{}` or else at its end.
fn run_for_each(process: &mut Process, command: &[Value], paths: &[Value]) -> Value {
    let mut output = Value::default();
    for path in paths {
        let fill = |word: &Value| {
            if word.text.contains("{}") {
                Value { swept: true, ..process.reader.filled(word, "{}", &path.text, usize::MAX) }
            } else {
                word.clone()
            }
        };
        let mut words: Vec<_> = command.iter().map(fill).collect();
        if process.name != "find" && words == command {
            words.push(path.clone());
        }
        output.append(&process.start_here(&words));
    }
    output
}

pub(super) fn fd(process: &mut Process) -> Value {
    let split =
        process.words.iter().position(|word| ["-x", "-X", "--exec", "--exec-batch"].contains(&&*word.text));
    let (own, command) = process.words.split_at(split.unwrap_or(process.words.len()));
    let options = "-e|--extension= -t|--type= -d|--max-depth= -E|--exclude= -g|--glob -S|--size= --changed-within= --changed-before=";
    let arguments = crate::arguments::Options::new(options, false).parse(own);
    let pattern = arguments.word(0);
    let is_plain = !pattern.is_empty() && pattern.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let mut patterns: Vec<_> =
        arguments.values("--extension").iter().map(|extension| format!("*/*.{}", extension.text)).collect();
    if patterns.is_empty() && arguments.has("--glob") {
        patterns.push(format!("*/{pattern}"));
    } else if patterns.is_empty() && is_plain {
        patterns.push(format!("*/*{pattern}*"));
    }
    let (here, folders) = (Value::from("."), arguments.operands_from(1));
    let starts: Vec<_> = if folders.is_empty() { vec![&here] } else { folders.iter().collect() };
    let found = paths(&starts, &Filter { patterns, only_empty: false });
    match command.get(1..) {
        Some(command) => run_for_each(process, command, &found),
        None => Value::join(&found, "\n"),
    }
}
