//! Finds the other names that a path has through links, so that a file is in a region by any of them.
//!
//! Effects name files with their links resolved, and regions name them as programs look for them. The links between
//! the two are found once for each call, in the few folders that the regions' patterns spell out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_effects::{Entry, without_dots};
use longhaul_regions::{PathNode, Regions, is_protected};

use crate::Situation;
use crate::facts::Facts;

/// Where macOS really keeps these folders.
const MACOS_SPELLINGS: [(&str, &str); 3] =
    [("/System/Volumes/Data", "/"), ("/private/etc", "/etc"), ("/private/var", "/var")];
/// How many names of one path are judged.
const NAME_LIMIT: usize = 64;
/// How many links, one within another, are followed back.
const NESTING_LIMIT: usize = 3;
/// A region's folder with more subfolders than this holds a program's data, and they are not searched for links.
const SUBFOLDER_LIMIT: usize = 6;

/// For each place that a link leads to, the names that lead there.
#[derive(Debug, Default)]
pub(crate) struct Aliases(BTreeMap<PathBuf, Vec<PathBuf>>);

impl Aliases {
    /// Looks for links in the folders that the regions' patterns spell out.
    pub(crate) fn find(regions: &Regions, situation: &Situation, facts: &dyn Facts) -> Self {
        let mut search = Search { regions, situation, facts, aliases: Self::default() };
        let outline = regions.outline();
        let (home, project) = (situation.surroundings.home, situation.project);
        for (real, name) in MACOS_SPELLINGS {
            search.aliases.add(real.into(), name.into());
        }
        search.folder(home, home, Some(&outline.home));
        search.folder(project, project, Some(&outline.project));
        for (location, usual) in situation.hosts.moved() {
            search.aliases.add(facts.resolve(&location), usual.clone());
            search.aliases.add(location.clone(), usual.clone());
            let mut names = usual.strip_prefix(home).into_iter().flatten();
            let branch = names.try_fold(&outline.home, |branch, name| branch.child(name.to_str()?));
            search.folder(&location, &usual, branch);
        }
        for path in &outline.absolute {
            search.aliases.add(facts.resolve(path), path.clone());
            search.folder(path, path, None);
        }
        for own in regions.own_paths() {
            search.folder(own, own, None);
        }
        // These cover a link that no pattern spells out, such as `api/.claude`, when the call goes through it.
        for link in facts.links_followed() {
            search.aliases.add(facts.resolve(&link), link);
        }
        search.aliases
    }

    fn add(&mut self, real: PathBuf, name: PathBuf) {
        // A history file that is linked to `/dev/null` does not make that a secret.
        if real == name || real.parent() == Some(Path::new("/dev")) {
            return;
        }
        let names = self.0.entry(real).or_default();
        if names.len() < NAME_LIMIT && !names.contains(&name) {
            names.push(name);
        }
    }

    /// Returns `path` itself, and then its other names, the most direct first.
    pub(crate) fn names_of(&self, path: &Path) -> Vec<PathBuf> {
        let mut names = vec![path.to_owned()];
        let mut expanded = 0;
        for _ in 0..NESTING_LIMIT {
            let found: Vec<_> = names[expanded..].iter().flat_map(|name| self.direct_names(name)).collect();
            expanded = names.len();
            for name in found {
                if names.len() < NAME_LIMIT && !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        names
    }

    fn direct_names(&self, path: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for real in path.ancestors() {
            if let (Some(names), Ok(below)) = (self.0.get(real), path.strip_prefix(real)) {
                found.extend(names.iter().map(|name| name.iter().chain(below).collect::<PathBuf>()));
            }
        }
        found
    }

    /// The places in `folder` that have another name.
    pub(crate) fn below<'s>(&'s self, folder: &'s Path) -> impl Iterator<Item = &'s Path> {
        let places = self.0.range(folder.to_owned()..).map(|(real, _)| real.as_path());
        places.take_while(move |real| real.starts_with(folder))
    }
}

struct Search<'s, 'a> {
    regions: &'s Regions,
    situation: &'s Situation<'a>,
    facts: &'s dyn Facts,
    aliases: Aliases,
}

impl Search<'_, '_> {
    /// Notes the links in the folder at `location`, which the regions know as `name`.
    fn folder(&mut self, location: &Path, name: &Path, branch: Option<&PathNode>) {
        let Some(folder_links) = self.facts.folder_links(location) else {
            return self.unlisted_folder(location, name, branch);
        };
        let child = |entry: &str| branch.and_then(|branch| branch.child(entry));
        for (entry, target) in &folder_links.links {
            let (link, name) = (location.join(entry), name.join(entry));
            let regions = || self.regions.of_path(&name, self.situation.anchors(), || true);
            if child(entry).is_none() && !regions().into_iter().any(is_protected) {
                continue;
            }
            self.aliases.add(self.facts.resolve(&link), name.clone());
            // The target may itself be a link, whose removal would take the file away too.
            self.aliases.add(without_dots(&self.facts.resolve(location).join(target)), name.clone());
            if child(entry).is_some() {
                self.folder(&link, &name, child(entry));
            }
        }
        let searches_all =
            branch.is_some_and(|branch| branch.is_whole) && folder_links.folders.len() <= SUBFOLDER_LIMIT;
        for entry in folder_links.folders.iter().filter(|entry| searches_all || child(entry).is_some()) {
            self.folder(&location.join(entry), &name.join(entry), child(entry));
        }
    }

    /// Looks at each name that a pattern spells out, in a folder that cannot be listed or is too large.
    fn unlisted_folder(&mut self, location: &Path, name: &Path, branch: Option<&PathNode>) {
        let Some(branch) = branch else { return };
        for entry in branch.names() {
            let (location, name) = (location.join(entry), name.join(entry));
            if matches!(self.facts.entry(&location), Entry::Symlink | Entry::Folder) {
                self.aliases.add(self.facts.resolve(&location), name.clone());
                self.folder(&location, &name, branch.child(entry));
            }
        }
    }
}
