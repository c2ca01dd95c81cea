//! Finds what provides an import. In doubt it is taken to resolve, so that it causes no finding.

mod go;
mod node;
mod python;
mod rust;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::Language;
use crate::inventory::Inventory;
use crate::language::{folder_of, folders_above, joined, name_of, stem_of};
use crate::manifests::{dependencies_in, json_in, toml_in};
use crate::outline::{Import, Name};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    /// A file of the project, or for Go one of the package's files.
    File(String),
    Package(String),
    /// The standard library, or something that cannot be seen from here.
    Other,
    /// Nothing provides it. The text says where it was looked for.
    Missing(&'static str),
}

#[derive(Default, Deserialize)]
struct Modules {
    python: String,
    node: String,
    go: String,
    rust: String,
    distributions: HashMap<String, String>,
}

static MODULES: LazyLock<Modules> =
    LazyLock::new(|| toml::from_str(include_str!("../modules.toml")).unwrap_or_default());

fn is_among(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

struct Manifest {
    folder: String,
    /// Null where it is neither JSON nor TOML.
    value: Value,
    text: String,
    /// `None` where it cannot be read.
    dependencies: Option<BTreeSet<String>>,
}

pub(crate) struct Resolver<'i> {
    files: &'i Inventory,
    manifests: RefCell<HashMap<String, Option<Rc<Manifest>>>>,
    declared: OnceCell<HashSet<Name>>,
    stems: RefCell<HashMap<String, HashSet<String>>>,
    has_unseen_names: RefCell<HashMap<String, bool>>,
    python: OnceCell<python::Index<'i>>,
    own_packages: OnceCell<HashMap<String, String>>,
}

impl<'i> Resolver<'i> {
    pub(crate) fn new(files: &'i Inventory) -> Self {
        Self {
            files,
            manifests: RefCell::default(),
            stems: RefCell::default(),
            has_unseen_names: RefCell::default(),
            declared: OnceCell::new(),
            python: OnceCell::new(),
            own_packages: OnceCell::new(),
        }
    }

    pub(crate) fn resolve(&self, path: &str, import: &Import) -> Target {
        match Language::of(path) {
            Some(Language::Python) => self.python(path, import),
            Some(Language::Rust) => self.rust(path, import),
            Some(Language::Go) => self.go(path, &import.module),
            _ => self.node(path, &import.module),
        }
    }

    /// The folder of the package that a file belongs to.
    pub(crate) fn package_of<'p>(&self, path: &'p str) -> &'p str {
        let has_manifest = |folder: &&str| {
            ["Cargo.toml", "package.json", "pyproject.toml", "go.mod"]
                .iter()
                .any(|name| joined(folder, name).is_some_and(|file| self.files.paths.contains(&file)))
        };
        folders_above(path).find(has_manifest).unwrap_or_default()
    }

    fn manifest(&self, folder: &str, name: &str) -> Option<Rc<Manifest>> {
        let path = joined(folder, name)?;
        let read = |path: &String| {
            let text = self.files.text(path)?;
            let value = if name.ends_with(".toml") { toml_in(&text) } else { json_in(&text) };
            Some(Rc::new(Manifest {
                folder: folder_of(path).to_owned(),
                value: value.unwrap_or_default(),
                dependencies: dependencies_in(path, &text),
                text,
            }))
        };
        self.manifests.borrow_mut().entry(path).or_insert_with_key(read).clone()
    }

    /// Nearest first.
    fn manifests_above(&self, path: &str, name: &str) -> Vec<Rc<Manifest>> {
        folders_above(path).filter_map(|folder| self.manifest(folder, name)).collect()
    }

    /// Whether the folder of `path` holds anything with the same stem, ignored files included. One listing of the
    /// folder saves a look for each possible ending.
    fn may_be_unlisted(&self, path: &str) -> bool {
        let list = |folder: &String| {
            let entries = self.files.root.join(folder).read_dir().into_iter().flatten().flatten();
            entries.map(|entry| stem_of(&entry.file_name().to_string_lossy()).to_owned()).collect()
        };
        self.stems
            .borrow_mut()
            .entry(folder_of(path).to_owned())
            .or_insert_with_key(list)
            .contains(stem_of(path))
    }

    fn is_declared(&self, name: &str) -> bool {
        self.declared
            .get_or_init(|| self.files.outlines().flat_map(|(_, outline)| outline.declared.iter()).collect())
            .contains(&crate::outline::name(name))
    }

    /// The folder of each npm package and Go module in the project, by its name.
    fn own_packages(&self) -> &HashMap<String, String> {
        self.own_packages.get_or_init(|| {
            let named = |path: &String| {
                let manifest = self.manifest("", path)?;
                let mut modules =
                    manifest.text.lines().filter_map(|line| line.trim().strip_prefix("module "));
                let name =
                    manifest.value["name"].as_str().or_else(|| modules.next()?.split_whitespace().next())?;
                Some((name.trim_matches('"').to_owned(), manifest.folder.clone()))
            };
            self.files
                .paths
                .iter()
                .filter(|path| ["package.json", "go.mod"].contains(&name_of(path)))
                .filter_map(named)
                .collect()
        })
    }
}
