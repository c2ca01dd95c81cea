//! Programs whose output can be known, because later commands are built from it.

use std::path::Path;

use longhaul_shell::decode_escapes;

use crate::reader::{Process, tidy};
use crate::value::{HOLE, SourceKind, Value};

pub(super) fn echo(process: &mut Process) -> Value {
    let is_option = |word: &&Value| {
        let letters = word.text.strip_prefix('-').unwrap_or_default();
        !letters.is_empty() && letters.chars().all(|letter| "neE".contains(letter))
    };
    let (options, words) = process.words.split_at(process.words.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.text.contains(letter));
    let line = Value::join(words, " ");
    let text = if has('e') { decode_escapes(&line.text) } else { line.text.clone() };
    line.with_text(text + if has('n') { "" } else { "\n" })
}

pub(super) fn printf(process: &mut Process) -> Value {
    let words = process.words.iter().skip_while(|word| word.text == "--");
    let mut arguments = words.peekable();
    let Some(format) = arguments.next().filter(|format| format.text != "-v") else { return Value::default() };
    let decoded = decode_escapes(&format.text);
    let mut output = format.with_text("");
    loop {
        let (mut rest, mut used_any) = (decoded.as_str(), false);
        while let Some((before, after)) = rest.split_once('%') {
            output.append(&before.into());
            let conversion = after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c));
            let mut letters = conversion.chars();
            let letter = letters.next();
            rest = letters.as_str();
            if letter == Some('%') {
                output.append(&"%".into());
            } else if let Some(argument) = arguments.next() {
                used_any = true;
                let unescaped =
                    (letter == Some('b')).then(|| argument.with_text(decode_escapes(&argument.text)));
                output.append(unescaped.as_ref().unwrap_or(argument));
            }
        }
        output.append(&rest.into());
        let is_done = !used_any || arguments.peek().is_none() || output.is_unknown();
        if is_done || !process.reader.affords(decoded.len()) {
            return output;
        }
    }
}

/// `pwd`, `dirname`, `basename`, `realpath`, `readlink` and `whoami`.
pub(super) fn path(process: &mut Process) -> Value {
    let operand = process.arguments.operands.first().cloned().unwrap_or_default();
    let trimmed = operand.text.trim_end_matches('/');
    let (folder, name) = trimmed.rsplit_once('/').unwrap_or((".", trimmed));
    let absolute = process.shell.absolute(&operand.text);
    let text = match process.name {
        "pwd" => process.shell.folder.to_string(),
        "whoami" => process.reader.surroundings.variables.get("USER").cloned().unwrap_or(HOLE.into()),
        "dirname" if trimmed.starts_with(HOLE) => HOLE.into(),
        "dirname" => if folder.is_empty() { "/" } else { folder }.to_owned(),
        "basename" => name.strip_suffix(process.arguments.word(1)).unwrap_or(name).to_owned(),
        "readlink" if !process.arguments.has("-f|-e|-m") => HOLE.into(),
        _ if operand.known().is_none() || process.shell.machine.is_some() => tidy(&absolute),
        _ => process.reader.disk.resolve(Path::new(&absolute)).to_string_lossy().into(),
    };
    operand.with_text(text + "\n")
}

/// `mktemp`. The name that it prints is made up, and like the real one it names nothing that is on the disk.
pub(super) fn mktemp(process: &mut Process) -> Value {
    let template = process.arguments.word(0);
    let in_temporary_folder = template.is_empty() || process.arguments.has("-t|--tmpdir");
    let folder = match process.arguments.value("-p|--tmpdir").filter(|folder| !folder.text.is_empty()) {
        Some(folder) => folder.text + "/",
        None if in_temporary_folder => "/tmp/".to_owned(),
        None => String::new(),
    };
    let name = if template.is_empty() { "tmp.XXXXXXXX" } else { template };
    let path = Value::from(format!("{folder}{name}{}", process.reader.temporary_names()));
    if process.arguments.has("--directory") {
        process.reader.note_folder(&path, &process.shell);
    }
    path.with_text(format!("{}\n", path.text))
}

pub(super) fn printenv(process: &mut Process) -> Value {
    if process.arguments.operands.is_empty() || process.name == "env" {
        return process.output_of(SourceKind::Environment);
    }
    let value = |name: &Value| match process.reader.variable(&name.text, &process.shell) {
        Some(values) => Value::join(&values, " "),
        None => process.reader.unknown_variable(&name.text),
    };
    Value::join(&process.arguments.operands.iter().map(value).collect::<Vec<_>>(), "\n")
}

/// Fills in the variables of its input, or only those that its operand names.
pub(super) fn envsubst(process: &mut Process) -> Value {
    let template = process.reader.stored_text(process.input).unwrap_or_else(|| process.input.text.clone());
    let mut output = process.input.blurred();
    if !process.reader.affords(template.len()) {
        return output;
    }
    let only = process.arguments.word(0);
    for after_dollar in template.split('$').skip(1) {
        let mut words =
            after_dollar.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        if let Some(name) = words.next().filter(|name| only.is_empty() || only.contains(name)) {
            let values = process.reader.variable(name, &process.shell);
            let values = values.unwrap_or_else(|| vec![process.reader.unknown_variable(name)]);
            output.absorb(&Value::join(&values, ""));
        }
    }
    output
}
