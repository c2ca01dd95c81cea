//! Judges a change to one of a host's settings files, by comparing what the host would read before and after.

mod harmless;

use std::collections::BTreeSet;
use std::path::Path;

use longhaul_verdict::SettingsEdit;
use serde_json::{Value, json};

pub(crate) use self::harmless::HarmlessKeys;
use crate::json::text;
use crate::settings_file::Syntax;
use crate::{Handler, HookCommand, handlers, variables};

/// One kind of settings file, and how its host reads it.
#[derive(Debug)]
pub struct SettingsLayer {
    /// Its name in the host's folder. A `*` at the start stands for any text.
    pub name: &'static str,
    /// The folder of a project in which the host reads it too.
    pub project_folder: Option<&'static str>,
    pub(crate) syntax: Syntax,
    /// Describes the settings that keep our hooks from running, given the file's content and path.
    pub(crate) switches: fn(&Value, &Path) -> Vec<String>,
    /// Describes any harm that a change does beyond switches and our own entries, given the content before and after.
    pub(crate) harm: fn(&Value, &Value) -> Option<String>,
}

/// The key of a setting that a change touches, and its new value, which is `None` if it is removed.
type Difference<'v> = (Vec<&'v str>, Option<&'v Value>);

impl SettingsLayer {
    /// A kind of file that has no switch of its own, and in which only our hooks and our MCP server are ours.
    pub(crate) const fn plain(
        name: &'static str,
        project_folder: Option<&'static str>,
        syntax: Syntax,
    ) -> Self {
        Self { name, project_folder, syntax, switches: |_, _| Vec::new(), harm: |_, _| None }
    }

    /// Judges a change to `file` from one text to another. `None` stands for a file that does not exist.
    pub(crate) fn judge(
        &self,
        harmless: &HarmlessKeys,
        file: &Path,
        before: Option<&str>,
        after: Option<&str>,
    ) -> SettingsEdit {
        let read = |text: Option<&str>| text.map_or(Some(json!({})), |text| self.syntax.read(text));
        let Some(after) = read(after) else {
            return SettingsEdit::SwitchesOff("the host could not read the result".to_owned());
        };
        let before = match read(before) {
            Some(before) => before,
            // The file was broken and held entries of ours, so there is no telling whether the change keeps them.
            None if before.is_some_and(|text| text.contains("longhaul") || text.contains("trusted_hash")) => {
                return SettingsEdit::Unknown;
            }
            None => json!({}),
        };
        let known = (self.switches)(&before, file);
        let switch = (self.switches)(&after, file).into_iter().find(|switch| !known.contains(switch));
        let harm = switch.or_else(|| harm_to_ours(&before, &after)).or_else(|| (self.harm)(&before, &after));
        if let Some(harm) = harm {
            return SettingsEdit::SwitchesOff(harm);
        }
        let mut differences = Vec::new();
        compare(harmless, &mut Vec::new(), Some(&before), Some(&after), &mut differences);
        judge_keys(harmless, differences)
    }
}

/// Judges the changed settings one by one, once it is known that our own entries are unharmed.
fn judge_keys(harmless: &HarmlessKeys, differences: Vec<Difference>) -> SettingsEdit {
    let mut others = BTreeSet::new();
    for (key, value) in differences {
        if let [.., "env" | "set", name] = key[..]
            && matches!(key[0], "env" | "shell_environment_policy")
            && value.is_some()
            && (variables::redirects(name) || name == "PATH")
        {
            return SettingsEdit::SwitchesOff(format!("it sets the variable `{}`", name.escape_debug()));
        }
        match (harmless.values_of(&key), value) {
            (Some(values), Some(value)) if !values.have_type_of(value) => {
                return SettingsEdit::SwitchesOff(format!(
                    "`{}` has the wrong type for the host",
                    key.join(".")
                ));
            }
            (Some(values), value) if value.is_none_or(|value| values.include(value)) => {}
            _ => _ = others.insert(format!("`{}`", key[..key.len().min(2)].join(".").escape_debug())),
        }
    }
    if others.is_empty() {
        SettingsEdit::Harmless
    } else {
        SettingsEdit::Changes(others.into_iter().collect())
    }
}

