//! The builtins that change the shell itself. Those that only print are in the catalogue.

use std::path::Path;
use std::rc::Rc;

use longhaul_shell::{Assignment, SimpleCommand, Word, WordPart};

use super::shell::switched_by;
use super::world::{Outcome, Status, World};
use super::{Reader, Shell, Tracing};
use crate::arguments::Options;
use crate::value::{HOLE, SourceKind, Value};
use crate::{Entry, wildcard};

const DECLARERS: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];
const BUILTINS: &str = "cd pushd popd exit return set shopt setopt shift unset read mapfile readarray eval source . \
    trap alias let exec command builtin test [ true : false break continue";

impl Reader<'_> {
    /// `export a=$b` and its kin, whose arguments are expanded as assignments are.
    pub(super) fn declaration(&mut self, command: &SimpleCommand, shell: &Shell) -> Option<Outcome> {
        let (first, words) = command.words.split_first()?;
        let name = first.literal_text().filter(|name| DECLARERS.contains(&name.as_str()))?;
        let mut shell = shell.clone();
        for assignment in &command.assignments {
            self.assign(assignment, &mut shell);
        }
        let mut others = Vec::new();
        for word in words {
            match as_assignment(word) {
                Some(assignment) => self.assign(&assignment, &mut shell),
                None => others.extend(self.expand_all(std::slice::from_ref(word), &shell)),
            }
        }
        self.trace(&others, &shell);
        for value in &others {
            if let Some((name, text)) = value.text.split_once('=') {
                self.set_variable(name, vec![value.with_text(text)], &mut shell);
            }
        }
        let step = self.begin_program(&name.as_str().into(), &name, &[], &shell);
        let only_lists = others.len() == words.len()
            && others.iter().all(|word| ["-p", "-x", "-px"].contains(&&*word.text));
        let mut output = Value::default();
        if only_lists && name != "local" {
            output = Value::unknown_from(SourceKind::Environment, step);
        } else if name != "export" && others.first().is_some_and(|option| option.text == "-p") {
            for variable in others.iter() {
                output.absorb(&self.unknown_variable(&variable.text));
            }
        }
        Some(Outcome::of(shell, Status::Either, output))
    }

    pub(super) fn builtin(&mut self, words: &[Value], shell: &Shell, input: &Value) -> Option<Outcome> {
        if let [program, option, variable, rest @ ..] = words
            && (program.text == "printf" && option.text == "-v")
        {
            let printed = self.start(&[std::slice::from_ref(program), rest].concat(), shell, input);
            let mut shell = shell.clone();
            self.set_variable(&variable.text, vec![printed], &mut shell);
            return Some(Outcome::silent(&shell));
        }
        let (program, words) = words.split_first()?;
        let name = BUILTINS.split(' ').find(|name| *name == program.text)?;
        let step = self.begin_program(program, name, words, shell);
        let mut shell = shell.clone();
        let mut output = Value::default();
        let mut status = Status::Either;
        match name {
            "cd" | "pushd" | "popd" => return Some(self.change_folder(name, words, shell)),
            "eval" => return self.deeper(|reader| reader.evaluate(&Value::join(words, " "), &shell, input)),
            "source" | "." => return Some(self.source(words, &shell, input)),
            "exec" | "command" | "builtin" => {
                let arguments = Options::new("-a=", false).parse_until(words, |_| true);
                if arguments.has("-v|-V") {
                    output = arguments.operands.first().cloned().unwrap_or_default();
                } else if !arguments.operands.is_empty() {
                    if let Some(open) = self.listing.open.last_mut() {
                        open.take_wrapper(arguments.operands.len(), false, None);
                    }
                    return self
                        .deeper(|reader| reader.builtin_or_program(&arguments.operands, &shell, input));
                }
            }
            "let" => {
                for word in words {
                    self.arithmetic(word, &shell);
                    super::arithmetic::assign(&word.text, &mut shell);
                }
            }
            "exit" => status = Status::Exited,
            "return" => status = Status::Returned,
            "true" | ":" => status = Status::Success,
            "false" => status = Status::Failure,
            "test" => return Some(test(words, shell)),
            "[" => return Some(test(words.split_last().map_or(&[], |(_, inside)| inside), shell)),
            "set" if words.is_empty() => output = Value::unknown_from(SourceKind::Environment, step),
            "set" => {
                if let Some(is_on) = switched_by(words, Some('x'), "xtrace") {
                    shell.tracing = match shell.tracing {
                        _ if !is_on => Tracing::Off,
                        Tracing::Off => self.tracing_from_here(),
                        already => already,
                    };
                }
                set(words, &mut shell);
            }
            "shopt" | "setopt" => {
                shell.globs_hidden_files |= words.iter().any(|word| word.text.contains("dot"))
            }
            "shift" if shell.positional.len() > 1 => {
                let count = words.first().and_then(|count| count.text.parse().ok()).unwrap_or(1_usize);
                let end = shell.positional.len().min(count.saturating_add(1));
                Rc::make_mut(&mut shell.positional).drain(1..end);
            }
            "unset" => {
                for name in words.iter() {
                    shell.set(&name.text, Vec::new());
                }
            }
            "read" | "mapfile" | "readarray" => read(name != "read", words, input, &mut shell),
            "trap" if !self.listing.is_on => {
                let code = words.iter().find(|word| !word.text.starts_with('-'));
                output = code
                    .map(|code| self.perhaps(|reader| reader.run_code(code, &shell, input)))
                    .unwrap_or_default();
                if let Some(code) = code.filter(|_| self.stored_depth == 0) {
                    self.traps.push((self.steps.len(), code.clone(), shell.clone()));
                }
            }
            "alias" => {
                let pairs = words.iter().filter_map(|word| word.text.split_once('='));
                for (name, text) in pairs {
                    shell.aliases.insert_mut(name.to_owned(), text.to_owned());
                }
            }
            _ => {}
        }
        Some(Outcome::of(shell, status, output))
    }

    /// Reads `cd`, `pushd` or `popd`. A move to a folder that is not there may fail, and leave the rest of the call
    /// where it was.
    fn change_folder(&mut self, name: &str, words: &[Value], shell: Shell) -> Outcome {
        let variable = |name| {
            Value::join(&self.variable(name, &shell).unwrap_or_else(|| vec![Value::unknown()]), "").text
        };
        let mut stack = shell.folder_stack.clone();
        let destination = match words.iter().find(|word| word.text == "-" || !word.text.starts_with('-')) {
            _ if name == "popd" => {
                Rc::make_mut(&mut stack).pop().unwrap_or_else(|| shell.folder.clone()).to_string()
            }
            None => variable("HOME"),
            Some(word) if word.text == "-" => variable("OLDPWD"),
            Some(word) => self.along_cd_path(&word.text, &shell).unwrap_or_else(|| word.text.clone()),
        };
        if name == "pushd" {
            Rc::make_mut(&mut stack).push(shell.folder.clone());
        }
        let mut moved = Shell { folder_stack: stack, ..shell.moved_to(&destination) };
        moved.set("OLDPWD", vec![shell.folder.as_ref().into()]);
        let is_missing = shell.machine.is_none()
            && !moved.folder.contains(HOLE)
            && !self.is_folder(&moved.folder)
            && !matches!(self.disk.entry(Path::new(&*moved.folder)), Entry::Unknown | Entry::Unreadable);
        let mut outcome = Outcome::of(moved, Status::Success, Value::default());
        if is_missing {
            outcome.worlds.push(World { shell, status: Status::Failure });
        }
        outcome
    }

    fn along_cd_path(&self, name: &str, shell: &Shell) -> Option<String> {
        let is_plain = !["/", "./", "../"].iter().any(|start| format!("{name}/").starts_with(start));
        let folders = shell.variables.get("CDPATH")?.first().filter(|_| is_plain)?;
        let places = folders.text.split(':').map(|folder| Path::new(folder).join(name));
        places.map(|place| shell.absolute(&place.to_string_lossy())).find(|place| self.is_folder(place))
    }

    fn source(&mut self, words: &[Value], shell: &Shell, input: &Value) -> Outcome {
        let Some(file) = words.first() else { return Outcome::silent(shell) };
        let (code, is_stored) = match file.text.as_str() {
            "/dev/stdin" => (input.clone(), false),
            _ => self.code_in(file, shell),
        };
        // A trace shows each assignment in a file of settings.
        if code.text.contains('=') && !code.text.contains("set +x") {
            let mut settings = code.clone();
            settings.keep_sources(|source| matches!(source.kind, SourceKind::File(_)));
            self.trace([&settings], shell);
        }
        if code.text.chars().eq([HOLE]) {
            self.note_code(&code);
            return Outcome::silent(shell);
        }
        let read = |reader: &mut Self| reader.evaluate(&code, shell, input);
        let outcome = if is_stored { self.in_stored_script(&code, shell, read) } else { self.deeper(read) };
        let Some(mut outcome) = outcome else { return Outcome::silent(shell) };
        // Any value in a settings file may be a secret, and later steps would quote it.
        let keeps_values =
            !is_stored || !file.text.rsplit('/').next().is_some_and(|name| name.contains("env"));
        for world in &mut outcome.worlds {
            world.status = Status::Either;
            if !keeps_values {
                world.shell.variables = shell.variables.clone();
            }
        }
        outcome
    }
}

