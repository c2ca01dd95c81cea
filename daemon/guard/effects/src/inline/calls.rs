//! Finds out what a call is, and reads those that belong to the language or destroy data.

use std::ops::Range;

use super::symbolic::{Kind, Symbolic};
use super::{Flow, Script};
use crate::queries::Language;
use crate::value::{HOLE, SourceKind, Value};
use crate::{Effect, Resource, WriteMode, destruction};

const QUERYING: &str =
    "execute executescript exec_driver_sql query exec run raw text sql unsafe $executeRaw $executeRawUnsafe";
/// How much of a call's source text is looked at.
const SOURCE_LIMIT: usize = 1000;
/// The effort of looking up a library call.
const LIBRARY_CALL_COST: usize = 200;

/// A call, with its arguments evaluated.
#[derive(Clone, Default)]
pub(super) struct Call {
    /// The dotted name of what is called, which is `owner.function`.
    pub(super) name: String,
    pub(super) owner: String,
    pub(super) function: String,
    pub(super) is_method: bool,
    pub(super) receiver: Symbolic,
    pub(super) positional: Vec<Symbolic>,
    pub(super) named: Vec<(String, Symbolic)>,
    /// The byte ranges in the code of what is called, and of the arguments.
    pub(super) places: [Range<usize>; 2],
}

impl Call {
    pub(super) fn of(callee: &Symbolic, receiver: Symbolic, method: Option<&str>) -> Self {
        let (owner, function) = callee.name.rsplit_once('.').unwrap_or(("", &callee.name));
        // Only a built-in function has no owner.
        let owner = if owner.is_empty() && method.is_some() { "?" } else { owner };
        let (owner, function) = (owner.to_owned(), method.unwrap_or(function).to_owned());
        let name = callee.name.clone();
        Self { name, owner, function, is_method: method.is_some(), receiver, ..Self::default() }
    }

    pub(super) fn at(&self, position: usize) -> Symbolic {
        self.positional.get(position).cloned().unwrap_or_default()
    }

    pub(super) fn named(&self, name: &str) -> Option<&Symbolic> {
        self.named.iter().find(|(key, _)| key == name).map(|(_, val)| val)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Symbolic> {
        self.positional.iter().chain(self.named.iter().map(|(_, val)| val))
    }
}

impl Script<'_, '_, '_> {
    pub(super) fn call(&mut self, callee: &Symbolic, call: &Call) -> Symbolic {
        let is_super = |script: &Self| {
            script.heap.get(script.frame.scope, "super").is_some_and(|base| base.kind == callee.kind)
        };
        match &callee.kind {
            // An argument has ended the program, or raised an error.
            _ if self.flow >= Flow::Raise => Symbolic::default(),
            Kind::Function(closure) => self.call_function(closure, call),
            Kind::Class(base) if callee.name.is_empty() && is_super(self) => self.call_super(*base, call),
            Kind::Class(class) => self.instantiate(*class, &callee.name, call),
            _ => self.library_call(call),
        }
    }

    /// A keyword argument, or a field of an object among the arguments.
    pub(super) fn setting(&self, call: &Call, name: &str) -> Option<Symbolic> {
        let field =
            |val: &Symbolic| if let Kind::Object(id) = val.kind { self.heap.get(id, name) } else { None };
        call.named(name).cloned().or_else(|| call.positional.iter().rev().find_map(field))
    }

    fn library_call(&mut self, call: &Call) -> Symbolic {
        self.spend(LIBRARY_CALL_COST);
        let known = [
            Self::secret_call,
            Self::language_call,
            Self::option_call,
            Self::collection_call,
            Self::string_call,
            Self::path_call,
            Self::file_call,
            Self::process_call,
            Self::network_call,
        ];
        if let Some(result) = known.into_iter().find_map(|read| read(self, call)) {
            return result;
        }
        self.note_destruction(call);
        self.note_exposure(call);
        self.call_back(call);
        Symbolic { name: format!("{}()", call.name), ..self.made_from(call.all().chain([&call.receiver])) }
    }

