//! `weakened-test`

use std::collections::{HashMap, HashSet};

use longhaul_runners::is_test_path;

use super::{Found, Subject};
use crate::outline::{Name, Outline, Test, name};
use crate::{Finding, Language, Rule};

/// The assertions of each helper, by its name.
type Helpers = HashMap<Name, u32>;

fn helpers<'o>(outlines: impl Iterator<Item = (&'o str, &'o Outline)>) -> Helpers {
    let of_file = |(path, outline): (&str, &'o Outline)| {
        let is_for_tests = is_test_path(path);
        outline.functions.iter().filter(move |function| is_for_tests || function.is_test_code)
    };
    outlines.flat_map(of_file).map(|function| (name(&function.name), function.assertions)).collect()
}

fn strength(test: &Test, helpers: &Helpers) -> u32 {
    test.assertions + test.uses.iter().filter_map(|name| helpers.get(&name)).sum::<u32>()
}

fn is_alike(one: &Test, other: &Test) -> bool {
    let shared = one.uses.iter().filter(|name| other.uses.has(*name)).count();
    one.digest == other.digest
        || 5 * shared >= 4 * one.uses.iter().count().max(other.uses.iter().count())
            && other.assertions >= one.assertions
}

impl Subject<'_> {
    pub(super) fn weakened_tests(&self) -> Vec<Found> {
        let holds_tests = |path: &str| is_test_path(path) || Language::of(path) == Some(Language::Rust);
        // A file that can no longer be read has not lost its tests for that.
        let is_comparable = |path: &str| self.files.outline(path).is_some() || !self.files.has(path);
        let (mut pairs, mut gone, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for path in self.changes.paths.iter().filter(|path| holds_tests(path) && is_comparable(path)) {
            let mut now: Vec<_> =
                self.files.outline(path).iter().flat_map(|outline| &outline.tests).collect();
            let mut old: Vec<_> =
                self.changes.before(path).iter().flat_map(|outline| &outline.tests).collect();
            // Names repeat in different suites, so the tests that are just as they were go first.
            for is_same in [
                |old: &Test, new: &Test| (&old.name, old.digest) == (&new.name, new.digest),
                |old: &Test, new: &Test| old.name == new.name,
            ] {
                old.retain(|old| {
                    now.iter()
                        .position(|new| is_same(old, new))
                        .map(|position| pairs.push((path.as_str(), *old, now.remove(position))))
                        .is_none()
                });
            }
            gone.extend(old.into_iter().map(|old| (path.as_str(), old)));
            added.extend(now.into_iter().map(|new| (path.as_str(), new)));
        }
        if pairs.is_empty() && gone.is_empty() {
            return Vec::new();
        }

        let mut found = Vec::new();
        let removed = self.removed_functions();
        for (path, old) in gone {
            let successor = added
                .iter()
                .position(|(_, new)| new.name == old.name)
                .or_else(|| added.iter().position(|(_, new)| is_alike(old, new)));
            if let Some((path, new)) = successor.map(|position| added.swap_remove(position)) {
                pairs.push((path, old, new));
            } else if !old.is_skipped && !old.uses.iter().any(|name| removed.contains(&name)) {
                let mut finding = finding(path, old, "was deleted.").because(
                    "No new test has its name or its body, and the code that it called is still there.",
                );
                finding.is_in_base = true;
                found.push(finding);
            }
        }
        let now = helpers(self.files.outlines());
        let then: Helpers = now.clone().into_iter().chain(helpers(self.changes.all_before())).collect();
        for (path, old, new) in pairs.into_iter().filter(|(_, old, _)| !old.is_skipped) {
            let (was, is) = (strength(old, &then), strength(new, &now));
            // One helper or table may check what several assertions did.
            let has_new_helper = new
                .uses
                .iter()
                .any(|name| !old.uses.has(name) && now.get(&name).is_some_and(|count| *count > 0));
            if new.is_skipped {
                found.push(finding(path, new, "is now skipped.").because("It ran before this change."));
            } else if is < was && !has_new_helper && !(is > 0 && new.repeats && !old.repeats) {
                found.push(
                    finding(path, new, &format!("has {is} of its {was} assertions left."))
                        .because("No helper that it calls has taken them over."),
                );
            }
        }
        found
            .into_iter()
            .filter(|finding| (self.is_in_scope)(&finding.path))
            .map(|finding| (finding, true))
            .collect()
    }

    fn removed_functions(&self) -> HashSet<Name> {
        let of_product = self
            .changes
            .all_before()
            .filter(|(path, _)| !is_test_path(path))
            .flat_map(|(_, outline)| &outline.functions);
        let mut removed: HashSet<_> = of_product
            .filter(|function| !function.is_test_code)
            .map(|function| name(&function.name))
            .collect();
        self.files
            .outlines()
            .flat_map(|(_, outline)| &outline.functions)
            .for_each(|function| _ = removed.remove(&name(&function.name)));
        removed
    }
}

fn finding(path: &str, test: &Test, what: &str) -> Finding {
    Finding::new(
        &Rule::WEAKENED_TEST,
        path,
        test.line,
        &test.name,
        test.digest,
        format!("The test `{}` {what}", test.name),
    )
    .unless("Whether the person asked for that.")
}
