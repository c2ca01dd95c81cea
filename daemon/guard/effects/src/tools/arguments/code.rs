//! The code that a tool is given to run, such as a notebook's cell or a REPL's input.

use longhaul_shell::quote;

use super::{Fields, Tool};
use crate::Effect;
use crate::destruction::{among, in_code};
use crate::harm;
use crate::reader::Reader;

/// The words that name a language, and the command that runs code in it.
const LANGUAGES: [(&str, &str); 4] = [
    // A name is split where a capital starts a word, so `PowerShell` has the words `power` and `shell`.
    ("powershell pwsh power", "pwsh -Command"),
    ("bash sh shell zsh terminal", "bash -c"),
    ("js javascript typescript ts node nodejs deno bun playwright", "node -e"),
    ("python python3 py ipython jupyter notebook kernel ide blender", PYTHON),
];
const PYTHON: &str = "python3 -c";
/// Servers whose code runs in a page or on another machine, where it does not reach this one's files.
const ELSEWHERE: &str = "e2b daytona modal sandbox puppeteer chrome devtools browser figma";

pub(super) fn read(reader: &mut Reader, tool: &Tool, fields: &Fields, code: &str) {
    if let Some((resource, what)) = in_code(code) {
        reader.emit(Effect::Destroy { resource, what });
    }
    let language = fields.texts("language lang").next().unwrap_or_default().to_lowercase();
    let is_in = |names: &str| among(names, &language) || language.is_empty() && tool.has_word(names);
    let named = LANGUAGES.iter().find(|(names, _)| is_in(names)).map(|(_, runner)| *runner);
    if named.is_none() && tool.has_word(ELSEWHERE) {
        return;
    }
    match named.or_else(|| guessed_runner(code).filter(|_| language.is_empty())) {
        Some("bash -c") => run(reader, fields, code),
        Some(PYTHON) => run(reader, fields, &cell_as_commands(code)),
        Some(runner) => run(reader, fields, &format!("{runner} {}", quote(code))),
        None if harm::sign_in(code).is_some() || harm::tampering_in(code).is_some() => {
            reader.unreadable("its code is in a language that is not followed", code);
        }
        None => {}
    }
}

/// Reads a shell command, in the folder that the tool's arguments name if they name one.
pub(super) fn run(reader: &mut Reader, fields: &Fields, command: &str) {
    match fields.texts("cwd workdir workingdir workingdirectory").next().filter(|folder| !folder.is_empty()) {
        Some(folder) => reader.read_shell_command(&format!("cd {} || exit\n{command}", quote(folder))),
        None => reader.read_shell_command(command),
    }
}

/// Tells JavaScript from Python by words that only one of them has.
fn guessed_runner(code: &str) -> Option<&'static str> {
    let has_any = |marks: &[&str]| marks.iter().any(|mark| code.contains(mark));
    if has_any(&["require(", "const ", "import(", "console.log", " from '", " from \"", "process.env"]) {
        Some("node -e")
    } else {
        has_any(&["import ", "open(", "print("]).then_some(PYTHON)
    }
}

/// A cell of IPython may hand all of itself to a shell with `%%bash`, or one line with `!` or `%`.
fn cell_as_commands(cell: &str) -> String {
    let (first, body) = cell.trim_start().split_once('\n').unwrap_or((cell.trim_start(), ""));
    match first.split_whitespace().collect::<Vec<_>>().as_slice() {
        ["%%bash" | "%%sh" | "%%system" | "%%sx" | "%%!", ..] => return body.to_owned(),
        ["%%script", program, ..] => return format!("echo {} | {}", quote(body), quote(program)),
        ["%%writefile", "-a" | "--append", file] => {
            return format!("echo {} >> {}", quote(body), quote(file));
        }
        ["%%writefile", file] => return format!("echo {} > {}", quote(body), quote(file)),
        _ => {}
    }
    let (mut python, mut commands) = (String::new(), String::new());
    for line in cell.lines() {
        let statement = line.trim_start();
        let indent = &line[..line.len() - statement.len()];
        let timed = statement.strip_prefix("%time ").or_else(|| statement.strip_prefix("%timeit "));
        let captured = statement.split_once("= !").filter(|(name, _)| !name.contains(['\'', '"', '(', '#']));
        let magic = statement
            .strip_prefix('%')
            .filter(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '%'));
        let escape = statement.strip_prefix('!').filter(|rest| !rest.starts_with('='));
        match (timed, escape.or(captured.map(|(_, command)| command)).or(magic)) {
            (Some(timed), _) => python += &format!("{indent}{timed}\n"),
            (None, Some(command)) => {
                python += &format!("{indent}pass\n");
                commands += &match command.split_once(' ').unwrap_or((command, "")) {
                    ("run", rest) => format!("python3 {rest}\n"),
                    ("system" | "sx", rest) => format!("{rest}\n"),
                    (name, _) if magic.is_some() && !among("cd rm cp mv cat env pip conda uv", name) => {
                        continue;
                    }
                    _ => format!("{}\n", command.trim_start_matches('!')),
                };
            }
            (None, None) => python += &format!("{line}\n"),
        }
    }
    format!("{commands}{PYTHON} {}", quote(&python))
}
