//! The contents of `commands.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::shape::Shape;

/// What a check finds out about a project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CheckKind {
    Test,
    Build,
    Lint,
    /// A command that is no known runner, but that a rule or a goal names as a check.
    #[serde(rename = "check")]
    #[strum(serialize = "check")]
    Named,
}

/// The file's comments explain each field.
#[derive(Deserialize)]
pub(crate) struct Catalogue {
    pub never: Vec<String>,
    pub hide_status: Vec<String>,
    pub fail_before_the_end: Vec<String>,
    pub filters: Vec<String>,
    pub names: Names,
    pub scripts: Scripts,
    pub runner: Vec<Runner>,
    pub tasks: Vec<Tasks>,
    pub looks: Vec<Shape>,
}

#[derive(Deserialize)]
pub(crate) struct Names {
    pub test: Vec<String>,
    pub lint: Vec<String>,
    pub build: Vec<String>,
    pub never: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct Scripts {
    pub extensions: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct Runner {
    #[serde(flatten)]
    pub shape: Shape,
    pub kind: CheckKind,
    #[serde(default)]
    pub prints: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Tasks {
    #[serde(flatten)]
    pub shape: Shape,
    pub several: bool,
    pub default: Option<CheckKind>,
    pub names: HashMap<String, CheckKind>,
    pub hide_status: Vec<String>,
    pub prints: Vec<String>,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
pub(crate) static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| toml::from_str(include_str!("../commands.toml")).expect("a valid catalogue"));
