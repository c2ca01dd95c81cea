//! The shell commands that a tool's arguments hold.

use longhaul_shell::quote;

use super::code::{self, run};
use super::{Fields, Tool};
use crate::destruction::among;
use crate::reader::{Reader, program_name};

/// Words in a tool's name that say it runs what it is given.
const RUNNING: &str = "exec execute run shell bash command cmd terminal process cli eval evaluate repl js tinker console \
    python powershell pwsh";
const COMMAND_KEYS: &str = "command commands cmd clicommand shellcommand commandline bash";
const CODE_KEYS: &str = "code script cellsource sourcecode pythoncode jscode";
const LIST_KEYS: &str = "args argv arguments";
/// Programs that a server may stand in for, so that its commands leave out their name.
const FRONTED: &str =
    "aws gcloud az kubectl helm terraform docker gh git heroku fly vercel wrangler supabase adb";

pub(super) fn read(reader: &mut Reader, tool: &Tool) {
    let runs = tool.name.has(RUNNING);
    let fronted = tool.name.words().iter().chain(tool.server.words()).find(|word| among(FRONTED, word));
    for fields in tool.running() {
        for command in commands_in(fields) {
            let program = program_name(command.split_whitespace().next().unwrap_or_default());
            let is_known = reader.knows(&program);
            match fronted {
                _ if runs && tool.has_word("powershell pwsh power") => {
                    code::read(reader, tool, fields, &command)
                }
                Some(fronted) if program != *fronted && !(is_known && runs) => {
                    run(reader, fields, &format!("{fronted} {command}"));
                }
                _ if runs || is_known && command.contains(' ') => run(reader, fields, &command),
                _ => {}
            }
        }
        if runs {
            for text in fields.texts(CODE_KEYS) {
                code::read(reader, tool, fields, text);
            }
        }
    }
}

/// Each command, whether it is one text, a list of texts, a list of words, or a program with such a list.
fn commands_in(fields: &Fields) -> Vec<String> {
    let line = |words: &[&str]| words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
    let commands: Vec<&str> = fields.texts(COMMAND_KEYS).collect();
    let words: Vec<&str> = fields.texts(LIST_KEYS).collect();
    let is_one_text = fields.values(LIST_KEYS).all(|value| value.is_string());
    let rest = if is_one_text { words.join(" ") } else { line(&words) };
    match commands.as_slice() {
        [] if rest.is_empty() => Vec::new(),
        [] => vec![rest],
        [command] if rest.is_empty() => vec![(*command).to_owned()],
        [command] => vec![format!("{command} {rest}")],
        [program, ..] if !program.contains(' ') && !fields.has("commands") => vec![line(&commands)],
        _ => vec![commands.join("\n")],
    }
}
