//! The commands that print what a container's environment holds.

use std::collections::BTreeSet;

use longhaul_secrets::{names_a_credential, provider_keys_in};

use super::settings::{holds_secret, secret_names, text_of};
use crate::WriteMode;
use crate::arguments::{Arguments, Options};
use crate::reader::Process;
use crate::value::Value;

const COMPOSE_OPTIONS: &str = "-f|--file= -p|--project-name= --profile= --env-file= --project-directory= --format= \
    -o|--output= --hash= -q|--quiet --context= -H|--host=";
const ONLY_NAMES: &str =
    "--quiet|--services|--volumes|--images|--profiles|--networks|--models|--hash|--variables";
/// The files that Compose looks for, each of which may end in `.yaml` or `.yml`.
const COMPOSE_FILES: [&str; 4] = ["compose", "docker-compose", "compose.override", "docker-compose.override"];

/// `docker compose config`, which prints the project's files with every variable filled in.
pub(super) fn compose_config(process: &mut Process) -> Value {
    let arguments = Options::new(COMPOSE_OPTIONS, false).parse(process.words);
    let position = usize::from(arguments.word(0) == "compose");
    // A service may be called `config` too.
    if !["config", "convert"].contains(&arguments.word(position)) {
        process.works();
        return Value::unknown();
    }
    // Compose also finds its files by the environment and in the folders above, so none here proves nothing.
    let has_secret = !arguments.has(ONLY_NAMES) && compose_uses_secret(process, &arguments).unwrap_or(true);
    let output = if has_secret { process.dumped() } else { Value::unknown() };
    process
        .suggest("Check it with `config --quiet`, list it with `--services`, or pick lines out with `grep`.");
    let Some(file) = arguments.value("--output") else { return output };
    process.write(&file, WriteMode::Replace, &output);
    Value::default()
}

/// `docker inspect`. A format that names neither the environment nor what holds it prints no secret.
pub(super) fn inspect(process: &mut Process) -> Value {
    let arguments = Options::new("-f|--format= --type= --context= -H|--host=", false).parse(process.words);
    let objects: Vec<_> =
        arguments.operands.iter().skip_while(|word| word.text != "inspect").skip(1).collect();
    let is_image = objects.iter().all(|object| object.text.contains([':', '/']))
        || arguments.value("--type").is_some_and(|kind| !["container", "service"].contains(&&*kind.text));
    let has_secret = match arguments.value("--format") {
        _ if is_image => false,
        Some(format) if format.text.contains("Env") => {
            // A template can cut each variable off after its name.
            !(format.text.contains("split") && format.text.contains(") 0"))
        }
        Some(format) if !prints_whole_config(&format.text) => false,
        _ => compose_uses_secret(process, &Arguments::default()).unwrap_or(true),
    };
    if !has_secret {
        return Value::unknown();
    }
    let output = process.dumped();
    process.suggest("Ask for the fields that you need, as with `--format '{{json .State}}'`.");
    output
}

fn prints_whole_config(format: &str) -> bool {
    let mut fields = format.split(['{', '}', ' ']);
    format == "json" || fields.any(|field| field == ".Config" || field == "." && !format.contains("range"))
}

/// Whether the project's Compose files give a service a secret. `None` when there are no such files.
fn compose_uses_secret(process: &mut Process, arguments: &Arguments) -> Option<bool> {
    let mut files: Vec<_> = arguments.values("--file").into_iter().map(|file| file.text).collect();
    let beside_file = files.first().and_then(|file| file.rsplit_once('/')).map_or(".", |(folder, _)| folder);
    let folder = arguments.text_or("--project-directory", beside_file);
    if files.is_empty() {
        files =
            COMPOSE_FILES.map(|name| ["yaml", "yml"].map(|end| format!("{folder}/{name}.{end}"))).concat();
    }
    let texts: Vec<_> =
        files.iter().filter_map(|file| process.reader.project_file(file, &process.shell)).collect();
    let text = texts.join("\n");
    if texts.is_empty() || !process.reader.affords(text.len()) {
        return None;
    }
    let mut variable_files: Vec<_> =
        arguments.values("--env-file").into_iter().map(|file| file.text).collect();
    if variable_files.is_empty() {
        variable_files.push(format!("{folder}/.env"));
    }
    let variables: Vec<_> = variable_files.iter().filter_map(|file| text_of(process, file)).collect();
    let variables = variables.join("\n");
    let secrets = BTreeSet::from_iter(secret_names(&variables));
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect();
    let fills_in_secret =
        !arguments.has("--no-interpolate") && lines.iter().any(|line| refers_to_secret(line, &secrets));
    let loads_secret = !arguments.has("--no-env-resolution")
        && environment_files(&lines).iter().any(|file| holds_secret(process, &format!("{folder}/{file}")));
    let prints_environment = arguments.has("--environment");
    Some(fills_in_secret || loads_secret || prints_environment || !provider_keys_in(&text).is_empty())
}

/// Whether a line takes one of `secrets`, or a credential that can only come from the shell's environment.
fn refers_to_secret(line: &str, secrets: &BTreeSet<&str>) -> bool {
    let is_reference = |after_dollar: &str| {
        let text = after_dollar.trim_start_matches('{');
        let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        let has_default = rest.trim_start_matches(':').starts_with('-');
        secrets.contains(name) || names_a_credential(name) && !has_default
    };
    // A name with no value is passed through as it is.
    secrets.contains(line.trim_matches(['-', ' ', ':', '"', '\'']))
        || line.replace("$$", "").split('$').skip(1).any(is_reference)
}

/// The files under each `env_file` key, written as one name, as a list, or as entries with a `path`.
fn environment_files<'t>(lines: &[&'t str]) -> BTreeSet<&'t str> {
    let (mut files, mut is_in_list) = (BTreeSet::new(), false);
    for line in lines {
        let value = line.split_once("env_file:").map(|(_, value)| value);
        let is_item = ["-", "path:", "required:", "format:"].iter().any(|start| line.starts_with(start));
        is_in_list = value.is_some() || is_in_list && is_item;
        if is_in_list {
            let words = value.unwrap_or(line).split([' ', ',', '[', ']', '{', '}', '"', '\'']);
            files.extend(words.filter(|word| word.len() > 1 && !word.ends_with(':')));
        }
    }
    files
}
