//! Each rule on its cases, in `cases/RULE.txt`.
//!
//! `=== LANGUAGE: WHAT` starts a case, and `--- [before|same] PATH` a file: as it is now, as it was, or both. A line
//! that starts with `»` is one that the rule must report.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};

use longhaul_config::{Config, ProjectFile};
use longhaul_review::{Base, Rule, ScanRequest, scan};

type Places = BTreeSet<(String, u32)>;

/// What was expected, and what was found.
fn play(rule: &'static Rule, case: &str) -> (Places, Places) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let (mut expected, mut before) = (Places::new(), BTreeMap::new());
    for file in case.split("\n--- ").skip(1) {
        let (heading, text) = file.split_once('\n').unwrap_or((file, ""));
        let (when, path) = heading
            .split_once(' ')
            .filter(|(when, _)| ["before", "same"].contains(when))
            .unwrap_or(("now", heading));
        expected.extend(
            text.lines()
                .zip(1..)
                .filter(|(line, _)| line.starts_with('»'))
                .map(|(_, number)| (path.to_owned(), number)),
        );
        let text = text.replace('»', "") + "\n";
        match when {
            "before" => _ = before.insert(path.to_owned(), Some(text.into_bytes())),
            _ => {
                if when == "now" {
                    before.entry(path.to_owned()).or_default();
                }
                std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
                std::fs::write(root.join(path), text).unwrap();
            }
        }
    }
    let plain = Config::built_in(Vec::new());
    let settings = ProjectFile::read(&root)
        .unwrap()
        .map_or(plain.review.clone(), |file| plain.for_project(&file, false).unwrap().0.review);
    let request = ScanRequest {
        root: &root,
        home: &root,
        cache: None,
        base: Base::Texts(&before),
        within: None,
        changed: Some(&|_| true),
        rules: &[rule],
        settings: &settings,
        lists_packages: false,
    };
    let scan = scan(&request).unwrap();
    assert!(
        scan.skipped.iter().all(|(_, why)| why.to_string() == "generated"),
        "{:?} in {case}",
        scan.skipped
    );
    (expected, scan.findings.into_iter().map(|finding| (finding.path, finding.line)).collect())
}

#[test]
fn each_rule_finds_its_true_cases_and_none_of_its_hard_negatives_in_each_language() {
    let mut wrong = Vec::new();
    for rule in Rule::ALL {
        let cases =
            std::fs::read_to_string(format!("{}/tests/cases/{}.txt", env!("CARGO_MANIFEST_DIR"), rule.id))
                .unwrap();
        let mut kinds = BTreeSet::new();
        for case in format!("\n{cases}").split("\n=== ").skip(1) {
            let (expected, found) = play(rule, case);
            kinds.insert((case.split(':').next().unwrap().to_owned(), expected.is_empty()));
            wrong.extend(
                (expected != found)
                    .then(|| format!("{}: expected {expected:?}, found {found:?}\n{case}", rule.id)),
            );
        }
        assert_eq!(kinds.len(), 10, "{}: {kinds:?}", rule.id);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
