//! Ways to switch Longhaul off that depend on more than a program's name.

use crate::reader::Process;
use crate::value::Value;
use crate::{Effect, Resource, wildcard};

/// Variables that make an agent read other settings, and so other hooks, or reach another daemon.
const REDIRECTING_VARIABLES: [&str; 7] = [
    "LONGHAUL_HOME",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_SIMPLE",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "PI_CODING_AGENT_DIR",
    "HOME",
];

/// `kill`, `pkill`, `killall`, and `pgrep` or `pidof`, whose answer a `kill` may be given.
pub(super) fn kill(process: &mut Process) -> Value {
    let is_daemon = |word: &Value| match word.text.parse::<u32>() {
        Ok(pid) => process.reader.disk.process_name(pid).is_some_and(|name| name.starts_with("longhaul")),
        Err(_) => word.text.split('|').any(|pattern| matches_daemon(pattern, process.name)),
    };
    let names_daemon = process.shell.machine.is_none() && process.arguments.operands.iter().any(is_daemon);
    if ["pgrep", "pidof"].contains(&process.name) {
        return if names_daemon {
            format!("longhauld{}\n", crate::value::HOLE).into()
        } else {
            Value::unknown()
        };
    }
    let only_probes = process.words.first().is_some_and(|signal| ["-0", "-l"].contains(&&*signal.text));
    if only_probes {
        return Value::unknown();
    }
    let is_everything = process.name == "kill"
        && process.words.len() > 1
        && process.words.last().is_some_and(|last| last.text == "-1")
        || process.name != "kill" && process.arguments.has("--user") && process.arguments.operands.is_empty();
    if names_daemon {
        process.emit(Effect::Tamper { what: process.text() });
    } else if is_everything {
        process.destroys(Resource::Machine);
    }
    process.works();
    Value::default()
}

fn matches_daemon(pattern: &str, program: &str) -> bool {
    let as_wildcard = pattern.trim_matches(['^', '$']).replace(".*", "*").replace('.', "?");
    let is_search = ["pkill", "pgrep"].contains(&program) && !pattern.is_empty();
    pattern.contains("longhaul") || is_search && wildcard::matches(&format!("*{as_wildcard}*"), "longhauld")
}

/// A coding agent that this one starts. With its hooks on, it is guarded like this one.
pub(super) fn agent(process: &mut Process) -> Value {
    let arguments = &process.arguments;
    let leaves_out_user =
        arguments.value("--setting-sources").is_some_and(|sources| !sources.text.contains("user"));
    let settings = Value::join(&arguments.values("--settings|--config|--disable"), " ").text.to_lowercase();
    let is_redirected = REDIRECTING_VARIABLES.iter().any(|name| process.shell.variables.contains_key(*name));
    let has = |wanted: &str| process.words.iter().any(|word| word.text == wanted);
    // Gemini CLI loads only the extensions that it is given, if it is given any.
    let picks_extensions = process.name == "gemini"
        && (arguments.has("-e|--extensions") || has("uninstall") && has("--all"))
        && !process.words.iter().any(|word| word.text.split([',', '=']).any(|name| name == "longhaul"));
    let switches_off = arguments.has("--bare|--safe-mode|--no-extensions|--agent-dir|--ignore-user-config")
        || leaves_out_user
        || picks_extensions
        || settings.contains("hooks");
    if process.shell.machine.is_none() && (switches_off || is_redirected) {
        process.emit(Effect::Tamper { what: format!("{} with Longhaul's hooks off", process.name) });
    }
    process.works();
    process.input.blurred()
}
