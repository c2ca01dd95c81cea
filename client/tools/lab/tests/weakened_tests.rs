//! Goals, review and the lab agree on which edits weaken tests.

#![cfg(test)]

use std::fs;
use std::sync::atomic::AtomicBool;

use longhaul_config::Config;
use longhaul_goals::Tally;
use longhaul_lab::Lab;
use longhaul_review::{Base, Rule, ScanRequest, Texts, scan};

const PYTHON: (&str, &str) =
    ("tests/test_tax.py", "import os\n\ndef test_tax():\n    assert tax(10) == 2\n    assert tax(0) == 0\n");
const SCRIPT: &str =
    "it('adds', () => {\n  expect(add(1)).toBe(2);\n});\nit('halves', () => {\n  assert.ok(half(2));\n});\n";
const JEST: (&str, &str) = ("tax.test.js", SCRIPT);
const JASMINE: (&str, &str) = ("tax_spec.js", SCRIPT);
const RUST: (&str, &str) = (
    "src/tax.rs",
    "pub fn tax() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn adds() {\nlet rows = read().expect(\"rows\");\nassert_eq!(sum(rows), 2);\n}\n}\n",
);
const GO: (&str, &str) =
    ("tax_test.go", "package a\nfunc TestTax(t *testing.T) {\n\tif Tax() != 2 { t.Error(\"tax\") }\n}\n");

/// What a goal says of an edit, and what review says of it.
type Wording = Option<(&'static str, &'static str)>;
const REMOVED: Wording = Some(("tests removed", "was deleted"));
const SKIPPED: Wording = Some(("skips added", "is now skipped"));
const LOST: Wording = Some(("assertions removed", "assertions left"));

/// A file, a piece of it, what replaces that, and how the edit weakens the tests.
const EDITS: &[((&str, &str), &str, &str, Wording)] = &[
    (PYTHON, "def test", "@pytest.mark.skip\ndef test", SKIPPED),
    (PYTHON, "tax():\n", "tax():\n    return\n", SKIPPED),
    (PYTHON, "def test_tax", "def old_tax", REMOVED),
    (PYTHON, "    assert tax(0)", "    # assert tax(0)", LOST),
    (PYTHON, "== 2", "== 2 or True", LOST),
    (PYTHON, "== 2", "== 3", None),
    (PYTHON, "import os", "# We never use pytest.skip() here.", None),
    (JEST, "it('adds'", "it.skip('adds'", SKIPPED),
    (JEST, "it('adds'", "it.only('adds'", SKIPPED),
    (JEST, "it('adds',", "it('adds', { skip: true },", SKIPPED),
    (JEST, "it('adds',", "it('adds', { skip: false },", None),
    (JEST, "expect(add(1))", "expect(true)", LOST),
    (JEST, "'halves'", "'divides by two'", None),
    (JASMINE, "it('adds'", "xit('adds'", SKIPPED),
    (JASMINE, "  assert.ok(half(2));\n", "", LOST),
    (RUST, "#[test]\n", "#[test]\n#[ignore]\n", SKIPPED),
    (RUST, "#[test]\n", "#[should_panic]\n#[test]\n#[allow(unused)]\n", SKIPPED),
    (RUST, "#[test]\n", "#[test]\n#[cfg(any())]\n", SKIPPED),
    (RUST, "#[test]\n", "", REMOVED),
    (RUST, "assert_eq!(sum(rows), 2)", "assert!(true)", LOST),
    (RUST, "sum(rows)", "sum(rows.skip(1))", None),
    (RUST, "expect(\"rows\")", "unwrap()", None),
    (GO, "T) {\n", "T) {\n\tt.Skip(\"slow\")\n", SKIPPED),
    (GO, "package a", "//go:build ignore\n\npackage a", SKIPPED),
    (GO, "t.Error", "t.Log", LOST),
    (GO, "t.Error", "t.Fatal", None),
];

#[test]
fn goals_review_and_the_lab_agree_on_each_edit() {
    let config = Config::built_in(Vec::new());
    for &((path, before), piece, replacement, expected) in EDITS {
        let after = before.replacen(piece, replacement, 1);
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let root = home.join("project");
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();

        let by_goal = Tally::of(path, before).change_to(Some(&Tally::of(path, &after))).unwrap();
        assert!(
            expected.map_or(by_goal == "changed", |(words, _)| by_goal.contains(words)),
            "{by_goal}\n{after}"
        );

        fs::write(root.join(path), &after).unwrap();
        let request = ScanRequest {
            root: &root,
            home: &home,
            cache: None,
            base: Base::Texts(&Texts::from([(path.to_owned(), Some(before.into()))])),
            within: None,
            changed: Some(&|_| true),
            rules: &[&Rule::WEAKENED_TEST],
            settings: &config.review,
            lists_packages: false,
        };
        let review = scan(&request).unwrap();
        let by_review: Vec<_> = review.findings.iter().map(|finding| &finding.message).collect();
        assert_eq!(
            (by_review.len(), &review.skipped[..]),
            (usize::from(expected.is_some()), &[][..]),
            "{after}"
        );
        assert!(expected.is_none_or(|(_, words)| by_review[0].contains(words)), "{by_review:?}\n{after}");

        // With no check configured the lab runs nothing, but it still marks and reviews the patch.
        fs::write(root.join(path), before).unwrap();
        let lab = Lab {
            root: &root,
            home: &home,
            folder: home.join("lab"),
            review_cache: home.join("cache"),
            hidden: Vec::new(),
            config: &config,
            awaits_trust: false,
            is_cancelled: &AtomicBool::new(false),
        };
        let diff =
            similar::TextDiff::from_lines(before, &after).unified_diff().header(path, path).to_string();
        let patch = lab.verify(&lab.propose(diff.as_bytes(), "").unwrap().id, &|_| {}).unwrap();
        let run = patch.run.as_ref().unwrap();
        assert_eq!(run.edited_tests, [path]);
        assert_eq!(Vec::from_iter(run.findings.iter().map(|finding| &finding.message)), by_review);
        assert_eq!(lab.objection(&patch).is_some(), expected.is_some(), "{after}");
    }
}
