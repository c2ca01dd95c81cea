//! Whether the settings that a program renders or traces hold a secret.

use longhaul_secrets::{names_a_credential, secrets_in};

use crate::reader::Process;

/// A larger file is no file of settings.
const SETTINGS_LIMIT: usize = 256 << 10;

/// The text of a file of settings. Examples, whose values are made up, have none.
pub(super) fn text_of(process: &mut Process, file: &str) -> Option<String> {
    if longhaul_regions::is_template(file) {
        return None;
    }
    let text = process.reader.project_file(file, &process.shell)?;
    (text.len() <= SETTINGS_LIMIT && process.reader.affords(text.len())).then_some(text)
}

/// Whether the file is there, and has a secret in it.
pub(crate) fn holds_secret(process: &mut Process, file: &str) -> bool {
    text_of(process, file).is_some_and(|text| has_secret(&text))
}

pub(super) fn has_secret(text: &str) -> bool {
    !secrets_in(text).is_empty() || !secret_names(text).is_empty()
}

/// The names that are given a secret in lines of the form `NAME=value`.
pub(super) fn secret_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        let Some((name, value)) = line.split_once('=') else { continue };
        let name = name.trim_start_matches("export ").trim_end_matches([' ', ':', '?']);
        let value = value.trim().trim_matches(['"', '\'']);
        let is_given = !value.is_empty() && !value.starts_with('$') && !["true", "false"].contains(&value);
        let is_variable = name.chars().all(|letter| matches!(letter, 'A'..='Z' | '0'..='9' | '_'));
        if is_given && is_variable && names_a_credential(name) || !secrets_in(line).is_empty() {
            names.push(name);
        }
    }
    names
}

/// Shows the headers that a verbose HTTP client sends. It prints them whatever becomes of its output.
pub(crate) fn show_traced_request(process: &mut Process) {
    let arguments = &process.arguments;
    let is_traced_to_screen = || {
        let mut pairs = process.words.windows(2).filter(|pair| pair[0].text.starts_with("--trace"));
        pairs.any(|pair| ["-", "%", "/dev/stdout", "/dev/stderr"].contains(&&*pair[1].text))
    };
    let headers = match process.name {
        "curl" if arguments.has("-v|--verbose") || is_traced_to_screen() => {
            arguments.values("--header|--user|--cookie")
        }
        "wget" if arguments.has("-d|--debug") => arguments.values("--header"),
        "http" | "https" | "xh" | "xhs" if arguments.has("-v|--verbose|--offline") => process.words.to_vec(),
        _ => return,
    };
    if headers.iter().any(|header| !header.sources.is_empty()) {
        process.suggest("Leave the verbose option out: `curl -i` shows the answer's headers, and not yours.");
    }
    for header in &headers {
        process.reader.show(header);
    }
}
