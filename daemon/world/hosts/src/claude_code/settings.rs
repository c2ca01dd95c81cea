//! Our hooks in the host's settings, and the edits that would undo them.

use std::fs;
use std::path::{Path, PathBuf};

use longhaul_record::Host;
use serde_json::{Value, json};

use super::managed;
use crate::edits::misshapen_hooks;
use crate::json::{elements, text};
use crate::settings_file::{Syntax, Unusable, load};
use crate::variables::{self, CLAUDE_CODE_SWITCHES};
use crate::{HookCommand, Layer, Place, Registration};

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

/// Keys of a handler that do not change whether or how it runs.
const HARMLESS_KEYS: [&str; 5] = ["type", "command", "timeout", "onFailure", "statusMessage"];

pub(super) static LAYERS: [Layer; 2] = [layer("settings.json"), layer("settings.local.json")];

const fn layer(name: &'static str) -> Layer {
    Layer {
        name,
        project_folder: Some(".claude"),
        syntax: Syntax::Json,
        switches: |settings, _| [switches(settings), switching_variables(settings)].concat(),
        harm: spoils_file,
    }
}

/// A value of the wrong type makes the host ignore the file that it is in.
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
    CLAUDE_CODE_SWITCHES.into_iter().filter(is_set).map(|name| format!("`env` sets `{name}`")).collect()
}

fn user_file(home: &Path) -> PathBuf {
    home.join(".claude/settings.json")
}

pub(super) fn project_files(project: &Path) -> [PathBuf; 2] {
    ["settings.json", "settings.local.json"].map(|name| project.join(".claude").join(name))
}

pub(super) fn faults(place: &Place, project: &Path) -> Vec<String> {
    let file = place.folder.join("settings.json");
    let settings = load(&file).unwrap_or_default();
    let own = [
        switches(&settings),
        switching_variables(&settings),
        mistyped_keys(&settings),
        Vec::from_iter(misshapen_hooks(&settings)),
    ]
    .concat();
    let of_project = project_files(project).into_iter().filter(|file| file.exists() && project != place.home);
    let own = own.into_iter().map(|fault| format!("in `{}`, {fault}", file.display()));
    let is_exported = |name: &&str| std::env::var(name).is_ok_and(|value| variables::is_on(&value));
    let exported = CLAUDE_CODE_SWITCHES.into_iter().filter(is_exported);
    own.chain(of_project.filter_map(|file| disables_hooks(&file, &place.home, project)))
        .chain(exported.map(|name| format!("the variable `{name}` is set; run `unset {name}`")))
        .chain(managed::faults(&place.folder, |settings| registration_faults(settings).is_empty()))
        .collect()
}

pub(super) fn registrations(command: &HookCommand) -> Vec<Registration> {
    let registration = |event| {
        let mut handler =
            json!({"type": "command", "command": command.to_string(), "timeout": TIMEOUT_SECONDS});
        // Anywhere else a broken shim would swallow the person's prompts, or keep a turn from ending.
        if event == TOOL_CALL_EVENT {
            handler["onFailure"] = json!("block");
        }
        Registration { event, handler }
    };
    EVENTS.map(registration).into()
}

fn registered_command(file: &Path) -> Option<HookCommand> {
    our_handlers(&load(file).ok()?, TOOL_CALL_EVENT).next().map(|(_, _, command)| command)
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

/// The folder may be moved, so a `settings.json` in a folder of any other name counts.
fn is_user_file(file: &Path, home: &Path, project: &Path) -> bool {
    let resolved = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    resolved(file) == resolved(&user_file(home))
        || (file.ends_with("settings.json")
            && !file.ends_with(".claude/settings.json")
            && !file.starts_with(project.join(".claude")))
}

/// A person may have registered the hooks by hand in the project, and never in the user's file.
fn registered_in_project(home: &Path, project: &Path) -> bool {
    let layers = project_files(project);
    registered_command(&user_file(home)).is_none()
        && layers
            .iter()
            .any(|file| load(file).is_ok_and(|settings| registration_faults(&settings).is_empty()))
}

/// These act from any layer of the settings.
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

/// The host drops a whole file for one value of the wrong type. Only its best-known keys are checked.
fn mistyped_keys(settings: &Value) -> Vec<String> {
    let mistyped =
        |key: &&str, fits: fn(&Value) -> bool| settings.get(*key).is_some_and(|value| !fits(value));
    let texts =
        ["model", "apiKeyHelper", "outputStyle"].into_iter().filter(|key| mistyped(key, Value::is_string));
    let switches =
        ["disableAllHooks", "includeCoAuthoredBy"].into_iter().filter(|key| mistyped(key, Value::is_boolean));
    let tables = ["permissions", "env", "statusLine", "sandbox"]
        .into_iter()
        .filter(|key| mistyped(key, Value::is_object));
    let is_list_of_texts =
        |list: &Value| list.as_array().is_some_and(|list| list.iter().all(Value::is_string));
    let lists = ["permissions.allow", "permissions.ask", "permissions.deny"].into_iter().filter(|key| {
        settings["permissions"]
            .get(key.trim_start_matches("permissions."))
            .is_some_and(|list| !is_list_of_texts(list))
    });
    let keys = texts.chain(switches).chain(tables).chain(lists);
    keys.map(|key| format!("`{key}` has the wrong type, so the host would ignore the whole file")).collect()
}

fn registration_faults(settings: &Value) -> Vec<String> {
    let expected = our_handlers(settings, TOOL_CALL_EVENT).next().map(|(_, _, command)| command);
    let mut faults = Vec::new();
    let mut missing = Vec::new();
    for event in EVENTS {
        let weaknesses: Vec<_> = our_handlers(settings, event)
            .map(|(group, handler, command)| weakness(event, group, handler, &command, expected.as_ref()))
            .collect();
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

fn weakness(
    event: &str,
    group: &Value,
    handler: &Value,
    command: &HookCommand,
    expected: Option<&HookCommand>,
) -> Option<String> {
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

fn our_handlers<'a>(
    settings: &'a Value,
    event: &str,
) -> impl Iterator<Item = (&'a Value, &'a Value, HookCommand)> {
    elements(&settings["hooks"][event]).iter().flat_map(|group| {
        elements(&group["hooks"]).iter().filter_map(move |handler| {
            let command = HookCommand::parse(text(handler, "command")?)?;
            (command.host == Host::ClaudeCode).then_some((group, handler, command))
        })
    })
}
