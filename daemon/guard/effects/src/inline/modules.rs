//! The script's own file, and the local modules that it imports.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::symbolic::{Id, Import, Kind, Object, Symbolic};
use super::syntax::{self, NESTING_LIMIT};
use super::{Flow, Frame, Program, Script};
use crate::Entry;
use crate::reader::{Process, tidy};
use crate::value::{HOLE, Value};

/// A module that is more imports than this away from the script is not read. It counts as a library, as a dependency
/// does.
const IMPORT_DISTANCE: usize = 3;
/// Once this many bytes of modules have been read, only those that the script imports itself are read.
const IMPORTED_BYTES: usize = 256 << 10;
/// Parsing a byte takes about as long as copying this many.
const PARSING_COST: usize = 3;
const JAVASCRIPT_ENDINGS: [&str; 8] = [".js", ".ts", ".mjs", ".mts", ".cjs", ".cts", ".jsx", ".tsx"];
/// A project's folder or file of the same name does not stand for these.
const STANDARD_MODULES: [&str; 9] =
    ["os", "sys", "shutil", "pathlib", "subprocess", "glob", "argparse", "json", "re"];

#[derive(Default)]
pub(super) struct Modules {
    all: Vec<Module>,
    by_file: HashMap<String, usize>,
    /// Where Python looks for a module.
    pub(super) search_path: Vec<String>,
}

struct Module {
    file: Option<String>,
    code: Rc<str>,
    scope: Id,
    is_stored: bool,
    distance: usize,
    /// The modules from which it imports every name, as with `from a import *`.
    stars: Vec<Symbolic>,
}

/// The file that `python -m NAME` runs, if it is in the project.
pub(crate) fn python_module(process: &Process, name: &str) -> Option<String> {
    let path = name.replace('.', "/");
    let files = ["", "src/"].map(|root| [format!("{root}{path}.py"), format!("{root}{path}/__main__.py")]);
    // Where the daemon may not look, the module may well be there.
    let is_hidden =
        |file: &str| process.reader.disk.entry(Path::new(&process.shell.absolute(file))) == Entry::Unreadable;
    files.into_iter().flatten().find(|file| process.reader.has_file(file, &process.shell) || is_hidden(file))
}

fn folder_of(file: &str) -> String {
    Path::new(file).parent().map_or_else(|| file.to_owned(), |folder| folder.to_string_lossy().into_owned())
}

