//! The environment variables that decide whether a host runs our hooks, and what they then reach.

/// Whatever the host, these put a program in front of its hooks, or send the shim to another daemon.
const REDIRECTING: &str = "BASH_ENV DYLD_INSERT_LIBRARIES HOME LD_AUDIT LD_PRELOAD SHELLOPTS \
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME";

/// Whether setting this variable for a host could take its calls past Longhaul.
///
/// Every host's variables count, since one host can start another.
pub(crate) fn redirects(name: &str) -> bool {
    let is_a_hosts = crate::adapters().map(|adapter| adapter.profile()).any(|profile| {
        profile.folder_variable == name
            || profile.hook_variables.contains(&name)
            || profile.switch_variables.contains(&name)
    });
    is_a_hosts || name.starts_with("LONGHAUL_") || REDIRECTING.split(' ').any(|known| known == name)
}

/// Whether a switch with this value is on.
pub(crate) fn is_on(value: &str) -> bool {
    !["", "0", "false", "no", "off"].contains(&value.trim().to_lowercase().as_str())
}
