//! What a file's name, and the names beside it, say about whether a tool can make it again.
//!
//! `disposable.toml` has the lists. This module goes by names alone, and its caller looks at the disk and at git.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Names;

/// The lists of `disposable.toml`, which explains each.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disposable {
    pub caches: Names,
    pub transient: Names,
    pub installed: Names,
    pub well_known: Names,
    pub kept: Names,
    pub valuable: Names,
    pub data_folders: Names,
    pub compiled: Names,
    build_words: String,
    compiled_from: BTreeMap<String, String>,
    #[serde(rename = "marker")]
    pub markers: Vec<Marker>,
    #[serde(rename = "manifest")]
    manifests: Vec<Manifest>,
}

/// A file that says that a tool made the folder it is in.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Marker {
    pub name: String,
    /// The text that the file must start with.
    pub starts_with: Option<String>,
    /// A file that shows the folder to hold source as well.
    pub unless: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    names: Names,
    #[serde(default)]
    makes: Names,
    #[serde(default)]
    if_ignored: Names,
}

impl Disposable {
    /// The lists, which are parsed at their first use.
    #[expect(clippy::expect_used, reason = "the file is built in, and the tests of loss use it")]
    pub fn built_in() -> &'static Self {
        static LISTS: LazyLock<Disposable> =
            LazyLock::new(|| toml::from_str(include_str!("../disposable.toml")).expect("valid lists"));
        &LISTS
    }

    /// The manifests that would explain an entry of this name beside them.
    pub fn manifests_for(&self, name: &str, is_ignored: bool) -> Vec<&Names> {
        let explains = |manifest: &&Manifest| {
            manifest.makes.include(name) || is_ignored && manifest.if_ignored.include(name)
        };
        self.manifests.iter().filter(explains).map(|manifest| &manifest.names).collect()
    }

    /// The names of the sources that a file of this name may have been compiled from.
    pub fn sources_of(&self, name: &str) -> Vec<String> {
        let mut sources = Vec::new();
        for (source, products) in &self.compiled_from {
            let stems = products.split(' ').filter_map(|ending| name.strip_suffix(ending)?.strip_suffix('.'));
            sources.extend(stems.map(|stem| format!("{stem}.{source}")));
        }
        sources
    }

    /// Whether a recipe's or a script's name says that it builds or cleans, as `distclean` and `build:docs` do.
    pub fn speaks_of_building(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        self.build_words.split(' ').any(|known| word.contains(known))
    }
}
