//! The folders and files that the regions name, as a tree.
//!
//! If one of them is a link, the files that it leads to belong to the region too.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where to look for links that lead out of the regions.
#[derive(Debug, Default)]
pub struct NamedPaths {
    /// What is named from the home folder.
    pub home: PathNode,
    /// What is named from the project.
    pub project: PathNode,
    /// The absolute paths that a configuration file names.
    pub absolute: Vec<PathBuf>,
}

/// A name that patterns spell out, with the names that follow it.
#[derive(Debug, Default)]
pub struct PathNode {
    /// The names that follow this one, keyed in lower case.
    children: BTreeMap<String, PathNode>,
    /// A pattern ends here, so all that is below is in its region.
    pub is_whole: bool,
}

impl NamedPaths {
    /// Adds a pattern as far as its first wildcard.
    pub(crate) fn add(&mut self, pattern: &str) {
        if let Some(below) = pattern.strip_prefix("~/") {
            self.home.add(below);
        } else if let Some(below) = pattern.strip_prefix("./") {
            self.project.add(below);
        } else if let Some(below) = pattern.strip_prefix("**/") {
            self.home.add(below);
            self.project.add(below);
        } else if pattern.starts_with('/') {
            let names: Vec<_> = pattern.split('/').take_while(|name| !has_wildcard(name)).collect();
            if names.len() > 1 {
                self.absolute.push(names.join("/").into());
            }
        }
    }
}

impl PathNode {
    fn add(&mut self, pattern: &str) {
        let mut branch = self;
        for name in pattern.split('/') {
            if has_wildcard(name) {
                return;
            }
            branch = branch.children.entry(name.to_lowercase()).or_default();
        }
        branch.is_whole = true;
    }

    /// What follows `name`, in any letter case.
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.get(&name.to_lowercase())
    }

    /// The names that follow, in lower case.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.children.keys().map(String::as_str)
    }
}

fn has_wildcard(name: &str) -> bool {
    name.contains(['*', '?', '[', '{'])
}
