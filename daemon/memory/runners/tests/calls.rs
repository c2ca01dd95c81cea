//! Reading calls.

use longhaul_effects::Catalogue;
use longhaul_runners::{Check, CheckOutcome, Commands, Exit, covers, judge};

fn checks_in(call: &str) -> Vec<Check> {
    Commands::of(call).checks().to_vec()
}

fn commands_in(call: &str) -> Vec<String> {
    Commands::of(call).main().into_iter().map(|command| command.text).collect()
}

fn outcome_is_hidden(call: &str) -> bool {
    Commands::of(call).outcome_is_hidden()
}

/// How the only check of `call` ended, if the call printed nothing.
#[track_caller]
fn outcome(call: &str, exit: Exit) -> CheckOutcome {
    let judged = judge(&checks_in(call), exit, "");
    assert_eq!(judged.len(), 1, "{call}");
    judged[0].outcome
}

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
fn a_check_behind_a_wrapper_keeps_its_status() {
    for call in [
        "nix develop -c cargo test",
        "op run -- npm test",
        "flock /tmp/lock make test",
        "sudo -u ci nice nix develop .#ci --command uv run python -m pytest",
    ] {
        assert_eq!(checks_in(call)[0].command, call.replace("nice ", ""));
        assert_eq!(outcome(call, Exit::Zero), CheckOutcome::Passed, "{call}");
        assert_eq!(outcome(call, Exit::NonZero), CheckOutcome::Failed, "{call}");
    }
    assert_eq!(
        checks_in("flock /tmp/lock -c 'cd a && make test'")[0].command,
        "cd a && flock /tmp/lock -c make test"
    );
}

#[test]
fn every_wrapper_of_the_catalogue_is_seen_through() {
    let mut seen = 0;
    for file in
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../guard/effects/catalogue")).unwrap()
    {
        let file: toml::Table = std::fs::read_to_string(file.unwrap().path()).unwrap().parse().unwrap();
        for entry in file.get("wrapper").into_iter().flat_map(|entries| entries.as_array().unwrap()) {
            let text = |key: &str| entry.get(key).map_or("", |value| value.as_str().unwrap());
            let operands =
                "own ".repeat(entry.get("operands").map_or(0, |count| count.as_integer().unwrap() as usize));
            let separator = text("after").split('|').next().unwrap();
            for name in entry["names"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()) {
                let call = format!("{name} {operands}{separator} pytest -q");
                let is_among =
                    |key| text(key).split('|').any(|listed| Some(listed) == name.split(' ').next());
                let expected = match (is_among("detaches"), is_among("hides_status")) {
                    (true, _) => CheckOutcome::Launched,
                    (_, true) => CheckOutcome::Unknown,
                    _ => CheckOutcome::Passed,
                };
                assert_eq!(outcome(&call, Exit::Zero), expected, "{call}");
                let failed = judge(&checks_in(&call), Exit::Zero, "1 failed in 1s")[0].outcome;
                assert_eq!(
                    failed,
                    if is_among("detaches") { CheckOutcome::Launched } else { CheckOutcome::Failed },
                    "{call}"
                );
                seen += 1;
            }
        }
    }
    assert!(seen > 150, "only {seen} wrappers were found");
}

#[test]
fn a_wrapper_that_the_person_adds_is_seen_through() {
    let added = toml::from_str("[[wrapper]]\nnames = ['devenv run']").unwrap();
    let catalogue = (*Catalogue::built_in()).clone().with(added);
    assert_eq!(Commands::read("devenv run cargo test", &catalogue).checks().len(), 1);
    assert!(checks_in("devenv run cargo test").is_empty());
}

#[test]
fn no_status_is_borrowed() {
    for call in [
        "script -q /dev/null make",
        "watch make",
        "set -o pipefail; flock a -c 'make | tail'",
        "set -e; ssh host 'make; ls'",
        "bash +o pipefail -c 'make | tail'",
        "make() { true; }; make",
        "cd a || exit 0; make",
        "if a; then :; else exit 0; fi; make",
        "if a; then set -e; fi; make; b",
        "for a in b c; do make; code=$?; done; exit $code",
        "a || { make; code=$?; }; exit $code",
        "make || false; ls",
        "make || (exit 1); ls",
        "exec true; make",
    ] {
        assert_eq!(outcome(call, Exit::Zero), CheckOutcome::Unknown, "{call}");
    }
    for call in [
        "make | echo rc=$?",
        "! a && make | tail; echo rc=${PIPESTATUS[0]}",
        "{ a | make; }; echo rc=${PIPESTATUS[0]}",
    ] {
        assert_eq!(judge(&checks_in(call), Exit::Zero, "rc=0")[0].outcome, CheckOutcome::Unknown, "{call}");
    }
    for call in ["a && set -o pipefail && make | tail", "(exit 0); make", "bash <<E\nmake\nE", "eval make"] {
        assert_eq!(outcome(call, Exit::Zero), CheckOutcome::Passed, "{call}");
    }
    assert_eq!(outcome(&format!("{}make", "a;".repeat(600)), Exit::Zero), CheckOutcome::Unknown);
}

#[test]
fn a_check_covers_its_narrower_runs() {
    assert!(covers("cargo test", "cargo test -p a parser"));
    assert!(covers("cd a && pytest", "cd a && pytest -k 'a -b'"));
    for (wide, narrow) in
        [("cargo test", "cargo test --all"), ("make", "make test"), ("pytest", "pytest; ./app")]
    {
        assert!(!covers(wide, narrow), "{narrow}");
    }
}

/// Each command is walked once, however many ways lead to it, so the work grows with the call's length.
#[test]
fn a_long_call_lists_each_command_once() {
    let pieces = [
        ("make;", 1),
        ("a|", 1),
        ("make>a;cat a;", 2),
        ("make&&cd a||cd b;", 3),
        ("for a in 1 2 3; do x=$a make; done;", 1),
        ("if a; then x=1; else x=2; fi;", 1),
    ];
    for (piece, commands) in pieces {
        assert_eq!(Commands::of(&(piece.repeat(1000) + "make")).all().len(), 1000 * commands + 1, "{piece}");
    }
    assert!(outcome_is_hidden(&("sudo ".repeat(8000) + "make")));
}
