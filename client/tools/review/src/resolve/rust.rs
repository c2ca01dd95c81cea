//! Rust's `use` and `mod`. Macros and globs can bring in any name, so only the first step of a path is doubted.

use super::{MODULES, Resolver, Target, is_among};
use crate::language::{folder_of, joined, name_of};
use crate::outline::Import;

impl Resolver<'_> {
    pub(super) fn rust(&self, path: &str, import: &Import) -> Target {
        let own_folder = if ["mod.rs", "lib.rs", "main.rs"].contains(&name_of(path)) {
            folder_of(path)
        } else {
            path.trim_end_matches(".rs")
        };
        if import.is_submodule {
            // Any file may be a crate's root, or have been given a `#[path]`.
            let mut places = [own_folder, folder_of(path)]
                .into_iter()
                .flat_map(|folder| {
                    [".rs", "/mod.rs"].map(|ending| joined(folder, &format!("{}{ending}", import.module)))
                })
                .flatten();
            return places
                .find(|file| self.files.has(file))
                .map_or(Target::Missing("the module has no file"), Target::File);
        }
        let manifests = self.manifests_above(path, "Cargo.toml");
        let parts: Vec<_> =
            import.module.split("::").map(str::trim).filter(|part| !part.is_empty()).collect();
        let (Some(&first), Some(manifest)) = (parts.first(), manifests.first()) else {
            let is_known = parts.first().is_none_or(|first| self.is_at_hand(first));
            return if is_known {
                Target::Other
            } else {
                Target::Missing("there is no Cargo.toml, and nothing declares it")
            };
        };
        let is_it = |name: &str| name.replace('-', "_") == first;
        let is_own_crate = [&manifest.value["package"]["name"], &manifest.value["lib"]["name"]]
            .iter()
            .any(|name| name.as_str().is_some_and(is_it));
        let sources = joined(&manifest.folder, "src").unwrap_or_default();
        match first {
            "super" => {
                let count = parts.iter().take_while(|part| **part == "super").count();
                joined(own_folder, &"../".repeat(count))
                    .and_then(|folder| self.module_file(&folder, &parts[count..]))
                    .unwrap_or(Target::Other)
            }
            _ if first == "crate" || is_own_crate => {
                self.module_file(&sources, &parts[1..]).unwrap_or_else(|| match parts.get(1) {
                    Some(second)
                        if parts.len() > 2
                            && !self.is_at_hand(second)
                            && !self.has_unseen_names(&manifest.folder) =>
                    {
                        Target::Missing("the crate declares no such module")
                    }
                    _ => Target::Other,
                })
            }
            _ if manifest.dependencies.as_ref().is_none_or(|names| {
                names.iter().any(|name| {
                    is_it(name)
                        || name.ends_with(&format!("-{first}"))
                        || name.replace('-', "") == first
                        || name.strip_suffix("-rs").is_some_and(is_it)
                })
            }) =>
            {
                Target::Package(first.to_owned())
            }
            _ if self.is_at_hand(first) || self.has_unseen_names(&manifest.folder) => {
                self.module_file(own_folder, &parts).unwrap_or(Target::Other)
            }
            _ => Target::Missing("Cargo.toml does not name it, and nothing declares it"),
        }
    }

    fn is_at_hand(&self, name: &str) -> bool {
        is_among(&MODULES.rust, name)
            || ["crate", "self", "super", "Self"].contains(&name)
            || name.starts_with(char::is_uppercase)
            || self.is_declared(name)
    }

    /// Whether some of the crate's code could not be read, and so may declare any name.
    fn has_unseen_names(&self, folder: &str) -> bool {
        let is_unseen = |path: &String| {
            self.files.outline(path).is_none_or(|outline| outline.at_top.has(crate::outline::name("include")))
        };
        *self
            .has_unseen_names
            .borrow_mut()
            .entry(folder.to_owned())
            .or_insert_with(|| self.files.under(folder).filter(|path| path.ends_with(".rs")).any(is_unseen))
    }

    /// The file of the longest prefix of the path that has one.
    fn module_file(&self, folder: &str, parts: &[&str]) -> Option<Target> {
        let files = (1..=parts.len()).rev().flat_map(|count| {
            [".rs", "/mod.rs"].map(|ending| joined(folder, &(parts[..count].join("/") + ending)))
        });
        files.flatten().find(|file| self.files.paths.contains(file)).map(Target::File)
    }
}
