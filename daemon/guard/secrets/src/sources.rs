//! Knows the commands and files that print secrets, by the patterns in `sources.toml`.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

#[derive(Deserialize)]
struct SourceFile {
    patterns: Vec<String>,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
static SOURCES: LazyLock<Regex> = LazyLock::new(|| {
    let SourceFile { patterns } = toml::from_str(include_str!("../sources.toml")).expect("valid sources");
    RegexBuilder::new(&patterns.join("|"))
        .unicode(false)
        .case_insensitive(true)
        .build()
        .expect("valid patterns")
});

/// Whether what this command prints, or this file holds, may be a secret. It errs towards yes: `grep token`
/// counts.
pub fn names_a_secret_source(command_or_path: &str) -> bool {
    SOURCES.is_match(command_or_path.as_bytes())
}

/// Parts of commands that print a new random secret.
const GENERATORS: [&str; 24] = [
    "openssl rand",
    "/dev/urandom",
    "/dev/random",
    "pwgen",
    "mkpasswd",
    "apg ",
    "diceware",
    "xkcdpass",
    "--gen-random",
    "genkey",
    "genpsk",
    "secrets.token_",
    "token_urlsafe",
    "token_hex",
    "urandom(",
    "generate_key(",
    "get_random_secret_key",
    "randomBytes(",
    "SecureRandom.",
    "random_bytes(",
    "rails secret",
    "rake secret",
    "key:generate",
    "gen.secret",
];

/// Whether this command prints a new random secret, as `openssl rand -hex 32` does.
pub fn generates_a_secret(command: &str) -> bool {
    let is_search = ["grep ", "rg ", "git "].iter().any(|start| command.starts_with(start))
        && !command.contains([';', '&', '\n']);
    !is_search && GENERATORS.iter().any(|generator| command.contains(generator))
}
