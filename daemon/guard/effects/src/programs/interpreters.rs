//! Shells and interpreters: where each gets its code, and how far that code is read.

use crate::arguments::Options;
use crate::inline::{self, Dialect, Program};
use crate::reader::{Process, Tracing, file_of, program_name, tidy};
use crate::value::{HOLE, SourceKind, Value};
use crate::{Effect, WriteMode, harm};

const NODES: [&str; 6] = ["node", "nodejs", "tsx", "ts-node", "bun", "deno"];
/// These run a Python file or module that is given in place of a program.
const PYTHON_RUNNERS: [&str; 6] = ["uv", "pdm", "hatch", "pipx", "rye", "coverage"];
/// Scripts that a build tool or a framework puts in a project. The catalogue knows what they do.
const KNOWN_BY_NAME: [&str; 3] = ["gradlew", "mvnw", "manage.py"];
const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "yash", "posh"];

/// A program's code, and the arguments that it is given.
struct Code {
    text: Value,
    /// The code was on the disk before the call.
    is_stored: bool,
    /// `$0`, and the rest.
    arguments: Vec<Value>,
    is_input: bool,
    /// The code comes from the file that is the first argument.
    is_file: bool,
}

fn code_of(process: &mut Process, inline: Option<Value>, operands: &[Value]) -> Code {
    let own_name = [Value::from(process.name)];
    let has_inline = inline.is_some();
    let (text, is_stored, arguments, is_input) = match (inline, operands.first()) {
        (Some(text), _) => {
            // `python -c "$(cat a.py)"` runs the file.
            let stored = process.reader.stored_code(&text).filter(|_| text.sources.len() == 1);
            let text = stored.as_ref().map_or_else(|| text.clone(), |stored| text.with_text(stored));
            (text, stored.is_some(), [&own_name, operands].concat(), false)
        }
        (None, Some(file)) if file.text != "-" && file.text != "/dev/stdin" => {
            // With `-c` or `-p`, Perl and Ruby only check the file, or run it as a filter.
            if let Some(at) = process.words.iter().position(|word| word == file)
                && !process.arguments.has("-c|-p")
            {
                process.reader.listing.enter(&process.words[at..]);
            }
            let (text, is_stored) = process.reader.code_in(file, &process.shell);
            (text, is_stored, operands.to_vec(), false)
        }
        (None, _) => {
            let is_printed = process.input.has_source(|kind| matches!(kind, SourceKind::Likely(_)));
            let stored = if is_printed { None } else { process.reader.stored_code(process.input) };
            let text =
                stored.as_ref().map_or_else(|| process.input.clone(), |text| process.input.with_text(text));
            (text, stored.is_some(), [&own_name, operands.get(1..).unwrap_or_default()].concat(), true)
        }
    };
    Code { text, is_stored, arguments, is_input, is_file: !has_inline && !is_input }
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
    process.shell.set_options(&process.words[..words.len() - operands.len()]);
    let code = if process.arguments.has("--command") && !operands.is_empty() {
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
    let traces = process.arguments.has("-x")
        || process.arguments.values("-o").iter().any(|name| name.text == "xtrace");
    if traces {
        process.shell.tracing = process.reader.tracing_from_here();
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
        let input = if code.is_input { &Value::default() } else { process.input };
        process.run_code(&code.text, &shell, input)
    }
}

/// Returns what a program prints, if it names a script that could be read.
pub(crate) fn run_file(process: &mut Process, path: &Value) -> Option<Value> {
    let is_known = process.reader.knows(process.name);
    if PYTHON_RUNNERS.contains(&process.starter()) && !is_known {
        let module = || inline::python_module(process, &path.text).map(Value::from);
        let file = if path.text.ends_with(".py") { Some(path.clone()) } else { module() };
        if let Some(file) = file {
            let code = code_of(process, None, &[&[file], process.words].concat());
            return Some(run_inline(process, &code, Dialect::Python));
        }
    }
    // `/bin/rm` and `.venv/bin/python` are the programs of those names, even where they are scripts.
    if !path.text.contains('/') || is_known && path.text.contains("bin/") {
        return None;
    }
    run_script(process, path)
}

/// Reads a file as its first line says that it is run.
pub(crate) fn run_script(process: &mut Process, path: &Value) -> Option<Value> {
    let code = code_of(process, None, &[std::slice::from_ref(path), process.words].concat());
    let first_line = longhaul_secrets::trim_invisible(&code.text.text).lines().next().unwrap_or_default();
    let interpreter = match first_line.strip_prefix("#!") {
        Some(line) => {
            let is_launcher = |word: &String| ["env", "npx", "pnpm", "yarn", "exec"].contains(&word.as_str());
            line.split_whitespace()
                .map(program_name)
                .find(|word| !is_launcher(word) && !word.starts_with('-') && !word.contains('='))
        }
        None if path.text.ends_with(".py") => Some("python".to_owned()),
        None => code.text.known().map(|_| "sh".to_owned()),
    };
    if code.is_stored && KNOWN_BY_NAME.contains(&process.name) {
        process.reader.note_code(&code.text);
        return None;
    }
    match interpreter.as_deref() {
        Some(name) if SHELLS.contains(&name) => {
            let is_traced = |word: &str| word.starts_with('-') && word.contains('x');
            if first_line.starts_with("#!") && first_line.split_whitespace().any(is_traced) {
                process.shell.tracing = Tracing::ByStoredScript;
            }
            Some(run_shell_code(process, &code))
        }
        Some(name) if name.starts_with("python") || PYTHON_RUNNERS.contains(&name) => {
            Some(run_inline(process, &code, Dialect::Python))
        }
        Some(name) if NODES.contains(&name) => Some(run_inline(process, &code, Dialect::JavaScript)),
        _ => {
            process.reader.note_code(&code.text);
            None
        }
    }
}

pub(super) fn python(process: &mut Process) -> Value {
    let option = process.words.iter().position(|word| word.text == "-m" || word.text == "-c");
    let end = option.map_or(process.words.len(), |at| at + 2);
    let (own, rest) = process.words.split_at(end.min(process.words.len()));
    process.set_arguments(Options::new("-c= -m= -W= -X=", false).parse_until(own, |_| true));
    let operands = [&process.arguments.operands, rest].concat();
    let (shell, input) = (process.shell.clone(), process.input);
    if let Some(module) = process.arguments.value("-m") {
        let file =
            inline::python_module(process, &module.text).filter(|_| !process.reader.knows(&module.text));
        let Some(file) = file else {
            return process.start(&[vec![module], operands].concat(), &shell, input);
        };
        let code = code_of(process, None, &[vec![file.into()], operands].concat());
        return run_inline(process, &code, Dialect::Python);
    }
    // A framework's own script, such as `manage.py`, is in the catalogue.
    if let Some(script) =
        operands.first().filter(|_| !process.arguments.has("-c")).map(|script| program_name(&script.text))
        && process.reader.knows(&script)
    {
        return process.start(&[&[script.into()], &operands[1..]].concat(), &shell, input);
    }
    let inline = process.arguments.value("-c");
    let operands =
        if inline.is_some() { operands } else { with_entry_file(process, operands, &["/__main__.py"]) };
    let code = code_of(process, inline, &operands);
    run_inline(process, &code, Dialect::Python)
}

pub(super) fn node(process: &mut Process) -> Value {
    let options = "-e|--eval= -p|-pe|--print= -r|--require= --import= --loader= --env-file= --input-type= -c|--check --test \
        -P|--project= --tsconfig= --config= -O|--compiler-options= -C|--conditions= --experimental-loader=";
    let mut words = process.words.to_vec();
    match words.first().map(|first| first.text.as_str()) {
        Some("run" | "watch") => _ = words.remove(0),
        Some("eval") => words[0] = "-e".into(),
        _ => {}
    }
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
    let inline = printed.or_else(|| process.arguments.value("--eval"));
    if inline.is_none() {
        operands = with_entry_file(process, operands, &[".js", ".ts", "/index.js", "/index.ts"]);
    }
    let code = code_of(process, inline, &operands);
    run_inline(process, &code, Dialect::JavaScript)
}

/// Completes the script's name among the operands, since it may be named without its ending, or by its folder.
fn with_entry_file(process: &Process, mut operands: Vec<Value>, endings: &[&str]) -> Vec<Value> {
    let has_file = |name: &str| process.reader.has_file(name, &process.shell);
    if let Some(script) =
        operands.first_mut().filter(|script| script.known().is_some_and(|name| !has_file(name)))
        && let Some(file) =
            endings.iter().map(|ending| format!("{}{ending}", script.text)).find(|file| has_file(file))
    {
        script.text = file;
    }
    operands
}

/// Reads Python or JavaScript. A dependency's code is not the project's, and is not read.
fn run_inline(process: &mut Process, code: &Code, dialect: Dialect) -> Value {
    if process.reader.listing.is_on {
        return Value::unknown();
    }
    process.reader.note_code(&code.text);
    process.works();
    let mut output = if code.is_input { Value::unknown() } else { process.input.digested() };
    let file =
        code.arguments.first().filter(|_| code.is_file).map(|file| tidy(&process.shell.absolute(&file.text)));
    let program = Program { code: &code.text.text, dialect, file, arguments: &code.arguments };
    if !code.is_stored {
        output.absorb(&inline::read(process, &program));
    } else if !file_of(&code.text).is_some_and(|file| process.reader.is_dependency(file))
        && let Some(outside) = process.reader.begin_stored_script(&code.text, &process.shell)
    {
        output.absorb(&inline::read(process, &program));
        process.reader.end_stored_script(outside);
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
        // With `-n` and no backup, only what the code prints is left of each file.
        let prints = process.arguments.has("-p")
            || ["print", "say", "puts"].iter().any(|call| code.text.text.contains(call));
        let has_backup = process.arguments.value("--in-place").is_some_and(|suffix| !suffix.text.is_empty());
        let empties = process.arguments.has("-n") && !prints && !has_backup && !code.is_stored;
        let mode = if empties { WriteMode::Replace } else { WriteMode::Edit };
        process.write_each(files, mode);
        Value::default()
    } else if process.arguments.has("-n|-p") {
        process.contents(files).blurred()
    } else if code.is_stored {
        process.input.digested()
    } else {
        let mut output = super::snippets::printed_by(process, &code.text.text);
        // These read the files among the arguments, or else the input.
        let readers = ["<>", "<STDIN>", "ARGF", "STDIN.read", "$stdin.read", "php://stdin"];
        if readers.iter().any(|reader| code.text.text.contains(reader)) {
            output.absorb(&process.contents(files));
        }
        output.absorb(&process.input.digested());
        output
    }
}
