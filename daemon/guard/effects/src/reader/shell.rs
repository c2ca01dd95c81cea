//! The state of one shell: its folder, variables and functions.

use std::path::Path;
use std::rc::Rc;

use rpds::RedBlackTreeMap;

use crate::value::{HOLE, Value};

/// No system call takes a longer path.
pub(super) const PATH_LIMIT: usize = 4096;

/// Cheap to copy, since every pipeline and branch does. Its maps share what a change leaves alone.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Shell {
    /// As the shell sees it, symlinks unresolved. It may hold holes.
    pub(crate) folder: Rc<str>,
    pub(crate) folder_stack: Rc<Vec<Rc<str>>>,
    /// A plain variable is a list of one. An empty list is a variable known to be unset.
    pub(crate) variables: RedBlackTreeMap<String, Vec<Value>>,
    /// `$0` and the arguments. Empty when they are unknown.
    pub(crate) positional: Rc<Vec<Value>>,
    pub(crate) functions: RedBlackTreeMap<String, Rc<longhaul_shell::Command>>,
    pub(crate) aliases: RedBlackTreeMap<String, String>,
    /// `None` on this machine.
    pub(crate) machine: Option<Rc<Machine>>,
    /// A path that a test has just found missing, so that writing it here replaces nothing.
    pub(crate) found_missing: Option<Rc<str>>,
    pub(crate) exits_on_error: bool,
    pub(crate) globs_hidden_files: bool,
    pub(crate) tracing: super::Tracing,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Machine {
    pub(crate) name: String,
    /// Nothing in it outlives the command, except in `mounts`.
    pub(crate) is_disposable: bool,
    /// A folder inside, and the folder of this machine that it shows.
    pub(crate) mounts: Vec<(String, String)>,
}

impl Shell {
    pub(crate) fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_string_lossy().into(), ..Self::default() }
    }

    pub(crate) fn on(machine: Machine) -> Self {
        Self { folder: "~".into(), machine: Some(Rc::new(machine)), ..Self::default() }
    }

    pub(crate) fn set(&mut self, name: &str, values: Vec<Value>) {
        self.variables.insert_mut(name.to_owned(), values);
    }

    /// The same shell in `path`.
    pub(crate) fn moved_to(&self, path: &str) -> Self {
        // Each step holds a copy of its folder.
        let folder = Some(tidy(&self.absolute(path))).filter(|folder| folder.len() <= PATH_LIMIT);
        Self { folder: folder.unwrap_or_else(|| HOLE.to_string()).into(), ..self.clone() }
    }

    /// A new shell that this one starts with these arguments, `$0` first.
    pub(crate) fn child(&self, positional: Vec<Value>) -> Self {
        Self { positional: Rc::new(positional), exits_on_error: false, ..self.clone() }
    }

    pub(crate) fn absolute(&self, path: &str) -> String {
        // These links lead back to the shell's own folder and root.
        if let Some(rest) = path.strip_prefix("/proc/self/cwd/") {
            return format!("{}/{rest}", self.folder.trim_end_matches('/'));
        }
        let path = path.strip_prefix("/proc/self/root").filter(|rest| rest.starts_with('/')).unwrap_or(path);
        let is_rooted = path.starts_with(['/', HOLE]) || self.machine.is_some() && path.starts_with('~');
        if is_rooted { path.to_owned() } else { format!("{}/{path}", self.folder.trim_end_matches('/')) }
    }

    pub(crate) fn setting(&self) -> String {
        const VARIABLE_LIMIT: usize = 32;
        let is_exported = |name: &str| name != "OLDPWD" && !name.contains(char::is_lowercase);
        let exported = self.variables.iter().take(VARIABLE_LIMIT).filter(|(name, _)| is_exported(name));
        let settings =
            exported.flat_map(|(name, values)| Some(format!(" {name}={:.200}", values.first()?.text)));
        let machine = self.machine.as_ref().map_or("", |machine| &machine.name);
        format!("{machine}:{}{}", self.folder, settings.collect::<String>())
    }

    /// Forgets whatever differs in `other`, so that one shell can stand for both.
    pub(crate) fn widen(&mut self, other: &Self) {
        self.found_missing.take_if(|path| other.found_missing.as_ref() != Some(path));
        if self.folder != other.folder {
            self.folder = HOLE.to_string().into();
        }
        let is_shared = self.variables.ptr_eq(&other.variables);
        for (name, theirs) in other.variables.iter().take_while(|_| !is_shared) {
            let ours = self.variables.get(name);
            if ours != Some(theirs) {
                let both = Value::join(ours.into_iter().flatten().chain(theirs), "");
                self.set(name, vec![both.blurred()]);
            }
        }
        if !self.functions.ptr_eq(&other.functions) {
            other.functions.iter().for_each(|(name, body)| self.keep_function(name, body));
        }
    }

    /// Defines it, unless there is one of that name.
    pub(crate) fn keep_function(&mut self, name: &str, body: &Rc<longhaul_shell::Command>) {
        if !self.functions.contains_key(name) {
            self.functions.insert_mut(name.to_owned(), body.clone());
        }
    }
}

/// Takes out `.` and `..` by the text alone, as `cd` does.
pub(crate) fn tidy(path: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for (position, name) in path.split('/').enumerate() {
        match name {
            "" | "." if position > 0 => {}
            ".." if kept.last().is_some_and(|last| !last.contains([HOLE, '~']) && *last != "..") => {
                if kept.len() > 1 {
                    kept.pop();
                }
            }
            _ => kept.push(name),
        }
    }
    if kept == [""] { "/".to_owned() } else { kept.join("/") }
}
