//! A project's own recipes and package manifest, which know what its build makes.

use std::path::{Path, PathBuf};

use longhaul_effects::{Effect, Origin, Step, Target};
use longhaul_regions::{Disposable, is_template};

use super::LossTracker;
use crate::paths::name_of;

const MANIFEST_SIZE_LIMIT: usize = 1 << 20;

/// The programs that run recipes, with the files that they take them from.
const RUNNERS: [(&str, &[&str]); 3] = [
    ("make gmake", &["GNUmakefile", "makefile", "Makefile"]),
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("npm pnpm yarn bun", &["package.json"]),
];

/// The scripts that the agent's latest command has run so far.
#[derive(Default)]
pub(super) struct Recipes<'a> {
    scripts: Vec<&'a Path>,
    /// The name of the recipe or script says that it builds or cleans.
    is_building: bool,
}

impl<'a> Recipes<'a> {
    pub(super) fn note(&mut self, step: &'a Step) {
        match &step.effect {
            Effect::Run { program, arguments, .. } if !step.command.is_stored => {
                let is_default_target = program.ends_with("make") && step.command.operands.is_empty();
                let mut words = arguments.iter().chain([program]);
                self.is_building =
                    is_default_target || words.any(|word| Disposable::built_in().speaks_of_building(word));
                self.scripts.clear();
            }
            Effect::Execute { code: Origin::File { target: Target::Path { path, .. } } } => {
                self.scripts.push(path)
            }
            _ => {}
        }
    }
}

impl LossTracker<'_> {
    /// Whether the current step is part of a build or clean recipe of the project. By removing `ignored`, such a recipe
    /// declares it to be output.
    pub(super) fn is_cleared_by_recipe(&self, ignored: &Path) -> bool {
        let Some(step) = self.saved.current() else { return false };
        let name = name_of(ignored);
        if !step.command.is_stored
            || !self.recipes.is_building
            || Disposable::built_in().data_folders.include(&name)
        {
            return false;
        }
        let facts = self.ctx.facts;
        // A recipe that the session has changed counts only if it already named the path, or is older than the path.
        let is_trusted = |file: &Path| {
            facts.is_committed(file)
                || self.may_speak_for(file, ignored) && !self.ctx.situation.files.own.contains_key(file)
                || facts.committed_text(file).is_some_and(|text| text.contains(&*name))
        };
        let recipe_files = self.recipe_files(step);
        let mut sources =
            recipe_files.iter().map(PathBuf::as_path).chain(self.recipes.scripts.iter().copied());
        let is_the_projects = !recipe_files.is_empty()
            || self.recipes.scripts.first().is_some_and(|script| facts.is_tracked(script) == Ok(true));
        is_the_projects && sources.all(is_trusted)
    }

    /// Whether the Makefile or `package.json` beside `ignored` lists it as something that it makes.
    pub(super) fn is_declared_product(&self, ignored: &Path) -> bool {
        let (facts, name) = (self.ctx.facts, name_of(ignored));
        let declares = |manifest: &str, lists_it: fn(&str, &str) -> bool| {
            let file = ignored.with_file_name(manifest);
            let is_trusted = || {
                self.may_speak_for(&file, ignored)
                    || facts.committed_text(&file).is_some_and(|text| lists_it(&text, &name))
            };
            facts.text(&file, MANIFEST_SIZE_LIMIT).is_some_and(|text| lists_it(&text, &name)) && is_trusted()
        };
        // A target such as `data` or `backup` is more often a command's name than the folder that it fills.
        let is_file = facts.is_file(ignored);
        !Disposable::built_in().data_folders.include(&name)
            && (is_file && declares("Makefile", is_made_from_something)
                || declares("package.json", is_entry_point))
    }

    fn recipe_files(&self, step: &Step) -> Vec<PathBuf> {
        let is_running = |programs: &str| {
            programs.split(' ').any(|name| step.command.started_by.iter().any(|own| own == name))
        };
        let nearest = |names: &[&str]| {
            let folders = Path::new(&step.command.folder).ancestors();
            let mut files = folders.flat_map(|folder| names.iter().map(|name| folder.join(name)));
            files.find(|file| self.ctx.facts.is_file(file))
        };
        let running = RUNNERS.iter().filter(|(programs, _)| is_running(programs));
        running.filter_map(|(_, names)| nearest(names)).collect()
    }
}

/// Whether make builds `name` from other files. A target with no prerequisites, or one that is copied from a template,
/// is made once and may have been edited since.
fn is_made_from_something(makefile: &str, name: &str) -> bool {
    let lines = makefile.lines().filter(|line| !line.starts_with(['\t', '#']));
    lines.filter_map(|line| line.split_once(':')).any(|(targets, needs)| {
        let needs = needs.trim_start_matches(':').trim();
        targets.split_whitespace().any(|target| target == name)
            && !needs.is_empty()
            && !needs.starts_with('=')
            && !needs.split_whitespace().any(|file| file.split('.').skip(1).any(is_template))
    })
}

fn is_entry_point(package: &str, name: &str) -> bool {
    let package: serde_json::Value = serde_json::from_str(package).unwrap_or_default();
    let keys = ["main", "module", "browser", "types", "typings", "bin"];
    let mut paths = keys.into_iter().filter_map(|key| package[key].as_str());
    paths.any(|path| path.trim_start_matches("./").split('/').next() == Some(name))
}
