//! The fixtures come from ESLint 10.17, Ruff 0.17.8, Pyright 1.1.414, Knip 6.56 and coverage.py 7.18, with
//! the project's folder renamed to `/project` and Ruff's rule documentation removed.
#![cfg(test)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use longhaul_evidence::{ToolReport, parse_report, read_report};
use serde_json::{Value, json};
use tempfile::tempdir;

fn fixture(name: &str, root: &Path) -> String {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    fs::read_to_string(file).unwrap().replace("/project", root.to_str().unwrap())
}

fn parse(text: impl ToString) -> ToolReport {
    parse_report(text.to_string().as_bytes(), tempdir().unwrap().path()).unwrap()
}

fn import(name: &str) -> ToolReport {
    let root = tempdir().unwrap();
    let file = root.path().join("report");
    fs::write(&file, fixture(name, root.path())).unwrap();
    read_report(&file, root.path()).unwrap()
}

fn rows(report: &ToolReport) -> Vec<String> {
    let level = |is_error| if is_error { "error" } else { "warning" };
    let all = report.diagnostics.iter();
    all.map(|one| format!("{} {}:{} {} {}", one.tool, one.path, one.line, level(one.is_error), one.rule))
        .collect()
}

fn ruff(paths: &[&str]) -> String {
    paths.iter().map(|path| json!({ "filename": path, "message": "m" })).collect::<Value>().to_string()
}

fn sarif(mut run: Value) -> ToolReport {
    run["tool"]["driver"]["name"] = "T".into();
    parse(json!({ "version": "2.1.0", "runs": [run] }))
}

fn result(location: Value, mut rest: Value) -> Value {
    rest["locations"] = json!([{ "physicalLocation": { "artifactLocation": location } }]);
    rest.as_object_mut().unwrap().entry("message").or_insert(json!({ "text": "m" }));
    rest
}

#[test]
fn the_linters_reports_import() {
    assert_eq!(rows(&import("ruff.json")), ["ruff src/größe 1.py:1 error F401"]);
    assert_eq!(import("ruff.sarif"), import("ruff.json"));
    assert_eq!(rows(&import("pyright.json")), ["pyright src/größe 1.py:6 error reportReturnType"]);
    assert_eq!(
        rows(&import("eslint.json")),
        [
            "eslint src/broken.js:1 error ",
            "eslint src/größe 1.js:1 warning no-unused-vars",
            "eslint src/größe 1.js:2 error no-undef"
        ]
    );
    let knip = import("knip.json");
    assert_eq!(
        rows(&knip),
        [
            "knip eslint.config.js:1 warning files",
            "knip src/broken.js:1 warning files",
            "knip package.json:1 warning dependencies",
            "knip index.js:1 error unlisted",
            "knip src/größe 1.js:2 warning duplicates",
            "knip src/größe 1.js:4 warning exports",
            "knip src/größe 1.js:5 warning exports",
        ]
    );
    assert_eq!(knip.diagnostics[4].message, "Duplicate export: a, default");
}

#[test]
fn the_older_shape_of_knip_imports() {
    let issue =
        json!({ "file": "b.ts", "owners": ["@team"], "enumMembers": { "E": [{ "name": "A", "line": 3 }] } });
    let report = parse(json!({ "files": ["a.ts"], "issues": [issue] }));
    assert_eq!(rows(&report), ["knip a.ts:1 warning files", "knip b.ts:3 warning enumMembers"]);
}

#[test]
fn the_three_coverage_formats_agree() {
    let lines = BTreeMap::from([(1, 1), (4, 1), (5, 1), (6, 0), (7, 1), (10, 1)]);
    for name in ["coverage.json", "coverage.lcov", "coverage.xml"] {
        assert_eq!(import(name).coverage, [("src/größe 1.py".to_owned(), lines.clone())].into(), "{name}");
    }
}

#[test]
fn lcov_records_of_one_file_add_up() {
    let report = parse(
        "# c\nTN:\nSF:a\nDA:1,2,sum\nend_of_record\nSF:./a\nDA:1,1e3\nDA:2,-1\nend_of_record\nSF:../b\nend_of_record",
    );
    assert_eq!((&report.coverage["a"], report.left_out), (&[(1, 1002), (2, 0)].into(), 1));
}

#[test]
fn ordinary_variants_give_the_same_report() {
    let root = tempdir().unwrap();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let text = fixture(&name, root.path());
        let windows = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n"));
        let variants = [
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.into_bytes(),
        ];
        for variant in variants {
            assert_eq!(parse_report(&variant, root.path()).unwrap(), import(&name), "{name}");
        }
    }
    assert_eq!(parse(ruff(&[".\\src\\文 件.py", "./src//x/../文 件.py"])), parse(ruff(&["src/文 件.py"; 2])));
    assert_eq!(parse(" [ ]\n"), ToolReport { tool: "unknown".to_owned(), ..ToolReport::default() });
}

#[test]
fn paths_that_leave_the_root_are_left_out_and_counted() {
    let folder = tempdir().unwrap();
    let [root, other, alias] = ["root", "root-2", "alias"].map(|name| folder.path().join(name));
    fs::create_dir(&root).unwrap();
    fs::create_dir(&other).unwrap();
    symlink(&other, root.join("out")).unwrap();
    symlink(other.join("gone"), root.join("dangling")).unwrap();
    symlink(&root, &alias).unwrap();
    let (outside, aliased) = (other.join("a"), alias.join("a"));
    let leaving =
        ["../a", "out/a", "gone/../out/a", "out/../a", "dangling", "C:\\a", "", outside.to_str().unwrap()];
    let text = ruff(&[&leaving[..], &[aliased.to_str().unwrap()]].concat());
    for root in [&root, &alias] {
        let report = parse_report(text.as_bytes(), root).unwrap();
        assert_eq!((rows(&report), report.left_out), (vec!["ruff a:1 error ".to_owned()], leaving.len()));
    }
}

