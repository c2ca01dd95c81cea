//! The local files that a tool's arguments name.

use super::{Fields, Tool};
use crate::destruction::Phrase;
use crate::reader::{Reader, Shell};
use crate::tools::{read_call, show_file, upload};
use crate::value::Value;
use crate::{Call, WriteMode};

const PATH_KEYS: &str = "path paths filepath filepaths file files filename relativepath absolutepath pathinproject \
    targetfile directory dirpath directorypath folder source";
/// Arguments that name a file to give away, whatever the tool is called.
const UPLOAD_KEYS: &str =
    "attachment attachments attachmentpath attachmentpaths localpath localfile localfilepath";
const SOURCE_KEYS: &str = "source sourcepath src from oldpath path filepath";
const DESTINATION_KEYS: &str = "destination destinationpath dest dst to newpath target targetpath";
const CONTENT_KEYS: &str = "content contents text filetext filecontent data";
/// Arguments that say where in the file a change goes.
const PLACE_KEYS: &str = "oldstring oldstr oldtext edits line startline insertline offset sheetname";
/// Arguments and servers that say a path is somewhere else.
const REMOTE_KEYS: &str = "owner repo projectid bucket bucketname";
const REMOTE_SERVERS: &str = "drive gdrive dropbox box onedrive sharepoint nextcloud s3 gcs ftp sftp";

/// Notes the local files that the call gives to `service`.
pub(super) fn read_uploads(
    reader: &mut Reader,
    tool: &Tool,
    service: &str,
    shell: &Shell,
    path_of: &dyn Fn(&str) -> Value,
) {
    let uploads = tool.name.has("upload attach");
    let keys = format!("{} {UPLOAD_KEYS}", if uploads { PATH_KEYS } else { "" });
    if tool.name.has("download export save get") {
        return;
    }
    // Such a tool may also name where the file goes, which is not on this disk.
    let named = tool.objects.iter().flat_map(|fields| fields.texts(&keys)).map(path_of);
    let is_file = |path: &Value| {
        let absolute = shell.absolute(&path.text);
        reader.exists(&absolute) && (uploads || !reader.is_folder(&absolute))
    };
    let files: Vec<_> = named.filter(is_file).collect();
    if !files.is_empty() {
        upload(reader, service, files, shell);
    }
}

/// Notes what the call does to local files. Returns whether that is all that its verb can mean.
pub(super) fn read(reader: &mut Reader, tool: &Tool, shell: &Shell, path_of: &dyn Fn(&str) -> Value) -> bool {
    if tool.server.has(REMOTE_SERVERS) || tool.objects.iter().any(|fields| fields.has(REMOTE_KEYS)) {
        return false;
    }
    // A tool with many uses names the one that is meant in an argument.
    let action = tool.objects.first().and_then(|fields| fields.texts("action operation command").next());
    let action = action.filter(|action| !action.contains(' ')).unwrap_or_default();
    let verbs = Phrase::of(&format!("{} {action}", tool.name.words().join(" ")));
    let names_files = tool.has_word("file files filesystem fs directory dir folder path");
    let mut is_about_files = false;
    for fields in tool.objects.iter().take(if names_files { usize::MAX } else { 1 }) {
        let destination =
            fields.texts(DESTINATION_KEYS).next().filter(|_| names_files || fields.has("destination"));
        if let (Some(path), Some(to)) = (fields.texts(SOURCE_KEYS).next(), destination) {
            if verbs.has("move rename mv") {
                read_call(reader, &Call::Rename { path: path.to_owned(), to: to.to_owned() }, shell);
                continue;
            }
            if verbs.has("copy cp") && !reader.is_folder(&shell.absolute(&path_of(to).text)) {
                let content = reader.content(&path_of(path), shell);
                reader.write(&path_of(to), WriteMode::Replace, &content, shell);
                continue;
            }
        }
        for path in fields.texts("destination") {
            reader.write(&path_of(path), WriteMode::Edit, &Value::unknown(), shell);
        }
        let usage = usage_of(&verbs, fields);
        for path in fields.texts(PATH_KEYS).map(path_of) {
            is_about_files |= names_files || reader.exists(&shell.absolute(&path.text));
            match usage {
                Some(Usage::Delete) => reader.delete(&path, shell),
                Some(Usage::Write(WriteMode::Replace)) => {
                    reader.write(&path, WriteMode::Replace, &Value::default(), shell)
                }
                Some(Usage::Write(mode)) => reader.write(&path, mode, &Value::unknown(), shell),
                Some(Usage::Read) => show_file(reader, &path, shell),
                None => {}
            }
        }
    }
    is_about_files
}

/// What a tool does with the files that one object of its arguments names.
#[derive(Clone, Copy)]
enum Usage {
    Delete,
    Write(WriteMode),
    Read,
}

fn usage_of(verbs: &Phrase, fields: &Fields) -> Option<Usage> {
    let deletes = verbs.has("delete remove rm unlink");
    // `delete_lines` and its kin take out a part of the file.
    let takes_part = verbs.is_low_stakes() || fields.has(PLACE_KEYS) || verbs.has("sheet worksheet");
    if deletes && !takes_part {
        Some(Usage::Delete)
    } else if deletes || verbs.has("write overwrite save edit create replace patch append insert") {
        Some(Usage::Write(write_mode(verbs, fields)))
    } else {
        verbs.has("read view open content contents").then_some(Usage::Read)
    }
}

fn write_mode(verbs: &Phrase, fields: &Fields) -> WriteMode {
    let appends = fields.texts("mode").any(|mode| mode == "append" || mode == "a")
        || fields.values("append").any(|value| *value == true);
    let is_partial = verbs.has("edit replace patch append insert delete remove") || fields.has(PLACE_KEYS);
    let keeps_existing = fields.values("overwrite").any(|value| *value == false);
    match fields.texts(CONTENT_KEYS).next() {
        _ if appends || is_partial || keeps_existing => WriteMode::Edit,
        Some(content) if content.trim().is_empty() => WriteMode::Replace,
        Some(_) => WriteMode::Rewrite,
        None => WriteMode::Edit,
    }
}
