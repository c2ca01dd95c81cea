//! The hooks that a git command runs.

use super::Git;
use crate::value::Value;

/// For each subcommand, the hooks that `--no-verify` skips, and those that run all the same.
const HOOKS: [(&str, &str, &str); 7] = [
    ("commit", "pre-commit commit-msg", "prepare-commit-msg post-commit"),
    ("push", "pre-push", ""),
    ("merge", "pre-merge-commit commit-msg", "post-merge"),
    ("pull", "", "post-merge"),
    ("rebase", "pre-rebase", "post-rewrite"),
    ("checkout", "", "post-checkout"),
    ("switch", "", "post-checkout"),
];

impl Git<'_, '_, '_> {
    /// Reads the hooks as scripts of the project's. `moved_to` is the `core.hooksPath` that the call gives.
    pub(super) fn run_hooks(&mut self, moved_to: Option<String>) {
        let Some((_, checking, others)) = HOOKS.iter().find(|(name, ..)| *name == self.subcommand) else {
            return;
        };
        let Some(repository) = self.repository.clone() else { return };
        let is_given = |option: &str| self.words.iter().any(|word| word.text == option);
        let skips = is_given("--no-verify") || self.subcommand == "commit" && is_given("-n");
        if self.subcommand == "commit" && is_given("--dry-run") {
            return;
        }
        let store = repository.common_folder.to_string_lossy();
        let shell = self.process.shell.moved_to(&repository.root.to_string_lossy());
        let folder = moved_to
            .or_else(|| self.process.reader.git_hooks_folder.clone())
            .or_else(|| hooks_path(&self.process.reader.project_file(&format!("{store}/config"), &shell)?))
            .unwrap_or_else(|| format!("{store}/hooks"));
        for name in (if skips { "" } else { checking }).split_whitespace().chain(others.split_whitespace()) {
            let hook = format!("{folder}/{name}");
            if self.process.reader.has_file(&hook, &shell) {
                let start = self.process.reader.next_step();
                // Git gives each hook arguments of its own.
                let words = [hook.into(), Value::unknown(), Value::unknown(), Value::unknown()];
                self.process.start(&words, &shell, &Value::unknown());
                self.process.reader.end_certainty(start);
            }
        }
    }
}

fn hooks_path(config: &str) -> Option<String> {
    let mut settings = config.lines().rev().filter_map(|line| line.split_once('='));
    let (_, folder) = settings.find(|(key, _)| key.trim().eq_ignore_ascii_case("hookspath"))?;
    Some(folder.trim().trim_matches('"').to_owned())
}
