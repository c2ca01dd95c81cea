//! The library calls that build paths.

use super::Script;
use super::calls::Call;
use super::symbolic::{Kind, Object, Symbolic};
use crate::reader::tidy;
use crate::value::{HOLE, Value};

const PARENTS_KEPT: usize = 8;

pub(super) fn joined(folder: &Value, name: &Value) -> Value {
    if name.text.starts_with('/') || folder.text.is_empty() {
        name.clone()
    } else {
        Value::join([folder, name], "/")
    }
}

fn parent(text: &str) -> String {
    match text.trim_end_matches('/').rsplit_once('/') {
        _ if text.starts_with(HOLE) => HOLE.into(),
        Some((folder, _)) => if folder.is_empty() { "/" } else { folder }.to_owned(),
        None => ".".to_owned(),
    }
}

fn without_scheme(address: &str) -> String {
    address.trim_start_matches("file://").to_owned()
}

fn file_name(text: &str) -> &str {
    text.trim_end_matches('/').rsplit('/').next().unwrap_or(text)
}

/// The path without its extension, and the extension with its dot.
fn split_extension(text: &str) -> (&str, &str) {
    let name = file_name(text);
    match name.rfind('.').filter(|&dot| dot > 0 && text.ends_with(name)) {
        Some(dot) => text.split_at(text.len() - name.len() + dot),
        None if name.contains(HOLE) => (text, "\u{fffc}"),
        None => (text, ""),
    }
}

/// A member of a `Path`, or of an entry of a listing.
pub(super) fn part(path: &Symbolic, name: &str) -> Option<Symbolic> {
    Some(match name {
        "parent" => path.mapped(parent).with_kind(Kind::Path),
        "name" => path.mapped(|text| file_name(text).to_owned()),
        "stem" => path.mapped(|text| split_extension(file_name(text)).0.to_owned()),
        "suffix" => path.mapped(|text| split_extension(text).1.to_owned()),
        "path" | "pathname" => path.clone().with_kind(Kind::Text),
        _ => return None,
    })
}

impl Script<'_, '_, '_> {
    /// The value of Python's `path.parents`.
    pub(super) fn parents(&mut self, path: &Symbolic) -> Symbolic {
        let parents = std::iter::successors(part(path, "parent"), |folder| part(folder, "parent"));
        self.open_list(parents.take(PARENTS_KEPT))
    }

    /// The value of a call that only builds a path or looks at the disk.
    pub(super) fn path_call(&mut self, call: &Call) -> Option<Symbolic> {
        let is_method = call.receiver.kind == Kind::Path || call.receiver.has_text();
        let subject = if is_method { call.receiver.clone() } else { call.at(0) };
        let is_path_library =
            call.owner.ends_with("path") || call.owner.ends_with("posix") || call.owner == "pathe";
        let kind = if is_method || call.owner.ends_with("Path") { Kind::Path } else { Kind::Text };
        let path = match call.function.trim_end_matches("Sync") {
            "home" | "homedir" => self.environment_variable("HOME"),
            "getcwd" | "cwd" => Symbolic::of(self.process.shell.folder.as_ref()),
            "mkdtemp" | "mkstemp" | "mktemp" | "TemporaryDirectory" | "NamedTemporaryFile"
            | "makeTempDir" => {
                let path =
                    Symbolic::of(format!("/tmp/tmp.XXXXXXXX{}", self.process.reader.temporary_names()));
                match call.function.as_str() {
                    // It gives a file descriptor as well.
                    "mkstemp" => return Some(self.list([Symbolic::number(3), path])),
                    "NamedTemporaryFile" => {
                        let fields = [("name".to_owned(), path)].into();
                        let file = Object { fields, is_open: true, ..Object::default() };
                        return Some(Kind::Object(self.heap.add(file)).into());
                    }
                    _ => path,
                }
            }
            "gettempdir" | "tmpdir" => Symbolic::of("/tmp"),
            "expanduser" | "expandvars" => {
                let home = self.environment_variable("HOME").text().text;
                subject.mapped(|text| match text.strip_prefix('~').or_else(|| text.strip_prefix("$HOME")) {
                    Some(below) => format!("{home}{below}"),
                    None => text.to_owned(),
                })
            }
            "Path" | "PurePath" | "PosixPath" => {
                return Some(self.join_all(None, call).with_kind(Kind::Path));
            }
            "joinpath" => return Some(self.join_all(Some(&call.receiver), call).with_kind(Kind::Path)),
            "join" if is_path_library && !self.is_python() => {
                let join = |folder: &Value, name: &Value| Value::join([folder, name], "/");
                let path =
                    call.positional.iter().skip(1).fold(subject, |path, name| path.combined(name, join));
                path.mapped(|text| if text.starts_with('/') { tidy(text) } else { text.to_owned() })
            }
            "join" if is_path_library => self.join_all(None, call),
            "resolve" if is_path_library => {
                self.join_all(None, call).mapped(|text| tidy(&self.process.shell.absolute(text)))
            }
            "abspath" | "realpath" | "resolve" | "absolute" if subject.has_text() => {
                subject.mapped(|text| tidy(&self.process.shell.absolute(text)))
            }
            "normpath" | "normalize" | "as_posix" | "toString" if subject.has_text() => {
                return Some(subject.with_kind(Kind::Text));
            }
            "dirname" => subject.mapped(parent),
            "basename" if call.positional.len() == 1 => return part(&subject, "name"),
            "extname" => return part(&subject, "suffix"),
            "splitext" => {
                let stem = subject.mapped(|text| split_extension(text).0.to_owned());
                return Some(self.list([stem, part(&subject, "suffix")?]));
            }
            "with_name" => subject.mapped(parent).combined(&call.at(0), joined),
            "with_suffix" => {
                self.concatenated(&subject.mapped(|text| split_extension(text).0.to_owned()), &call.at(0))
            }
            "fileURLToPath" | "fromFileUrl" => subject.mapped(without_scheme),
            "URL" if call.positional.last()?.text().text.starts_with("file://") => {
                let mut path = call.positional.last()?.mapped(without_scheme);
                if call.positional.len() > 1 {
                    path = path.mapped(parent).combined(&subject, joined);
                }
                return Some(path.mapped(tidy).with_kind(Kind::Path));
            }
            _ => return self.disk_call(call, &subject, is_method),
        };
        Some(path.with_kind(kind))
    }

    fn join_all(&mut self, start: Option<&Symbolic>, call: &Call) -> Symbolic {
        let mut parts = start.into_iter().chain(&call.positional);
        let mut path = parts.next().cloned().unwrap_or_else(|| Symbolic::of("."));
        for name in parts {
            path = path.combined(name, joined);
            if !self.process.reader.affords(Value::size_of(&path.values)) {
                return Symbolic::default();
            }
        }
        path
    }
}
