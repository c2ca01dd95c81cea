//! Outcomes, from a call, its exit status and its output.

use longhaul_runners::Exit::{NonZero, Zero};
use longhaul_runners::{Check, CheckOutcome, Commands, Exit, judge};

const OK: &str = "test result: ok. 12 passed; 0 failed; 1 ignored; finished in 0.01s\n";
const BAD: &str = "test result: FAILED. 3 passed; 1 failed; 0 ignored; finished in 0.01s\n";
const FINISHED: &str = "    Finished `dev` profile [unoptimized] target(s) in 0.31s\n";
const BROKEN: &str = "error[E0308]: mismatched types\nerror: could not compile `demo` (lib)\n";
const GO_OK: &str = "ok  \tm/a\t0.1s\nok  \tm/b\t0.1s\nok  \tm/c\t(cached)\n";

fn checks_in(call: &str) -> Vec<Check> {
    Commands::of(call).checks().to_vec()
}

/// `expected` has a letter for each check: its outcome's initial, a capital if by exit status.
#[track_caller]
fn expect(call: &str, exit: Exit, output: &str, expected: &str) {
    let letters = judge(&checks_in(call), exit, output).into_iter().map(|judged| {
        let letter = match judged.outcome {
            CheckOutcome::Passed => 'p',
            CheckOutcome::Failed => 'f',
            CheckOutcome::Unknown => 'u',
            CheckOutcome::Launched => 'l',
        };
        if judged.by_exit_status { letter.to_ascii_uppercase() } else { letter }
    });
    assert_eq!(letters.collect::<String>(), expected, "{call}");
}

#[test]
fn a_status_that_reaches_the_call_decides() {
    for call in [
        "make",
        "cd a && (make) && echo done",
        "set -e; make; echo done",
        "set -euo pipefail; make | tee log | tail; echo done",
        "make || exit 1; echo done",
        "make || { echo no; exit 2; }",
        "make; code=$?; echo done; exit $code",
        "bash -ec 'make; echo done'",
    ] {
        expect(call, Zero, "", "P");
        expect(call, NonZero, "", "F");
        expect(call, Exit::Unknown, "", "u");
    }
}

#[test]
fn a_hidden_status_proves_nothing() {
    for call in [
        "make | tail",
        "make || true",
        "make; ls",
        "! make",
        "a || make",
        "if make; then a; fi",
        "if a; then make; fi",
        "for a in b; do make; done",
        "echo $(make)",
        "f() { make; }",
        "make -i",
        "set -e; make && a; b",
        "set -e; set +e; make; b",
        "a && set -e; make; b",
        "(set -e); make; b",
        "(set -e; make; b) && c",
        "set -o pipefail; bash -c 'make | tail'",
        "a || exit 0; make",
        "trap 'exit 0' EXIT; make",
        "make || { echo no; exit; }",
        "(make; code=$?); exit $code",
        "make; code=$?; code=0; exit $code",
    ] {
        expect(call, Zero, "", "u");
    }
}

#[test]
fn a_summary_stands_in_for_a_hidden_status() {
    for call in [
        "cargo test 2>&1 | tail -5",
        "cargo test | tee log",
        "cargo test || true",
        "cargo test >log 2>&1; tail -3 log",
        "out=$(cargo test 2>&1); echo \"$out\" | tail",
        "make test | tail",
    ] {
        expect(call, Zero, OK, "p");
        expect(call, Zero, &format!("{BAD}{OK}"), "f");
    }
    expect("pytest | tail", Zero, "bash: line 1: pytest: command not found", "f");
    expect("./test.sh", Zero, BAD, "f");
    expect(
        "make -k test | tail",
        Zero,
        &format!("{OK}make: Target 'test' not remade because of errors."),
        "f",
    );
}

