//! Reads PowerShell and `cmd.exe` scripts, by translating them into the bash that the shell reader follows.
//!
//! A translation has the same effects, and need not print the same text. A variable that the script did not
//! set is unknown to the reader, so `${unknown_value}` stands for whatever cannot be told.

mod cmd;
mod cmdlets;
mod commands;
mod parameters;
mod powershell;
mod scanner;
mod word;

use base64::Engine;

use crate::reader::Process;
use crate::value::Value;
use crate::{Call, Effect};

/// The most bytes of a script that are translated.
const SCRIPT_LIMIT: usize = 1 << 20;
/// Options of `pwsh` that take a value. Like all its options, they may be cut short.
const HOST_OPTIONS: &str = "executionpolicy ep windowstyle inputformat if outputformat of version \
    configurationname configurationfile settingsfile custompipename psconsolefile";

/// A script in bash, and what had to be left out of it.
#[derive(Default)]
struct Translation {
    script: String,
    gaps: Vec<Gap>,
}

/// A part of a script that was not understood.
struct Gap {
    why: String,
    /// The part's name says that it deletes or stops something, or it is past a limit.
    may_harm: bool,
}

impl Call {
    /// The call of a tool that runs `script` in PowerShell.
    pub fn of_powershell(script: &str, background: bool) -> Self {
        // Where both shells read it alike, it stays as it is, and a check such as `npm test` is still known as one.
        let translation = scanner::translate(script);
        if translation.gaps.is_empty() && translation.script == script.trim() {
            return Self::Shell { command: translation.script, background };
        }
        // A here-document keeps the text as it was written, for the person and for the redactor.
        let marks = script.lines().filter(|line| line.starts_with("POWERSHELL")).map(str::len);
        let end = format!("POWERSHELL{}", "_".repeat(marks.max().unwrap_or_default()));
        Self::Shell { command: format!("pwsh -Command - <<'{end}'\n{script}\n{end}"), background }
    }
}

/// Reads `pwsh` and `powershell.exe`, whose script is in their arguments, in a file or in their input.
pub(crate) fn powershell(process: &mut Process) -> Value {
    let mut words = process.words;
    while let [word, rest @ ..] = words {
        let option = word.text.strip_prefix('-').or_else(|| word.text.strip_prefix('/'));
        let option = option.unwrap_or_default().trim_start_matches(['-', '/']).to_lowercase();
        let is = |name: &str| !option.is_empty() && name.starts_with(&option);
        if is("command") || is("commandwithargs") || option == "cwa" {
            return run_command(process, rest);
        } else if is("encodedcommand") || option == "ec" {
            return run_encoded(process, rest.first().unwrap_or(&Value::default()));
        } else if is("file") {
            return run_file(process, rest.first().unwrap_or(&"-".into()));
        } else if option == "wd" || option.len() > 1 && is("workingdirectory") {
            let folder = rest.first().map(|folder| word::unix_path(&folder.text)).unwrap_or_default();
            process.shell = process.shell.moved_to(&folder);
            words = rest.get(1..).unwrap_or_default();
        } else if HOST_OPTIONS.split(' ').any(is) {
            words = rest.get(1..).unwrap_or_default();
        } else if word.text.starts_with('-') && word.text != "-" || option.starts_with("no") {
            words = rest;
        } else if process.name == "pwsh" && word.text.to_lowercase().ends_with(".ps1") {
            return run_file(process, word);
        } else {
            return run_command(process, words);
        }
    }
    if process.words.iter().any(|word| ["-v", "-version", "--version"].contains(&&*word.text.to_lowercase()))
    {
        return Value::unknown();
    }
    run_command(process, &[])
}

/// Reads `cmd.exe`, whose script follows `/c` or `/k`, or is its input. Git Bash needs `//c`.
pub(crate) fn cmd(process: &mut Process) -> Value {
    let starts_script = |word: &Value| {
        word.text.starts_with('/') && ["c", "k"].contains(&&*word.text.trim_start_matches('/').to_lowercase())
    };
    let Some(switch) = process.words.iter().position(starts_script) else {
        let input = process.input;
        return run(process, input, cmd::translate, &Value::default());
    };
    let words = &process.words[switch + 1..];
    let requoted = |word: &Value| {
        let quote = if words.len() > 1 && word.text.contains(' ') { "\"" } else { "" };
        word.with_text(format!("{quote}{}{quote}", word.text))
    };
    let (code, input) = (Value::join(&words.iter().map(requoted).collect::<Vec<_>>(), " "), process.input);
    run(process, &code, cmd::translate, input)
}

fn run_command(process: &mut Process, words: &[Value]) -> Value {
    let input = process.input;
    if words.first().is_none_or(|word| word.text == "-") {
        return run(process, input, scanner::translate, &Value::default());
    }
    run(process, &Value::join(words, " "), scanner::translate, input)
}

/// Reads `-EncodedCommand`, whose script is UTF-16 in Base64.
fn run_encoded(process: &mut Process, encoded: &Value) -> Value {
    let Ok(bytes) = base64::engine::general_purpose::STANDARD.decode(encoded.text.trim()) else {
        process.reader.note_code(encoded);
        process.reader.past_limit("its code is encoded", "");
        return Value::unknown();
    };
    let units: Vec<_> = bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
    run_command(process, &[encoded.with_text(String::from_utf16_lossy(&units))])
}

fn run_file(process: &mut Process, path: &Value) -> Value {
    if path.text == "-" {
        return run_command(process, &[]);
    }
    let (code, is_stored) =
        process.reader.code_in(&path.with_text(word::unix_path(&path.text)), &process.shell);
    if code.is_unknown() {
        process.reader.note_code(&code);
        process.works();
        return Value::unknown();
    }
    if !is_stored {
        return run_command(process, &[code]);
    }
    // As with any of the project's own scripts, only what it plainly does is held against the call.
    process.works();
    let shell = process.shell.child(Vec::new());
    let translation = scanner::translate(&code.text);
    note_gaps(process, translation.gaps.iter().filter(|gap| gap.may_harm), "");
    process.run_stored(&code.with_text(translation.script), &shell)
}

fn run(process: &mut Process, code: &Value, translate: fn(&str) -> Translation, input: &Value) -> Value {
    let translation = translate(&code.text);
    note_gaps(process, &translation.gaps, &code.text);
    let shell = process.shell.child(Vec::new());
    process.run_code(&code.with_text(translation.script), &shell, input)
}

/// Notes one unreadable step for all the gaps: the first that may do harm, or else the first.
fn note_gaps<'g>(process: &mut Process, gaps: impl IntoIterator<Item = &'g Gap>, script: &str) {
    match gaps.into_iter().min_by_key(|gap| !gap.may_harm) {
        Some(Gap { why, may_harm: true }) => {
            let sign_of_harm = Some("it may delete or stop something".to_owned());
            process.emit(Effect::Unreadable { why: why.clone(), sign_of_harm });
        }
        Some(Gap { why, .. }) => process.reader.unreadable(why, script),
        None => {}
    }
}

impl Translation {
    /// Stands for a script that is too large or too deeply nested to read.
    fn past_limit(why: &str) -> Self {
        Self { script: String::new(), gaps: vec![Gap { why: why.to_owned(), may_harm: true }] }
    }
}