fn as_assignment(word: &Word) -> Option<Assignment> {
    let (WordPart::Literal(start), rest) = word.parts.split_first()? else { return None };
    let (name, text) = start.split_once('=')?;
    let parts = Some(text).filter(|text| !text.is_empty()).map(|text| WordPart::Literal(text.to_owned()));
    let value = Word { parts: parts.into_iter().chain(rest.iter().cloned()).collect() };
    Some(Assignment {
        name: name.trim_end_matches('+').to_owned(),
        index: None,
        append: name.ends_with('+'),
        value,
    })
}

/// Reads `test` or `[[ ]]`. A test for a file can go either way, and the world in which it is missing remembers that.
pub(super) fn test(words: &[Value], shell: Shell) -> Outcome {
    let (is_negated, inside) = match words.split_first() {
        Some((first, rest)) if first.text == "!" => (true, rest),
        _ => (false, words),
    };
    let [operator, path] = inside else { return Outcome::of(shell, compare(words), Value::default()) };
    if !["-e", "-f", "-s"].contains(&operator.text.as_str()) {
        return Outcome::of(shell, compare(words), Value::default());
    }
    let without = Shell { found_missing: Some(shell.absolute(&path.text).into()), ..shell.clone() };
    let (passed, failed) = if is_negated { (without, shell) } else { (shell, without) };
    let worlds = vec![
        World { shell: passed, status: Status::Success },
        World { shell: failed, status: Status::Failure },
    ];
    Outcome { worlds, output: Value::default() }
}

