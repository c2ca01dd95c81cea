//! Programs that copy, move and link files.

use crate::address::remote_path;
use crate::reader::{Machine, Process, Shell};
use crate::value::{HOLE, Value};
use crate::{Effect, Entry, Origin, Target, WriteMode};

/// How many files of a copied folder are compared with what is already at the destination.
const MERGE_LIMIT: usize = 2000;

/// Each source, with the path that it gets.
fn pairs(process: &Process) -> Vec<(Value, Value)> {
    let mut sources = process.arguments.operands.clone();
    let folder = process.arguments.value("--target-directory");
    let is_folder = folder.is_some() || sources.len() > 2;
    let destination = folder.or_else(|| if sources.len() > 1 { sources.pop() } else { None });
    let Some(destination) = destination.or_else(|| (process.name == "ln").then(|| ".".into())) else {
        return Vec::new();
    };
    // A folder takes the name of a destination that is not there, even one written with a slash.
    let is_renamed = matches!(sources.as_slice(), [only] if !is_folder && process.is_folder(only))
        && process.name != "rsync"
        && destination.known().is_some()
        && remote_path(&destination.text).is_none()
        && !process.reader.exists(&process.shell.absolute(&destination.text));
    let goes_inside = !process.arguments.has("--no-target-directory")
        && !is_renamed
        && (is_folder || process.is_folder(&destination));
    let place = |source: &Value| {
        let name = source.text.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
        let only_content =
            process.name == "rsync" && source.text.ends_with('/') || name == "." || name == "..";
        if !goes_inside || only_content {
            return destination.clone();
        }
        Value { swept: source.swept, ..format!("{}/{name}", destination.text.trim_end_matches('/')).into() }
    };
    sources.iter().map(|source| (source.clone(), place(source))).collect()
}

fn mode_of(process: &Process) -> WriteMode {
    let keeps = process.arguments.has("--no-clobber|--backup|--interactive|--ignore-existing");
    if keeps { WriteMode::Create } else { WriteMode::Replace }
}

pub(super) fn copy(process: &mut Process) -> Value {
    for (source, destination) in pairs(process) {
        copy_one(process, &source, &destination, &mut MERGE_LIMIT.clone());
    }
    Value::default()
}

/// Copies one file or folder. A folder is merged into one that exists, so only the files that both have are replaced.
/// `allowance` counts down how many more may be compared.
fn copy_one(process: &mut Process, source: &Value, destination: &Value, allowance: &mut usize) {
    let content = process.content(source);
    if !process.is_folder(source) && !process.is_folder(destination) {
        return process.write(destination, mode_of(process), &content);
    }
    let (from, to) = (process.shell.absolute(&source.text), process.shell.absolute(&destination.text));
    let existing = process.reader.names_in(&to);
    process.write(destination, WriteMode::Create, &content);
    process.reader.note_folder(destination, &process.shell);
    let below = |folder: &str, name: &str| Value::swept(format!("{}/{name}", folder.trim_end_matches('/')));
    let is_unreadable = |folder: &str| {
        matches!(process.reader.disk.entry(folder.as_ref()), Entry::Folder | Entry::Unreadable)
    };
    let mut is_compared = existing.is_some() || !is_unreadable(&to);
    let existing = existing.unwrap_or_default();
    for name in process.reader.names_in(&from).unwrap_or_default() {
        if existing.binary_search(&name).is_err() {
            continue;
        }
        if *allowance == 0 {
            is_compared = false;
            break;
        }
        *allowance -= 1;
        copy_one(process, &below(&from, &name), &below(&to, &name), allowance);
    }
    if !is_compared {
        // What was not compared may be replaced.
        process.write(&below(&to, &HOLE.to_string()), mode_of(process), &Value::unknown());
    }
}

pub(super) fn move_files(process: &mut Process) -> Value {
    for (source, destination) in pairs(process) {
        let content = process.content(&source);
        let target = process.reader.entry_named(&source, &process.shell);
        let to = process.reader.entry_named(&destination, &process.shell);
        let is_folder = process.is_folder(&source);
        process.move_away(target, to, destination.text != "/dev/null");
        process.write(&destination, if is_folder { WriteMode::Create } else { mode_of(process) }, &content);
        if is_folder {
            process.reader.note_folder(&destination, &process.shell);
        }
    }
    Value::default()
}

