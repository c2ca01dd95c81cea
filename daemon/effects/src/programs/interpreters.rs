//! Shells and interpreters: where each gets its code, and how far that code is read.

use crate::arguments::Options;
use crate::inline::{self, Dialect};
use crate::reader::{Process, program_name};
use crate::value::{HOLE, Value};
use crate::{Effect, WriteMode, harm};

const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "ash"];

/// A program's code, and the arguments that it is given.
struct Code {
    text: Value,
    /// It was on the disk before the call.
    is_stored: bool,
    /// `$0`, and the rest.
    arguments: Vec<Value>,
    is_input: bool,
}

fn code_of(process: &mut Process, inline: Option<Value>, operands: &[Value]) -> Code {
    let own_name = [Value::from(process.name)];
    let (text, is_stored, arguments, is_input) = match (inline, operands.first()) {
        (Some(text), _) => (text, false, [&own_name, operands].concat(), false),
        (None, Some(file)) if file.text != "-" && file.text != "/dev/stdin" => {
            let (text, is_stored) = process.reader.code_in(file, &process.shell);
            (text, is_stored, operands.to_vec(), false)
        }
        (None, _) => {
            let stored = process.reader.stored_text(process.input);
            let text =
                stored.as_ref().map_or_else(|| process.input.clone(), |text| process.input.with_text(text));
            (text, stored.is_some(), [&own_name, operands.get(1..).unwrap_or_default()].concat(), true)
        }
    };
    Code { text, is_stored, arguments, is_input }
}

pub(super) fn shell(process: &mut Process) -> Value {
    let words: Vec<_> = process
        .words
        .iter()
        .map(|word| word.with_text(word.text.replacen("+o", "-o", usize::from(word.text == "+o"))))
        .collect();
    let options =
        Options::new("-o= -O= --rcfile= --init-file= -c|--command -n|--no-execute -s -l -e -u -x -i", false);
    process.set_arguments(options.parse_until(&words, |_| true));
    let mut operands = process.arguments.operands.clone();
    if process.arguments.has("--no-execute") {
        return Value::unknown();
    }
    let mut code = if process.arguments.has("--command") && !operands.is_empty() {
        let text = operands.remove(0);
        let mut code = code_of(process, Some(text), &operands);
        code.arguments.drain(..usize::from(!operands.is_empty()));
        code
    } else {
        if process.arguments.has("-s") {
            operands.insert(0, "-".into());
        }
        code_of(process, None, &operands)
    };
    if process.arguments.has("-e") {
        code.text.text.insert_str(0, if code.text.text.chars().eq([HOLE]) { "" } else { "set -e; " });
    }
    run_shell_code(process, &code)
}

fn run_shell_code(process: &mut Process, code: &Code) -> Value {
    let shell = process.shell.child(code.arguments.clone());
    let is_unread_file =
        code.text.text.chars().eq([HOLE]) && !code.is_input && !process.arguments.has("--command");
    if is_unread_file {
        process.reader.note_code(&code.text);
        process.works();
        Value::unknown()
    } else if code.is_stored {
        process.run_stored(&code.text, &shell)
    } else {
        process.run_code(
            &code.text,
            &shell,
            &if code.is_input { Value::default() } else { process.input.clone() },
        )
    }
}

/// A program that is named by its path. Returns what it prints, if it is a script that could be read.
pub(crate) fn run_file(process: &mut Process, path: &Value) -> Option<Value> {
    // `/bin/rm` and `.venv/bin/python` are the programs of those names, even where they are scripts.
    if process.reader.knows(process.name) && path.text.contains("bin/") {
        return None;
    }
    let code = code_of(process, None, &[std::slice::from_ref(path), process.words].concat());
    let first_line = code.text.text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    let interpreter = match first_line.strip_prefix("#!") {
        Some(line) => {
            line.split_whitespace().map(program_name).find(|word| word != "env" && !word.starts_with('-'))
        }
        None => code.text.known().map(|_| "sh".to_owned()),
    };
    match interpreter.as_deref() {
        // A build tool's wrapper, such as `./gradlew`, is known by its name.
        Some(name) if SHELLS.contains(&name) && !(code.is_stored && process.reader.knows(process.name)) => {
            Some(run_shell_code(process, &code))
        }
        Some(name) if name.starts_with("python") => Some(run_inline(process, &code, Dialect::Python)),
        Some("node") => Some(run_inline(process, &code, Dialect::JavaScript)),
        _ => {
            process.reader.note_code(&code.text);
            None
        }
    }
}

