//! `osascript`: the shell commands that a script runs, and the typing that it does.

use super::terminals::{refuse_approval, type_into};
use crate::Effect;
use crate::reader::Process;
use crate::value::Value;

/// What stands before a shell command, in AppleScript and in JavaScript, in lower case.
const RUNNING: [&str; 5] = ["do shell script", "doshellscript", "do script", "doscript", "write text"];
const TYPING: [&str; 3] = ["keystroke", "key code", "keycode"];

pub(super) fn osascript(process: &mut Process) -> Value {
    let mut output = super::interpreters::other(process);
    let lines = process.arguments.values("--eval");
    let code = match process.arguments.operands.first() {
        _ if !lines.is_empty() => Value::join(&lines, "\n").text,
        Some(file) if file.text != "-" => {
            process.reader.project_file(&file.text, &process.shell).unwrap_or_default()
        }
        _ => process.input.text.clone(),
    };
    // The pieces alternate between code and the text in quotes.
    let code = code.replace("\\\\", "\u{1}").replace("\\\"", "\u{2}");
    let quote = if code.contains("doShellScript('") { '\'' } else { '"' };
    let pieces: Vec<_> = code.split(quote).collect();
    for position in (0..pieces.len()).step_by(2) {
        let before = pieces[position].to_lowercase();
        let quoted = pieces.get(position + 1).copied().unwrap_or_default();
        let text = Value::from(quoted.replace('\u{1}', "\\").replace('\u{2}', "\""));
        if TYPING.iter().any(|words| before.contains(words)) {
            refuse_approval(process, &text);
            process.emit(Effect::TypeInto { terminal: None });
        }
        let Some(command) =
            RUNNING.iter().find(|words| before.trim_end_matches([' ', '(']).ends_with(**words))
        else {
            continue;
        };
        // Terminal opens a new window for `do script`, unless it is told which one to use.
        let names_window =
            pieces.get(position + 2).is_some_and(|after| after.trim_start().starts_with("in "));
        if *command == "write text" || *command == "do script" && names_window {
            type_into(process, None, &text);
        } else {
            output.absorb(&process.run_here(&text));
        }
    }
    output
}
