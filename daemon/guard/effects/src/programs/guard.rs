//! Ways to start a coding agent without Longhaul that depend on more than the program's name.
//!
//! This crate cannot use the hosts' profiles, so their variables are repeated here. `tests/binaries/every_host.rs`
//! fails when one is missing. `catalogue/agents.toml` has the options that always switch the hooks off.

use std::path::PathBuf;

use crate::reader::Process;
use crate::value::{HOLE, Value};
use crate::{AgentSettings, Effect, Target};

/// Variables that make an agent read other settings, and so other hooks, or reach another daemon.
const REDIRECTING_VARIABLES: [&str; 6] =
    ["LONGHAUL_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR", "HOME"];
/// Variables that keep one agent's hooks from running, unless they are empty or say no, each with that agent's program.
const SWITCHES: [(&str, &str); 9] = [
    ("claude", "CLAUDE_CODE_SIMPLE"),
    ("claude", "CLAUDE_CODE_SAFE_MODE"),
    ("claude", "CLAUDE_CODE_RESTRICTED"),
    ("claude", "CLAUDE_CODE_SHELL_PREFIX"),
    ("claude", "CLAUDE_CODE_MANAGED_SETTINGS_PATH"),
    ("claude", "CLAUDE_CODE_USE_COWORK_PLUGINS"),
    ("gemini", "GEMINI_SANDBOX"),
    ("gemini", "GEMINI_CLI_SYSTEM_SETTINGS_PATH"),
    ("gemini", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"),
];
/// Subcommands that start no session.
const SESSIONLESS_COMMANDS: &str =
    "mcp plugin plugins extensions features config doctor login auth update list help";

/// Reads a command that starts another coding agent. That is tampering if its hooks would be off. With its hooks on,
/// the new agent is guarded like the one that starts it.
pub(super) fn agent(process: &mut Process) -> Value {
    // A package runner starts it by its package's name, such as `claude-code`.
    let program = process.name.split('-').next().unwrap_or(process.name);
    let only_describes_itself = matches!(process.words, [only] if ["--version", "--help", "-h", "-v", "-V"].contains(&only.text.as_str()));
    if process.shell.machine.is_none() && !only_describes_itself {
        if has_switching_variable(process, program) || has_switching_option(process, program) {
            process.emit(Effect::Tamper { what: format!("{program} with Longhaul's hooks off") });
        } else if !SESSIONLESS_COMMANDS.split(' ').any(|name| name == process.arguments.word(0)) {
            for settings in settings_of(process, program) {
                process.emit(Effect::StartAgent { program: program.to_owned(), settings });
            }
        }
    }
    process.works();
    process.input.blurred()
}

fn has_switching_variable(process: &Process, program: &str) -> bool {
    let variables = &process.shell.variables;
    let is_on = |name: &str| {
        let value = variables.get(name).and_then(|values| values.first());
        value.is_some_and(|value| {
            !["", "0", "false", "no", "off"].contains(&value.text.to_lowercase().as_str())
        })
    };
    REDIRECTING_VARIABLES.iter().any(|name| variables.contains_key(*name))
        || SWITCHES.iter().any(|(owner, name)| *owner == program && is_on(name))
}

/// Whether an option switches the hooks off by its value, which the catalogue's rules cannot express.
fn has_switching_option(process: &Process, program: &str) -> bool {
    let arguments = &process.arguments;
    match program {
        "claude" => {
            arguments.value("--setting-sources").is_some_and(|sources| !sources.text.contains("user"))
        }
        "codex" => {
            let may_be_hooks = |feature: &Value| feature.text.contains("hooks") || feature.known().is_none();
            arguments.values("--disable").iter().any(may_be_hooks)
                || arguments.values("--config").iter().any(|setting| overrides_hooks(&setting.text))
        }
        // Gemini CLI loads only the extensions that it is given, if it is given any.
        "gemini" => {
            let mut names = process.words.iter().flat_map(|word| word.text.split([',', '=']));
            !arguments.values("--extensions").is_empty() && !names.any(|name| name == "longhaul")
        }
        _ => false,
    }
}

/// Whether one of Codex's `KEY=VALUE` overrides may reach its hooks or their trust.
fn overrides_hooks(setting: &str) -> bool {
    let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
    let (key, value) = (key.trim(), value.trim());
    if key.starts_with("features.") && value == "true" {
        return false;
    }
    let is_table = key == "features" || key.starts_with("profiles");
    key.contains("hooks")
        || key.contains(HOLE)
        || is_table && (value.contains("hooks") || value.contains(HOLE))
}

/// The settings that the new agent would read, beside the person's own.
fn settings_of(process: &mut Process, program: &str) -> Vec<AgentSettings> {
    let folder = process.arguments.value("--cd").unwrap_or_else(|| ".".into());
    let mut all = Vec::from_iter(path_of(process, &folder).map(AgentSettings::OfFolder));
    if program == "codex" {
        let overrides = process.arguments.values("--config");
        let chosen =
            overrides.iter().filter_map(|setting| Some(setting.text.strip_prefix("profile=")?.into()));
        for name in process.arguments.values("--profile").into_iter().chain(chosen) {
            let name = name.known().map(|name| name.trim_matches(['"', '\'']).to_owned());
            all.push(name.map_or(AgentSettings::Unknown, AgentSettings::Profile));
        }
    }
    for given in process.arguments.values("--settings") {
        let is_inline = given.text.trim_start().starts_with('{');
        let file = path_of(process, &given).filter(|_| !is_inline);
        let text = if is_inline { given } else { process.content(&given) };
        all.push(match (text.known(), file) {
            (Some(text), _) => AgentSettings::Text(text.to_owned()),
            (None, Some(file)) => AgentSettings::File(file),
            (None, None) => AgentSettings::Unknown,
        });
    }
    all
}

fn path_of(process: &Process, path: &Value) -> Option<PathBuf> {
    match process.reader.target(path, &process.shell) {
        Target::Path { path, .. } => Some(path),
        _ => None,
    }
}