#[test]
fn sarif_locations_are_resolved() {
    let locations = [
        json!({ "uri": "a%20b.c", "uriBaseId": "SRC" }),
        json!({ "index": 0 }),
        json!({ "uri": "d.c", "uriBaseId": "%SRCROOT%" }),
        json!({ "uri": "e.c", "uriBaseId": "LOOP" }),
        json!({ "uri": "%2E%2E/f.c" }),
        json!({ "uri": "untitled:g.c" }),
        json!({ "index": -1 }),
    ];
    let report = sarif(json!({
        "originalUriBaseIds": { "SRC": { "uri": "src/", "uriBaseId": "TOP" }, "TOP": {}, "LOOP": { "uri": "x/", "uriBaseId": "LOOP" } },
        "artifacts": [{ "location": { "uri": "c.c", "uriBaseId": "SRC" } }],
        "results": locations.map(|location| result(location, json!({}))),
    }));
    assert_eq!(rows(&report), ["t src/a b.c:1 warning ", "t src/c.c:1 warning ", "t d.c:1 warning "]);
    assert_eq!(report.left_out, 4);
}

#[test]
fn sarif_rules_and_suppressions_are_honoured() {
    let rule = json!({ "id": "R", "defaultConfiguration": { "level": "error" }, "messageStrings": { "m": { "text": "{1} {{0}} {0}" } } });
    let results = [
        json!({ "ruleIndex": 0, "message": { "id": "m", "arguments": ["a", "b"] } }),
        json!({ "ruleId": "R", "ruleIndex": -1, "suppressions": [] }),
        json!({ "ruleId": "R", "level": "note", "suppressions": [{ "status": "rejected" }] }),
        json!({ "rule": { "index": 0, "toolComponent": { "index": 0 } } }),
        json!({ "suppressions": [{ "kind": "inSource" }] }),
        json!({ "kind": "pass" }),
        json!({ "baselineState": "absent" }),
    ];
    let report = sarif(json!({
        "tool": { "driver": { "rules": [rule] }, "extensions": [{ "name": "pack", "rules": [{ "id": "X" }] }] },
        "results": results.map(|rest| result(json!({ "uri": "a" }), rest)),
    }));
    assert_eq!(rows(&report), ["t a:1 error R", "t a:1 error R", "t a:1 warning R", "t a:1 warning X"]);
    assert_eq!((report.diagnostics[0].message.as_str(), report.left_out), ("b {0} a", 0));
}

#[test]
fn diagnostics_and_messages_are_limited() {
    let report = parse(format!("[{}]", [r#"{"filename":"a","message":""}"#].repeat(100_003).join(",")));
    assert_eq!((report.diagnostics.len(), report.left_out), (100_000, 3));
    let report = parse(json!([{ "filename": "a", "message": format!("\u{1b}{}", "é".repeat(600)) }]));
    assert_eq!(report.diagnostics[0].message, format!(" {}", "é".repeat(499)));
}

#[test]
fn a_bad_report_is_refused_with_its_cause() {
    let root = tempdir().unwrap();
    let deep = "<a>".repeat(100_000);
    let cases: [(&[u8], &str); 13] = [
        (b" \n", "is empty"),
        (b"\x89PNG", "neither UTF-8 nor UTF-16"),
        (b"All checks passed!", "is not SARIF"),
        (br#"{"name": "x"}"#, "is not SARIF"),
        (b"<testsuite/>", "is not SARIF"),
        (br#"{"runs": ["#, "EOF while parsing"),
        (br#"{"version": "1.0.0", "runs": []}"#, "its version is 1.0.0"),
        (br#"{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}}]}"#, "did not run"),
        (br#"[{"filePath": "a"}]"#, "ESLint JSON: missing field `messages`"),
        (b"SF:a\nDA:x,1\n", "LCOV: line 2"),
        (b"SF:a\nDA:1,1\n", "stops before"),
        (b"<!DOCTYPE coverage [<!ENTITY a 'b'>]><coverage/>", "DTD"),
        (deep.as_bytes(), "Cobertura XML"),
    ];
    for (bytes, cause) in cases {
        let error = parse_report(bytes, root.path()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn only_a_regular_file_within_the_limit_is_read() {
    let root = tempdir().unwrap();
    nix::unistd::mkfifo(&root.path().join("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    fs::File::create(root.path().join("large")).unwrap().set_len((64 << 20) + 1).unwrap();
    for (name, cause) in
        [("pipe", "regular"), (".", "regular"), ("large", "64 MiB"), ("gone", "cannot be read")]
    {
        let error = read_report(&root.path().join(name), root.path()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_tag_with_endless_attributes_is_refused() {
    let attributes: String = (0..10_000).map(|number| format!(" a{number}=''")).collect();
    let report = format!("<coverage{attributes}><packages/></coverage>");
    let error = parse_report(report.as_bytes(), tempdir().unwrap().path()).unwrap_err();
    assert!(error.to_string().ends_with("a tag has more than 256 attributes"), "{error}");
}