pub(super) fn python(process: &mut Process) -> Value {
    let end = process
        .words
        .iter()
        .position(|word| word.text == "-m" || word.text == "-c")
        .map_or(process.words.len(), |at| at + 2);
    let (own, rest) = process.words.split_at(end.min(process.words.len()));
    process.set_arguments(Options::new("-c= -m= -W= -X=", false).parse_until(own, |_| true));
    let operands = [&process.arguments.operands, rest].concat();
    let (shell, input) = (process.shell.clone(), process.input);
    if let Some(module) = process.arguments.value("-m") {
        return process.start(&[vec![module], operands].concat(), &shell, input);
    }
    // A framework's own script, such as `manage.py`, is in the catalogue.
    if let Some(script) =
        operands.first().filter(|_| !process.arguments.has("-c")).map(|script| program_name(&script.text))
        && process.reader.knows(&script)
    {
        return process.start(&[&[script.into()], &operands[1..]].concat(), &shell, input);
    }
    let code = code_of(process, process.arguments.value("-c"), &operands);
    run_inline(process, &code, Dialect::Python)
}

pub(super) fn node(process: &mut Process) -> Value {
    let options = "-e|--eval= -p|-pe|--print= -r|--require= --import= --loader= --env-file= --input-type= -c|--check --test";
    let words = process.words.iter().skip_while(|word| word.text == "run").cloned();
    let words: Vec<_> = words.map(|word| if word.text == "eval" { "-e".into() } else { word }).collect();
    process.set_arguments(Options::new(options, false).parse_until(&words, |_| true));
    if process.arguments.has("--check|--test") {
        process.works();
        return Value::unknown();
    }
    let printed =
        process.arguments.value("--print").map(|code| code.with_text(format!("console.log({})", code.text)));
    let mut operands = process.arguments.operands.clone();
    if let Some(address) =
        operands.first().filter(|script| script.text.starts_with("http") && script.text.contains("://"))
    {
        let download = process.reader.fetch(&address.text);
        process.reader.note_code(&download);
        operands.clear();
    }
    let code = code_of(process, printed.or_else(|| process.arguments.value("--eval")), &operands);
    run_inline(process, &code, Dialect::JavaScript)
}

/// A program on the disk is the project's own work. Only code that the call itself holds is read.
fn run_inline(process: &mut Process, code: &Code, dialect: Dialect) -> Value {
    process.reader.note_code(&code.text);
    process.works();
    let mut output = if code.is_input { Value::unknown() } else { process.input.digested() };
    if !code.is_stored {
        output.absorb(&inline::read(process, &code.text.text, &code.arguments, dialect));
    }
    output
}

/// Perl, Ruby, PHP and the rest: their in-place edits, and plain signs of harm.
pub(super) fn other(process: &mut Process) -> Value {
    let inline = Some(process.arguments.values("--eval"))
        .filter(|lines| !lines.is_empty())
        .map(|lines| Value::join(&lines, "\n"));
    let mut operands = process.arguments.operands.clone();
    if inline.is_none() && process.arguments.separator == Some(0) {
        operands.insert(0, "-".into());
    }
    let code = code_of(process, inline, &operands);
    process.reader.note_code(&code.text);
    process.works();
    let files = code.arguments.get(1..).unwrap_or_default();
    let edits = process.arguments.has("--in-place");
    // What a substitution or a match looks for is data.
    let is_filter = (edits || process.arguments.has("-n|-p"))
        && !["unlink", "system", "`", "qx", "rmtree"].iter().any(|call| code.text.text.contains(call));
    if !code.is_stored && !is_filter {
        if let Some(what) = harm::tampering_in(&code.text.text) {
            process.emit(Effect::Tamper { what });
        } else if harm::sign_in(&code.text.text).is_some() {
            process.reader.unreadable(&format!("its {} code is not followed", process.name), &code.text.text);
        }
    }
    if edits {
        files.iter().for_each(|file| process.write(file, WriteMode::Edit, &Value::unknown()));
        Value::default()
    } else if process.arguments.has("-n|-p") {
        process.contents(files).blurred()
    } else {
        process.input.digested()
    }
}
