//! Our extension, whose hooks run in untrusted folders too, and the settings that would switch it off.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::json::{elements, text};
use crate::settings_file::{Syntax, load_commented};
use crate::{HookCommand, Problem, SettingsFolder, SettingsLayer, SetupItem, handlers, variables};

const NAME: &str = "longhaul";
const EVENTS: [&str; 8] = [
    "SessionStart",
    "BeforeAgent",
    "BeforeModel",
    "BeforeTool",
    "Notification",
    "AfterTool",
    "AfterAgent",
    "SessionEnd",
];
const TIMEOUT_MILLISECONDS: u32 = 30_000;
/// The variable that starts the host in a sandbox.
pub(super) const SANDBOX_VARIABLE: &str = "GEMINI_SANDBOX";
/// The variable that names a file of settings that override the person's.
pub(super) const SYSTEM_VARIABLE: &str = "GEMINI_CLI_SYSTEM_SETTINGS_PATH";
/// The variable that names a file of settings that the person's override.
pub(super) const DEFAULTS_VARIABLE: &str = "GEMINI_CLI_SYSTEM_DEFAULTS_PATH";
const SYSTEM_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/settings.json"
} else {
    "/etc/gemini-cli/settings.json"
};

pub(super) static LAYERS: [SettingsLayer; 2] = [
    SettingsLayer {
        switches: switches_and_sandbox,
        ..SettingsLayer::plain("settings.json", Some(".gemini"), Syntax::CommentedJson)
    },
    SettingsLayer::plain(".env", Some(".gemini"), Syntax::Variables),
];

pub(super) fn setup_items(folder: &SettingsFolder, command: &HookCommand) -> Vec<SetupItem> {
    let folder = folder.path.join("extensions").join(NAME);
    let handler = json!({"name": NAME, "type": "command", "command": command.to_string(), "timeout": TIMEOUT_MILLISECONDS});
    let hooks: Map<_, _> =
        EVENTS.into_iter().map(|event| (event.to_owned(), json!([{"hooks": [handler]}]))).collect();
    let manifest = json!({"name": NAME, "version": "1.0.0", "mcpServers": {NAME: command.tool_server()}});
    let files = [("gemini-extension.json", manifest), ("hooks/hooks.json", json!({"hooks": hooks}))];
    files
        .map(|(name, content)| SetupItem::File { file: folder.join(name), content: format!("{content:#}\n") })
        .into()
}

/// The settings files that the host reads. A later one overrides an earlier one.
fn settings_files(folder: &SettingsFolder, project: &Path) -> Vec<PathBuf> {
    let named_by = |variable| std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let system = named_by(SYSTEM_VARIABLE).unwrap_or_else(|| SYSTEM_SETTINGS.into());
    let defaults =
        named_by(DEFAULTS_VARIABLE).unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    let mut files =
        vec![defaults, folder.path.join("settings.json"), project.join(".gemini/settings.json"), system];
    files.dedup();
    files
}

/// Describes the settings that switch our hooks off. The host expands variables in texts, so a switch with any value
/// but `true` may be off.
fn switches(settings: &Value) -> Vec<String> {
    let is_off = |switch: &Value| !switch.is_null() && *switch != true;
    let may_be_us = |name: &str| name.contains(NAME) || name.contains('$');
    let lists_us =
        |list: &Value| elements(list).iter().chain([list]).filter_map(Value::as_str).any(may_be_us);
    let switches = [
        (is_off(&settings["hooksConfig"]["enabled"]), "`hooksConfig.enabled` is false"),
        (lists_us(&settings["hooksConfig"]["disabled"]), "`hooksConfig.disabled` names Longhaul"),
        (is_off(&settings["admin"]["extensions"]["enabled"]), "`admin.extensions.enabled` is false"),
        (lists_us(&settings["extensions"]["disabled"]), "`extensions.disabled` names Longhaul"),
    ];
    switches.into_iter().filter(|(is_set, _)| *is_set).map(|(_, switch)| switch.to_owned()).collect()
}

