//! Programs that empty a folder before they fill it: scaffolders and site builders.

use longhaul_regions::FolderRole;

use crate::arguments::Options;
use crate::destruction::{Phrase, among};
use crate::reader::Process;
use crate::value::{HOLE, Value};

/// More entries than this are described by a pattern, and not listed.
const ENTRY_LIMIT: usize = 200;

/// Deletes what is in `folder`, except a repository's `.git`.
pub(crate) fn empty_folder(process: &mut Process, folder: &Value) {
    if folder.text.is_empty() {
        return;
    }
    let can_list = process.shell.machine.is_none() && folder.known().is_some();
    let names = if can_list { process.reader.names_in(&process.shell.absolute(&folder.text)) } else { None };
    let names = names.filter(|names| names.len() <= ENTRY_LIMIT).unwrap_or_else(|| vec![HOLE.to_string()]);
    for name in names.iter().filter(|name| *name != ".git") {
        process.delete(&Value { swept: true, ..folder.with_text(format!("{}/{name}", folder.text)) });
    }
}

/// As [`empty_folder`], unless the folder has the usual name of build output.
pub(crate) fn empty_output_folder(process: &mut Process, folder: &Value) {
    let name = folder.text.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    // A folder that only the running command will know is most often a fresh temporary one.
    if !FolderRole::Replaced.has_name(name) && folder.known().is_some() {
        empty_folder(process, folder);
    }
}

/// Reads an unlisted generator that is given an output folder, and an option such as `--clean-output`.
pub(crate) fn empty_cleaned_output(process: &mut Process) {
    let cleans = |option: &str| {
        let name = Phrase::of(option);
        option == "--clean"
            || name.has("clean empty clear wipe delete") && name.has("out output outdir dest destination")
    };
    let options = "-o|--out|--output|--out-dir|--outdir|--outDir|--output-dir|--dest|--destination=";
    let arguments = Options::new(options, false).parse(process.words);
    let is_on = |(name, _): &&(String, Option<Value>)| cleans(name) && !name.starts_with("--no-");
    let Some((option, _)) = arguments.options.iter().find(is_on) else { return };
    if let Some(folder) = arguments.value("--destination").filter(|_| arguments.has(option)) {
        empty_output_folder(process, &folder);
    }
}

/// `npm create NAME`, which runs the program `create-NAME` with the words after that.
pub(super) fn initializer(process: &mut Process) -> Value {
    process.works();
    let name = process.arguments.word(1).to_owned();
    let after_name = process.words.iter().skip_while(|word| word.text != name).skip(1);
    let words: Vec<Value> = after_name.filter(|word| word.text != "--").cloned().collect();
    empty_scaffolded_folder(process, &words);
    Value::unknown()
}

/// A scaffolder refuses a folder that holds files, unless it is told to clear them away.
pub(crate) fn empty_scaffolded_folder(process: &mut Process, words: &[Value]) {
    let options = "-f|--force --overwrite --force-clean -t|--template= -y|--yes --ts|--typescript --default \
        --no-interactive -i|--immediate";
    let arguments = Options::new(options, false).parse(words);
    let keeps_files = words.iter().any(|word| among("ignore --overwrite=ignore", &word.text));
    if !arguments.has("--force|--overwrite|--force-clean") || keeps_files {
        return;
    }
    let position = (0..arguments.operands.len()).find(|at| !arguments.doubtful.contains(at)).unwrap_or(0);
    if let Some(folder) = arguments.operands.get(position) {
        empty_folder(process, folder);
    }
}

/// A program that makes the second of two folders like the first, and so deletes what only the second holds.
pub(super) fn mirror(process: &mut Process) -> Value {
    let start = usize::from(process.arguments.word(0) == "sync");
    let [source, destination, ..] = &process.arguments.operands_from(start)[..] else {
        return Value::unknown();
    };
    let operands = [source.with_text(format!("{}/", source.text)), destination.clone()];
    let words = [&["rsync", "-r", "--delete", "--"].map(Value::from)[..], &operands].concat();
    process.start_here(&words)
}