impl Script<'_, '_, '_> {
    pub(super) fn run_main(&mut self, program: &Program) {
        let here = self.process.shell.folder.to_string();
        self.modules.search_path.extend(program.file.as_deref().map(folder_of));
        self.modules.search_path.extend([format!("{here}/src"), here]);
        self.modules.search_path.dedup();
        self.run_module(program.file.clone(), program.code, false, 0);
    }

    /// The code of the module that is being read.
    pub(super) fn code(&self) -> Rc<str> {
        self.modules.all[self.frame.module].code.clone()
    }

    pub(super) fn main_file(&self) -> Option<&str> {
        self.modules.all.first()?.file.as_deref()
    }

    /// Reads code that the script evaluates, in the scope that it has then.
    pub(super) fn run_text(&mut self, code: &str, is_stored: bool) {
        let outer = &self.modules.all[self.frame.module];
        let (file, distance, is_stored) = (outer.file.clone(), outer.distance, is_stored || outer.is_stored);
        let scope = self.frame.scope;
        self.run_body(Module { file, code: code.into(), scope, is_stored, distance, stars: Vec::new() });
    }

    fn run_module(&mut self, file: Option<String>, code: &str, is_stored: bool, distance: usize) -> usize {
        let (scope, number) = (self.heap.add_below(None), self.modules.all.len());
        let folder = file.as_deref().map_or_else(|| self.process.shell.folder.to_string(), folder_of);
        let own_file = file.as_ref().map(Symbolic::of).unwrap_or_default();
        if self.is_python() {
            self.heap.set(scope, "__file__", own_file);
            self.heap.set(scope, "__name__", Symbolic::of(if number == 0 { "__main__" } else { "module" }));
        } else {
            let exports: Symbolic = Kind::Object(self.heap.add_below(None)).into();
            let fields = [("exports".to_owned(), exports.clone())].into();
            let module = Kind::Object(self.heap.add(Object { fields, ..Object::default() })).into();
            self.heap.set(scope, "__filename", own_file);
            self.heap.set(scope, "__dirname", Symbolic::of(folder));
            self.heap.set(scope, "exports", exports);
            self.heap.set(scope, "module", module);
        }
        self.modules.by_file.extend(file.clone().map(|file| (file, number)));
        self.run_body(Module { file, code: code.into(), scope, is_stored, distance, stars: Vec::new() });
        number
    }

    fn run_body(&mut self, module: Module) {
        let (code, scope, number) = (module.code.clone(), module.scope, self.modules.all.len());
        self.modules.all.push(module);
        self.spend(PARSING_COST * code.len());
        if self.is_spent {
            return;
        }
        self.uses_memory_database |= number == 0 && code.contains(":memory:");
        let (block, is_too_deep) = syntax::parse(&code, self.dialect);
        if is_too_deep {
            self.process.reader.past_limit(&format!("its code is nested more than {NESTING_LIMIT} deep"), "");
        }
        self.in_frame(scope, number, |script| {
            for statement in block.chunks(1) {
                script.block(statement);
                // A `return` out here more likely belongs to a function that was not understood.
                if script.flow <= Flow::Return {
                    script.flow = Flow::Next;
                }
            }
        });
        self.flow = Flow::Next;
    }

    /// Reads code of `module` in `scope`, and returns its frame.
    pub(super) fn in_frame(&mut self, scope: Id, module: usize, read: impl FnOnce(&mut Self)) -> Frame {
        let outer = std::mem::replace(&mut self.frame, Frame { scope, module, ..Frame::default() });
        let enters_file = usize::from(self.modules.all[module].is_stored && !self.is_stored());
        self.process.reader.stored_depth += enters_file;
        read(self);
        self.process.reader.stored_depth -= enters_file;
        std::mem::replace(&mut self.frame, outer)
    }

    /// The value of a member of `import.meta`, or of `require.main`.
    pub(super) fn about_module(&mut self, name: &str) -> Option<Symbolic> {
        let module = &self.modules.all[self.frame.module];
        match name {
            "import.meta.url" => Some(Symbolic::of(format!("file://{}", module.file.as_ref()?))),
            "import.meta.filename" | "import.meta.path" => module.file.as_ref().map(Symbolic::of),
            "import.meta.dirname" | "import.meta.dir" => {
                module.file.as_deref().map(folder_of).map(Symbolic::of)
            }
            "import.meta.main" => Some(Kind::Truth(self.frame.module == 0).into()),
            "require.main" if self.frame.module == 0 => self.heap.get(module.scope, "module"),
            "require.main" => Some(Symbolic::from(Kind::Nothing)),
            _ => None,
        }
    }

    pub(super) fn import(&mut self, module: &str, member: Option<&str>, name: &str) {
        let mut val = self.module_named(module, member.filter(|member| *member != "*"));
        // The main script's imports are read at once, for what they do as they load. Their own imports are read only
        // when they are used.
        if self.frame.module == 0 {
            val = self.imported(val);
        }
        if name == "*" {
            self.modules.all[self.frame.module].stars.push(val);
        } else {
            self.heap.set(self.frame.scope, name, val);
        }
    }

    /// A module or a member of it: one in the project, which is not yet read, or else a library's.
    pub(super) fn module_named(&mut self, module: &str, member: Option<&str>) -> Symbolic {
        let library = module.trim_start_matches("node:").trim_start_matches("npm:").replace('/', ".");
        let name = match member {
            Some(member) if member != "default" => format!("{library}.{member}"),
            _ => library,
        };
        let distance = self.modules.all[self.frame.module].distance + 1;
        match (distance <= IMPORT_DISTANCE).then(|| self.file_of(module)).flatten() {
            Some(file) => {
                let import = Import { file, member: member.map(str::to_owned), distance };
                Symbolic { name, ..Kind::Import(Rc::new(import)).into() }
            }
            None => self.well_known(&name).unwrap_or_else(|| Symbolic::named(name)),
        }
    }

    fn file_of(&mut self, module: &str) -> Option<String> {
        const LOOK_UP_COST: usize = 2000;
        let own_file = self.modules.all[self.frame.module].file.as_deref();
        let folder = own_file.map_or_else(|| self.process.shell.folder.to_string(), folder_of);
        if module.contains(HOLE) || STANDARD_MODULES.contains(&module.split('.').next()?) {
            return None;
        }
        self.spend(LOOK_UP_COST);
        if self.is_python() {
            let below = module.trim_start_matches('.');
            let roots = match module.len() - below.len() {
                0 => self.modules.search_path.clone(),
                dots => vec![format!("{folder}{}", "/..".repeat(dots - 1))],
            };
            let places: Vec<_> =
                roots.iter().map(|root| tidy(&format!("{root}/{}", below.replace('.', "/")))).collect();
            return self.python_file(&places);
        }
        if !module.starts_with(['.', '/']) {
            return None;
        }
        let path =
            tidy(&if module.starts_with('/') { module.to_owned() } else { format!("{folder}/{module}") });
        // TypeScript names a `.ts` file by the `.js` that it becomes.
        let stem = JAVASCRIPT_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending));
        let stems = [stem.unwrap_or(&path).to_owned(), format!("{path}/index")];
        let guesses =
            stems.iter().flat_map(|stem| JAVASCRIPT_ENDINGS.map(|ending| format!("{stem}{ending}")));
        let mut files = stem.map(|_| path.clone()).into_iter().chain(guesses);
        files.find(|file| self.process.reader.has_file(file, &self.process.shell))
    }

    /// The module at the first of `places` that has one. A plain folder is a package too.
    fn python_file(&self, places: &[String]) -> Option<String> {
        let (reader, shell) = (&self.process.reader, &self.process.shell);
        let mut files =
            places.iter().flat_map(|place| [format!("{place}/__init__.py"), format!("{place}.py")]);
        let folder = || {
            places.iter().find(|place| reader.is_folder(place)).map(|place| format!("{place}/__init__.py"))
        };
        files.find(|file| reader.has_file(file, shell)).or_else(folder)
    }

    /// The value itself, or what it stands for if it is an import.
    pub(super) fn imported(&mut self, val: Symbolic) -> Symbolic {
        let Kind::Import(import) = &val.kind else { return val };
        let found = self.deeper(|script| {
            let module = script.load(import)?;
            match &import.member {
                Some(member) => script.member_of_module(module, member),
                None => Some(script.whole_module(module, &val.name)),
            }
        });
        found.unwrap_or_else(|| Symbolic::named(val.name))
    }

    fn load(&mut self, import: &Import) -> Option<usize> {
        if let Some(module) = self.modules.by_file.get(&import.file) {
            return Some(*module);
        }
        let (file, shell) = (Value::from(&import.file), self.process.shell.clone());
        let is_library = import.distance > 1 && self.process.reader.imported_bytes > IMPORTED_BYTES;
        if is_library || self.process.reader.is_ready_made(Path::new(&import.file)) {
            return None;
        }
        let (code, is_stored) = if self.process.reader.has_file(&import.file, &shell) {
            self.process.reader.code_in(&file, &shell)
        } else {
            (Value::default(), true)
        };
        self.process.reader.note_code(&code);
        self.process.reader.imported_bytes += code.text.len();
        let flow = std::mem::replace(&mut self.flow, Flow::Next);
        let module = self.run_module(Some(file.text), &code.text, is_stored, import.distance);
        self.flow = flow;
        Some(module)
    }

    /// What `module.exports` holds.
    fn exports(&self, module: usize) -> Option<Symbolic> {
        let Kind::Object(id) = self.heap.get(self.modules.all[module].scope, "module")?.kind else {
            return None;
        };
        self.heap.get(id, "exports")
    }

    fn whole_module(&self, module: usize, name: &str) -> Symbolic {
        let exports = self.exports(module).filter(|exports| !matches!(exports.kind, Kind::Object(_)));
        exports.unwrap_or_else(|| Symbolic { name: name.to_owned(), ..Kind::Module(module).into() })
    }

    pub(super) fn member_of_module(&mut self, number: usize, name: &str) -> Option<Symbolic> {
        let exported = self.exports(number).and_then(|exports| match exports.kind {
            Kind::Object(id) => self.heap.get(id, name),
            _ => None,
        });
        let module = &self.modules.all[number];
        // In a package's own file, `from . import a` names the module `a`, and not that very line.
        let is_circular = |val: &Symbolic| matches!(&val.kind, Kind::Import(import) if Some(&import.file) == module.file.as_ref());
        if let Some(val) =
            exported.or_else(|| self.heap.get(module.scope, name)).filter(|val| !is_circular(val))
        {
            return self.unless_looping(number, name, |script| Some(script.imported(val)));
        }
        if name == "default" {
            return Some(self.whole_module(number, ""));
        }
        let package = module.file.as_deref().and_then(|file| file.strip_suffix("/__init__.py"));
        if let Some(file) = package.and_then(|package| self.python_file(&[format!("{package}/{name}")])) {
            let import = Import { file, member: None, distance: module.distance };
            let submodule = Symbolic { name: name.to_owned(), ..Kind::Import(Rc::new(import)).into() };
            return Some(self.imported(submodule));
        }
        self.through_stars(number, name)
    }

    /// Looks a name up, unless modules that import it from each other have led back here.
    fn unless_looping(
        &mut self,
        module: usize,
        name: &str,
        find: impl FnOnce(&mut Self) -> Option<Symbolic>,
    ) -> Option<Symbolic> {
        let (scope, mark) = (self.modules.all[module].scope, format!("looking for {name}"));
        if self.heap.objects[scope].fields.insert(mark.clone(), Symbolic::default()).is_some() {
            return None;
        }
        let found = find(self);
        self.heap.objects[scope].fields.remove(&mark);
        found
    }

    pub(super) fn imported_by_star(&mut self, name: &str) -> Option<Symbolic> {
        self.through_stars(self.frame.module, name)
    }

    fn through_stars(&mut self, module: usize, name: &str) -> Option<Symbolic> {
        let stars = self.modules.all[module].stars.clone();
        if stars.is_empty() {
            return None;
        }
        self.spend(stars.len() * size_of::<Symbolic>());
        self.unless_looping(module, name, |script| {
            stars.into_iter().find_map(|star| match script.imported(star).kind {
                Kind::Module(other) => script.deeper(|script| script.member_of_module(other, name)),
                _ => None,
            })
        })
    }
}
