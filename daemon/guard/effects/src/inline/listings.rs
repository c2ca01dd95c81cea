//! The library calls that list folders and test files.

use std::path::Path;

use super::Script;
use super::calls::Call;
use super::paths::joined;
use super::symbolic::{Kind, Symbolic};
use crate::reader::with_holes;
use crate::value::{HOLE, Value};
use crate::{Entry, wildcard};

/// A folder with more entries than this is known only as a whole.
const LISTING_LIMIT: usize = 200;
/// The effort of one question to the disk.
const DISK_COST: usize = 1000;

fn swept(text: String, kind: Kind) -> Symbolic {
    Symbolic::of(Value::swept(text)).with_kind(kind)
}

impl Script<'_, '_, '_> {
    pub(super) fn disk_call(&mut self, call: &Call, subject: &Symbolic, is_method: bool) -> Option<Symbolic> {
        let function = call.function.trim_end_matches("Sync");
        let is_glob_library =
            ["glob", "fast-glob", "globby", "tinyglobby"].contains(&call.name.split('.').next()?);
        Some(match function {
            "glob" | "rglob" if is_method => {
                let depth = if function == "rglob" { "**/" } else { "" };
                let pattern = call.at(0).mapped(|text| format!("{depth}{text}"));
                self.matches(&subject.mapped(wildcard::escape).combined(&pattern, joined), Kind::Path)
            }
            "glob" | "iglob"
                if call.receiver.kind == Kind::Text
                    && !call.receiver.values.is_empty()
                    && !is_glob_library
                    && !call.owner.starts_with("fs") =>
            {
                return None;
            }
            _ if function == "glob" || is_glob_library && function != "escape" => self.glob_call(call),
            "iterdir" | "scandir" | "readDir" => self.listing(subject, true),
            "readdir" if self.setting(call, "recursive").is_some() => Symbolic::default(),
            "listdir" | "readdir" => {
                let folder = if call.positional.is_empty() { Symbolic::of(".") } else { subject.clone() };
                self.listing(&folder, self.setting(call, "withFileTypes").is_some())
            }
            "walk" if call.owner == "os" || is_method => {
                let names = self.open_list([swept(format!("./{HOLE}"), Kind::Text)]);
                let folder =
                    subject.mapped(|folder| format!("{folder}/{HOLE}")).with_kind(subject.kind.clone());
                let level = self.list([folder, names.clone(), names]);
                self.open_list([level])
            }
            "stat" | "lstat" if !self.is_python() && subject.has_text() => {
                subject.clone().with_kind(Kind::Path)
            }
            "exists" | "pathExists" | "isdir" | "is_dir" | "isDirectory" | "isfile" | "is_file"
            | "isFile" => {
                self.spend(DISK_COST);
                let path = subject.known().filter(|_| self.process.shell.machine.is_none());
                let path = path.map(|path| self.process.shell.absolute(path));
                let entry = path.map(|path| self.process.reader.disk.entry(Path::new(&path)));
                let test = function.to_lowercase();
                // A missing path is left undecided, since the script may yet make it.
                match entry {
                    Some(Entry::Folder) => Kind::Truth(!test.ends_with("file")).into(),
                    Some(Entry::File { .. }) => Kind::Truth(!test.contains("dir")).into(),
                    _ => Symbolic::default(),
                }
            }
            "islink" | "is_symlink" | "isSymbolicLink" => Symbolic::default(),
            _ => return None,
        })
    }

    fn glob_call(&mut self, call: &Call) -> Symbolic {
        let first = call.at(0);
        let patterns = if matches!(first.kind, Kind::List(_)) { self.items_of(&first) } else { vec![first] };
        let has_exceptions = self.setting(call, "ignore").is_some()
            || patterns.iter().any(|pattern| pattern.text().text.starts_with('!'));
        let folder = self.setting(call, "cwd").or_else(|| self.setting(call, "root_dir"));
        if has_exceptions && self.is_stored() || folder.is_some() {
            return Symbolic::default();
        }
        let values = patterns.iter().flat_map(Symbolic::texts).collect();
        self.matches(&Symbolic { values, ..Symbolic::default() }, Kind::Text)
    }

    fn matches(&mut self, patterns: &Symbolic, kind: Kind) -> Symbolic {
        let mut paths = Vec::new();
        for pattern in patterns.texts() {
            self.spend(DISK_COST);
            if self.is_spent || pattern.text.contains(HOLE) && self.is_stored() {
                paths.push(Symbolic::default());
                continue;
            }
            let found = self.process.reader.glob(&pattern.text, &self.process.shell);
            let found = found.unwrap_or_else(|| vec![with_holes(&pattern.text)]);
            paths.extend(found.into_iter().map(|path| swept(path, kind.clone())));
        }
        self.open_list(paths)
    }

    /// What is in a folder: the whole paths, or only the names.
    pub(super) fn listing(&mut self, folder: &Symbolic, as_paths: bool) -> Symbolic {
        self.spend(DISK_COST);
        let shell = &self.process.shell;
        let path = folder.known().filter(|_| shell.machine.is_none()).map(|folder| shell.absolute(folder));
        let names =
            path.filter(|path| !path.contains(HOLE)).and_then(|path| self.process.reader.names_in(&path));
        self.spend(names.as_ref().map_or(0, Vec::len) * super::EXPRESSION_COST);
        let names = match names {
            Some(names) if names.len() <= LISTING_LIMIT => names,
            _ if self.is_stored() && folder.text().known().is_none() => return Symbolic::default(),
            _ => vec![format!("./{HOLE}")],
        };
        let entry = |name| match swept(name, Kind::Text) {
            name if as_paths => folder.combined(&name, joined).with_kind(Kind::Path),
            name => name,
        };
        self.open_list(names.into_iter().map(entry))
    }
}
