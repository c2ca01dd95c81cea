//! `jq` and `yq`: which files they read, and whether their filter picks a secret.

use longhaul_secrets::{names_a_credential, secrets_in};
use serde_json::Value as Json;

use super::snippets::variables_after;
use crate::destruction::Phrase;
use crate::reader::Process;
use crate::value::{SourceKind, Value};

/// Options that take a name and a value. With the last three, the value is a file.
const PAIRS: [&str; 5] = ["--arg", "--argjson", "--rawfile", "--slurpfile", "--argfile"];
/// A filter that ends in one of these prints no value.
const ONLY_NAMES: [&str; 7] =
    ["keys", "keys[]", "keys_unsorted", "keys_unsorted[]", "length", "type", "paths"];
/// Fields that hold whole environments or sets of values.
const HOLDERS: &str =
    "env environment environ config data value values outputs variables spec services secrets credentials";

pub(super) fn jq(process: &mut Process) -> Value {
    let (mut operands, mut output) = (Vec::new(), Value::unknown());
    let mut words = process.words.iter();
    while let Some(word) = words.next() {
        match PAIRS.iter().position(|option| *option == word.text) {
            Some(position) => {
                let Some(value) = words.nth(1) else { break };
                output.absorb(&if position < 2 { value.clone() } else { process.content(value) });
            }
            None if ["--indent", "-L"].contains(&&*word.text) => _ = words.next(),
            None if word.text.starts_with('-') && word.text != "-" => {}
            None => operands.push(word.clone()),
        }
    }
    if operands.first().is_some_and(|first| ["e", "eval"].contains(&&*first.text)) {
        operands.remove(0);
    }
    // `yq` takes a file with no filter.
    let is_file = matches!(operands.as_slice(), [only] if process.name == "yq" && process.reader.has_file(&only.text, &process.shell));
    let filter = if operands.is_empty() || is_file { ".".to_owned() } else { operands.remove(0).text };
    let mut content = process.contents(&operands);
    let last_stage = filter.rsplit('|').next().unwrap_or_default().trim();
    let only_tests = last_stage.starts_with("has(") || last_stage.ends_with("= null");
    if !filter.contains(',') && (ONLY_NAMES.contains(&last_stage) || only_tests) {
        return content.digested();
    }
    if picks_plain_part(process, &filter, &content) {
        content = content.digested();
    } else if picks_harmless_fields(&filter) {
        content.keep_sources(|source| source.kind != SourceKind::Environment);
    }
    output.absorb(&content);
    for name in variables_after(&filter, &["$ENV", "strenv", "env"]) {
        output.absorb(&match name {
            Some(name) => process.reader.unknown_variable(name),
            None if ["env", "$ENV"].iter().any(|whole| filter.trim().starts_with(whole)) => process.dumped(),
            None => continue,
        });
    }
    output
}

/// Whether each path in the filter ends at a field that holds no environment and no credential.
fn picks_harmless_fields(filter: &str) -> bool {
    let is_in_path = |letter: char| letter.is_alphanumeric() || "._[]".contains(letter);
    let last_stage = filter.rsplit('|').next().unwrap_or_default();
    let mut paths =
        last_stage.split(|letter| !is_in_path(letter)).filter(|word| word.starts_with('.')).peekable();
    let is_harmless = |path: &str| {
        let mut fields =
            path.split(['.', '[', ']']).filter(|field| field.starts_with(char::is_alphabetic)).rev();
        // Terraform wraps each output in an object with a `value`.
        fields.find(|field| *field != "value").is_some_and(is_harmless_field)
    };
    let names_secret =
        filter.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(names_a_credential);
    paths.peek().is_some() && paths.all(is_harmless) && !names_secret
}

/// Whether a field of a listing of settings holds neither an environment nor a credential.
pub(crate) fn is_harmless_field(name: &str) -> bool {
    name.starts_with(char::is_alphabetic) && !Phrase::of(name).has(HOLDERS) && !names_a_credential(name)
}

/// Whether the filter is one path into a JSON file on the disk, and what lies there is no secret.
fn picks_plain_part(process: &mut Process, filter: &str, content: &Value) -> bool {
    let is_path = filter.len() > 1
        && filter.starts_with('.')
        && filter.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
    if !is_path || content.sources.len() != 1 || filter.split('.').any(may_name_secret) {
        return false;
    }
    let Some(text) = process.reader.stored_text(content) else { return false };
    if !process.reader.affords(text.len()) {
        return false;
    }
    let Ok(json) = serde_json::from_str::<Json>(&text) else { return false };
    let Some(part) = json.pointer(&filter.replace('.', "/")) else { return true };
    let part = part.to_string();
    secrets_in(&part).is_empty()
        && !part.split('"').any(may_name_secret)
        && !secrets_in(&text).into_iter().any(|secret| part.contains(&text[secret]))
}

fn may_name_secret(name: &str) -> bool {
    names_a_credential(name) || Phrase::of(name).has("key keys tokens access refresh secrets cookie session")
}
