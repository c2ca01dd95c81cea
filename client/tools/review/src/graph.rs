//! Which function uses which. Symbols are known by their names alone, so the graph may have too many edges, but seldom
//! lacks one.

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
            // A constructor or a special method is reached through the name of its class.
            let is_special = function.name.starts_with("__") || function.name == "constructor";
            let used_as = if is_special { &function.owner } else { &function.name };
            by_name.entry(name(used_as)).or_default().push(function);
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
        let callers = functions()
            .filter(|(path, other)| other.uses.has(own_name) && !other.is_test_code && !is_test_path(path));
        let callees = functions().filter(|(_, other)| own.uses.has(name(&other.name)));
        lists.push(("used_by", callers.map(place).take(SHOWN).collect()));
        lists.push(("uses", callees.map(place).take(SHOWN).collect()));
        lists.push(("tested_by", tests.take(SHOWN).collect()));
    }
    lists
}
