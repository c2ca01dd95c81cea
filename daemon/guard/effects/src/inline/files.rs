//! The library calls that read, write, move and delete files.

use super::Script;
use super::calls::Call;
use super::symbolic::{Kind, Symbolic};
use crate::WriteMode;
use crate::destruction::among;
use crate::reader::with_holes;
use crate::value::{HOLE, Value};

/// The modules whose functions take a path first, as the built-in functions do.
const FILE_LIBRARIES: &str =
    "os shutil io codecs fs promises fsp fs-extra graceful-fs Deno Bun rimraf shelljs";
/// The methods with which data libraries save to the path that they are given.
const SAVERS: [&str; 6] = ["to_csv", "to_json", "to_parquet", "to_excel", "to_pickle", "savefig"];

impl Script<'_, '_, '_> {
    pub(super) fn file_call(&mut self, call: &Call) -> Option<Symbolic> {
        let library = call.owner.rsplit('.').next()?;
        let is_library = (library.is_empty() || among(FILE_LIBRARIES, library)) && !call.receiver.has_text();
        let first = call.positional.first().or_else(|| call.named("file")).or_else(|| call.named("path"));
        let first = first.cloned().unwrap_or_default();
        let (path, next) = if is_library { (first, call.at(1)) } else { (call.receiver.clone(), first) };
        let data = Symbolic::of(if next.values.len() == 1 { next.text() } else { self.data([&next]) });
        let is_on_path = is_library || path.kind == Kind::Path;
        match call.function.trim_end_matches("Sync") {
            "rimraf" | "sync" | "del" | "deleteAsync" | "delete" | "trash"
                if ["rimraf", "del", "trash"].contains(&call.name.split('.').next()?) =>
            {
                self.delete_matches(&[call.at(0)]);
            }
            "rm" if library == "shelljs" => self.delete_matches(&call.positional),
            "remove" | "rm" if !is_library || library.is_empty() && call.function == "remove" => return None,
            "rmdir" if self.setting(call, "recursive").is_none() => {}
            "rmtree" | "remove" | "unlink" | "rm" | "rmdir" | "rimraf" | "emptyDir" => self.delete(&path),
            "open" if is_on_path || !self.is_stored() && call.positional.len() < 2 => {
                return Some(self.open(&path, call.named("mode").unwrap_or(&next)));
            }
            "write" | "writelines" | "end" if path.kind == Kind::File => {
                self.write(&path, WriteMode::Append, &data)
            }
            "read_text" | "read_bytes" | "readFile" | "readTextFile" | "createReadStream" | "readJson" => {
                return Some(self.read_files(&path));
            }
            "file" if library == "Bun" => return Some(self.read_files(&path)),
            "dotenv_values" if call.positional.is_empty() => {
                return Some(self.read_files(&Symbolic::of(".env")));
            }
            "dotenv_values" => return Some(self.read_files(&call.at(0))),
            "truncate" if is_library => self.write(&path, WriteMode::Replace, &Symbolic::of("")),
            "createWriteStream" => {
                let mode = self.setting(call, "flags").unwrap_or_else(|| Symbolic::of("w"));
                return Some(self.open(&path, &mode));
            }
            "write" if library != "Bun" => return None,
            "write_text" | "write_bytes" | "writeFile" | "writeTextFile" | "writeJson" | "outputFile"
            | "write" => {
                let mode = self.setting(call, "flag").map_or(Some(WriteMode::Replace), |flag| mode_of(&flag));
                self.write(&path, mode.unwrap_or(WriteMode::Replace), &data);
            }
            saver if SAVERS.contains(&saver) && call.at(0).has_text() => {
                let mode = call.named("mode").and_then(mode_of).unwrap_or(WriteMode::Replace);
                self.write(&call.at(0), mode, &self.made_from([&call.receiver]));
            }
            "read_csv" | "read_json" | "read_parquet" | "read_excel" | "read_pickle"
                if !call.at(0).text().text.contains("://") =>
            {
                return Some(self.read_files(&call.at(0)));
            }
            "connect" if library == "sqlite3" => {
                self.uses_memory_database |= call.at(0).known() == Some(":memory:");
                if !self.uses_memory_database {
                    self.write(&call.at(0), WriteMode::Metadata, &Symbolic::default());
                }
                return None;
            }
            "appendFile" => self.write(&path, WriteMode::Append, &data),
            "chdir" => self.process.shell = self.process.shell.moved_to(&call.at(0).text().text),
            "move" | "rename" | "replace" if is_on_path && !next.values.is_empty() => {
                self.transfer("mv", &path, &next)
            }
            "copy" | "copy2" | "copyfile" | "copyFile" | "copytree" | "cp"
                if is_library && !next.values.is_empty() =>
            {
                self.transfer("cp", &path, &next);
            }
            _ => return None,
        }
        self.call_back(call);
        Some(Symbolic::default())
    }

    /// The paths in a value that count against the call. In one of the project's own scripts, only the certain ones do.
    fn judged_paths(&self, val: &Symbolic) -> Vec<Value> {
        let mut paths = val.texts();
        if self.is_stored() {
            paths.retain(|path| if path.swept { !self.is_filtered } else { path.known().is_some() });
        }
        paths
    }

    fn delete(&mut self, paths: &Symbolic) {
        for path in self.judged_paths(paths) {
            self.process.delete(&path);
        }
    }

    /// Reads a deletion by one of the libraries that take patterns, or lists of them.
    fn delete_matches(&mut self, arguments: &[Symbolic]) {
        let mut patterns = Vec::new();
        for argument in arguments {
            let is_list = matches!(argument.kind, Kind::List(_));
            let items = if is_list { self.items_of(argument) } else { vec![argument.clone()] };
            patterns.extend(items.iter().flat_map(|item| self.judged_paths(item)));
        }
        let has_exceptions = patterns.iter().any(|pattern| pattern.text.starts_with('!'));
        for pattern in patterns.iter().filter(|pattern| !pattern.text.starts_with(['-', '!'])) {
            if !crate::wildcard::has_wildcard(&pattern.text) {
                self.process.delete(pattern);
            } else if !(has_exceptions && self.is_stored()) {
                let found = self.process.reader.glob(&pattern.text, &self.process.shell);
                for path in found.unwrap_or_else(|| vec![with_holes(&pattern.text)]) {
                    self.process.delete(&Value::swept(path));
                }
            }
        }
    }

    fn open(&mut self, path: &Symbolic, mode: &Symbolic) -> Symbolic {
        let Some(mode) = mode_of(mode) else { return self.read_files(path) };
        // The file is emptied now, before anything that is written to it has been worked out.
        self.write(path, mode, &Symbolic::default());
        if mode == WriteMode::Edit {
            self.read_files(path);
        }
        path.clone().with_kind(Kind::File)
    }

    fn read_files(&mut self, paths: &Symbolic) -> Symbolic {
        let named: Vec<_> =
            self.judged_paths(paths).into_iter().filter(|path| !path.text.starts_with(HOLE)).collect();
        let content = if named.is_empty() { Value::unknown() } else { self.process.contents(&named) };
        let places: Vec<_> = named.iter().map(|path| self.place_of(path)).collect();
        self.files_read.extend(places);
        // A script may pick among the files of a listing by their content, so that content counts as swept too.
        Symbolic::of(Value { swept: paths.is_swept(), ..content.blurred() })
    }

    fn place_of(&self, path: &Value) -> String {
        crate::reader::tidy(&self.process.shell.absolute(&path.text))
    }

    /// Notes a write. A file that the script has read before is being edited, however the new text was made.
    pub(super) fn write(&mut self, paths: &Symbolic, mode: WriteMode, data: &Symbolic) {
        let content = Value { swept: false, ..data.text() };
        for path in self.judged_paths(paths) {
            let is_emptied = data.known() == Some("");
            let keeps_content = mode == WriteMode::Replace
                && !is_emptied
                && (self.files_read.contains(&self.place_of(&path)) || self.is_own_output(&path));
            if !path.text.starts_with(HOLE) && (path.known().is_some() || !self.is_stored()) {
                self.process.write(&path, if keeps_content { WriteMode::Edit } else { mode }, &content);
            }
        }
    }

    fn transfer(&mut self, program: &str, sources: &Symbolic, destination: &Symbolic) {
        let Some(destination) = self.judged_paths(destination).into_iter().next() else { return };
        if self.is_stored() && destination.known().is_none() {
            return;
        }
        // A new text is often written beside the old, and then moved over it.
        if self.files_read.contains(&self.place_of(&destination)) || self.is_own_output(&destination) {
            let content = self.read_files(sources).text();
            return self.process.write(&destination, WriteMode::Edit, &content);
        }
        for source in self.judged_paths(sources).into_iter().filter(|source| !source.text.starts_with(HOLE)) {
            let words = [program.into(), "--".into(), source, destination.clone()];
            self.process.start_here(&words);
        }
    }
}

/// How a file is written when it is opened in this mode. `None` when it is only read.
fn mode_of(mode: &Symbolic) -> Option<WriteMode> {
    use WriteMode::{Append, Create, Edit, Replace};
    let modes = [('x', Create), ('w', Replace), ('a', Append), ('+', Edit)];
    modes.into_iter().find(|(letter, _)| mode.text().text.contains(*letter)).map(|(_, mode)| mode)
}
