//! Arguments and variables through which an ordinary program runs a shell command.

use crate::destruction::among;
use crate::reader::{Process, command_line};
use crate::value::Value;

/// Programs, and the starts of an argument whose rest is a command.
const IN_ARGUMENTS: [(&str, &str); 7] = [
    ("vi vim nvim ex", "!|:!|+!"),
    ("sqlite3 duckdb", ".shell |.system "),
    ("psql mysql mariadb", "\\! "),
    ("gdb", "shell "),
    ("sed gsed", "e |1e |$e "),
    ("tar gtar", "--checkpoint-action=exec=|--to-command=|--use-compress-program="),
    ("git", "core.fsmonitor=|core.sshcommand=|core.pager=|core.editor=|sequence.editor=|diff.external="),
];
const GITS_VARIABLES: &str =
    "GIT_SSH_COMMAND GIT_PAGER PAGER GIT_EDITOR GIT_SEQUENCE_EDITOR EDITOR VISUAL GIT_EXTERNAL_DIFF";

/// Reads the commands that a program is given in its arguments or variables, and a package manager's own scripts.
pub(crate) fn run_escapes(process: &mut Process) {
    super::packages::run_lifecycle(process);
    let mut commands = in_arguments(process);
    // Each is taken out, or a command that starts the same program would find it again.
    let mut shell = process.shell.clone();
    let mut take = |name: &str| {
        let value = shell.variables.get(name)?.first()?.clone();
        shell.set(name, Vec::new());
        Some(value)
    };
    match process.name {
        "git" => commands.extend(GITS_VARIABLES.split(' ').filter_map(take)),
        "bash" => commands
            .extend(take("BASH_ENV").map(|file| file.with_text(format!(". {}", command_line([&file]))))),
        _ => {}
    }
    // Git would run `ssh` anyway, and adds the host itself.
    let is_plain_ssh =
        |text: &str| text.starts_with("ssh ") && !text.contains([';', '&', '|', '$', '`', '\n']);
    for command in commands.iter().filter(|command| !is_plain_ssh(&command.text)) {
        let output = process.run_code(command, &shell, &Value::default());
        process.reader.show(&output);
    }
}

fn in_arguments(process: &Process) -> Vec<Value> {
    let Some((_, starts)) = IN_ARGUMENTS.iter().find(|(programs, _)| among(programs, process.name)) else {
        return Vec::new();
    };
    let command_in = |word: &Value| {
        starts.split('|').find_map(|start| {
            let (head, rest) = word.text.split_at_checked(start.len())?;
            head.eq_ignore_ascii_case(start).then(|| word.with_text(rest))
        })
    };
    process.words.iter().filter_map(command_in).collect()
}
