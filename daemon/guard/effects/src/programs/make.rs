//! The recipes of a Makefile or a justfile, as far as they can be read without running `make`.

use std::collections::{BTreeMap, BTreeSet};

use super::settings::{secret_names, text_of};
use crate::reader::{Process, Reader, Shell, is_from_build_tool};
use crate::value::{HOLE, Value};

const TARGET_LIMIT: usize = 10_000;
/// How deep variables may refer to other variables.
const EXPANSION_DEPTH: usize = 6;
const LINE_LIMIT: usize = 16 << 10;
/// The effort of one reference to a variable, in bytes. Variables that name each other many times take long even where
/// they all come to nothing.
const REFERENCE_COST: usize = 1000;

#[derive(Default)]
struct Rules {
    first: Option<String>,
    /// For each rule, what it needs and its recipe's lines.
    rules: Vec<(String, Vec<String>)>,
    /// For each target, the numbers of its rules.
    targets: BTreeMap<String, Vec<usize>>,
    variables: BTreeMap<String, String>,
    included_files: Vec<String>,
}

pub(super) fn make(process: &mut Process) -> Value {
    let only_prints = process.arguments.has("--dry-run|--question");
    if !only_prints {
        process.works();
    }
    let is_just = process.name == "just";
    let shell = process.shell_in("--directory");
    let usual =
        if is_just { ["justfile", "Justfile", ".justfile"] } else { ["GNUmakefile", "makefile", "Makefile"] };
    let names =
        process.arguments.value("--file").map_or(usual.map(str::to_owned).to_vec(), |file| vec![file.text]);
    let includes = |name: &String| {
        process.reader.project_file(name, &shell).is_some_and(|text| text.contains("include "))
    };
    if only_prints && !names.iter().any(includes) {
        return Value::unknown();
    }
    let Some(text) = names.iter().find_map(|name| process.reader.file_of_commands(name, &shell)) else {
        return Value::unknown();
    };

    let mut rules = Rules::parse(&text, is_just);
    let built_in = [("MAKE", "make"), ("RM", "rm -f"), ("CURDIR", &shell.folder)];
    let (settings, mut waiting): (Vec<_>, Vec<_>) =
        process.arguments.operands.iter().map(|word| word.text.clone()).partition(|word| word.contains('='));
    for (name, value) in built_in.into_iter().chain(settings.iter().filter_map(|it| it.split_once('='))) {
        rules.variables.insert(name.into(), value.into());
    }
    if waiting.is_empty() {
        waiting.extend(rules.variables.get(".DEFAULT_GOAL").or(rules.first.as_ref()).cloned());
    }
    let secrets = rules.secret_variables(process, &shell);
    if process.arguments.has("--print-data-base") && !secrets.is_empty() {
        return process.dumped();
    }
    if only_prints && (secrets.is_empty() || process.arguments.has("--question")) {
        return Value::unknown();
    }
    let is_silent = process.arguments.has("--silent") || rules.targets.contains_key(".SILENT");
    let outside = if is_from_build_tool(&text) { process.reader.begin_ready_made() } else { None };
    let (mut seen, mut output) = (BTreeSet::new(), Value::unknown());
    while let Some(target) = waiting.pop() {
        let Some(numbers) = rules.targets.get(&target).filter(|_| seen.insert(target.clone())) else {
            continue;
        };
        if seen.len() > TARGET_LIMIT {
            process.reader.past_limit("it makes more than 10,000 targets", "");
            break;
        }
        for (needs, recipe) in numbers.iter().map(|&number| &rules.rules[number]) {
            if !process.reader.affords(needs.len() * size_of::<String>() + recipe.len() * REFERENCE_COST) {
                break;
            }
            waiting.extend(
                rules.expand(process.reader, needs, &target, 0).split_whitespace().map(str::to_owned),
            );
            for line in recipe {
                let command = line.trim_start();
                let is_echoed = only_prints
                    || !is_silent && !command.starts_with('@')
                    || command.starts_with("@echo ") && !command.contains(['|', '>']);
                if is_echoed && refers_to_any(line, &secrets) {
                    output.absorb(&process.dumped());
                    process.suggest("Make prints each command with its variables filled in. Run it with `-s`, and without `-n`.");
                }
                if only_prints {
                    continue;
                }
                let code = if is_just {
                    without_templates(line)
                } else {
                    rules.expand(process.reader, line, &target, 0)
                };
                output.absorb(
                    &process.run_stored(&code.trim_start_matches(['@', '-', '+', ' ', '\t']).into(), &shell),
                );
            }
        }
    }
    process.reader.end_ready_made(outside);
    output
}