pub(super) fn link(process: &mut Process) -> Value {
    for (source, link) in pairs(process) {
        let target = process.reader.entry_named(&link, &process.shell);
        let mode = if process.arguments.has("--force") { mode_of(process) } else { WriteMode::Create };
        let is_symbolic = process.arguments.has("--symbolic") && !process.arguments.has("--relative");
        let to = if is_symbolic { source.text.clone() } else { process.shell.absolute(&source.text) };
        // A link to a folder brings all its files under new names.
        let linked = match &target {
            Target::Path { path, .. } => {
                path.parent().map(|folder| folder.join(&to).to_string_lossy().into())
            }
            _ => None,
        };
        let folder = linked.filter(|linked: &Value| process.is_folder(linked));
        let from =
            folder.map(|folder| Origin::File { target: process.reader.target(&folder, &process.shell) });
        process.emit(Effect::Write { target, mode, from: from.into_iter().collect() });
        if !process.arguments.has("--symbolic") {
            // Later writes through a hard link change the file under its first name too, unseen.
            process.write(&source, WriteMode::Metadata, &Value::default());
        }
        process.reader.note_link(&link, &to, &process.shell);
    }
    Value::default()
}

pub(super) fn make_folders(process: &mut Process) -> Value {
    for folder in process.arguments.operands.clone() {
        process.write(&folder, WriteMode::Create, &Value::default());
        process.reader.note_folder(&folder, &process.shell);
    }
    Value::default()
}

/// `rsync` and `scp`, either end of which may be another machine.
pub(super) fn sync(process: &mut Process) -> Value {
    let deletes = process.arguments.options.iter().any(|(name, _)| name.starts_with("--del"));
    for (source, destination) in pairs(process) {
        match (remote_path(&source.text), remote_path(&destination.text)) {
            (_, Some((machine, path))) => {
                let is_local = remote_path(&source.text).is_none();
                let content = if is_local { process.content(&source) } else { Value::unknown() };
                process.reader.send(machine, &content);
                let there =
                    Shell::on(Machine { name: machine.to_owned(), is_disposable: false, mounts: Vec::new() });
                if deletes {
                    let folder = if path.is_empty() { "." } else { path };
                    process.reader.delete(&format!("{folder}/{HOLE}").into(), &there);
                }
            }
            (Some((machine, _)), None) => {
                let content = process.reader.fetch(machine);
                let mode = if process.is_folder(&destination) { WriteMode::Create } else { mode_of(process) };
                process.write(&destination, mode, &content);
                if deletes {
                    process.delete(&format!("{}/{HOLE}", destination.text).into());
                }
            }
            (None, None) => {
                if deletes {
                    delete_extras(process, &source, &destination);
                }
                copy_one(process, &source, &destination, &mut MERGE_LIMIT.clone());
            }
        }
        if process.arguments.has("--remove-source-files") && remote_path(&source.text).is_none() {
            let target = process.reader.entry_named(&source, &process.shell);
            let to = process.reader.target(&destination, &process.shell);
            // Files that are already at their destination are removed all the same.
            let kept = target != to;
            process.move_away(target, to, kept);
        }
    }
    Value::unknown()
}

fn delete_extras(process: &mut Process, source: &Value, destination: &Value) {
    if process.reader.exists(&process.shell.absolute(&destination.text)) || destination.known().is_none() {
        let is_mirror_of_itself = process.reader.target(source, &process.shell)
            == process.reader.target(destination, &process.shell);
        if !is_mirror_of_itself {
            process.delete(&format!("{}/{HOLE}", destination.text).into());
        }
    }
}

pub(super) fn dd(process: &mut Process) -> Value {
    let setting = |name: &str| {
        process.words.iter().find_map(|word| Some(word.with_text(word.text.strip_prefix(name)?)))
    };
    let (source, destination) = (setting("if="), setting("of="));
    let keeps_rest = setting("conv=").is_some_and(|conversions| conversions.text.contains("notrunc"));
    let content = process.contents(source.as_slice()).blurred();
    let Some(destination) = destination else { return content };
    let is_noise = source.is_some_and(|source| source.text.starts_with("/dev/"));
    let mode = if keeps_rest && !is_noise { WriteMode::Edit } else { WriteMode::Replace };
    process.write(&destination, mode, &content);
    Value::default()
}
