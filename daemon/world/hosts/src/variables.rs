//! The environment variables that decide whether a host runs our hooks, and what they then reach.

/// Claude Code runs none of the person's hooks while one of these is on.
pub(crate) const CLAUDE_CODE_SWITCHES: [&str; 4] = [
    "CLAUDE_CODE_RESTRICTED",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_USE_COWORK_PLUGINS",
];

/// These move a host's settings, put a program in front of its hooks, or mislead the shim.
const REDIRECTING: [&str; 21] = [
    "BASH_ENV",
    "CLAUDE_CODE_MANAGED_SETTINGS_PATH",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SHELL_PREFIX",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PROJECT_DIR",
    "CODEX_HOME",
    "DYLD_INSERT_LIBRARIES",
    "GEMINI_CLI_HOME",
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
    "GEMINI_SANDBOX",
    "HOME",
    "LD_AUDIT",
    "LD_PRELOAD",
    "PI_CODING_AGENT_DIR",
    "SHELLOPTS",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
];

/// Whether setting this variable for a host could take its calls past Longhaul.
pub(crate) fn redirects(name: &str) -> bool {
    name.starts_with("LONGHAUL_") || REDIRECTING.contains(&name) || CLAUDE_CODE_SWITCHES.contains(&name)
}

/// Whether a switch with this value is on.
pub(crate) fn is_on(value: &str) -> bool {
    !["", "0", "false", "no", "off"].contains(&value.trim().to_lowercase().as_str())
}
