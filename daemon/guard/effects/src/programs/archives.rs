//! `tar` and `unzip`.

use crate::arguments::Options;
use crate::reader::Process;
use crate::value::{HOLE, SourceKind, Value};
use crate::{Effect, Target, WriteMode};

const TAR_OPTIONS: &str = "-c|--create -x|--get|--extract -t|--list -r|--append -u|--update -f|--file= -C|--directory= \
    -O|--to-stdout -k|--skip-old-files|--keep-old-files --remove-files --exclude= -X|--exclude-from= -T|--files-from= \
    -I|--use-compress-program= --strip-components= --transform= --to-command= -z -j -J -v -p -a -h";

pub(super) fn tar(process: &mut Process) -> Value {
    let mut words = process.words.to_vec();
    // In `tar czf a.tgz src` the first word is options, and those with values take the next words.
    if let Some(first) = words.first().filter(|first| !first.text.starts_with('-')).cloned() {
        let mut rest = words.split_off(1).into_iter();
        let spelled = |letter: char| {
            [Some(format!("-{letter}").into()), "fCXTI".contains(letter).then(|| rest.next()).flatten()]
        };
        words = first.text.chars().flat_map(spelled).flatten().collect();
        words.extend(rest);
    }
    process.set_arguments(Options::new(TAR_OPTIONS, false).parse(&words));
    let archive = process.arguments.value("--file").unwrap_or_else(|| "-".into());
    let folder = process.arguments.value("--directory").unwrap_or_else(|| ".".into());
    if process.arguments.has("--create|--append|--update") {
        return pack(process, &archive, &folder);
    }
    let content = process.content(&archive).blurred();
    if process.arguments.has("--to-stdout") {
        return content;
    }
    if let Some(command) = process.arguments.value("--to-command") {
        return process.run_code(&command, &process.shell.clone(), &content);
    }
    if process.arguments.has("--extract") {
        unpack(process, &content, &folder, 0, !process.arguments.has("--keep-old-files"));
    }
    Value::unknown()
}

fn pack(process: &mut Process, archive: &Value, folder: &Value) -> Value {
    let shell = process.shell.moved_to(&folder.text);
    let members = process.arguments.operands.clone();
    let contents: Vec<_> = members.iter().map(|member| process.reader.content(member, &shell)).collect();
    let content = Value::join(&contents, "").blurred();
    if process.arguments.has("--remove-files") {
        for member in &members {
            let to = process.reader.target(archive, &process.shell);
            process.move_away(process.reader.entry_named(member, &shell), to, archive.text != "/dev/null");
        }
    }
    if archive.text == "-" {
        return content;
    }
    let mode = if process.arguments.has("--create") { WriteMode::Replace } else { WriteMode::Append };
    process.write(archive, mode, &content);
    Value::default()
}

pub(super) fn unzip(process: &mut Process) -> Value {
    let archive = process.arguments.operands.first().cloned();
    let content = process.contents(archive.as_slice()).blurred();
    if process.arguments.has("-p|-c") {
        return content;
    }
    if !process.arguments.has("-l|-t|-v|-Z") {
        let folder = process.arguments.value("-d").unwrap_or_else(|| ".".into());
        unpack(process, &content, &folder, 1, process.arguments.has("-o"));
    }
    Value::unknown()
}

/// Notes the writes of unpacking an archive, whose members are not known. One from this machine may be an older copy of
/// the folder, and so replace anything in it. A download is taken to bring new files.
fn unpack(process: &mut Process, content: &Value, folder: &Value, first_member: usize, overwrites: bool) {
    let mode = if overwrites { WriteMode::Replace } else { WriteMode::Create };
    let members = process.arguments.operands_from(first_member);
    let below = |name: &str| Value::from(format!("{}/{name}", folder.text.trim_end_matches('/')));
    for member in &members {
        process.write(&below(&member.text), mode, content);
    }
    let existed = process.is_folder(folder);
    let is_download = content.has_source(SourceKind::is_from_outside);
    if members.is_empty() {
        let target = process.reader.target(&below(&HOLE.to_string()), &process.shell);
        let may_replace = existed && !is_download && matches!(target, Target::Within { .. });
        let mode = if may_replace { mode } else { WriteMode::Create };
        process.emit(Effect::Write { target, mode, from: content.origins() });
    }
    if !existed || is_download && folder.text != "." {
        process.write(folder, WriteMode::Create, content);
    }
    process.reader.note_unpacked(folder, content, &process.shell);
}
