//! Our hooks in the host's settings, and the edits that would undo them.

use std::fs;
use std::path::{Path, PathBuf};

use longhaul_record::Host;
use serde_json::{Value, json};

use super::managed;
use crate::edits::misshapen_hooks;
use crate::settings_file::{Syntax, Unusable, load};
use crate::{
    Handler, HookCommand, Problem, Registration, SettingsFolder, SettingsLayer, handlers, variables,
};

const TOOL_CALL_EVENT: &str = "PreToolUse";
const EVENTS: [&str; 12] = [
    "SessionStart",
    "UserPromptSubmit",
    TOOL_CALL_EVENT,
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionDenied",
    "SubagentStart",
    "PreCompact",
    "PostCompact",
    "Stop",
    "ConfigChange",
    "SessionEnd",
];
const TIMEOUT_SECONDS: u32 = 30;

/// The variables that can keep our hooks from running. The first [`ON_OFF_SWITCHES`] of them stop all of a person's
/// hooks while they are on. The others put a program in front of each hook, and bring in managed settings.
pub(super) const SWITCH_VARIABLES: [&str; 6] = [
    "CLAUDE_CODE_RESTRICTED",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_USE_COWORK_PLUGINS",
    "CLAUDE_CODE_SHELL_PREFIX",
    managed::FOLDER_VARIABLE,
];
const ON_OFF_SWITCHES: usize = 4;

/// Keys of a handler that do not change whether or how it runs.
const HARMLESS_KEYS: [&str; 5] = ["type", "command", "timeout", "onFailure", "statusMessage"];

pub(super) static LAYERS: [SettingsLayer; 2] = [layer("settings.json"), layer("settings.local.json")];

const fn layer(name: &'static str) -> SettingsLayer {
    SettingsLayer {
        switches: |settings, _| [switches(settings), switching_variables(settings)].concat(),
        harm: spoils_file,
        ..SettingsLayer::plain(name, Some(".claude"), Syntax::Json)
    }
}

/// Describes a value of the wrong type or shape that a change brings in. Such a value makes the host ignore the file
/// that it is in.
fn spoils_file(before: &Value, after: &Value) -> Option<String> {
    let faults = |settings| mistyped_keys(settings).into_iter().chain(misshapen_hooks(settings));
    faults(after).find(|fault| faults(before).all(|known| known != *fault))
}

fn switching_variables(settings: &Value) -> Vec<String> {
    let is_set = |name: &&str| match &settings["env"][name] {
        Value::Null => false,
        Value::String(text) => variables::is_on(text),
        other => variables::is_on(&other.to_string()),
    };
    let switches = SWITCH_VARIABLES.into_iter().take(ON_OFF_SWITCHES);
    switches.filter(is_set).map(|name| format!("`env` sets `{name}`")).collect()
}

fn user_file(home: &Path) -> PathBuf {
    home.join(".claude/settings.json")
}

pub(super) fn project_files(project: &Path) -> [PathBuf; 2] {
    ["settings.json", "settings.local.json"].map(|name| project.join(".claude").join(name))
}

pub(super) fn problems(folder: &SettingsFolder, project: &Path) -> Vec<Problem> {
    let file = folder.path.join("settings.json");
    let settings = load(&file).unwrap_or_default();
    let mut faults = [switches(&settings), switching_variables(&settings), mistyped_keys(&settings)].concat();
    faults.extend(misshapen_hooks(&settings));
    let mut problems: Vec<_> = faults.iter().map(|fault| Problem::in_file(&file, fault)).collect();
    for file in project_files(project).into_iter().filter(|file| file.exists() && project != folder.home) {
        problems.extend(disables_hooks(&file, &folder.home, project).map(Problem::of_setting));
    }
    for name in &SWITCH_VARIABLES[..ON_OFF_SWITCHES] {
        if std::env::var(name).is_ok_and(|value| variables::is_on(&value)) {
            problems
                .push(Problem::new(format!("the variable `{name}` is set"), format!("run `unset {name}`")));
        }
    }
    problems.extend(managed::problems(&folder.path, |settings| registration_faults(settings).is_empty()));
    problems
}

pub(super) fn registrations(command: &HookCommand) -> Vec<Registration> {
    let registration = |event| {
        let mut handler =
            json!({"type": "command", "command": command.to_string(), "timeout": TIMEOUT_SECONDS});
        // Only a tool call is blocked when the shim fails. At other events a broken shim would then swallow
        // the person's prompts, or keep a turn from ending.
        if event == TOOL_CALL_EVENT {
            handler["onFailure"] = json!("block");
        }
        Registration { event, handler }
    };
    EVENTS.map(registration).into()
}

pub(super) fn disables_hooks(changed: &Path, home: &Path, project: &Path) -> Option<String> {
    // The same event reports changes to skills.
    changed.extension().filter(|extension| *extension == "json")?;
    let holds_ours = is_user_file(changed, home, project) && !registered_in_project(home, project);
    let faults = match load(changed) {
        Ok(settings) => {
            let mut faults = [switches(&settings), redirects(&settings, home)].concat();
            if holds_ours {
                faults.extend([mistyped_keys(&settings), registration_faults(&settings)].concat());
            }
            faults
        }
        Err(Unusable::TooLarge) => vec!["it is larger than 16 MiB, too large to check".to_owned()],
        Err(Unusable::Broken) if holds_ours => {
            vec!["it cannot be read as JSON, so no hook in it would run".into()]
        }
        Err(Unusable::Broken) => Vec::new(),
    };
    let file = changed.display();
    (!faults.is_empty()).then(|| format!("`{file}` would weaken Longhaul's hooks: {}", faults.join("; ")))
}