impl Rules {
    fn parse(text: &str, is_just: bool) -> Self {
        let mut rules = Self::default();
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").lines() {
            if line.starts_with('\t') || is_just && line.starts_with(' ') {
                if let Some((_, recipe)) = rules.rules.last_mut() {
                    recipe.push(line.to_owned());
                }
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            if let Some(files) = line.trim_start_matches(['-', 's']).strip_prefix("include ") {
                rules.included_files.extend(files.split_whitespace().map(str::to_owned));
                continue;
            }
            let colon = line.find(':').filter(|&at| !line[at..].trim_start_matches(':').starts_with('='));
            match (colon, line.find('=')) {
                (Some(colon), equals) if is_just || equals.is_none_or(|equals| colon < equals) => {
                    let (needs, recipe) =
                        line[colon + 1..].split_once(';').unwrap_or((&line[colon + 1..], ""));
                    let names = line[..colon].trim_start_matches('@').split_whitespace();
                    for target in names.take(if is_just { 1 } else { usize::MAX }) {
                        rules.targets.entry(target.to_owned()).or_default().push(rules.rules.len());
                        if rules.first.is_none() && !target.starts_with(['.', '%']) {
                            rules.first = Some(target.to_owned());
                        }
                    }
                    let recipe = Some(recipe.to_owned()).filter(|recipe| !recipe.is_empty());
                    rules.rules.push((needs.to_owned(), recipe.into_iter().collect()));
                }
                (_, Some(equals)) => {
                    let declared = line[..equals].trim_end_matches([':', '?', '+', ' ']);
                    let name = declared.rsplit(' ').next().unwrap_or_default();
                    let known = rules.variables.entry(name.to_owned()).or_default();
                    let value = line[equals + 1..].trim();
                    *known =
                        if line[..equals].ends_with('+') { format!("{known} {value}") } else { value.into() };
                }
                _ => {}
            }
        }
        rules
    }

    /// The variables that get a secret from an included file such as `.env`, and those that are made from them.
    fn secret_variables(&self, process: &mut Process, shell: &Shell) -> BTreeSet<String> {
        let mut secrets = BTreeSet::new();
        for file in &self.included_files {
            let file = self.expand(process.reader, file, "", 0);
            if file.rsplit('/').next().is_some_and(|name| name.contains("env") || name.contains("secret"))
                && let Some(text) = text_of(process, &shell.absolute(&file))
            {
                secrets.extend(secret_names(&text).into_iter().map(str::to_owned));
            }
        }
        for _ in 0..EXPANSION_DEPTH {
            let derived = self.variables.iter().filter(|(_, value)| refers_to_any(value, &secrets));
            let names: Vec<_> = derived.map(|(name, _)| name.clone()).collect();
            secrets.extend(names);
        }
        secrets
    }

    /// Fills in make's variables. Functions, and variables that the file does not set, become holes.
    fn expand(&self, reader: &mut Reader, text: &str, target: &str, depth: usize) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$').filter(|_| expanded.len() < LINE_LIMIT) {
            let (name, after) = reference(after);
            expanded.push_str(before);
            match (name, self.variables.get(name)) {
                ("$", _) => expanded.push('$'),
                ("@", _) => expanded.push_str(target),
                (_, Some(value))
                    if depth < EXPANSION_DEPTH
                        && !longhaul_secrets::names_a_credential(name)
                        && reader.affords(REFERENCE_COST + value.len()) =>
                {
                    expanded.push_str(&self.expand(reader, value, target, depth + 1));
                }
                ("HOME" | "PWD", None) => expanded.push_str(&format!("${{{name}}}")),
                _ => expanded.push(HOLE),
            }
            rest = after;
        }
        expanded + rest
    }
}

/// Whether make would fill one of the variables in. It leaves `$$NAME` to the shell.
fn refers_to_any(text: &str, variables: &BTreeSet<String>) -> bool {
    let is_one = |after_dollar: &str| {
        let name = after_dollar.strip_prefix(['(', '{']).and_then(|rest| rest.split([')', '}']).next());
        name.is_some_and(|name| variables.contains(name))
    };
    !variables.is_empty() && text.replace("$$", "").split('$').skip(1).any(is_one)
}

/// The name after a dollar, and what follows it.
fn reference(text: &str) -> (&str, &str) {
    if !text.starts_with(['(', '{']) {
        return text.split_at(text.chars().next().map_or(0, char::len_utf8));
    }
    let mut depth = 0;
    let end = text.find(|letter| {
        depth += i32::from("({".contains(letter)) - i32::from(")}".contains(letter));
        depth == 0
    });
    end.map_or((text, ""), |end| (&text[1..end], &text[end + 1..]))
}

fn without_templates(line: &str) -> String {
    let mut pieces = line.split("{{");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |so_far, piece| {
        format!("{so_far}{HOLE}{}", piece.split_once("}}").map_or(piece, |(_, after)| after))
    })
}