/// The status of a test's comparison. It is decided only if both sides are known.
fn compare(words: &[Value]) -> Status {
    let known: Option<Vec<&str>> = words.iter().map(Value::known).collect();
    let holds = match known.as_deref() {
        Some(["-n", text]) => !text.is_empty(),
        Some(["-z", text]) => text.is_empty(),
        Some([left, "=" | "==" | "-eq", right]) if !wildcard::has_wildcard(right) => left == right,
        Some([left, "!=" | "-ne", right]) if !wildcard::has_wildcard(right) => left != right,
        _ => return Status::Either,
    };
    if holds { Status::Success } else { Status::Failure }
}

fn set(words: &[Value], shell: &mut Shell) {
    let arguments = Options::new("-o=", false).parse_until(words, |_| true);
    shell.set_options(words);
    let switches_off = words.iter().any(|word| word.text.starts_with('+'));
    if !switches_off && (arguments.separator.is_some() || !arguments.operands.is_empty()) {
        let own_name = shell.positional.first().cloned().unwrap_or_else(Value::unknown);
        shell.positional = Rc::new([vec![own_name], arguments.operands].concat());
    }
}

fn read(as_lines: bool, words: &[Value], input: &Value, shell: &mut Shell) {
    let options = if as_lines { "-d= -n= -O= -s= -u=" } else { "-a= -d= -i= -n= -N= -p= -t= -u=" };
    let arguments = Options::new(options, false).parse(words);
    let lines = input.lines();
    let line = lines.first().cloned().unwrap_or_else(Value::unknown);
    let names = [arguments.operands.clone(), arguments.values("-a")].concat();
    match names.as_slice() {
        [] => shell.set("REPLY", vec![line]),
        [name] if as_lines => shell.set(&name.text, if lines.is_empty() { vec![line] } else { lines }),
        [name] if !arguments.has("-a") => shell.set(&name.text, vec![line]),
        several => {
            for name in several.iter() {
                shell.set(&name.text, vec![line.blurred()]);
            }
        }
    }
}
