//! Against the real Ruff, ESLint and Pyright. `tests/outside evidence` installs them and runs this.
#![cfg(test)]

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use longhaul_evidence::{Diagnostic, LanguageServer, ToolReport, read_report};
use tempfile::{TempDir, tempdir};

const PYTHON_FILE: &str = "src/größe 1.py";
const PYTHON: &str = "import os\n\n\ndef half(number: int) -> int:\n    return \"none\"\n";

fn program(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: run `tests/outside evidence`"))
}

fn project(files: &[(&str, &str)]) -> TempDir {
    let root = tempdir().unwrap();
    fs::create_dir(root.path().join("src")).unwrap();
    for (path, text) in files {
        fs::write(root.path().join(path), text).unwrap();
    }
    root
}

fn report(root: &TempDir, program: &str, arguments: &[&str]) -> ToolReport {
    let ran = Command::new(program)
        .args(arguments)
        .args(["--output-file", "report"])
        .current_dir(root)
        .output()
        .unwrap();
    assert_eq!(ran.status.code(), Some(1), "{ran:?}");
    read_report(&root.path().join("report"), root.path()).unwrap()
}

fn start(root: &TempDir, command: [&str; 2]) -> LanguageServer {
    LanguageServer::start(&command.map(String::from), root.path(), Instant::now() + Duration::from_secs(45))
        .unwrap()
}

fn rows(diagnostics: &[Diagnostic]) -> Vec<(&str, &str, &str, u32)> {
    diagnostics.iter().map(|one| (&*one.tool, &*one.rule, &*one.path, one.line)).collect()
}

fn ruff_project() -> TempDir {
    project(&[(PYTHON_FILE, PYTHON), ("ruff.toml", "lint.select = ['F']")])
}

#[test]
fn the_reports_of_ruff_import() {
    let root = ruff_project();
    let [json, sarif] =
        ["json", "sarif"].map(|format| report(&root, "ruff", &["check", "--output-format", format, "src"]));
    assert_eq!(rows(&json.diagnostics), [("ruff", "F401", PYTHON_FILE, 1)]);
    assert_eq!(sarif, json);
}

#[test]
fn the_report_of_eslint_imports() {
    let root = project(&[
        ("eslint.config.mjs", "export default [{ rules: { 'no-undef': 'error' } }];"),
        ("src/größe 1.js", "\nmissing();\ngone(); // eslint-disable-line no-undef\n"),
    ]);
    let report = report(&root, &program("ESLINT"), &["--format", "json", "src"]);
    assert_eq!(rows(&report.diagnostics), [("eslint", "no-undef", "src/größe 1.js", 2)]);
}

#[test]
fn ruff_answers_when_diagnostics_are_pulled() {
    let root = ruff_project();
    let found = start(&root, ["ruff", "server"]).diagnostics(PYTHON_FILE, "python", PYTHON).unwrap();
    assert_eq!(rows(&found), [("ruff", "F401", PYTHON_FILE, 1)]);
}

#[test]
fn pyright_answers_both_questions() {
    let library = "mark = '😀😀😀😀'; size = 1\nprint(size)\n";
    let user = "from library import size\n\nprint(size)\n";
    let root = project(&[(PYTHON_FILE, PYTHON), ("library.py", library), ("user.py", user)]);
    for number in 0..500 {
        fs::write(root.path().join(format!("src/filler_{number}.py")), "").unwrap();
    }
    let mut server = start(&root, [&program("PYRIGHT_SERVER"), "--stdio"]);
    // Asked first, while the server is still finding the project's files.
    let found = server.references("library.py", "python", library, library.find("size").unwrap()).unwrap();
    assert_eq!(found, [("library.py".into(), 2), ("user.py".into(), 1), ("user.py".into(), 3)]);
    let found = server.diagnostics(PYTHON_FILE, "python", PYTHON).unwrap();
    assert_eq!(rows(&found), [("pyright", "reportReturnType", PYTHON_FILE, 5)]);
    assert_eq!(server.diagnostics(PYTHON_FILE, "python", "print(1)\n").unwrap(), []);
}