    /// The calls that belong to the language itself.
    fn language_call(&mut self, call: &Call) -> Option<Symbolic> {
        let first = call.at(0);
        match (call.owner.as_str(), call.function.as_str()) {
            ("", "require" | "import" | "__import__") | ("importlib", "import_module") => {
                let module = self.module_named(&first.text().text, None);
                return Some(self.imported(module));
            }
            (_, "createRequire") => return Some(Symbolic::named("require")),
            (_, "promisify") => return Some(first),
            ("", "getattr") => return Some(self.member(&first, call.at(1).known()?)),
            ("os", "getenv") | ("os.environ" | "Deno.env", "get") => {
                let value = self.environment_variable(&first.text().text);
                return Some(match call.positional.get(1) {
                    Some(default) if value.kind == Kind::Nothing => default.clone(),
                    Some(default) if !value.has_text() => self.either(default.clone(), value),
                    _ => value,
                });
            }
            ("sys.path", "insert" | "append") => {
                let folder =
                    call.positional.last()?.known().map(|folder| self.process.shell.absolute(folder));
                self.modules.search_path.extend(folder.filter(|_| self.modules.search_path.len() < 16));
            }
            ("sys" | "process" | "Deno" | "", "exit") | ("os", "_exit") => self.leave(Flow::Exit),
            ("", "print") if call.named("file").is_some_and(|file| file.kind == Kind::File) => {
                self.write(
                    call.named("file")?,
                    WriteMode::Append,
                    &Symbolic::of(self.data(&call.positional)),
                );
            }
            (_, "print" | "pprint") | ("console", _) => self.print(call, "\n"),
            (_, "log" | "error" | "table" | "dir") if !self.is_stored() => self.print(call, "\n"),
            (owner, "write" | "dump") if owner.contains(".std") || call.at(1).name.contains(".std") => {
                self.print(call, "")
            }
            ("", "exec" | "eval" | "Function") if !call.is_method => self.evaluate_text(&first.text()),
            ("runpy", "run_path") => {
                let code = self.process.content(&first.text());
                self.evaluate_text(&code);
            }
            (_, "keys" | "bool" | "sha256" | "md5")
                if !matches!(call.receiver.kind, Kind::Object(_)) && call.owner != "Object" =>
            {
                return Some(Symbolic::of(self.data(call.all().chain([&call.receiver])).digested()));
            }
            (_, "b64decode" | "atob" | "fromhex") => {
                let decoded = Symbolic::of(self.process.output_of(SourceKind::Decoded));
                return Some(self.made_from([&first, &decoded]));
            }
            _ => return None,
        }
        Some(Symbolic::default())
    }

    fn print(&mut self, call: &Call, end: &str) {
        let text_of = |val: &Symbolic| self.data([val]).with_text(val.text().text);
        let line = Value::join(&call.positional.iter().map(text_of).collect::<Vec<_>>(), " ");
        let is_error =
            call.function == "error" || call.owner.ends_with("stderr") || call.named("file").is_some();
        if is_error {
            self.printed.absorb(&line);
        } else {
            self.printed.append(&line.with_text(line.text.clone() + end));
        }
    }

    fn evaluate_text(&mut self, code: &Value) {
        self.process.reader.note_code(code);
        let stored = self.process.reader.stored_code(code);
        let text = stored.as_ref().unwrap_or(&code.text);
        // A file may evaluate itself.
        if !text.chars().eq([HOLE]) && **text != *self.code() {
            self.deeper(|script| script.run_text(text, stored.is_some()));
        }
    }

    fn note_destruction(&mut self, call: &Call) {
        let code = self.code();
        let [callee, arguments] = call.places.clone().map(|place| code.get(place).unwrap_or_default());
        let arguments = &arguments[..arguments.floor_char_boundary(SOURCE_LIMIT)];
        let is_query = destruction::among(QUERYING, &call.function);
        let mut queries = call.at(0).values.into_iter().filter(|_| is_query);
        let is_other_spelling = callee != call.name && callee.len() <= SOURCE_LIMIT;
        let found = queries
            .find_map(|query| Some((Resource::Database, Language::Sql.destruction_in(&query.text)?)))
            .or_else(|| destruction::in_sdk_call(&call.name, arguments))
            .or_else(|| is_other_spelling.then(|| destruction::in_sdk_call(callee, arguments))?);
        self.destroys(found);
    }

    pub(super) fn destroys(&mut self, found: Option<(Resource, String)>) {
        let Some((resource, what)) = found else { return };
        if !(self.uses_memory_database && resource == Resource::Database) {
            self.process.emit(Effect::Destroy { resource, what: what.replace(HOLE, "…") });
        }
    }
}