#[test]
fn a_summary_that_may_not_be_the_last_word_proves_no_pass() {
    for call in [
        "cargo test | head -20",
        "cargo test | grep ok",
        "cargo test | tail -c 90",
        "cargo test 2>/dev/null | tail",
        "cargo test >/dev/null; cat old.log",
        "a && cargo test >log; tail log",
        "./test.sh | tail",
    ] {
        expect(call, Zero, OK, "u");
    }
    expect("timeout 9 cargo test | tail", Zero, &format!("{OK}running 3 tests"), "u");
    expect("cargo test | tail", Zero, FINISHED, "u");
    expect("npm test | tail", Zero, &format!("{OK}Error: no snapshot"), "u");
    expect("ruff check | tail -0; echo 'All checks passed!'", Zero, "All checks passed!", "u");
    expect("mvn test -Dmaven.test.failure.ignore=true | tail -3", Zero, "[INFO] BUILD SUCCESS", "u");
    expect("pytest --cov=app | tail -1", Zero, "9 passed in 1s", "u");
    expect("go test ./... | tail -3", Zero, GO_OK, "u");
    expect("timeout 9 go test ./... | cat", Zero, GO_OK, "u");
    expect("go test ./... | tail -30", Zero, GO_OK, "p");
    expect("go test ./a | tail -1", Zero, "ok  \tm/a\t0.1s", "p");
}

#[test]
fn a_failed_call_is_blamed_on_the_right_check() {
    expect("cargo test && git push", NonZero, &format!("{OK}error: failed to push some refs"), "p");
    expect("cargo test | grep FAILED", NonZero, "", "u");
    expect("cargo test", NonZero, OK, "F");
    expect("cargo fmt --check && cargo clippy && cargo test", NonZero, BROKEN, "pFu");
    expect("cargo build && cargo test", NonZero, &format!("{FINISHED}{FINISHED}{BAD}"), "pF");
    expect("cargo build && cargo test", NonZero, &format!("{FINISHED}{BROKEN}"), "pF");
    expect("cargo test && ./lint.sh", NonZero, OK, "pF");
    expect("./build.sh && ./test.sh", NonZero, "", "uu");
    expect("make", NonZero, "<tool_use_error>Sibling tool call errored</tool_use_error>", "u");
    expect("go build && ./app", NonZero, "no input", "u");
    expect("cd a && make", NonZero, "bash: cd: a: No such file or directory", "u");
    expect("ruff check && pytest", NonZero, "All checks passed!\n9 passed in 1s", "uu");
}

#[test]
fn checks_of_one_runner_do_not_borrow_a_pass() {
    expect("pytest a | tail -1; pytest b | tail -1", Zero, "1 failed in 1s\n2 passed in 1s", "fp");
    expect("pytest a | tail -1; pytest b | tail -1", Zero, "2 passed in 1s", "uu");
    expect("cargo test -p a; cargo test -p b", Zero, &format!("{BAD}{OK}"), "fP");
}

#[test]
fn an_echoed_status_counts() {
    expect("make; echo \"exit $?\"", Zero, "exit 0", "P");
    expect("make; echo \"exit $?\"", Zero, "exit 0\nexit 2", "u");
    expect("make; echo rc=$?; make lint; echo rc=$?", Zero, "rc=2\nrc=0", "FP");
    expect("make | tail; echo \"exit $?\"", Zero, "exit 0", "u");
    expect("make | tail; echo \"exit ${PIPESTATUS[0]}\"", Zero, "exit 2", "F");
    expect("go build && echo BUILD_OK; ls", Zero, "BUILD_OK", "P");
    expect("go build | tail && echo BUILD_OK; ls", Zero, "BUILD_OK", "u");
}

#[test]
fn background_checks_are_launched() {
    for call in ["cargo test &", "nohup cargo test", "docker exec -d app cargo test"] {
        expect(call, Zero, OK, "l");
    }
}

#[test]
fn summaries_keep_their_counts() {
    let summary = |call, output: &str| judge(&checks_in(call), Zero, output).remove(0).summary;
    let added = summary("cargo test | cat", &format!("{}{BAD}", OK.repeat(100)));
    assert_eq!(added.as_deref(), Some("test result: FAILED. 1203 passed; 1 failed; 100 ignored"));
    let coloured = summary("pytest | cat", "\x1b[31m=== \x1b[1m3 failed\x1b[0m, 9 passed in 1s ===\r\n");
    assert_eq!(coloured.as_deref(), Some("3 failed, 9 passed in 1s"));
    let many = summary("go test ./...", &GO_OK.repeat(50));
    assert!(many.is_some_and(|text| text.len() <= 160 && text.ends_with("(and 140 more)")));
}
