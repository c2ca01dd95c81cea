//! Our extension, whose hooks run in untrusted folders too, and the settings that would switch it off.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::edits::{no_harm, no_switches};
use crate::json::{elements, text};
use crate::settings_file::{Syntax, load_commented};
use crate::{Fitting, HookCommand, Layer, Place, variables};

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
const SYSTEM_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/settings.json"
} else {
    "/etc/gemini-cli/settings.json"
};

pub(super) static LAYERS: [Layer; 2] = [
    Layer {
        name: "settings.json",
        project_folder: Some(".gemini"),
        syntax: Syntax::CommentedJson,
        switches: |settings, _| {
            let sandbox = is_container(&settings["tools"]["sandbox"])
                .then(|| "`tools.sandbox` starts a container".to_owned());
            switches(settings).into_iter().chain(sandbox).collect()
        },
        harm: no_harm,
    },
    Layer {
        name: ".env",
        project_folder: Some(".gemini"),
        syntax: Syntax::Variables,
        switches: no_switches,
        harm: no_harm,
    },
];

pub(super) fn fittings(place: &Place, command: &HookCommand) -> Vec<Fitting> {
    let folder = place.folder.join("extensions").join(NAME);
    let handler = json!({"name": NAME, "type": "command", "command": command.to_string(), "timeout": TIMEOUT_MILLISECONDS});
    let hooks: Map<_, _> =
        EVENTS.into_iter().map(|event| (event.to_owned(), json!([{"hooks": [handler]}]))).collect();
    let manifest = json!({"name": NAME, "version": "1.0.0", "mcpServers": {NAME: command.tool_server()}});
    let files = [("gemini-extension.json", manifest), ("hooks/hooks.json", json!({"hooks": hooks}))];
    files
        .map(|(name, content)| Fitting::File { file: folder.join(name), content: format!("{content:#}\n") })
        .into()
}

/// In the order in which they override each other.
fn settings_files(place: &Place, project: &Path) -> Vec<PathBuf> {
    let named_by = |variable| std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let system = named_by("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| SYSTEM_SETTINGS.into());
    let defaults = named_by("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        .unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    let mut files =
        vec![defaults, place.folder.join("settings.json"), project.join(".gemini/settings.json"), system];
    files.dedup();
    files
}

/// The host fills in variables in texts, so a switch with any value but `true` may be off.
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

fn sandbox_fault(place: &Place, project: &Path) -> Option<String> {
    const VARIABLE: &str = "GEMINI_SANDBOX";
    let exported = std::env::var(VARIABLE).ok().filter(|value| !value.trim().is_empty());
    let exported = exported.map(|value| (format!("the variable `{VARIABLE}`"), value.into()));
    // The host reads only the nearest file of variables.
    let in_variables_file = || {
        let nearby =
            project.ancestors().flat_map(|folder| [folder.join(".gemini/.env"), folder.join(".env")]);
        let file =
            nearby.chain([place.folder.join(".env"), place.home.join(".env")]).find(|file| file.is_file())?;
        let value = Syntax::Variables.load(&file)?["env"].get(VARIABLE).filter(|value| *value != "")?.clone();
        Some((format!("`{VARIABLE}` in `{}`", file.display()), value))
    };
    let in_settings = || {
        settings_files(place, project).iter().rev().find_map(|file| {
            let value = load_commented(file)["tools"].get("sandbox")?.clone();
            Some((format!("`tools.sandbox` in `{}`", file.display()), value))
        })
    };
    let (source, value) = exported.or_else(in_variables_file).or_else(in_settings)?;
    is_container(&value).then(|| format!("{source} starts it in a container, where no hook reaches Longhaul"))
}

pub(super) fn faults(place: &Place, project: &Path) -> Vec<String> {
    let fault = |file: PathBuf| match Syntax::CommentedJson.load(&file) {
        Some(settings) => Some(format!("in `{}`, {}", file.display(), switches(&settings).first()?)),
        None => Some(format!("`{}` cannot be read as JSON; mend that file", file.display())),
    };
    let enablement = load_commented(&place.folder.join("extensions/extension-enablement.json"));
    let holds_here = |rule: &&str| project.starts_with(rule.trim_start_matches('!').trim_end_matches('*'));
    let last_rule =
        elements(&enablement[NAME]["overrides"]).iter().filter_map(Value::as_str).rfind(holds_here);
    let disabled = last_rule.filter(|rule| rule.starts_with('!'));
    let disabled =
        disabled.map(|_| format!("its extension is disabled; run `gemini extensions enable {NAME}`"));
    settings_files(place, project)
        .into_iter()
        .filter_map(fault)
        .chain(disabled)
        .chain(sandbox_fault(place, project))
        .collect()
}

/// Whether another hook could turn down the agent's answer, and so put its own words in the person's place.
pub(super) fn has_other_stop_hook(place: &Place, project: &Path) -> bool {
    let extensions = std::fs::read_dir(place.folder.join("extensions")).into_iter().flatten().flatten();
    let mut files = settings_files(place, project)
        .into_iter()
        .chain(extensions.map(|folder| folder.path().join("hooks/hooks.json")));
    files.any(|file| {
        let settings = load_commented(&file);
        let mut handlers =
            elements(&settings["hooks"]["AfterAgent"]).iter().flat_map(|group| elements(&group["hooks"]));
        handlers.any(|handler| text(handler, "command").and_then(HookCommand::parse).is_none())
    })
}