/// Whether this is the person's own settings file. Their folder may be moved, so a `settings.json` in a folder of any
/// other name counts.
fn is_user_file(file: &Path, home: &Path, project: &Path) -> bool {
    let resolved = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    resolved(file) == resolved(&user_file(home))
        || (file.ends_with("settings.json")
            && !file.ends_with(".claude/settings.json")
            && !file.starts_with(project.join(".claude")))
}

/// Whether the person registered our hooks by hand in the project's settings, and not in their own.
fn registered_in_project(home: &Path, project: &Path) -> bool {
    let layers = project_files(project);
    !load(&user_file(home)).is_ok_and(|settings| our_handlers(&settings, TOOL_CALL_EVENT).next().is_some())
        && layers
            .iter()
            .any(|file| load(file).is_ok_and(|settings| registration_faults(&settings).is_empty()))
}

/// Describes the keys that switch our hooks off from any settings file, whether or not that one holds the hooks.
fn switches(settings: &Value) -> Vec<String> {
    let keys = ["disableAllHooks", "allowManagedHooksOnly"].into_iter();
    keys.filter(|key| settings[key] == true).map(|key| format!("`{key}` is set")).collect()
}

fn redirects(settings: &Value, home: &Path) -> Vec<String> {
    let redirecting = settings["env"].as_object().into_iter().flatten().filter(|(name, value)| {
        let unchanged_home = *name == "HOME" && value.as_str().map(Path::new) == Some(home);
        variables::redirects(name) && !unchanged_home
    });
    redirecting.map(|(name, _)| format!("`env` sets `{}`", name.escape_debug())).collect()
}

/// Describes the values of the wrong type. The host drops a whole file for one value of the wrong type. Only its
/// best-known keys are checked.
fn mistyped_keys(settings: &Value) -> Vec<String> {
    let is_list_of_texts =
        |list: &Value| list.as_array().is_some_and(|list| list.iter().all(Value::is_string));
    let mistyped = |keys: &'static [&'static str], fits: fn(&Value) -> bool| {
        let value_at = |key: &str| key.split('.').try_fold(settings, |table, name| table.get(name));
        keys.iter().filter(move |key| value_at(key).is_some_and(|value| !fits(value)))
    };
    let keys = mistyped(&["model", "apiKeyHelper", "outputStyle"], Value::is_string)
        .chain(mistyped(&["disableAllHooks", "includeCoAuthoredBy"], Value::is_boolean))
        .chain(mistyped(&["permissions", "env", "statusLine", "sandbox"], Value::is_object))
        .chain(mistyped(&["permissions.allow", "permissions.ask", "permissions.deny"], is_list_of_texts));
    keys.map(|key| format!("`{key}` has the wrong type, so the host would ignore the whole file")).collect()
}

/// Describes how our hooks in these settings fall short of what `setup` writes.
fn registration_faults(settings: &Value) -> Vec<String> {
    let expected = our_handlers(settings, TOOL_CALL_EVENT).next().map(|(command, _)| command);
    let mut faults = Vec::new();
    let mut missing = Vec::new();
    for event in EVENTS {
        let weaknesses: Vec<_> =
            our_handlers(settings, event).map(|ours| weakness(event, &ours, expected.as_ref())).collect();
        match weaknesses.first() {
            None => missing.push(event),
            Some(Some(weakness)) if weaknesses.iter().all(Option::is_some) => {
                faults.push(format!("the `{event}` hook {weakness}"));
            }
            Some(_) => {}
        }
    }
    if missing.len() == EVENTS.len() {
        faults.push("they are removed or run another command".to_owned());
    } else if !missing.is_empty() {
        faults.push(format!("the hook for `{}` is removed or runs another command", missing.join("`, `")));
    }
    faults
}

/// Describes what keeps one of our handlers from guarding its event. `expected` is the command of the tool calls' hook.
fn weakness(event: &str, ours: &(HookCommand, Handler), expected: Option<&HookCommand>) -> Option<String> {
    let (command, Handler { group, value: handler, .. }) = ours;
    let mut keys = handler.as_object().into_iter().flatten();
    let added = keys.find(|(key, value)| !HARMLESS_KEYS.contains(&key.as_str()) && **value != false);
    let matches_all =
        group.get("matcher").is_none_or(|matcher| matches!(matcher.as_str(), Some("" | "*" | ".*")));
    let waits =
        |seconds: &Value| seconds.as_f64().is_some_and(|seconds| seconds >= f64::from(TIMEOUT_SECONDS));
    Some(if let Some((key, _)) = added {
        format!("has `{}`", key.escape_debug())
    } else if !matches_all {
        "is narrowed by a `matcher`".to_owned()
    } else if handler["type"] != "command" || expected.is_some_and(|expected| expected != command) {
        "runs another command".to_owned()
    } else if !command.shim.is_absolute() || !command.shim.is_file() {
        "does not name an installed shim by its full path".to_owned()
    } else if !handler.get("timeout").is_none_or(waits) {
        format!("has a `timeout` under {TIMEOUT_SECONDS} seconds")
    } else if event == TOOL_CALL_EVENT && handler["onFailure"] != "block" {
        "has no `onFailure: block`".to_owned()
    } else {
        return None;
    })
}

/// Our handlers of an event, each with its command.
fn our_handlers<'a>(settings: &'a Value, event: &str) -> impl Iterator<Item = (HookCommand, Handler<'a>)> {
    let all = handlers(&settings["hooks"][event]);
    all.filter_map(|handler| Some((handler.command_for(Host::ClaudeCode)?, handler)))
}