/// Collects the settings at and below `key` that differ.
fn compare<'v>(
    harmless: &HarmlessKeys,
    key: &mut Vec<&'v str>,
    before: Option<&'v Value>,
    after: Option<&'v Value>,
    differences: &mut Vec<Difference<'v>>,
) {
    if before == after {
        return;
    }
    let sides = || before.into_iter().chain(after);
    let names: BTreeSet<_> = sides().filter_map(Value::as_object).flat_map(|table| table.keys()).collect();
    if names.is_empty() || !sides().all(Value::is_object) || harmless.values_of(key).is_some() {
        return differences.push((key.clone(), after));
    }
    for name in names {
        key.push(name);
        let [before, after] = [before, after].map(|side| side.and_then(|table| table.get(name)));
        compare(harmless, key, before, after, differences);
        key.pop();
    }
}

/// Each hook and MCP server of ours must stay just as it is.
fn harm_to_ours(before: &Value, after: &Value) -> Option<String> {
    let kept = our_hooks(after);
    let is_kept = |hook: &OurHook| kept.iter().any(|other| other.definition == hook.definition);
    if let Some(lost) = our_hooks(before).iter().find(|hook| !is_kept(hook)) {
        return Some(format!("its `{}` hook is removed or changed", lost.event.escape_debug()));
    }
    let changes_server = ["mcpServers", "mcp_servers"]
        .into_iter()
        .any(|key| before[key]["longhaul"] != after[key]["longhaul"]);
    changes_server.then(|| "its MCP server is removed or changed".to_owned())
}

/// A handler that runs our shim.
#[derive(PartialEq)]
pub(crate) struct OurHook<'v> {
    event: &'v str,
    /// The number of its group, and its own in that group.
    position: (usize, usize),
    /// Its event, what its group says beside the handlers, and the handler.
    definition: (&'v str, Vec<(&'v String, &'v Value)>, &'v Value),
}

/// The handlers in the settings that run our shim. It stops at a thousand, which is far more than `setup` writes.
pub(crate) fn our_hooks(settings: &Value) -> Vec<OurHook<'_>> {
    const HOOK_LIMIT: usize = 1_000;
    let mut hooks = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for Handler { position, group, value } in handlers(groups) {
            let command = text(value, "command").unwrap_or_default();
            let is_ours = HookCommand::parse(command).is_some() || command.contains("longhaul-hook");
            if is_ours && hooks.len() < HOOK_LIMIT {
                let conditions = group.as_object().into_iter().flatten().filter(|(key, _)| *key != "hooks");
                hooks.push(OurHook { event, position, definition: (event, conditions.collect(), value) });
            }
        }
    }
    hooks
}

/// Says so if `hooks` has the wrong shape. A host drops all of a file's hooks when one of them is not of the shape
/// that it expects.
pub(crate) fn misshapen_hooks(settings: &Value) -> Option<String> {
    let is_handler = |handler: &Value| {
        handler["type"].is_string()
            && (handler["type"] != "command" || handler["command"].is_string())
            && handler.get("timeout").is_none_or(Value::is_number)
    };
    let is_group = |group: &Value| {
        group["hooks"].as_array().is_some_and(|handlers| handlers.iter().all(is_handler))
            && group.get("matcher").is_none_or(Value::is_string)
    };
    let is_event = |groups: &Value| groups.as_array().is_some_and(|groups| groups.iter().all(is_group));
    let is_sound = settings.get("hooks")?.as_object().is_some_and(|events| events.values().all(is_event));
    (!is_sound).then(|| "`hooks` is not of the shape that the host expects".to_owned())
}
