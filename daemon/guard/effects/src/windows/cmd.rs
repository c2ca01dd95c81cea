//! Translates a `cmd.exe` command line into bash.

use super::word::{Part, UNKNOWN, Word, environment_variable, identifier, joined};
use super::{Gap, SCRIPT_LIMIT, Translation};

/// The command that is being split into words.
#[derive(Default)]
struct Command {
    words: Vec<Word>,
    word: Option<Word>,
    /// The operator whose file is the next word.
    redirect: Option<&'static str>,
    redirections: String,
}

pub(super) fn translate(line: &str) -> Translation {
    if line.len() > SCRIPT_LIMIT {
        return Translation::past_limit("its script is larger than 1 MiB");
    }
    let (mut translation, mut command) = (Translation::default(), Command::default());
    let (mut rest, mut is_in_quotes) = (line.trim(), false);
    while let Some(letter) = rest.chars().next() {
        let starts = |operators: &[&'static str]| {
            operators.iter().copied().find(|operator| !is_in_quotes && rest.starts_with(operator))
        };
        let mut length = letter.len_utf8();
        if let Some(merge) = starts(&["2>&1", "1>&2", ">&2"]) {
            length = merge.len();
        } else if let Some(joint) = starts(&["&&", "||", "|", "&", "\n", "(", ")"]) {
            let joint_in_bash = if ["&&", "||", "|"].contains(&joint) { joint } else { ";" };
            let bash = std::mem::take(&mut command).finish(&mut translation.gaps);
            translation.script += &format!("{bash} {joint_in_bash} ");
            length = joint.len();
        } else if let Some(operator) =
            starts(if command.word.is_none() { &["2>>", "2>", ">>", ">", "<"] } else { &[">>", ">", "<"] })
        {
            command.end_word();
            (command.redirect, length) = (Some(operator), operator.len());
        } else if letter.is_whitespace() && !is_in_quotes {
            command.end_word();
        } else {
            let word =
                command.word.get_or_insert_with(|| Word { parts: Vec::new(), is_quoted: letter == '"' });
            if let Some((bash, size)) = variable_at(rest) {
                word.parts.push(Part::Expansion(bash));
                length = size;
            } else if let Some(escaped) =
                rest.strip_prefix('^').and_then(|rest| rest.chars().next()).filter(|_| !is_in_quotes)
            {
                word.push(escaped);
                length += escaped.len_utf8();
            } else if letter == '"' {
                is_in_quotes = !is_in_quotes;
            } else {
                word.push(letter);
            }
        }
        rest = &rest[length..];
    }
    let last = command.finish(&mut translation.gaps);
    translation.script += &last;
    translation
}

/// The bash for a `%NAME%` at the start of `text`, or for a loop's `%f`, and its length.
fn variable_at(text: &str) -> Option<(String, usize)> {
    let rest = text.strip_prefix('%')?;
    let end =
        rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(rest.len());
    match &rest[..end] {
        "" => None,
        name if rest[end..].starts_with('%') => Some((environment_variable(name), end + 2)),
        name if name.len() == 1 => Some((UNKNOWN.to_owned(), 2)),
        _ => None,
    }
}

impl Command {
    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match self.redirect.take() {
            Some(operator) => self.redirections += &format!(" {operator} {}", word.as_path()),
            None => self.words.push(word),
        }
    }

    fn finish(mut self, gaps: &mut Vec<Gap>) -> String {
        self.end_word();
        command(without_conditions(&self.words), gaps) + &self.redirections
    }
}

/// The command after any `if`, `else`, `do` or `call`, which is read as if it always ran.
fn without_conditions(mut words: &[Word]) -> &[Word] {
    loop {
        let name = |index: usize| words.get(index).and_then(Word::bare).unwrap_or_default();
        let skipped = match name(0).trim_start_matches('@') {
            "else" | "do" | "call" => 1,
            "if" => {
                let test =
                    1 + (1..3).take_while(|index| ["/i", "not"].contains(&name(*index).as_str())).count();
                let is_unary = ["exist", "defined", "errorlevel"].contains(&name(test).as_str());
                let is_binary =
                    ["==", "equ", "neq", "lss", "leq", "gtr", "geq"].contains(&name(test + 1).as_str());
                match (is_unary, is_binary) {
                    (true, _) => test + 2,
                    (_, true) => test + 3,
                    _ => test + 1,
                }
            }
            _ => return words,
        };
        words = words.get(skipped..).unwrap_or_default();
    }
}

