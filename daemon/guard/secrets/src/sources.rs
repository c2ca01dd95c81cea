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
    let names_generator = |text: &str| GENERATORS.iter().any(|generator| text.contains(generator));
    let only_quotes_one = |texts: &Vec<String>| {
        texts.first().is_some_and(|program| ["grep", "rg", "git"].contains(&program.as_str()))
            || !names_generator(&texts.join(" "))
    };
    names_generator(command)
        && !longhaul_shell::parse(command).is_ok_and(|script| script.texts().iter().all(only_quotes_one))
}

/// Each `NAME=value` that a shell command spells out in its words or here-documents, one on a line.
pub fn settings_in_command(command: &str) -> String {
    let texts = longhaul_shell::parse(command)
        .map_or_else(|_| vec![command.to_owned()], |script| script.texts().concat());
    let words = texts.iter().flat_map(|text| text.split_whitespace());
    words.filter(|word| word.contains('=')).flat_map(|word| [word, "\n"]).collect()
}
