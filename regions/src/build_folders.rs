//! The one list of folders that package managers, builds and test runs make. `build_folders.toml` holds it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

/// Something that a folder's name tells about it. One name can have several roles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FolderRole {
    /// A package manager keeps packages in it. The guard reads less of the scripts there, and review skips it.
    Packages,
    /// A project's dependencies are installed into it. The lab mounts it read-only, and review skips it.
    ProjectDependencies,
    /// It holds committed copies of other people's code. Review skips it.
    Vendored,
    /// Only a tool uses this name, for its cache. Review skips it, and the lab does not copy it.
    Cache,
    /// It is build output at a project's root or beside a manifest. Anywhere else it may well be source.
    Output,
    /// Running a check leaves it behind, so its untracked files are no part of the content digest.
    LeftByChecks,
    /// In a clone that the same call makes, it is taken to have been built there, and not downloaded.
    NeverCommitted,
    /// JavaScript in it is a bundle, of which the guard reads less.
    Bundles,
    /// A program in it has just been built, and is being tried out.
    Programs,
    /// Code imports from it though a checkout lacks it, so review does not call such an import unresolved.
    Imported,
    /// A builder that is told to empty it only replaces its own output.
    Replaced,
}

type Folders = Vec<(String, Vec<FolderRole>)>;

#[expect(clippy::expect_used, reason = "the file is built in, and the tests below read it")]
static FOLDERS: LazyLock<Folders> = LazyLock::new(|| {
    let file: Result<BTreeMap<String, Folders>, _> = toml::from_str(include_str!("../build_folders.toml"));
    file.expect("a valid list").into_values().flatten().collect()
});

impl FolderRole {
    /// The names that have this role, in the order of the list.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        FOLDERS.iter().filter(move |(_, roles)| roles.contains(&self)).map(|(name, _)| name.as_str())
    }

    /// Whether a folder of this name has this role.
    pub fn has_name(self, name: impl AsRef<OsStr>) -> bool {
        FOLDERS.iter().any(|(listed, roles)| name.as_ref() == listed.as_str() && roles.contains(&self))
    }

    /// Whether any component of `path` has this role.
    pub fn is_in(self, path: impl AsRef<Path>) -> bool {
        path.as_ref().iter().any(|name| self.has_name(name))
    }
}

#[cfg(test)]
mod tests {
    use super::FolderRole::*;
    use crate::Disposable;

    #[test]
    fn a_name_that_source_may_have_is_never_skipped_at_any_depth() {
        for path in ["src/build/a.py", "src/target/a.rs", "a/dist/b", "a/out/b", "pkg/a.go", "my_venv/a.py"] {
            for role in [Packages, ProjectDependencies, Vendored, Cache] {
                assert!(!role.is_in(path), "{path}: {role:?}");
            }
        }
        assert!(Packages.is_in("web/node_modules/a/index.js") && Output.has_name("target"));
        // The digest skips these at any depth, unless they are `Output`.
        for name in LeftByChecks.names() {
            assert!([Output, Cache, ProjectDependencies].iter().any(|role| role.has_name(name)), "{name}");
        }
    }

    #[test]
    fn the_lists_of_what_is_disposable_know_the_same_folders() {
        let lists = Disposable::built_in();
        for (role, names) in [(Cache, &lists.caches), (ProjectDependencies, &lists.installed)] {
            assert!(
                role.names().next().is_some() && role.names().all(|name| names.include(name)),
                "{role:?}"
            );
        }
    }
}
