//! The languages that are read, and what a file's path says of it.

use serde::{Deserialize, Serialize};

/// A language that review can parse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    TypeScript,
    /// TypeScript with JSX. JavaScript is read with this grammar too.
    Tsx,
    Python,
    Rust,
    Go,
}

/// Code that shows or serves the product, and is no part of it.
const SIDE_FOLDERS: [&str; 8] =
    ["bench", "benches", "benchmark", "benchmarks", "doc", "docs", "example", "examples"];

impl Language {
    /// The language of a file, by its ending.
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" | "js" | "jsx" | "mjs" | "cjs" => Self::Tsx,
            "py" => Self::Python,
            "rs" => Self::Rust,
            "go" => Self::Go,
            _ => return None,
        })
    }

    /// The name of a file's language, as the configuration and language servers call it.
    pub(crate) fn name_of(path: &str) -> Option<&'static str> {
        Some(match Self::of(path)? {
            Self::Tsx if !path.to_ascii_lowercase().ends_with(".tsx") => "javascript",
            Self::TypeScript | Self::Tsx => "typescript",
            Self::Python => "python",
            Self::Rust => "rust",
            Self::Go => "go",
        })
    }

    pub(crate) fn is_script(self) -> bool {
        matches!(self, Self::TypeScript | Self::Tsx)
    }
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A file's name up to the first dot.
pub(crate) fn stem_of(path: &str) -> &str {
    name_of(path).split('.').next().unwrap_or_default()
}

/// The folders that hold a path, nearest first. The last is the root, which is "".
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// Resolves `relative` against `folder`. Returns `None` if the result is outside the root.
pub(crate) fn joined(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub(crate) fn is_side_path(path: &str) -> bool {
    folder_of(path).split('/').any(|folder| SIDE_FOLDERS.contains(&folder.trim_start_matches('_')))
}
