//! Decides whether a file holds credentials, where that takes both its name and its content. The patterns of the
//! `secrets` region see only names.

use std::path::{Path, PathBuf};

use longhaul_regions::is_sample_of_credentials;
use longhaul_secrets::{names_a_credential, secrets_in};

use crate::paths::name_of;

const BARE_ENDINGS: [&str; 7] = ["", "txt", "key", "secret", "token", "pass", "password"];
const DATA_ENDINGS: [&str; 9] = ["json", "yml", "yaml", "toml", "ini", "conf", "cfg", "properties", "csv"];

/// Whether a file is named like a credential, and holds either one bare value or settings with a secret.
/// `path` starts at the project if it lies there.
pub(crate) fn is_credential_file(path: &Path, text: impl FnOnce() -> Option<String>) -> bool {
    let name = name_of(path).to_lowercase();
    let name = name.trim_start_matches('.');
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let last_word = stem.rsplit(['_', '-', '.']).next().unwrap_or(stem);
    let is_in_secrets =
        path.parent().is_some_and(|folder| folder.ends_with("secrets") || folder.ends_with(".secrets"));
    let is_named = is_in_secrets
        || names_a_credential(stem)
        || ["key", "keys", "secrets", "creds", "tokens", "passwords", "accesskeys"].contains(&last_word)
        || ["secret", "token", "pass", "password"].contains(&ending);
    let is_bare = BARE_ENDINGS.contains(&ending);
    if !is_named || !is_bare && !DATA_ENDINGS.contains(&ending) || is_sample_of_credentials(path) {
        return false;
    }

    let Some(text) = text() else { return false };
    // A script may be called `get-token`, and an API's description `auth.yaml`.
    let is_code =
        text.starts_with("#!") || ["openapi", "swagger", "$schema"].iter().any(|word| text.contains(word));
    is_bare && is_one_value(text.trim()) || !is_code && !secrets_in(&text).is_empty()
}

fn is_one_value(text: &str) -> bool {
    let lower = text.to_lowercase();
    let placeholders = ["<", "$", "{", "[", "#", "your", "changeme", "xxx", "todo"];
    let is_one_word = !text.contains(char::is_whitespace) && text.contains(char::is_alphabetic);
    text.len() >= 6 && is_one_word && !placeholders.iter().any(|start| lower.starts_with(start))
}

/// Whether a file that usually holds a login is seen to hold only settings, as an `.npmrc` with just a registry does.
pub(crate) fn is_only_settings(path: &Path, text: impl FnOnce() -> Option<String>) -> bool {
    if ![".npmrc", ".docker/config.json", ".terraformrc"].iter().any(|name| path.ends_with(name)) {
        return false;
    }
    let Some(text) = text() else { return false };
    let lower = text.to_lowercase();
    let names_login =
        ["_auth", "\"auth\"", "token", "password", "key"].iter().any(|word| lower.contains(word));
    text.contains(['=', '{']) && !names_login && secrets_in(&text).is_empty()
}

/// The part of `path` below a home folder that is reached by another way: Windows's from WSL, macOS's through its
/// data volume, or another user's.
pub(crate) fn below_another_home(path: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = path.iter().take(6).map(|part| part.to_string_lossy().to_lowercase()).collect();
    let parts: Vec<_> = parts.iter().map(String::as_str).collect();
    let depth = match parts[..] {
        ["/", "system", "volumes", "data", "users", _] => 6,
        ["/", "mnt", _, "users", _, ..] => 5,
        ["/", "home" | "users", _, ..] => 3,
        ["/", "root", ..] => 2,
        _ => return None,
    };
    Some(path.iter().skip(depth).collect())
}
