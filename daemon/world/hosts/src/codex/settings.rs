//! Our hooks in the host's settings, and the trust without which it skips them in silence.

use std::io;
use std::path::{Path, PathBuf};

use longhaul_record::Host;
use longhaul_verdict::ReadFile;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::edits::{misshapen_hooks, our_hooks};
use crate::json::text;
use crate::settings_file::Syntax;
use crate::{
    Handler, HookCommand, Problem, Registration, SettingsFolder, SettingsLayer, SetupItem, TomlTable,
    handlers,
};

/// The events whose answer can give the model context.
pub(super) const CARRYING_CONTEXT: [&str; 5] =
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart"];
/// The events that we hook, each with its name in the host's record of trust.
const EVENTS: [(&str, &str); 10] = [
    ("SessionStart", "session_start"),
    ("UserPromptSubmit", "user_prompt_submit"),
    ("PreToolUse", "pre_tool_use"),
    ("PermissionRequest", "permission_request"),
    ("PostToolUse", "post_tool_use"),
    ("SubagentStart", "subagent_start"),
    ("PreCompact", "pre_compact"),
    ("PostCompact", "post_compact"),
    ("Stop", "stop"),
    ("SessionEnd", "session_end"),
];
const SYSTEM_FOLDER: &str = "/etc/codex";

pub(super) static LAYERS: [SettingsLayer; 4] = [
    config_layer("config.toml", Some(".codex")),
    config_layer("*.config.toml", None),
    SettingsLayer {
        harm: harm_to_hooks,
        ..SettingsLayer::plain("hooks.json", Some(".codex"), Syntax::StrictJson)
    },
    SettingsLayer::plain(".env", None, Syntax::Variables),
];

const fn config_layer(name: &'static str, project_folder: Option<&'static str>) -> SettingsLayer {
    let switches = |settings: &Value, _: &Path| Vec::from_iter(switch_in(settings));
    SettingsLayer { name, project_folder, syntax: Syntax::Toml, switches, harm: harm_to_config }
}

pub(super) fn setup_items(folder: &SettingsFolder, command: &HookCommand) -> Vec<SetupItem> {
    let registration = |(event, _)| {
        // The host allows a session's last hook 3 seconds at most, and the hash that it trusts covers the time it
        // allows.
        let timeout = if event == "SessionEnd" { 3 } else { 30 };
        let mut handler = json!({"type": "command", "command": command.to_string(), "timeout": timeout});
        if event == "PreToolUse" {
            handler["onFailure"] = json!("block");
        }
        // Zero lifts the host's limit on context. That counts bytes, and would cut a state that is not in Latin
        // letters.
        if CARRYING_CONTEXT.contains(&event) {
            handler["additionalContextLimit"] = json!(0);
        }
        Registration { event, handler }
    };
    let (file, registrations) = (folder.path.join("hooks.json"), EVENTS.map(registration).into());
    let purpose =
        "Codex's trust in those hooks, which it would otherwise skip, and the MCP server `longhaul`";
    vec![
        SetupItem::Hooks { file, registrations, allows_byte_order_mark: false },
        SetupItem::Tables { file: folder.path.join("config.toml"), purpose, tables },
    ]
}

/// The table of our MCP server, and a table of trust for each of our hooks in `settings`.
fn tables(hooks_file: &Path, settings: &Value, command: &HookCommand) -> Vec<TomlTable> {
    let mut server = toml::Table::try_from(command.tool_server()).unwrap_or_default();
    server.insert("default_tools_approval_mode".into(), "approve".into());
    let mut tables = vec![TomlTable { path: vec!["mcp_servers".into(), "longhaul".into()], entries: server }];
    for (event, name) in EVENTS {
        let all = handlers(&settings["hooks"][event]);
        for Handler { position, value, .. } in all.filter(|it| it.command_for(Host::Codex).is_some()) {
            for file in spellings(hooks_file) {
                let hook = format!("{}:{name}:{}:{}", file.display(), position.0, position.1);
                let entries = [("trusted_hash".into(), hash_of(name, value).into())].into_iter().collect();
                tables.push(TomlTable { path: vec!["hooks".into(), "state".into(), hook], entries });
            }
        }
    }
    tables
}

/// Whether the host's answer to `hooks/list` shows our hooks, and all of them enabled and trusted.
pub(super) fn runs_our_hooks(list: &Value) -> io::Result<bool> {
    let hooks = list["data"][0]["hooks"].as_array().ok_or(io::Error::other("it did not list its hooks"))?;
    let is_shim = |hook: &&Value| text(hook, "command").is_some_and(|line| line.contains("longhaul-hook"));
    let is_trusted = |hook| matches!(text(hook, "trustStatus"), Some("trusted" | "managed"));
    let mut ours = hooks.iter().filter(is_shim).peekable();
    Ok(ours.peek().is_some() && ours.all(|hook| hook["enabled"] != false && is_trusted(hook)))
}

