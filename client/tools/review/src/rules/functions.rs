//! `pass-through-wrapper`, `duplicate-function`, `untested-export` and `stub-left`

use std::collections::HashMap;

use super::{Found, RuleContext, is_product};
use crate::language::{folder_of, name_of};
use crate::outline::{Function, Stub, Visibility, name};
use crate::{Finding, Language, Rule, graph};

/// In a file's path, these make its functions one platform's version of another's.
const PLATFORMS: [&str; 14] = [
    "unix", "windows", "win32", "linux", "darwin", "macos", "bsd", "wasm", "wasi", "browser", "ios",
    "android", "native", "compat",
];

fn finding(rule: &Rule, path: &str, function: &Function, what: &str) -> Finding {
    let name = function.full_name();
    Finding::new(rule, path, function.line, &name, function.digest, format!("`{name}` {what}"))
}

impl<'s> RuleContext<'s> {
    fn functions(&self) -> impl Iterator<Item = (&'s str, &'s Function)> {
        self.product_files().filter(|(path, _)| !self.resolver.is_compiled(path)).flat_map(
            |(path, outline)| {
                outline
                    .functions
                    .iter()
                    .filter(|function| !function.is_test_code)
                    .map(move |function| (path, function))
            },
        )
    }

    fn is_changed(&self, path: &str, function: &Function) -> bool {
        self.changes.paths.contains(path) && !self.changes.had(path, function)
    }

    fn was(&self, path: &str, function: &Function, is_so: impl Fn(&Function) -> bool) -> bool {
        let is_same = |old: &&Function| old.name == function.name && old.owner == function.owner;
        !self.is_changed(path, function)
            || self
                .changes
                .before(path)
                .is_some_and(|before| before.functions.iter().filter(is_same).any(is_so))
    }

    pub(super) fn wrappers(&self) -> Vec<Found> {
        let candidates = self
            .functions()
            .filter(|(_, function)| function.visibility == Visibility::Private && !function.has_contract);
        let judge = |(path, function): (&str, &Function)| {
            let (target, own) = (function.forwards_to.as_ref()?, name(&function.name));
            let is_file_private = Language::of(path)?.is_script();
            let within = self.files.outlines().filter(|(other, _)| {
                if is_file_private { *other == path } else { Language::of(other) == Language::of(path) }
            });
            let mut namesakes = 0;
            for (_, outline) in within.filter(|(other, _)| {
                !function.owner.is_empty() || folder_of(other).starts_with(folder_of(path))
            }) {
                if outline.values.has(own) {
                    return None;
                }
                namesakes += outline.functions.iter().filter(|other| other.name == function.name).count();
            }
            let what = format!("only forwards its arguments to `{target}`.");
            let finding = finding(&Rule::WRAPPER, path, function, &what)
                .because("It is private, and nothing passes it as a value.")
                .unless("Whether its name is worth a function of its own.");
            (namesakes == 1 || function.owner.is_empty())
                .then(|| (finding, !self.was(path, function, |old| old.forwards_to.is_some())))
        };
        candidates.filter_map(judge).collect()
    }

    pub(super) fn stubs(&self) -> Vec<Found> {
        let judge = |(path, function): (&str, &Function)| {
            let (stub, is_new) = (function.stub?, !self.was(path, function, |old| old.stub.is_some()));
            let is_double = ["mock", "fake", "stub", "dummy", "noop", "unimplemented"]
                .iter()
                .any(|word| format!("{} {}", function.owner, name_of(path)).to_lowercase().contains(word));
            let is_overridden = || {
                self.files.outlines().flat_map(|(_, outline)| &outline.functions).any(|other| {
                    other.name == function.name
                        && other.owner != function.owner
                        && other.stub.is_none()
                        && other.has_contract
                })
            };
            // An old method that refuses is how a type opts out of an interface, and in Python how it is abstract.
            let is_meant = stub == Stub::Bare
                && !function.owner.is_empty()
                && ((!is_new || !self.changes.has_base)
                    && (function.has_contract || Language::of(path) == Some(Language::Python))
                    || !function.has_contract && is_overridden());
            let evidence = match stub {
                Stub::Bare => "It only says that it is not implemented.",
                Stub::Declared => "It says that it is yet to be written.",
            };
            let finding = finding(&Rule::STUB, path, function, "has only a placeholder for a body.")
                .because(evidence)
                .unless("Whether anything calls it yet.");
            (!is_double && !is_meant).then_some((finding, is_new))
        };
        self.functions().filter_map(judge).collect()
    }

    pub(super) fn duplicates(&self) -> Vec<Found> {
        let is_for_platform =
            |path: &str| path.split(['/', '_', '.', '-']).any(|part| PLATFORMS.contains(&part));
        let mut groups = HashMap::<_, Vec<_>>::new();
        for (path, outline) in self.files.outlines().filter(|(path, _)| {
            is_product(path) && !is_for_platform(path) && !self.resolver.is_compiled(path)
        }) {
            let package = self.resolver.package_of(path);
            for function in
                outline.functions.iter().filter(|function| !function.is_test_code && !function.has_contract)
            {
                if let Some(shape) = function.shape {
                    groups.entry((shape, package)).or_default().push((path, function));
                }
            }
        }
        // What was there first is the original.
        for group in groups.values_mut() {
            group.sort_by_key(|(path, function)| self.is_changed(path, function));
        }
        let judge = |(path, function): (&str, &Function)| {
            let group = groups
                .get(&(function.shape?, self.resolver.package_of(path)))
                .filter(|group| group.len() > 1 && !function.has_contract && !is_for_platform(path))?;
            // Methods of one name in two types serve one interface.
            let is_original =
                |(_, other): &&(&str, &Function)| other.name != function.name || function.owner.is_empty();
            let (other_path, other) = group
                .iter()
                .take(16)
                .take_while(|(_, other)| !std::ptr::eq(*other, function))
                .find(is_original)?;
            let what = format!("has the same body as `{}` ({other_path}:{}).", other.full_name(), other.line);
            let finding = finding(&Rule::DUPLICATE, path, function, &what)
                .because("They differ only in the names of their parameters and locals.")
                .unless("Whether the two are meant to change apart.");
            Some((finding, !self.was(path, function, |old| old.shape == function.shape)))
        };
        self.functions().filter_map(judge).collect()
    }

    pub(super) fn untested_exports(&self) -> Vec<Found> {
        let reached = graph::reached_by_tests(self.files);
        let untested = self.functions().filter(|(_, function)| {
            function.visibility == Visibility::Exported
                && !reached.contains(&name(&function.name))
                && !(function.has_contract && reached.contains(&name(&function.owner)))
        });
        let found = |(path, function)| {
            let finding = finding(&Rule::UNTESTED, path, function, "is exported, and no test reaches it.")
                .because("No test names it, or any function that does.")
                .unless("Whether a test runs it through a program, a route or reflection.");
            (finding, self.is_changed(path, function))
        };
        untested.map(found).collect()
    }
}
