//! The state of one shell: its folder, variables and functions.

use std::path::Path;
use std::rc::Rc;

use rpds::RedBlackTreeMap;

use crate::ExitStatus;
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
    /// `set -e` is on.
    pub(crate) exits_on_error: bool,
    /// `set -o pipefail` is on.
    pub(crate) pipefail: bool,
    /// The latest `name=$?`, as `$name` and what that status says. It is kept only when commands are listed.
    pub(crate) saved_status: Option<Rc<(String, ExitStatus)>>,
    pub(crate) globs_hidden_files: bool,
    pub(crate) tracing: Tracing,
}

/// Whether a shell traces its commands, and who asked for that.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Tracing {
    #[default]
    Off,
    ByStoredScript,
    ByCall,
}

/// Another host, a container or a device, on which a shell runs.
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
        Self { positional: Rc::new(positional), ..self.clone() }
    }

    /// What a program that this shell starts takes over from it, which is none of its options.
    pub(crate) fn inherited(&self) -> Self {
        Self {
            tracing: Tracing::Off,
            exits_on_error: false,
            pipefail: false,
            saved_status: None,
            ..self.clone()
        }
    }

    /// Takes `-e` and `-o pipefail` from the arguments of `set`, or from the options of a shell.
    pub(crate) fn set_options(&mut self, words: &[Value]) {
        self.exits_on_error = switched_by(words, Some('e'), "errexit").unwrap_or(self.exits_on_error);
        self.pipefail = switched_by(words, None, "pipefail").unwrap_or(self.pipefail);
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
        self.saved_status.take_if(|saved| other.saved_status.as_ref() != Some(saved));
        self.exits_on_error &= other.exits_on_error;
        self.pipefail &= other.pipefail;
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
            for (name, body) in other.functions.iter() {
                self.keep_function(name, body);
            }
        }
    }

    /// Defines it, unless there is one of that name.
    pub(crate) fn keep_function(&mut self, name: &str, body: &Rc<longhaul_shell::Command>) {
        if !self.functions.contains_key(name) {
            self.functions.insert_mut(name.to_owned(), body.clone());
        }
    }
}

/// Whether `words` switch a shell option on or off, by its `letter` or its `name`. `None` if they leave it alone.
pub(super) fn switched_by(words: &[Value], letter: Option<char>, name: &str) -> Option<bool> {
    let (mut switched, mut before) = (None, "");
    for word in words.iter().map(|word| word.text.as_str()).take_while(|word| *word != "--") {
        let is_short = word.starts_with(['-', '+']) && !word.starts_with("--");
        if word == name && before.ends_with('o') {
            switched = Some(before.starts_with('-'));
        } else if is_short && letter.is_some_and(|letter| word.contains(letter)) {
            switched = Some(word.starts_with('-'));
        }
        before = word;
    }
    switched
}

/// Whether `word` has the form `NAME=value`.
pub(super) fn is_setting(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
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
