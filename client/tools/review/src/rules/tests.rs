//! `weakened-test`: pairs each old test with what became of it, and has the shared detector compare the two.

use std::collections::{HashMap, HashSet};

use longhaul_runners::{TestCounts, Weakening, is_test_path, may_bear_on_tests, may_hold_tests};

use super::{Found, RuleContext};
use crate::outline::{Name, Outline, Test, name};
use crate::{Finding, Rule};

/// How many assertions each helper of the tests makes, by its name.
type Helpers = HashMap<Name, u32>;

fn helpers<'o>(outlines: impl Iterator<Item = (&'o str, &'o Outline)>) -> Helpers {
    let of_file = |(path, outline): (&str, &'o Outline)| {
        let is_for_tests = may_bear_on_tests(path);
        outline.functions.iter().filter(move |function| is_for_tests || function.is_test_code)
    };
    outlines.flat_map(of_file).map(|function| (name(&function.name), function.assertions)).collect()
}

/// Measures one test, with the assertions of the helpers that it calls.
fn counts(test: &Test, helpers: &Helpers) -> TestCounts {
    let assertions = test.assertions + test.uses.iter().filter_map(|name| helpers.get(&name)).sum::<u32>();
    TestCounts { tests: 1, skips: test.is_skipped.into(), assertions }
}

/// Whether `new` is `old` under another name: it has the same body, or nearly the same names and no fewer assertions.
fn is_alike(old: &Test, new: &Test) -> bool {
    let shared = old.uses.iter().filter(|name| new.uses.has(*name)).count();
    old.digest == new.digest
        || 5 * shared >= 4 * old.uses.iter().count().max(new.uses.iter().count())
            && new.assertions >= old.assertions
}

/// A test that was there before the change, and what it is now.
struct Pair<'s> {
    /// Where it is now, or where it was if it is gone.
    path: &'s str,
    old: &'s Test,
    new: Option<&'s Test>,
}

impl<'s> RuleContext<'s> {
    pub(super) fn weakened_tests(&self) -> Vec<Found> {
        let mut pairs = self.pair_tests();
        pairs.retain(|pair| !pair.old.is_skipped && (self.is_in_scope)(pair.path));
        if pairs.is_empty() {
            return Vec::new();
        }
        let removed = self.removed_functions();
        let now = helpers(self.files.outlines());
        let then: Helpers = now.clone().into_iter().chain(helpers(self.changes.all_before())).collect();
        let judge = |Pair { path, old, new }| {
            let before = counts(old, &then);
            let after = new.map(|new| counts(new, &now)).unwrap_or_default();
            let test = new.unwrap_or(old);
            let (what, evidence) = match before.weakenings(after).next()? {
                Weakening::TestsRemoved(_) if old.uses.iter().any(|name| removed.contains(&name)) => {
                    return None;
                }
                Weakening::TestsRemoved(_) => (
                    "was deleted.".to_owned(),
                    "No new test has its name or its body, and the code that it called is still there.",
                ),
                Weakening::SkipsAdded(_) => ("is now skipped.".to_owned(), "It ran before this change."),
                Weakening::AssertionsRemoved(_) => {
                    // One helper or table may check what several assertions did.
                    let is_new_helper = |name| !old.uses.has(name) && now.get(&name) > Some(&0);
                    if test.uses.iter().any(is_new_helper)
                        || after.assertions > 0 && test.repeats && !old.repeats
                    {
                        return None;
                    }
                    (
                        format!("has {} of its {} assertions left.", after.assertions, before.assertions),
                        "No helper that it calls has taken them over.",
                    )
                }
            };
            let message = format!("The test `{}` {what}", test.name);
            let mut finding =
                Finding::new(&Rule::WEAKENED_TEST, path, test.line, &test.name, test.digest, message);
            finding.is_in_base = new.is_none();
            Some((finding.because(evidence).unless("Whether the person asked for that."), true))
        };
        pairs.into_iter().filter_map(judge).collect()
    }

    /// Looks for each old test in its own file first, and then among the new tests of every changed file.
    fn pair_tests(&self) -> Vec<Pair<'s>> {
        // A file that can no longer be parsed has not lost its tests for that.
        let is_comparable = |path: &str| self.files.outline(path).is_some() || !self.files.has(path);
        let tests_in = |outline: Option<&'s Outline>| outline.into_iter().flat_map(|outline| &outline.tests);
        let (mut pairs, mut added) = (Vec::new(), Vec::new());
        for path in self.changes.paths.iter().filter(|path| may_hold_tests(path) && is_comparable(path)) {
            let mut now: Vec<_> = tests_in(self.files.outline(path)).collect();
            let first = pairs.len();
            pairs.extend(tests_in(self.changes.before(path)).map(|old| Pair { path, old, new: None }));
            // Names repeat in different suites, so the tests that are just as they were go first.
            for needs_same_body in [true, false] {
                for Pair { old, new, .. } in pairs[first..].iter_mut().filter(|pair| pair.new.is_none()) {
                    let is_it = |test: &&Test| {
                        test.name == old.name && (test.digest == old.digest || !needs_same_body)
                    };
                    *new = now.iter().position(is_it).map(|position| now.remove(position));
                }
            }
            added.extend(now.into_iter().map(|new| (path.as_str(), new)));
        }
        for pair in pairs.iter_mut().filter(|pair| pair.new.is_none()) {
            let by_name = added.iter().position(|(_, new)| new.name == pair.old.name);
            if let Some(position) =
                by_name.or_else(|| added.iter().position(|(_, new)| is_alike(pair.old, new)))
            {
                let (path, new) = added.swap_remove(position);
                (pair.path, pair.new) = (path, Some(new));
            }
        }
        pairs
    }

    /// The names of the product's functions that the change has removed. Their tests may go with them.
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
        for function in self.files.outlines().flat_map(|(_, outline)| &outline.functions) {
            removed.remove(&name(&function.name));
        }
        removed
    }
}
