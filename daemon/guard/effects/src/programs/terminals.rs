//! Terminal multiplexers: the commands they start, and the typing they do.

use super::processes::close_terminals;
use crate::arguments::{Arguments, Options};
use crate::destruction::among;
use crate::reader::Process;
use crate::value::Value;
use crate::{Effect, harm};

const STARTING: &str = "new new-session neww new-window splitw split-window respawnp respawn-pane respawnw respawn-window \
    run run-shell if if-shell popup display-popup pipep pipe-pane";

pub(super) fn tmux(process: &mut Process) -> Value {
    let global = Options::new("-L= -S= -f= -c= -T=", false).parse_until(process.words, |_| true);
    let server = global.value("-L|-S").map(|server| format!("{}/", server.text)).unwrap_or_default();
    let mut output =
        global.value("-c").map(|code| run(process, &[code], None)).unwrap_or_else(Value::unknown);
    let mut opened = None;
    for command in global.operands.split(|word| word.text == ";") {
        let Some((name, words)) = command.split_first() else { continue };
        let arguments = Options::new("-t= -s= -n= -c= -e= -x= -y= -F= -N= -b= -S= -E=", false)
            .parse_until(words, |_| true);
        let session =
            |option| arguments.value(option).map(|target| format!("{server}{}", session_of(&target.text)));
        match name.text.as_str() {
            name if among(STARTING, name) => {
                // `-A` attaches to a session that is already there.
                if matches!(name, "new" | "new-session") && !arguments.has("-A") {
                    opened =
                        session("-s").or_else(|| Some(server.clone()).filter(|server| !server.is_empty()));
                    if let Some(name) = opened.clone() {
                        process.emit(Effect::OpenTerminal { name });
                    }
                }
                output.append(&run(process, &arguments.operands, arguments.value("-c")));
            }
            "send" | "send-keys" => type_into(process, session("-t").or(opened.clone()), &keys(&arguments)),
            "showenv" | "show-environment" => match arguments.operands.first() {
                Some(variable) => output.absorb(&process.reader.unknown_variable(&variable.text)),
                // A session's own environment has only a few variables about the display and the SSH agent.
                None if arguments.has("-g") => output.absorb(&process.dumped()),
                None => {}
            },
            "pasteb" | "paste-buffer" => type_into(process, session("-t"), &Value::default()),
            "setb" | "set-buffer" | "set-hook" | "bind" | "bind-key" => {
                refuse_approval(process, &Value::join(words, " "))
            }
            name if name.starts_with("kill") => {
                let socket = global.value("-L|-S").map(|socket| socket.text);
                // `-a` ends all but the one that is named.
                let terminal =
                    session("-t").filter(|_| !arguments.has("-a") && !name.starts_with("kill-ser"));
                close_terminals(process, socket.as_deref(), terminal);
            }
            _ => {}
        }
    }
    output
}

fn session_of(target: &str) -> &str {
    target.trim_start_matches('=').split([':', '.']).next().unwrap_or(target)
}

fn keys(arguments: &Arguments) -> Value {
    let key = |word: &Value| match word.text.as_str() {
        "Enter" | "C-m" | "C-j" | "KPEnter" => Value::from("\n"),
        "Space" => " ".into(),
        "Escape" | "Tab" | "Up" | "Down" | "Left" | "Right" | "BSpace" => Value::default(),
        text if text.len() == 3 && (text.starts_with("C-") || text.starts_with("M-")) => Value::default(),
        _ => word.clone(),
    };
    Value::join(&arguments.operands.iter().map(key).collect::<Vec<_>>(), "")
}

pub(super) fn screen(process: &mut Process) -> Value {
    let arguments = Options::new("-S= -p= -c= -t= -T= -e= -h= -Logfile= -ls -list -wipe", false)
        .parse_until(process.words, |_| true);
    let name = arguments.value("-S").map(|name| name.text);
    if !arguments.has("-X") {
        if let Some(name) = name.filter(|_| !arguments.has("-r|-x|-R")) {
            process.emit(Effect::OpenTerminal { name });
        }
        let only_attaches = arguments.has("-r|-x");
        return if only_attaches { Value::unknown() } else { run(process, &arguments.operands, None) };
    }
    let rest = arguments.operands_from(1);
    match arguments.word(0) {
        "stuff" | "paste" => {
            let typed = Value::join(&rest, " ");
            let text = typed.text.replace("\\n", "\n").replace("^M", "\n").replace('\r', "\n");
            type_into(process, name, &typed.with_text(text));
        }
        "quit" | "kill" => close_terminals(process, name.clone().as_deref(), name),
        "exec" | "screen" => _ = run(process, &rest, None),
        _ => process.works(),
    }
    Value::unknown()
}

/// Programs that type into whichever window has the focus.
pub(super) fn typing(process: &mut Process) -> Value {
    refuse_approval(process, &Value::join(process.words, " "));
    process.emit(Effect::TypeInto { terminal: None });
    Value::default()
}

fn run(process: &mut Process, command: &[Value], folder: Option<Value>) -> Value {
    let shell = process.shell.moved_to(&folder.unwrap_or_else(|| ".".into()).text);
    process.works();
    match command {
        [code] => process.run_code(code, &shell, &Value::default()),
        words => process.start(words, &shell, &Value::default()),
    }
}

/// Notes typing into a terminal. The other end may be a shell or any program, so the text is read as a command only if
/// it parses as one.
pub(super) fn type_into(process: &mut Process, terminal: Option<String>, typed: &Value) {
    process.emit(Effect::TypeInto { terminal });
    refuse_approval(process, typed);
    if longhaul_shell::parse(&typed.text).is_ok() {
        process.run_here(typed);
    }
}

/// Notes tampering if the text would give Longhaul a command that only the person may give.
pub(super) fn refuse_approval(process: &mut Process, text: &Value) {
    if let Some(what) = harm::tampering_in(&text.text) {
        process.emit(Effect::Tamper { what });
    }
}