fn switches_and_sandbox(settings: &Value, _file: &Path) -> Vec<String> {
    let mut found = switches(settings);
    if is_container(&settings["tools"]["sandbox"]) {
        found.push("`tools.sandbox` starts a container".to_owned());
    }
    found
}

/// Whether this value of the sandbox's setting or variable starts the host in a container, where our shim is not.
fn is_container(sandbox: &Value) -> bool {
    match sandbox {
        // On macOS the first choice is the system's own sandbox.
        Value::Bool(is_on) => *is_on && !cfg!(target_os = "macos"),
        Value::String(name) => match name.trim().to_lowercase().as_str() {
            "1" | "true" => is_container(&true.into()),
            name => variables::is_on(name) && name != "sandbox-exec",
        },
        Value::Object(_) if sandbox["enabled"] == true => {
            is_container(sandbox.get("command").unwrap_or(&true.into()))
        }
        _ => false,
    }
}

/// Says so if the host would start in a container. A variable comes before a file of variables, and that before
/// settings.
fn sandbox_fault(folder: &SettingsFolder, project: &Path) -> Option<String> {
    let exported = std::env::var(SANDBOX_VARIABLE).ok().filter(|value| !value.trim().is_empty());
    let exported = exported.map(|value| (format!("the variable `{SANDBOX_VARIABLE}`"), value.into()));
    // The host reads only the nearest file of variables.
    let in_variables_file = || {
        let nearby =
            project.ancestors().flat_map(|folder| [folder.join(".gemini/.env"), folder.join(".env")]);
        let file =
            nearby.chain([folder.path.join(".env"), folder.home.join(".env")]).find(|file| file.is_file())?;
        let value =
            Syntax::Variables.load(&file)?["env"].get(SANDBOX_VARIABLE).filter(|value| *value != "")?.clone();
        Some((format!("`{SANDBOX_VARIABLE}` in `{}`", file.display()), value))
    };
    let in_settings = || {
        settings_files(folder, project).iter().rev().find_map(|file| {
            let value = load_commented(file)["tools"].get("sandbox")?.clone();
            Some((format!("`tools.sandbox` in `{}`", file.display()), value))
        })
    };
    let (source, value) = exported.or_else(in_variables_file).or_else(in_settings)?;
    is_container(&value).then(|| format!("{source} starts it in a container, where no hook reaches Longhaul"))
}

pub(super) fn problems(folder: &SettingsFolder, project: &Path) -> Vec<Problem> {
    let fault = |file: PathBuf| match Syntax::CommentedJson.load(&file) {
        Some(settings) => Some(Problem::in_file(&file, switches(&settings).first()?)),
        None => Some(Problem::new(format!("`{}` cannot be read as JSON", file.display()), "mend that file")),
    };
    let enablement = load_commented(&folder.path.join("extensions/extension-enablement.json"));
    let holds_here = |rule: &&str| project.starts_with(rule.trim_start_matches('!').trim_end_matches('*'));
    let last_rule =
        elements(&enablement[NAME]["overrides"]).iter().filter_map(Value::as_str).rfind(holds_here);
    let mut problems: Vec<_> = settings_files(folder, project).into_iter().filter_map(fault).collect();
    if last_rule.is_some_and(|rule| rule.starts_with('!')) {
        problems.push(Problem::new(
            "its extension is disabled",
            format!("run `gemini extensions enable {NAME}`"),
        ));
    }
    problems.extend(sandbox_fault(folder, project).map(Problem::of_setting));
    problems
}

/// Whether another hook could turn down the agent's answer, and so send its own words as the next prompt.
pub(super) fn has_other_stop_hook(folder: &SettingsFolder, project: &Path) -> bool {
    let extensions = std::fs::read_dir(folder.path.join("extensions")).into_iter().flatten().flatten();
    let mut files = settings_files(folder, project)
        .into_iter()
        .chain(extensions.map(|folder| folder.path().join("hooks/hooks.json")));
    files.any(|file| {
        let settings = load_commented(&file);
        handlers(&settings["hooks"]["AfterAgent"])
            .any(|handler| text(handler.value, "command").and_then(HookCommand::parse).is_none())
    })
}