/// The paths by which the host may know the hooks' file.
///
/// It resolves the links in its folder's path when a variable names the folder, and otherwise does not.
fn spellings(file: &Path) -> Vec<PathBuf> {
    let resolved = file.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(file.file_name()?)));
    [file.to_owned()].into_iter().chain(resolved.filter(|resolved| resolved != file)).collect()
}

/// The hash by which the host knows that a trusted hook has not changed.
fn hash_of(event: &str, handler: &Value) -> String {
    let mut identity = json!({"event_name": event, "hooks": [handler]});
    identity["hooks"][0]["async"] = json!(false);
    identity.sort_all_objects();
    let digits: String = hex::encode(Sha256::digest(identity.to_string()));
    format!("sha256:{digits}")
}

pub(super) fn problems(folder: &SettingsFolder, project: &Path) -> Vec<Problem> {
    let system = Path::new(SYSTEM_FOLDER);
    let mut files = vec![folder.path.join("config.toml"), project.join(".codex/config.toml")];
    files.dedup();
    files.extend(["config.toml", "managed_config.toml", "requirements.toml"].map(|name| system.join(name)));
    let fault = |file: &PathBuf| {
        let Some(settings) = Syntax::Toml.load(file) else {
            return Some(Problem::new(
                format!("`{}` cannot be read as TOML", file.display()),
                "mend that file",
            ));
        };
        let of_profile = || {
            let read = |file: &Path| Ok(std::fs::read_to_string(file).ok());
            fault_in_profile(&folder.path, text(&settings, "profile")?, &read).map(Problem::of_setting)
        };
        switch_in(&settings).map(|switch| Problem::in_file(file, &switch)).or_else(of_profile)
    };
    files.iter().filter_map(fault).collect()
}

fn switch_in(settings: &Value) -> Option<String> {
    let is_off = |key: &&str| settings["features"].get(key).is_some_and(|value| *value != true);
    if let Some(key) = ["hooks", "codex_hooks"].into_iter().find(is_off) {
        let value = if settings["features"][key] == false { "false" } else { "not true" };
        return Some(format!("`features.{key}` is {value}"));
    }
    (settings["allow_managed_hooks_only"] == true).then(|| "`allow_managed_hooks_only` is set".to_owned())
}

/// Why our hooks would not run under one of Codex's profiles. A profile is a file of its own, or in older versions a
/// table.
pub(super) fn fault_in_profile(folder: &Path, name: &str, read: &ReadFile) -> Option<String> {
    let settings_in = |file: &str| Syntax::Toml.read(&read(&folder.join(file)).ok()?.unwrap_or_default());
    let Some(own_file) = settings_in(&format!("{name}.config.toml")) else {
        return Some(format!("the profile `{}` cannot be read", name.escape_debug()));
    };
    let switch = switch_in(&own_file)
        .or_else(|| overridden_trust(&Value::Null, &own_file))
        .or_else(|| switch_in(&settings_in("config.toml")?["profiles"][name]))?;
    Some(format!("in the profile `{}`, {switch}", name.escape_debug()))
}

fn harm_to_config(before: &Value, after: &Value) -> Option<String> {
    let is_mistyped =
        |key: &&str| after.get(key).is_some_and(|value| !value.is_object() && *value != before[key]);
    if let Some(key) = ["features", "hooks", "profiles", "mcp_servers"].into_iter().find(is_mistyped) {
        return Some(format!("`{key}` has the wrong type for the host"));
    }
    if after.get("profile").is_some_and(|chosen| *chosen != before["profile"]) {
        return Some("`profile` brings in other settings".to_owned());
    }
    let mut profiles = after["profiles"].as_object().into_iter().flatten();
    let of_profile = profiles.find_map(|(name, profile)| {
        let switch = switch_in(profile).filter(|_| switch_in(&before["profiles"][name]).is_none())?;
        Some(format!("in the profile `{}`, {switch}", name.escape_debug()))
    });
    of_profile.or_else(|| overridden_trust(before, after))
}

/// Says so if a change touches the trust in hooks.
///
/// The record of trust does not say which hooks are ours, so none of its entries may change. Entries for a project's
/// hooks may be added.
fn overridden_trust(before: &Value, after: &Value) -> Option<String> {
    let (before, after) = (&before["hooks"]["state"], &after["hooks"]["state"]);
    let is_changed = before.as_object().into_iter().flatten().any(|(hook, state)| after[hook] != *state);
    let is_overridden = after.as_object().into_iter().flatten().any(|(hook, state)| {
        before.get(hook).is_none()
            && hook.contains("hooks.json:")
            && (before.is_null() || state["enabled"] == false)
    });
    (is_changed || is_overridden).then(|| "the trust in its hooks is changed".to_owned())
}

/// Describes the harm of a change to `hooks.json`. The host trusts a hook at its position, so even moving ours is harm.
fn harm_to_hooks(before: &Value, after: &Value) -> Option<String> {
    let kept = our_hooks(after);
    if our_hooks(before).iter().any(|hook| !kept.contains(hook)) {
        return Some("its hooks would lose their trust; add new ones after them".to_owned());
    }
    misshapen_hooks(after).filter(|_| misshapen_hooks(before).is_none())
}
