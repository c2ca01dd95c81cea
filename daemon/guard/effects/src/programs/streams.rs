//! `sed`, `awk` and `tr`.

use longhaul_shell::decode_escapes;

use crate::reader::Process;
use crate::value::Value;
use crate::{WriteMode, harm};

pub(super) fn sed(process: &mut Process) -> Value {
    let arguments = &process.arguments;
    // BSD's `sed -i ''` gives the backup suffix as a word of its own.
    let is_suffix = |word: &str| {
        word.is_empty() || word.starts_with('.') && !word.contains('/') && arguments.operands.len() > 2
    };
    let skipped = usize::from(
        arguments.has("--in-place")
            && arguments.operands.len() > 1
            && is_suffix(arguments.word(0))
            && (arguments.word(0).is_empty() || !arguments.has("--expression|--file")),
    );
    let (script, files) = if arguments.has("--expression|--file") {
        (Value::join(&arguments.values("--expression"), ";").text, arguments.operands_from(skipped))
    } else {
        (arguments.word(skipped).to_owned(), arguments.operands_from(skipped + 1))
    };
    if !arguments.has("--in-place") {
        let content = process.contents(&files);
        return if hides_values(&script) { content.digested() } else { content.blurred() };
    }
    let keeps_backup = arguments.value("--in-place").is_some_and(|suffix| !suffix.text.is_empty())
        || skipped == 1 && !arguments.word(0).is_empty();
    let empties = ["d", "1,$d", "/.*/d", "/^/d", "s/.*//", "s/.*//g", "Q"]
        .contains(&script.replace(' ', "").as_str())
        || arguments.has("--quiet") && !script.contains('p');
    let mode = if empties && !keeps_backup { WriteMode::Replace } else { WriteMode::Edit };
    process.write_each(&files, mode);
    Value::default()
}

/// Whether the script is like `s/=.*/=***/`, the usual way to see which names a settings file has.
fn hides_values(script: &str) -> bool {
    let mut letters = script.chars();
    let (Some('s'), Some(separator)) = (letters.next(), letters.next()) else { return false };
    let mut parts = letters.as_str().split(separator);
    let (pattern, replacement) =
        (parts.next().unwrap_or_default().trim_end_matches('$'), parts.next().unwrap_or("&"));
    let takes_every_value = ["=.*", "=.+", "(=).*", "(=).+", "\\(=\\).*", "=.\\+"].contains(&pattern)
        || pattern.starts_with("^([") && (pattern.ends_with(")=.*") || pattern.ends_with("=).*"));
    takes_every_value && !replacement.contains('&')
}

pub(super) fn awk(process: &mut Process) -> Value {
    let has_file = process.arguments.has("--file");
    let program = if has_file { String::new() } else { process.arguments.word(0).to_owned() };
    let mut files = process.arguments.operands_from(usize::from(!has_file));
    files.retain(|file| !file.text.contains('='));
    if program.contains("system(") || program.contains("| \"sh\"") {
        match harm::sign_in(&program) {
            Some(_) => process.reader.unreadable("awk builds a command", &program),
            None => process.works(),
        }
    }
    if process.arguments.values("--include").iter().any(|library| library.text == "inplace") {
        process.write_each(&files, WriteMode::Edit);
        return Value::default();
    }
    let mut content = process.contents(&files);
    if let Some((pattern, _)) = program.trim_start().strip_prefix('/').and_then(|rest| rest.split_once('/')) {
        super::processes::filter_listings(&mut content, pattern, false, false);
    }
    let splits_at_equals =
        process.arguments.value("--field-separator").is_some_and(|separator| separator.text == "=");
    let prints_names = program.contains("$1")
        && !["$0", "$2", "$NF"].iter().any(|field| program.replace("length($2)", "").contains(field));
    let mut output = if splits_at_equals && prints_names { content.digested() } else { content.blurred() };
    if program.contains("getline") || program.contains("ENVIRON") {
        output.absorb(&super::snippets::printed_by(process, &program));
    }
    output
}

/// `tr`. Known text stays known where the sets are plain letters and ranges.
pub(super) fn tr(process: &mut Process) -> Value {
    let deletes = process.words.first().is_some_and(|first| first.text == "-d");
    let sets: Option<Vec<_>> = process.words[usize::from(deletes)..].iter().map(letters_of).collect();
    let Some(text) = process.input.known() else { return process.input.blurred() };
    let changed: String = match sets.as_deref() {
        Some([gone]) if deletes => text.chars().filter(|letter| !gone.contains(letter)).collect(),
        Some([from, to]) if !deletes => {
            let change = |letter| {
                let position = from.iter().rposition(|known| *known == letter);
                position.and_then(|position| to.get(position).or(to.last())).copied().unwrap_or(letter)
            };
            text.chars().map(change).collect()
        }
        _ => return process.input.blurred(),
    };
    process.input.with_text(changed)
}

fn letters_of(set: &Value) -> Option<Vec<char>> {
    const SET_LIMIT: usize = 128;
    let text =
        set.known().filter(|text| text.is_ascii() && text.len() <= SET_LIMIT && !text.starts_with('-'))?;
    let text = decode_escapes(&text.replace("[:lower:]", "a-z").replace("[:upper:]", "A-Z"));
    if ["[:", "[=", "*"].iter().any(|mark| text.contains(mark)) {
        return None;
    }
    let (written, mut letters): (Vec<char>, _) = (text.chars().collect(), Vec::new());
    let mut rest = written.as_slice();
    while let [first, after @ ..] = rest {
        let (last, after) = if let ['-', last, after @ ..] = after { (last, after) } else { (first, after) };
        letters.extend((*first..=*last).take(SET_LIMIT));
        rest = after;
    }
    (letters.len() <= 2 * SET_LIMIT).then_some(letters)
}
