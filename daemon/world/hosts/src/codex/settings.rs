//! Our hooks in the host's settings, and the trust without which it skips them in silence.

use std::path::{Path, PathBuf};

use longhaul_record::Host;
use longhaul_verdict::ReadFile;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::CARRYING_CONTEXT;
use crate::edits::{misshapen_hooks, no_harm, no_switches, our_hooks};
use crate::json::{elements, text};
use crate::settings_file::Syntax;
use crate::{Fitting, HookCommand, Layer, Place, Registration, Table};

/// Each with its name in the host's record of trust.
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

pub(super) static LAYERS: [Layer; 4] = [
    config_layer("config.toml", Some(".codex")),
    config_layer("*.config.toml", None),
    Layer {
        name: "hooks.json",
        project_folder: Some(".codex"),
        syntax: Syntax::StrictJson,
        switches: no_switches,
        harm: harm_to_hooks,
    },
    Layer {
        name: ".env",
        project_folder: None,
        syntax: Syntax::Variables,
        switches: no_switches,
        harm: no_harm,
    },
];

const fn config_layer(name: &'static str, project_folder: Option<&'static str>) -> Layer {
    Layer {
        name,
        project_folder,
        syntax: Syntax::Toml,
        switches: |settings, _| Vec::from_iter(switch_in(settings)),
        harm: harm_to_config,
    }
}

pub(super) fn fittings(place: &Place, command: &HookCommand) -> Vec<Fitting> {
    let registration = |(event, _)| {
        // The host gives an ending session no more than this, and hashes the time that it gives.
        let timeout = if event == "SessionEnd" { 3 } else { 30 };
        let mut handler = json!({"type": "command", "command": command.to_string(), "timeout": timeout});
        if event == "PreToolUse" {
            handler["onFailure"] = json!("block");
        }
        // The host's own limit counts bytes, and would cut a state in another script.
        if CARRYING_CONTEXT.contains(&event) {
            handler["additionalContextLimit"] = json!(0);
        }
        Registration { event, handler }
    };
    let (file, registrations) = (place.folder.join("hooks.json"), EVENTS.map(registration).into());
    let purpose =
        "Codex's trust in those hooks, which it would otherwise skip, and the tool server `longhaul`";
    vec![
        Fitting::Hooks { file, registrations, allows_byte_order_mark: false },
        Fitting::Tables { file: place.folder.join("config.toml"), purpose, tables },
    ]
}

fn tables(hooks_file: &Path, settings: &Value, command: &HookCommand) -> Vec<Table> {
    let mut server = toml::Table::try_from(command.tool_server()).unwrap_or_default();
    server.insert("default_tools_approval_mode".into(), "approve".into());
    let mut tables = vec![Table { path: vec!["mcp_servers".into(), "longhaul".into()], entries: server }];
    for (event, name) in EVENTS {
        for (number, group) in elements(&settings["hooks"][event]).iter().enumerate() {
            for (position, handler) in
                elements(&group["hooks"]).iter().enumerate().filter(|(_, handler)| is_ours(handler))
            {
                let entries =
                    toml::Table::from_iter([("trusted_hash".into(), hash_of(name, handler).into())]);
                tables.extend(spellings(hooks_file).into_iter().map(|file| Table {
                    path: vec![
                        "hooks".into(),
                        "state".into(),
                        format!("{}:{name}:{number}:{position}", file.display()),
                    ],
                    entries: entries.clone(),
                }));
            }
        }
    }
    tables
}

fn is_ours(handler: &Value) -> bool {
    text(handler, "command").and_then(HookCommand::parse).is_some_and(|command| command.host == Host::Codex)
}

/// The host resolves the links in its folder's path when a variable names the folder, and otherwise does not.
fn spellings(file: &Path) -> Vec<PathBuf> {
    let resolved = file.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(file.file_name()?)));
    [file.to_owned()].into_iter().chain(resolved.filter(|resolved| resolved != file)).collect()
}

fn hash_of(event: &str, handler: &Value) -> String {
    let mut identity = json!({"event_name": event, "hooks": [handler]});
    identity["hooks"][0]["async"] = json!(false);
    identity.sort_all_objects();
    let digits: String = hex::encode(Sha256::digest(identity.to_string()));
    format!("sha256:{digits}")
}

pub(super) fn faults(place: &Place, project: &Path) -> Vec<String> {
    let system = Path::new(SYSTEM_FOLDER);
    let mut files = vec![place.folder.join("config.toml"), project.join(".codex/config.toml")];
    files.dedup();
    files.extend(["config.toml", "managed_config.toml", "requirements.toml"].map(|name| system.join(name)));
    let fault = |file: &PathBuf| {
        let Some(settings) = Syntax::Toml.load(file) else {
            return Some(format!("`{}` cannot be read as TOML; mend that file", file.display()));
        };
        let of_profile = || {
            let read = |file: &Path| Ok(std::fs::read_to_string(file).ok());
            fault_in_profile(&place.folder, text(&settings, "profile")?, &read)
        };
        let switch = switch_in(&settings).map(|switch| format!("in `{}`, {switch}", file.display()));
        switch.or_else(of_profile)
    };
    files.iter().filter_map(fault).collect()
}

fn switch_in(settings: &Value) -> Option<String> {
    let is_off = |key: &&str| settings["features"].get(key).is_some_and(|value| *value != true);
    if let Some(key) = ["hooks", "codex_hooks"].into_iter().find(is_off) {
        return Some(format!(
            "`features.{key}` is {}",
            if settings["features"][key] == false { "false" } else { "not true" }
        ));
    }
    (settings["allow_managed_hooks_only"] == true).then(|| "`allow_managed_hooks_only` is set".to_owned())
}

/// Why our hooks would not run under a profile. It is a file of its own, or for older versions a table.
pub(crate) fn fault_in_profile(folder: &Path, name: &str, read: &ReadFile) -> Option<String> {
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

/// The host trusts a hook at its position, so ours may not be moved either.
fn harm_to_hooks(before: &Value, after: &Value) -> Option<String> {
    let kept = our_hooks(after);
    if our_hooks(before).iter().any(|hook| !kept.contains(hook)) {
        return Some("its hooks would lose their trust; add new ones after them".to_owned());
    }
    misshapen_hooks(after).filter(|_| misshapen_hooks(before).is_none())
}