fn command(words: &[Word], gaps: &mut Vec<Gap>) -> String {
    let Some((program, arguments)) = words.split_first() else { return ":".to_owned() };
    // Switches may be written with no space before them, as in `rd/s/q`.
    let is_switch = |word: &&Word| {
        word.bare().is_some_and(|text| {
            text.starts_with('/') && text.split('/').all(|switch| switch.len() <= 2 || switch.contains(':'))
        })
    };
    let (switches, operands): (Vec<_>, Vec<_>) = arguments.iter().partition(is_switch);
    let written = program.bare().unwrap_or_default();
    let name = written.trim_start_matches('@').trim_end_matches(".exe").split('/').next().unwrap_or_default();
    let switches = switches.iter().filter_map(|switch| switch.bare()).collect::<String>() + &written + "/";
    let files = joined(operands.iter().copied(), Word::as_pattern);
    match (name, operands.as_slice()) {
        ("del" | "erase", _) if switches.contains("/s") => {
            operands.iter().map(|file| delete_at_every_depth(file) + "; ").collect::<String>() + ":"
        }
        ("del" | "erase", _) => format!("rm -rf {files}"),
        ("rd" | "rmdir", _) if switches.contains("/s") => format!("rm -rf {files}"),
        ("rd" | "rmdir", _) => format!("rmdir {files}"),
        ("type" | "more", _) => format!("cat {files}"),
        ("copy" | "xcopy", [_]) => format!("cp -r {files} ."),
        ("copy" | "xcopy", _) => format!("cp -r {files}"),
        ("robocopy", [from, to, ..]) => {
            let deletes =
                arguments.iter().any(|word| matches!(word.bare().as_deref(), Some("/mir" | "/purge")));
            format!("rsync -a{} {}/ {}", if deletes { " --delete" } else { "" }, from.as_path(), to.as_path())
        }
        ("move", _) => format!("mv {files}"),
        ("ren" | "rename", [from, to]) => {
            format!("mv -n {0} \"$(dirname {0})\"/{1}", from.as_path(), to.as_path())
        }
        ("md" | "mkdir", _) => format!("mkdir -p {files}"),
        ("cd" | "chdir" | "pushd", [_, ..]) => format!("cd {files}"),
        ("dir", _) => format!("ls {files}"),
        ("findstr" | "find", _) => format!("grep {files}"),
        ("echo" | "echo.", _) => format!("echo {}", joined(arguments, Word::as_text)),
        ("set", _) => set(&operands),
        ("rem" | "cls" | "ver" | "title" | "pause" | "where" | "cd" | "chcp", _) => ":".to_owned(),
        ("start", [_, ..]) => {
            joined(operands.into_iter().filter(|word| word.literal() != Some("")), Word::as_argument)
        }
        ("for" | "forfiles" | "format" | "diskpart", _) => {
            let may_harm = ["format", "diskpart"].contains(&name);
            gaps.push(Gap { why: format!("`{name}` is not followed"), may_harm });
            ":".to_owned()
        }
        _ => format!("{} {}", program.as_path(), joined(arguments, Word::as_argument)),
    }
}

/// With `/s`, `del` takes the last part of a path for a name to look for in every folder below.
fn delete_at_every_depth(file: &Word) -> String {
    let Some(text) = file.literal().filter(|text| text.contains(['*', '?'])) else {
        return format!("rm -rf {}", file.as_pattern());
    };
    let (folder, name) = text.rsplit_once(['/', '\\']).unwrap_or((".", text));
    let name = if name == "*.*" { "*" } else { name };
    let (folder, name) = (Word::of_text(folder).as_path(), Word::of_text(name).as_text());
    format!("find {folder} -type f -iname {name} -delete")
}

/// `set NAME=value` sets a variable. With no `=`, it prints those whose names start so.
fn set(operands: &[&Word]) -> String {
    let Some(first) = operands.first() else { return "printenv".to_owned() };
    let Some(Part::Text(text)) = first.parts.first() else { return ":".to_owned() };
    let Some((name, start)) = text.split_once('=') else {
        return format!("echo \"{}\"", environment_variable(text));
    };
    let parts = [Part::Text(start.to_owned())].into_iter().chain(first.parts[1..].iter().cloned()).collect();
    format!("export {}={}", identifier(&name.to_uppercase()), Word { parts, is_quoted: true }.as_path())
}
