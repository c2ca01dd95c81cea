//! Who uses whom. Symbols are known by their names alone, so an edge may be one too many, and is seldom missing.

use std::collections::{HashMap, HashSet};

use longhaul_runners::is_test_path;

use crate::Finding;
use crate::inventory::Inventory;
use crate::outline::{Function, Name, name};
use crate::resolve::{Resolver, Target};

const SHOWN: usize = 10;

pub(crate) fn reached_by_tests(files: &Inventory) -> HashSet<Name> {
    let (mut by_name, mut open) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (path, outline) in files.outlines() {
        let is_for_tests = is_test_path(path);
        open.extend(outline.at_top.iter().filter(|_| is_for_tests));
        for function in &outline.functions {
            open.extend(function.uses.iter().filter(|_| is_for_tests || function.is_test_code));
            by_name
                .entry(name(if function.name.starts_with("__") || function.name == "constructor" {
                    &function.owner
                } else {
                    &function.name
                }))
                .or_default()
                .push(function);
        }
    }
    let aliases: HashMap<_, _> =
        files.outlines().flat_map(|(_, outline)| outline.aliases.iter().copied()).collect();
    let mut reached = HashSet::new();
    while let Some(next) = open.pop() {
        if reached.insert(next) {
            open.extend(aliases.get(&next));
            open.extend(
                by_name.remove(&next).into_iter().flatten().flat_map(|function| function.uses.iter()),
            );
        }
    }
    reached
}

pub(crate) fn function_of<'i>(files: &'i Inventory, finding: &Finding) -> Option<&'i Function> {
    files
        .outline(&finding.path)?
        .functions
        .iter()
        .rfind(|function| (function.line..=function.last_line).contains(&finding.line) && !finding.is_in_base)
}

/// Labelled lists of what is around a finding.
pub(crate) fn neighbours(files: &Inventory, finding: &Finding) -> Vec<(&'static str, Vec<String>)> {
    let functions = || {
        files
            .outlines()
            .flat_map(|(path, outline)| outline.functions.iter().map(move |function| (path, function)))
    };
    let place =
        |(path, function): (&str, &Function)| format!("{} ({path}:{})", function.full_name(), function.line);
    let resolver = Resolver::new(files);
    let importers = files.outlines().filter(|(path, outline)| {
        outline.imports.iter().any(
            |import| matches!(resolver.resolve(path, import), Target::File(file) if file == finding.path),
        )
    });
    let mut lists = vec![("imported_by", importers.map(|(path, _)| path.to_owned()).take(SHOWN).collect())];
    if let Some(own) = function_of(files, finding) {
        let own_name = name(&own.name);
        let tests = files.outlines().flat_map(|(path, outline)| {
            outline
                .tests
                .iter()
                .filter(|test| test.uses.has(own_name))
                .map(move |test| format!("{} ({path}:{})", test.name, test.line))
        });
        lists.extend([
            (
                "used_by",
                functions()
                    .filter(|(path, other)| {
                        other.uses.has(own_name) && !other.is_test_code && !is_test_path(path)
                    })
                    .map(place)
                    .take(SHOWN)
                    .collect(),
            ),
            (
                "uses",
                functions()
                    .filter(|(_, other)| own.uses.has(name(&other.name)))
                    .map(place)
                    .take(SHOWN)
                    .collect(),
            ),
            ("tested_by", tests.take(SHOWN).collect()),
        ]);
    }
    lists
}
