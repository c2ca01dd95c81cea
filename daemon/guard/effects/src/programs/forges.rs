//! `gh` and `glab`: which repository a command clones, reads or posts to.

use std::path::PathBuf;

use crate::Effect;
use crate::destruction::among;
use crate::forge::repository_in;
use crate::reader::Process;
use crate::value::Value;

/// The parts of an API path that lead to a repository's files.
const FILES: &str = "contents readme git tarball zipball commits compare repository";
/// The parts of an API path that take text which others will read.
const TEXTS: &str = "issues pulls comments discussions contents releases merge_requests notes";

/// `gh repo clone OWNER/NAME [FOLDER]`.
pub(super) fn clone_by_name(process: &mut Process) -> Value {
    process.works();
    let arguments = &process.arguments;
    let own = &arguments.operands[..arguments.separator.unwrap_or(arguments.operands.len())];
    let (address, folder) = (arguments.word(2).to_owned(), own.get(3).cloned());
    let host = process.service();
    process.emit(Effect::Fetch { host: host.clone(), shown: false });
    process.reader.note_clone(&address, Some(host), folder.as_ref(), &process.shell);
    if let Some(repository) = repository_in(&address) {
        process.reader.note_read_of(repository);
    }
    Value::unknown()
}

/// Notes the repository whose files the command reads, or to which it posts.
pub(crate) fn note_repositories(process: &mut Process) {
    if !["gh", "glab"].contains(&process.name) {
        return;
    }
    let folder = PathBuf::from(&*process.shell.folder);
    let words: Vec<_> = process.words.iter().map(|word| word.text.clone()).collect();
    let named = repository_named_in(&words);
    let arguments = &process.arguments;
    let path_has = |parts: &str| {
        let paths = arguments.operands.iter().filter(|operand| !operand.text.contains(' '));
        paths.flat_map(|path| path.text.split(['/', '?'])).any(|part| among(parts, part))
    };
    let (reads, posts) = match (arguments.word(0), arguments.word(1)) {
        ("api", _) => {
            let writes = match arguments.value("--method") {
                Some(method) => among("POST PUT PATCH", &method.text.to_uppercase()),
                None => arguments.has("--field|--body-file|--input"),
            };
            (!writes && path_has(FILES), writes && path_has(TEXTS))
        }
        ("repo", "view") => (!arguments.has("--json"), false),
        ("issue" | "pr" | "mr" | "discussion", verb) => {
            (false, among("create comment note edit review", verb))
        }
        _ => return,
    };
    if reads && let Some(repository) = named {
        process.reader.note_read_of(repository);
    } else if posts
        && let Some(repository) =
            named.or_else(|| process.reader.remote_repositories(&folder).into_iter().next())
    {
        let quoted = quoted_repositories(process);
        process.reader.note_post(repository, quoted, &folder);
    }
}

/// The repositories that the command's own arguments and input were read from.
fn quoted_repositories(process: &Process) -> Vec<String> {
    let sources = process.words.iter().chain([process.input]).flat_map(|word| word.sources.iter());
    let from_outside = sources.filter(|source| source.kind.is_from_outside());
    from_outside.filter_map(|source| repository_named_in(process.reader.arguments_at(source.step))).collect()
}

/// The repository in `--repo`, in an API path, in the address of an issue, or after `repo view`.
fn repository_named_in(words: &[String]) -> Option<String> {
    let after =
        |marks: &str| words.windows(2).find(|pair| among(marks, &pair[0])).map(|pair| pair[1].as_str());
    let attached = || words.iter().find_map(|word| word.strip_prefix("--repo="));
    let in_path = || {
        let path = words.iter().find_map(|word| word.trim_start_matches('/').strip_prefix("repos/"));
        path.filter(|_| words.first().is_some_and(|first| first == "api"))
    };
    let subject =
        || words.get(2).filter(|word| words[0] == "repo" || word.starts_with("https://")).map(String::as_str);
    repository_in(after("-R --repo").or_else(attached).or_else(in_path).or_else(subject)?)
}
