//! The contents of `commands.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::arguments::Shape;
use crate::Kind;

#[derive(Deserialize)]
pub(super) struct Catalog {
    pub never: Vec<String>,
    pub hide_status: Vec<String>,
    pub fail_before_the_end: Vec<String>,
    pub setup: Vec<String>,
    pub filters: Vec<String>,
    pub names: Names,
    pub scripts: Scripts,
    pub runner: Vec<Runner>,
    pub tasks: Vec<Tasks>,
    pub wrapper: Vec<Wrapper>,
    pub looks: Vec<Shape>,
}

#[derive(Deserialize)]
pub(super) struct Names {
    pub test: Vec<String>,
    pub lint: Vec<String>,
    pub build: Vec<String>,
    pub never: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Scripts {
    pub extensions: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Runner {
    #[serde(flatten)]
    pub shape: Shape,
    pub kind: Kind,
    #[serde(default)]
    pub prints: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tasks {
    #[serde(flatten)]
    pub shape: Shape,
    pub several: bool,
    pub default: Option<Kind>,
    pub names: HashMap<String, Kind>,
    pub hide_status: Vec<String>,
    pub prints: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Wrapper {
    #[serde(flatten)]
    pub shape: Shape,
    pub operands: usize,
    pub until_dashes: bool,
    pub unnamed: bool,
    pub cuts_short: bool,
    pub launches: bool,
    pub launches_with: Vec<String>,
    pub shell: bool,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
pub(super) static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| toml::from_str(include_str!("../../commands.toml")).expect("a valid catalog"));

pub(super) fn lists(list: &[String], word: &str) -> bool {
    list.iter().any(|listed| listed == word)
}
