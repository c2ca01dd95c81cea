//! The little that the shim knows of the hosts.
//!
//! The shim must start fast, so it does not link the `hosts` crate and cannot read the hosts' profiles.
//! `tests/binaries/every_host.rs` fails when a profile needs something that is missing here.

use std::collections::BTreeMap;

/// The hosts' names, as the shim's usage shows them.
pub const NAMES: &str = "claude-code|codex|gemini|pi";
/// The keys under which a payload names its event. pi's is `type`, a key that no other host's payload has.
pub const EVENT_KEYS: &[&str] = &["hook_event_name", "type"];
/// Each host's name for the event before a tool runs. The shim refuses these when the daemon gives no answer.
pub const TOOL_CALL_EVENTS: &[&str] = &["PreToolUse", "BeforeTool", "tool_call"];
/// The only variables that a client sends, with a space between them. The daemon sees nothing else of the agent's
/// environment.
pub const FORWARDED_VARIABLES: &str = "HOME TMPDIR USER LOGNAME \
    CLAUDE_CONFIG_DIR CLAUDE_PROJECT_DIR CLAUDE_CODE_SESSION_ATTENDED CODEX_HOME GEMINI_CLI_HOME PI_CODING_AGENT_DIR";

/// The few variables of this process that the daemon is told of, with their values.
pub fn forwarded_variables() -> BTreeMap<String, String> {
    let names = FORWARDED_VARIABLES.split(' ');
    names.filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?))).collect()
}
