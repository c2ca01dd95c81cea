//! `unresolved-import` and `layer-violation`

use std::collections::HashSet;

use longhaul_runners::is_test_path;

use super::{Found, RuleContext};
use crate::language::{folder_of, is_side_path, name_of, stem_of};
use crate::outline::Import;
use crate::resolve::Target;
use crate::syntax::digest_of;
use crate::{Finding, Rule};

fn finding(rule: &Rule, path: &str, import: &Import, message: String) -> Finding {
    Finding::new(rule, path, import.line, &import.module, digest_of([&*import.module]), message)
}

impl RuleContext<'_> {
    pub(crate) fn is_new_import(&self, path: &str, import: &Import) -> bool {
        self.changes.before(path).is_none_or(|before| {
            !before.imports.iter().any(|old| old.module == import.module && old.items == import.items)
        })
    }

    pub(super) fn unresolved_imports(&self) -> Vec<Found> {
        // A change also breaks a file that it never touched, by taking away what that imports.
        let gone: HashSet<_> = self
            .changes
            .deleted()
            .flat_map(|path| [stem_of(path), name_of(folder_of(path))])
            .chain(self.changes.dependencies_removed.iter().map(|name| name_of(name)))
            .map(|name| name.replace('-', "_"))
            .collect();
        let names_gone = |import: &Import| {
            import
                .module
                .split(['/', '.', ':'])
                .chain(import.items.iter().map(String::as_str))
                .any(|part| !part.is_empty() && gone.contains(&part.replace('-', "_")))
        };
        let files: Vec<_> = if self.only_new && !gone.is_empty() {
            self.files.outlines().collect()
        } else {
            self.reviewed.clone()
        };
        let mut found = Vec::new();
        for (path, outline) in
            files.into_iter().filter(|(path, _)| !is_side_path(path) && !path.contains("fixtures/"))
        {
            let mut lines = HashSet::new();
            for import in outline.imports.iter().filter(|import| !import.is_excused) {
                let is_new = self.changes.paths.contains(path) && self.is_new_import(path, import)
                    || names_gone(import);
                if (is_new || !self.only_new)
                    && let Target::Missing(why) = self.resolver.resolve(path, import)
                    && lines.insert((import.line, import.module.split("::").next()))
                {
                    let message = format!("`{}` does not resolve: {why}.", import.module);
                    let finding = finding(&Rule::UNRESOLVED_IMPORT, path, import, message)
                        .because("It is imported on every run, with no fallback.")
                        .unless("Whether a build step or the environment provides it.");
                    found.push((finding, is_new));
                }
            }
        }
        found
    }

    pub(super) fn layer_violations(&self) -> Vec<Found> {
        let layer_of = |path: &str| self.settings.layers.iter().find(|layer| layer.paths.has(path));
        let mut found = Vec::new();
        for &(path, outline) in self.reviewed.iter().filter(|(path, _)| !is_test_path(path)) {
            let Some(own) = layer_of(path).filter(|layer| !layer.waive.has(path)) else { continue };
            let mut lines = HashSet::new();
            for import in outline.imports.iter().filter(|import| !import.is_submodule) {
                let Target::File(target) = self.resolver.resolve(path, import) else { continue };
                if let Some(other) = layer_of(&target)
                    .filter(|other| !own.may_import(other) && lines.insert((import.line, &other.name)))
                {
                    let message = format!("The layer {} may not import the layer {}.", own.name, other.name);
                    let finding = finding(&Rule::LAYER, path, import, message)
                        .because(format!("`{}` is {target}.", import.module));
                    found.push((finding, self.is_new_import(path, import)));
                }
            }
        }
        found
    }
}
