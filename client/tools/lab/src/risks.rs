//! What a patch touches that the person should know of, or that keeps it from being applied.

use std::path::Path;

use longhaul_regions::{Anchors, GUARD, SECRETS, STARTUP};
use longhaul_runners::test_code;

use crate::diff::{Changes, Content};
use crate::{Lab, Patch};

const CRITICAL: [&str; 10] = [
    "auth",
    "authentication",
    "authorization",
    "billing",
    "migration",
    "migrations",
    "money",
    "payment",
    "payments",
    "security",
];
/// How the names of files start that define what a check does.
const RUNNER_FILES: [&str; 12] = [
    "makefile",
    "gnumakefile",
    "justfile",
    "build.rs",
    "conftest.py",
    "pytest.ini",
    "tox.ini",
    "noxfile.py",
    "jest.config.",
    "vitest.config.",
    ".mocharc",
    ".npmrc",
];
/// In a package's manifest, only the lines with one of these words define what a check does.
const RUNNER_PARTS: [&str; 6] = ["test", "lint", "check", "harness", "addopts", "\"scripts\""];

fn text_of(side: Option<&Content>) -> String {
    side.map(|content| String::from_utf8_lossy(&content.bytes).into_owned()).unwrap_or_default()
}

/// The files whose tests the patch adds, changes or deletes. Whether it weakens any is for its review to find.
pub(crate) fn edited_tests(changes: &Changes) -> Vec<String> {
    let edits_tests = |(path, sides): &(&String, &[Option<Content>; 2])| {
        let [before, after] = sides.each_ref().map(|side| text_of(side.as_ref()).replace("\r\n", "\n"));
        test_code(path, &before) != test_code(path, &after)
    };
    changes.iter().filter(edits_tests).map(|(path, _)| path.clone()).collect()
}

impl Lab<'_> {
    pub(crate) fn edited_checks(&self, changes: &Changes) -> Vec<String> {
        let words = self.config.lab.checks.iter().flatten().flat_map(|word| word.split_whitespace());
        let words: Vec<_> = words.map(|word| word.trim_start_matches("./")).collect();
        let is_of_checks = |(path, sides): &(&String, &[Option<Content>; 2])| {
            let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
            let [before, after] = sides.each_ref().map(|side| {
                text_of(side.as_ref())
                    .lines()
                    .filter(|line| RUNNER_PARTS.iter().any(|part| line.contains(part)))
                    .collect::<String>()
            });
            let is_manifest = ["package.json", "cargo.toml", "pyproject.toml", "setup.cfg"].contains(&&*name);
            words.contains(&path.as_str())
                || RUNNER_FILES.iter().any(|start| name.starts_with(start))
                || path.starts_with(".cargo/")
                || is_manifest && before != after
        };
        changes.iter().filter(is_of_checks).map(|(path, _)| path.clone()).collect()
    }

    /// Why the lab will not apply this patch, if it will not. The person must then apply it by other means.
    pub fn objection(&self, patch: &Patch) -> Option<String> {
        let of_file = |(path, [_, after]): (&String, &[Option<_>; 2])| {
            let is_critical =
                path.to_lowercase().split(['/', '.', '_', '-']).any(|word| CRITICAL.contains(&word))
                    || self.config.lab.critical.iter().any(|globs| globs.has(path));
            match self.sensitive_region(&self.root.join(path)) {
                _ if after.is_none() => Some(format!("it deletes `{path}`")),
                _ if is_critical => Some(format!("`{path}` is a critical path")),
                region => region
                    .map(|region| format!("it is of high risk, since `{path}` is in the region {region}")),
            }
        };
        let of_findings = || {
            let found = patch.run.as_ref()?.findings.iter().find(|found| found.high_risk)?;
            Some(format!("it is of high risk, since it brings a {} finding in `{}`", found.rule, found.path))
        };
        patch.files.iter().find_map(of_file).or_else(of_findings)
    }

    fn sensitive_region(&self, file: &Path) -> Option<&'static str> {
        let anchors = Anchors { home: self.home, project: self.root };
        let regions = self.config.policy.regions.of_path(file, anchors, || true);
        [GUARD, SECRETS, STARTUP].into_iter().find(|region| regions.contains(region))
    }
}
