//! Reading calls.

use longhaul_runners::{checks_in, commands_in, outcome_is_hidden};

#[test]
fn a_check_is_named_by_its_command_alone() {
    let cases: &[(&str, &[&str])] = &[
        ("time timeout -k 5 60 env A=b cargo   test 2>&1 | tail", &["A=b cargo test"]),
        ("cd a && cd b/ && make; cd ../.. && make", &["cd a/b && make", "make"]),
        ("(cd 'my app' && npm test); npm test", &["cd 'my app' && npm test", "npm test"]),
        ("cd /app\r\npytest -k \"größe or 大\"\r\n", &["cd /app && pytest -k 'größe or 大'"]),
        ("bash -lc 'A=b make && ruff check'", &["A=b make", "ruff check"]),
        ("docker compose exec app sh -c 'pytest -q | tail'", &["docker compose exec app pytest -q"]),
        ("make -j$(nproc) CC=\"${CC:-cc}\"", &["make -j$(nproc) CC=\"${CC:-cc}\""]),
        ("out=$(go vet ./... 2>&1)", &["go vet ./..."]),
        ("echo cargo test; git commit -m 'make test'; cat <<E\npytest\nE", &[]),
        ("cargo test 'unclosed", &[]),
        ("bash -c; env; timeout 5; mise exec --", &[]),
    ];
    for (call, expected) in cases {
        let found: Vec<_> = checks_in(call).into_iter().map(|check| check.command).collect();
        assert_eq!(found, *expected, "{call}");
    }
}

#[test]
fn each_pipeline_has_one_main_command() {
    let call =
        "cd a && cat in | ./convert -x >out 2>&1 | head; echo done; python3 - <<E\nprint(1)\nE\nls | wc";
    assert_eq!(commands_in(call), ["./convert -x", "python3 -", "ls"]);
    assert_eq!(commands_in("  echo 'unclosed "), ["echo 'unclosed"]);
    assert_eq!(commands_in(&format!("ls {}", "é".repeat(500)))[0].chars().count(), 200);
}

#[test]
fn filters_and_fallbacks_hide_an_outcome() {
    for call in [
        "./app | tail",
        "./app || true",
        "./app; echo done",
        "./app; ls",
        "./app &",
        "! ./app",
        "make; ./app",
        "'",
    ] {
        assert!(outcome_is_hidden(call), "{call}");
    }
    for call in
        ["./app", "mkdir a; ./app && echo ok", "set -o pipefail; ./app | tail", "cat a | ./app", "cd a", ""]
    {
        assert!(!outcome_is_hidden(call), "{call}");
    }
}

#[test]
fn long_calls_take_linear_time() {
    for piece in ["make;", "cd a;", "a|", "sudo ", "make>a;cat a;", "make&&echo a b;", "cd a/..;make;"] {
        let call = piece.repeat(40_000 / piece.len()) + "make";
        checks_in(&call);
        outcome_is_hidden(&call);
    }
}
