//! Python's imports. Any folder may be on the path, and a distribution's name is only a hint at its modules.

use std::collections::{HashMap, HashSet};

use longhaul_regions::FolderRole;

use super::{MODULES, Resolver, Target, is_among};
use crate::inventory::Inventory;
use crate::language::{folder_of, folders_above, joined, name_of};
use crate::manifests::{dependencies_in, is_requirements};
use crate::outline::{Import, name};

const ENDINGS: [&str; 7] = [".py", "/__init__.py", ".pyi", ".pyx", ".so", ".pyd", ".c"];
/// Manifests that are not parsed. Each word in one is taken for a distribution's name.
const LOOSE_MANIFESTS: [&str; 11] = [
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "noxfile.py",
    "environment.yml",
    "environment.yaml",
    "poetry.lock",
    "uv.lock",
    "pdm.lock",
    "PKG-INFO",
    "METADATA",
];
/// The tools and interpreters that run a file bring these along.
const TOOLS: [&str; 7] = ["pytest", "setuptools", "pip", "nox", "js", "pyodide", "micropython"];

pub(super) struct Index<'i> {
    /// For each name of a module or a folder, the folders that hold one.
    places: HashMap<&'i str, Vec<&'i str>>,
    /// Each distribution that is named or installed, and each part of its name.
    provided: HashSet<String>,
    named: Vec<String>,
}

impl<'i> Index<'i> {
    fn new(files: &'i Inventory) -> Self {
        let (mut places, mut named) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let mut seen = HashSet::new();
        for path in &files.paths {
            if ENDINGS.iter().any(|ending| path.ends_with(ending)) {
                for module in std::iter::once(path.as_str())
                    .chain(folders_above(path))
                    .filter(|module| seen.insert(*module))
                {
                    places
                        .entry(name_of(module).split('.').next().unwrap_or_default())
                        .or_default()
                        .push(folder_of(module));
                }
            }
            let is_loose = LOOSE_MANIFESTS.contains(&name_of(path));
            if (is_loose || is_requirements(path) || ["pyproject.toml", "Pipfile"].contains(&name_of(path)))
                && let Some(text) = files.text(path)
            {
                let lines = text.lines().filter(|line| {
                    !path.ends_with(|c: char| c.is_ascii_uppercase()) || line.starts_with("Requires-Dist")
                });
                let words = || {
                    lines
                        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)))
                        .map(str::to_owned)
                        .collect()
                };
                named.extend(dependencies_in(path, &text).unwrap_or_else(words));
            }
        }
        let in_manifests = named.clone();
        let listing = |folder: std::path::PathBuf| folder.read_dir().into_iter().flatten().flatten();
        let installed = FolderRole::ProjectDependencies
            .names()
            .chain(["env"])
            .flat_map(|name| listing(files.root.join(name).join("lib")))
            .flat_map(|version| listing(version.path().join("site-packages")));
        named.extend(installed.map(|entry| entry.file_name().to_string_lossy().into_owned()));
        let mut provided = HashSet::new();
        for distribution in named.iter().map(|name| name.to_lowercase().replace(['-', '.'], "_")) {
            let bare = ["python_", "py", "django_"]
                .iter()
                .filter_map(|start| distribution.strip_prefix(start))
                .chain(["_python", "py"].iter().filter_map(|end| distribution.strip_suffix(end)));
            provided.extend(
                bare.chain([&*distribution])
                    .flat_map(|name| name.split('_').map(str::to_owned).chain([name.replace('_', "")])),
            );
        }
        Self { places, provided, named: in_manifests }
    }

    /// The distribution in a manifest that is named after the module, as `pyyaml` is after `yaml`.
    fn distribution_of(&self, module: &str) -> Option<String> {
        let module = module.to_lowercase().replace('_', "-");
        [module.clone(), format!("py{module}"), format!("python-{module}")]
            .into_iter()
            .find(|name| self.named.contains(name))
    }
}

impl Resolver<'_> {
    pub(super) fn python(&self, path: &str, import: &Import) -> Target {
        let module = import.module.trim_start_matches('.');
        let (dots, relative) = (import.module.len() - module.len(), module.replace('.', "/"));
        if dots > 0 {
            let Some(folder) = folders_above(path).nth(dots - 1) else { return Target::Other };
            return self
                .module_in(folder, &relative, import)
                .unwrap_or(Target::Missing("its package has no such module"));
        }
        let top = module.split('.').next().unwrap_or_default();
        if is_among(&MODULES.python, top) || top.starts_with('_') || TOOLS.contains(&top) {
            return Target::Other;
        }
        let index = self.python.get_or_init(|| Index::new(self.files));
        let places = index.places.get(top).map_or(&[][..], Vec::as_slice);
        let nearest_first =
            folders_above(path).filter(|folder| places.contains(folder)).chain(places.iter().copied());
        if let Some(target) =
            nearest_first.take(64).find_map(|folder| self.module_in(folder, &relative, import))
        {
            return target;
        }

        let is_package_in = |folder| {
            joined(folder, &format!("{top}/__init__.py")).is_some_and(|file| self.files.paths.contains(&file))
        };
        let is_own_package =
            ["", "src"].into_iter().any(|folder| places.contains(&folder) && is_package_in(folder));
        let others = MODULES.distributions.get(top).into_iter().flat_map(|names| names.split(' '));
        if is_own_package {
            Target::Missing("its package has no such module")
        } else if others
            .chain([&*top.to_lowercase().replace('_', "")])
            .any(|name| index.provided.contains(name))
        {
            index.distribution_of(top).map_or(Target::Other, Target::Package)
        } else {
            Target::Missing("no file or manifest provides it, and it is not in the standard library")
        }
    }

    fn module_in(&self, folder: &str, relative: &str, import: &Import) -> Option<Target> {
        let place = joined(folder, relative)?;
        let listed = |place: &str| {
            ENDINGS
                .iter()
                .map(|ending| format!("{place}{ending}").trim_start_matches('/').to_owned())
                .find(|file| self.files.paths.contains(file))
        };
        let of_item = import.items.iter().find_map(|item| listed(&joined(&place, item)?));
        if let Some(file) = of_item.or_else(|| listed(&place)) {
            // Only a package with no code of its own shows for sure that it lacks a name.
            let is_empty_package = file == joined(&place, "__init__.py")?
                && !import.items.is_empty()
                && self.files.text(&file).is_some_and(|text| text.trim().is_empty());
            let is_unlisted = |item: &String| self.is_unlisted_module(&format!("{place}/{item}"));
            return (!is_empty_package || import.items.iter().any(is_unlisted)).then_some(Target::File(file));
        }
        // A module may put others into `sys.modules`.
        let makes_modules = |above: &str| {
            listed(above).is_some_and(|file| {
                self.files.outline(&file).is_none_or(|outline| outline.values.has(name("modules")))
            })
        };
        (self.is_unlisted_module(&place)
            || folders_above(&place).take(relative.matches('/').count()).any(makes_modules))
        .then_some(Target::Other)
    }

    /// Whether a module may exist though it is not listed: it is ignored, built, or a folder with no `__init__.py`.
    fn is_unlisted_module(&self, place: &str) -> bool {
        let (place, own) = (place.trim_start_matches('/'), name_of(place));
        own.starts_with('_') && !own.starts_with("__")
            || own.contains("_pb2")
            || own == "version"
            || self.files.has(place)
            || self.files.has(&format!("{place}.py"))
            || self.files.under(&format!("{place}.")).next().is_some()
    }
}
