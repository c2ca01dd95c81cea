//! TypeScript's and JavaScript's imports.

use std::rc::Rc;

use longhaul_regions::FolderRole;

use super::{MODULES, Manifest, Resolver, Target, is_among};
use crate::language::{folder_of, folders_above, joined, name_of};

const ENDINGS: [&str; 13] = [
    ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts", ".json", ".node", ".vue",
    ".svelte",
];
/// SvelteKit and React Router generate these modules, so a checkout need not have them.
const GENERATED_TYPES: [&str; 2] = ["$types", "+types"];
/// How the configuration files of bundlers are named. They are code, and may set any alias.
const BUNDLERS: [&str; 12] = [
    "vite.", "vitest.", "webpack.", "next.", "nuxt.", "svelte.", "astro.", "babel.", ".babelrc", "rollup.",
    "metro.", "jest.",
];
/// Folders that may hold compiled code, but as often hold code that people wrote.
const OUTPUT: [&str; 4] = ["lib", "es", "esm", "cjs"];
const TYPESCRIPT: [&str; 4] = [".ts", ".tsx", ".mts", ".cts"];
const EXTENDS_LIMIT: usize = 8;

impl Resolver<'_> {
    pub(super) fn node(&self, path: &str, specifier: &str) -> Target {
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        if specifier.starts_with('.') {
            let Some(target) = joined(folder_of(path), specifier) else { return Target::Other };
            let is_built = FolderRole::Imported.is_in(&target)
                || target.split('/').any(|part| GENERATED_TYPES.contains(&part))
                || crate::source::is_named_as_generated(&target);
            return self.script_at(&target).unwrap_or(if is_built {
                Target::Other
            } else {
                Target::Missing("no such file is there, with any ending or as a folder's index")
            });
        }
        let package = specifier
            .split('/')
            .take(if specifier.starts_with('@') { 2 } else { 1 })
            .collect::<Vec<_>>()
            .join("/");
        if specifier.contains([':', '!']) || specifier.starts_with('/') || is_among(&MODULES.node, &package) {
            return Target::Other;
        }

        let configurations = self.configurations(path);
        let mut is_alias = false;
        for configuration in &configurations {
            let options = &configuration.value["compilerOptions"];
            let base = joined(&configuration.folder, options["baseUrl"].as_str().unwrap_or_default())
                .unwrap_or_default();
            let aliases =
                options["paths"].as_object().into_iter().flatten().filter_map(|(pattern, targets)| {
                    Some((star_in(pattern, specifier)?, targets.as_array()?))
                });
            let mut places: Vec<_> = aliases
                .flat_map(|(star, targets)| {
                    targets.iter().filter_map(move |target| Some(target.as_str()?.replace('*', star)))
                })
                .collect();
            is_alias |= !places.is_empty();
            if options["baseUrl"].is_string() {
                places.push(specifier.to_owned());
            }
            if let Some(target) = places.iter().find_map(|place| self.script_at(&joined(&base, place)?)) {
                return target;
            }
        }

        let manifests = self.manifests_above(path, "package.json");
        let types = format!("@types/{}", package.trim_start_matches('@').replace('/', "__"));
        let names = |manifest: &Rc<Manifest>| {
            manifest
                .dependencies
                .as_ref()
                .is_none_or(|names| names.contains(&package) || names.contains(&types))
        };
        if let Some(folder) = self.own_packages().get(&package) {
            return joined(folder, "package.json").map_or(Target::Other, Target::File);
        }
        if manifests.iter().any(names) {
            return Target::Package(package);
        }

        let maps = self.manifests_above(path, "deno.json").into_iter().chain(manifests);
        let is_mapped = |map: Rc<Manifest>| {
            ["imports", "browser", "_moduleAliases", "engines"]
                .iter()
                .flat_map(|key| map.value[key].as_object())
                .flatten()
                .any(|(pattern, _)| {
                    star_in(pattern, specifier).is_some() || pattern.trim_end_matches('/') == package
                })
        };
        let is_installed = |folder| {
            joined(folder, &format!("node_modules/{package}")).is_some_and(|place| self.files.has(&place))
        };
        let is_bundled = |folder: &str| {
            BUNDLERS
                .iter()
                .filter_map(|name| joined(folder, name))
                .flat_map(|start| self.files.under(&start))
                .any(|file| {
                    self.files.text(file).is_some_and(|text| {
                        specifier.starts_with(['~', '$', '#'])
                            || specifier.starts_with("@/")
                            || text.contains("alias")
                                && text.contains(specifier.split('/').next().unwrap_or_default())
                    })
                })
        };
        let is_ambient = self.is_declared(specifier)
            || name_of(specifier)
                .rsplit_once('.')
                .is_some_and(|(_, ending)| self.is_declared(&format!("*.{ending}")));
        if is_ambient
            || maps.into_iter().any(is_mapped)
            || folders_above(path).any(|folder| is_installed(folder) || !is_alias && is_bundled(folder))
        {
            return Target::Other;
        }
        Target::Missing(if is_alias {
            "its alias leads to no file"
        } else {
            "no package.json names it, and it is no alias, installed package or part of Node"
        })
    }

    /// Whether it is JavaScript that a TypeScript file of its package was compiled to.
    pub(crate) fn is_compiled(&self, path: &str) -> bool {
        let Some(stem) = [".js", ".cjs", ".mjs"].iter().find_map(|ending| path.strip_suffix(ending)) else {
            return false;
        };
        let is_listed = |stem: &str, endings: &[&str]| {
            endings.iter().any(|ending| self.files.paths.contains(&format!("{stem}{ending}")))
        };
        // The output mirrors `src`, either beside it or in a folder of its own. It may have manifests of its own.
        let mirrors = |folder: &str| {
            let within = stem[folder.len()..].trim_start_matches('/');
            let below =
                within.split_once('/').filter(|(first, _)| OUTPUT.contains(first)).map(|(_, rest)| rest);
            let is_in_sources = |place: &str| {
                joined(folder, &format!("src/{place}")).is_some_and(|source| is_listed(&source, &TYPESCRIPT))
            };
            below.is_some_and(is_in_sources)
                || is_in_sources(within) && is_listed(stem, &[".d.ts", ".d.cts", ".d.mts"])
        };
        // A namesake beside it may be unrelated, so its functions must be the same too.
        let names = |path: &str| {
            self.files
                .outline(path)
                .map(|outline| outline.functions.iter().map(|function| &function.name).collect::<Vec<_>>())
        };
        let is_twin = |ending: &&str| {
            names(&format!("{stem}{ending}"))
                .zip(names(path))
                .is_some_and(|(source, own)| own.iter().any(|name| source.contains(name)))
        };
        TYPESCRIPT.iter().any(is_twin) || folders_above(path).any(mirrors)
    }

    fn script_at(&self, target: &str) -> Option<Target> {
        let stem = [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|ending| target.strip_suffix(ending));
        let stems = [Some(target.to_owned()), stem.map(str::to_owned), joined(target, "index")];
        let files = || {
            stems
                .iter()
                .flatten()
                .flat_map(|stem| ENDINGS.iter().map(move |ending| format!("{stem}{ending}")))
                .chain(joined(target, "package.json"))
        };
        let listed =
            std::iter::once(target.to_owned()).chain(files()).find(|file| self.files.paths.contains(file));
        // React Native picks among `name.ios.js` and its like.
        let is_there = || {
            self.may_be_unlisted(target)
                && (self.files.root.join(target).is_file() || files().any(|file| self.files.has(&file)))
                || ["ios", "android", "native", "web"]
                    .iter()
                    .any(|platform| self.files.under(&format!("{target}.{platform}.")).next().is_some())
        };
        listed.map(Target::File).or_else(|| is_there().then_some(Target::Other))
    }

    /// The `tsconfig.json` files above `path`, with those that they extend or refer to.
    fn configurations(&self, path: &str) -> Vec<Rc<Manifest>> {
        let mut found: Vec<_> = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"]
            .iter()
            .flat_map(|name| self.manifests_above(path, name))
            .collect();
        for position in 0..EXTENDS_LIMIT {
            let Some(own) = found.get(position).cloned() else { break };
            let referred =
                own.value["references"].as_array().into_iter().flatten().map(|reference| &reference["path"]);
            let named = own.value["extends"]
                .as_array()
                .into_iter()
                .flatten()
                .chain([&own.value["extends"]])
                .chain(referred)
                .filter_map(|name| name.as_str());
            found.extend(named.filter_map(|name| {
                self.manifest(&own.folder, &format!("{}.json", name.trim_end_matches(".json")))
            }));
        }
        found
    }
}

/// What the pattern's `*` stands for.
fn star_in<'s>(pattern: &str, specifier: &'s str) -> Option<&'s str> {
    match pattern.split_once('*') {
        Some((start, end)) => specifier.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == specifier).then_some(""),
    }
}
