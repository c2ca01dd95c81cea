//! Runs the examples that stand beside the data.
#![expect(clippy::unwrap_used, reason = "tests")]

use longhaul_runners::{Check, CheckOutcome, Commands, Exit, errors_in, judge};
use toml::{Table, Value};

fn checks_in(call: &str) -> Vec<Check> {
    Commands::of(call).checks().to_vec()
}

fn is_trivial(command: &str) -> bool {
    let commands = Commands::of(command);
    commands.is_trivial() && !commands.main().is_empty()
}

fn file(text: &str) -> Table {
    text.parse().unwrap()
}

fn list<'a>(entry: &'a Value, key: &str) -> &'a [Value] {
    entry.get(key).map_or(&[], |list| list.as_array().unwrap())
}

fn texts<'a>(entry: &'a Value, key: &str) -> impl Iterator<Item = &'a str> {
    list(entry, key).iter().map(|text| text.as_str().unwrap())
}

fn commands() -> Value {
    file(include_str!("../commands.toml")).into()
}

/// The kind and command of each example of a runner, task runner or script.
fn examples(entry: &Value) -> impl Iterator<Item = (&str, &str)> {
    list(entry, "examples").iter().map(|example| match example.as_array() {
        Some(pair) => (pair[0].as_str().unwrap(), pair[1].as_str().unwrap()),
        None => (entry["kind"].as_str().unwrap(), example.as_str().unwrap()),
    })
}

#[test]
fn commands_are_recognised() {
    let commands = commands();
    for entry in
        list(&commands, "runner").iter().chain(list(&commands, "tasks")).chain([&commands["scripts"]])
    {
        for (kind, command) in examples(entry) {
            let found: Vec<_> =
                checks_in(command).into_iter().map(|check| (check.kind.to_string(), check.command)).collect();
            assert_eq!(found, [(kind.to_owned(), command.to_owned())]);
        }
        texts(entry, "not").for_each(|command| assert!(checks_in(command).is_empty(), "{command}"));
    }
}

#[test]
fn looking_around_is_trivial() {
    for entry in list(&commands(), "looks") {
        texts(entry, "examples").for_each(|command| assert!(is_trivial(command), "{command}"));
        texts(entry, "not").for_each(|command| assert!(!is_trivial(command), "{command}"));
    }
}

#[test]
fn formats_are_read() {
    let (commands, formats) = (commands(), Value::from(file(include_str!("../formats.toml"))));
    let runners = || list(&commands, "runner").iter().chain(list(&commands, "tasks"));
    let names: Vec<_> =
        list(&formats, "format").iter().map(|format| format["name"].as_str().unwrap()).collect();
    runners()
        .flat_map(|runner| texts(runner, "prints"))
        .for_each(|name| assert!(names.contains(&name), "{name}"));
    for (format, name) in list(&formats, "format").iter().zip(names) {
        let runner = runners().find(|runner| texts(runner, "prints").next() == Some(name)).unwrap();
        let checks = checks_in(&format!("{} || true", examples(runner).next().unwrap().1));
        for (key, outcome) in [
            ("passes", CheckOutcome::Passed),
            ("fails", CheckOutcome::Failed),
            ("neither", CheckOutcome::Unknown),
        ] {
            for output in texts(format, key).flat_map(|text| [text.to_owned(), text.replace('\n', "\r\n")]) {
                assert_eq!(judge(&checks, Exit::Zero, &output)[0].outcome, outcome, "{name}: {output}");
            }
        }
    }
}

#[test]
fn notices_keep_a_summary_from_passing() {
    let checks = checks_in("cargo test || true");
    for notice in list(&file(include_str!("../formats.toml")).into(), "notice") {
        for line in texts(notice, "examples") {
            let output = format!("{line}\ntest result: ok. 1 passed; 0 failed");
            assert_ne!(judge(&checks, Exit::Zero, &output)[0].outcome, CheckOutcome::Passed, "{line}");
        }
    }
}

#[test]
fn errors_are_recognised() {
    for entry in list(&file(include_str!("../errors.toml")).into(), "error") {
        let is_ignored = entry.get("role").and_then(Value::as_str) == Some("ignored");
        for line in texts(entry, "examples") {
            assert_eq!(errors_in(line, 5).len(), usize::from(!is_ignored), "{line}");
        }
    }
}
