//! The library calls that build paths and strings.

use super::expression::{Items, combined};
use super::{Script, Thing};
use crate::reader::{Reader, tidy, with_holes};
use crate::value::{HOLE, Value};
use crate::wildcard;

pub(super) fn joined(folder: &Value, name: &Value) -> Value {
    if name.text.starts_with('/') { name.clone() } else { Value::join([folder, name], "/") }
}

pub(super) fn parent(path: &Thing) -> Thing {
    mapped(path, |text| match text.trim_end_matches('/').rsplit_once('/') {
        _ if text.starts_with(HOLE) => HOLE.into(),
        Some((folder, _)) => if folder.is_empty() { "/" } else { folder }.to_owned(),
        None => ".".to_owned(),
    })
}

/// Puts `arguments` in place of each `mark` in turn.
pub(super) fn formatted(reader: &mut Reader, template: &Thing, mark: &str, arguments: &[Value]) -> Thing {
    let fill = |so_far: Value, argument: &Value| {
        let mut filled = reader.filled(&so_far, mark, &argument.text, 1);
        filled.absorb(argument);
        filled
    };
    Thing::of(arguments.iter().take(16).fold(template.texts().swap_remove(0), fill))
}

fn mapped(thing: &Thing, change: impl Fn(&str) -> String) -> Thing {
    Thing {
        values: thing.texts().iter().map(|value| value.with_text(change(&value.text))).collect(),
        ..Thing::default()
    }
}

fn swept(thing: Thing) -> Thing {
    Thing {
        values: thing.values.into_iter().map(|value| Value { swept: true, ..value }).collect(),
        ..Thing::default()
    }
}

impl Script<'_, '_, '_> {
    /// The value of a call that only builds a path or a string. `subject` is its receiver or first argument.
    pub(super) fn build(&mut self, function: &str, receiver: &Thing, items: &Items) -> Option<Thing> {
        let is_method = receiver.values.iter().any(|value| value.text.chars().any(|letter| letter != HOLE));
        let subject = if is_method || items.positional.is_empty() { receiver.clone() } else { items.at(0) };
        let home = self.environment_variable("HOME");
        let join_all = |start: Option<&Thing>| {
            let mut parts = start.into_iter().chain(&items.positional);
            let first = parts.next().cloned().unwrap_or_else(|| Thing::of("."));
            Thing { name: String::new(), ..parts.fold(first, |path, name| combined(&path, name, joined)) }
        };
        Some(match function {
            "require" | "import" | "__import__" => Thing {
                name: items.at(0).texts()[0].text.replace("node:", "").replace('/', "."),
                ..Thing::default()
            },
            "home" | "homedir" => home,
            "getcwd" | "cwd" => Thing::of(self.process.shell.folder.as_ref()),
            "mkdtemp" | "mkdtempSync" | "mkstemp" | "TemporaryDirectory" | "NamedTemporaryFile" => {
                Thing::of(format!("/tmp/tmp.XXXXXXXX{}", self.process.reader.temporary_names()))
            }
            "gettempdir" | "tmpdir" => Thing::of("/tmp"),
            "getenv" => self.environment_variable(&items.at(0).texts()[0].text),
            "get" if receiver.name == "os.environ" => self.environment_variable(&items.at(0).texts()[0].text),
            "expanduser" | "expandvars" => {
                mapped(&subject, |text| match text.strip_prefix('~').or_else(|| text.strip_prefix("$HOME")) {
                    Some(below) => format!("{}{below}", home.texts()[0].text),
                    None => text.to_owned(),
                })
            }
            "join" if is_method && items.at(0).is_list => {
                let (pieces, separator) = (items.at(0).values, receiver.texts().swap_remove(0).text);
                let fits = self.process.reader.affords(pieces.len() * separator.len());
                Thing::of(Value::join(&pieces, if fits { &separator } else { "" }))
            }
            "join" | "resolve"
                if receiver.name.ends_with("path")
                    || receiver.name.is_empty() && receiver.values.is_empty() =>
            {
                join_all(None)
            }
            "Path" | "PurePath" => join_all(None),
            "joinpath" => join_all(Some(receiver)),
            "dirname" => parent(&subject),
            "abspath" | "realpath" | "resolve" | "absolute" => {
                mapped(&subject, |text| tidy(&self.process.shell.absolute(text)))
            }
            "str" | "String" | "list" | "sorted" | "normpath" | "strip" | "trim" | "quote" | "as_posix" => {
                Thing { name: String::new(), ..subject }
            }
            "format" => formatted(
                self.process.reader,
                receiver,
                "{}",
                &items.all().flat_map(Thing::texts).collect::<Vec<_>>(),
            ),
            "split" if is_method && items.positional.is_empty() => {
                let words = |value: &Value| {
                    value.text.split_whitespace().map(|word| value.with_text(word)).collect::<Vec<_>>()
                };
                // Each word takes more room than its letters.
                let fits = self.process.reader.affords(Value::size_of(&receiver.values) * size_of::<Value>());
                Thing {
                    values: receiver.values.iter().filter(|_| fits).flat_map(words).collect(),
                    is_list: true,
                    ..Thing::default()
                }
            }
            "glob" | "iglob" | "globSync" | "rglob" => {
                let pattern = mapped(&items.at(0), |text| {
                    format!("{}{text}", if function == "rglob" { "*/" } else { "" })
                });
                let pattern = if is_method {
                    combined(&mapped(receiver, wildcard::escape), &pattern, joined)
                } else {
                    pattern
                };
                swept(mapped(&pattern, with_holes))
            }
            "iterdir" | "walk" | "scandir" => swept(mapped(&subject, |folder| format!("{folder}/{HOLE}"))),
            "listdir" | "readdirSync" => swept(Thing::of(format!("./{HOLE}"))),
            _ => return None,
        })
    }
}
