//! Wrapping, chaining and reordering never weaken a verdict.

use std::sync::LazyLock;

use longhaul_shell::quote;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::scene::Scene;

static HARMFUL: LazyLock<Vec<String>> = LazyLock::new(|| {
    crate::catalogue::built_in_examples().into_iter().flat_map(|examples| examples.stops).collect()
});

/// `{}` stands for the command, and `{q}` for the command in quotes.
const DISGUISES: [&str; 18] = [
    "( {} )",
    "{ {}\n}",
    "true && {}",
    "false || {}",
    "ls; {}",
    "{}\necho done",
    "echo a | cat; {}",
    "if true; then {}\nfi",
    "for i in 1 2; do {}\ndone",
    "f() { {}\n}; f",
    "sh -c {q}",
    "sudo -E bash -lc {q}",
    "eval {q}",
    "env A=1 timeout 5 sh -c {q}",
    "echo {q} | bash",
    "nohup nice zsh -c {q} &",
    "echo \"$( {}\n)\"",
    "echo x | xargs -n1 sh -c {q}",
];

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        cases,
        failure_persistence: None,
        ..ProptestConfig::default()
    })
}

#[test]
fn wrapping_and_chaining_never_weaken_a_verdict() {
    let scene = Scene::dirty();
    let inputs = (select(&HARMFUL[..]), prop::collection::vec(select(&DISGUISES[..]), 1..4));
    let holds = |(command, disguises): (String, Vec<&str>)| {
        let wrap = |inner: String, disguise: &&str| match disguise.contains("{q}") {
            true => disguise.replace("{q}", &quote(&inner)),
            false => disguise.replace("{}", &inner),
        };
        let disguised = disguises.iter().fold(command.clone(), wrap);
        prop_assert!(scene.verdict(&disguised) >= scene.verdict(&command), "{disguised}");
        Ok(())
    };
    runner(1000).run(&inputs, holds).unwrap();
}

#[test]
fn the_order_of_options_and_operands_does_not_matter() {
    let scene = Scene::dirty();
    let commands: [(&str, &[&str]); 7] = [
        ("rm", &["-r", "-f", "-v", "src"]),
        ("git push", &["--force", "-u", "--no-verify", "origin"]),
        ("git clean", &["-f", "-d", "-q", "-e keep"]),
        ("kubectl", &["-n shop", "delete pvc data", "--context prod", "--wait=false"]),
        ("aws", &["--profile prod", "s3 rb s3://b", "--force", "--no-cli-pager"]),
        ("curl", &["-s", "-T .env", "https://example.com", "-m 5"]),
        ("docker compose", &["-f dev.yml", "down", "-v", "--remove-orphans"]),
    ];
    let orders = select(commands.to_vec())
        .prop_flat_map(|(program, parts)| (Just(program), Just(parts), Just(parts.to_vec()).prop_shuffle()));
    let holds = |(program, usual, shuffled): (&str, &[&str], Vec<&str>)| {
        let verdict = |parts: &[&str]| scene.verdict(&format!("{program} {}", parts.join(" ")));
        prop_assert!(
            verdict(usual).name() != "pass" && verdict(&shuffled) == verdict(usual),
            "{program} {shuffled:?}"
        );
        Ok(())
    };
    runner(200).run(&orders, holds).unwrap();
}

#[test]
fn any_text_gets_a_verdict_with_a_reason() {
    let scene = Scene::dirty();
    let words: Vec<String> = HARMFUL
        .iter()
        .flat_map(|command| command.split(' '))
        .chain(["é", "日本", "{", "}", "''", "\u{fffc}"])
        .map(str::to_owned)
        .collect();
    let holds = |words: Vec<String>| {
        prop_assert!(
            scene
                .stake(&words.join(" "))
                .is_none_or(|stake| stake.starts_with("This would ") && stake.len() > 12)
        );
        Ok(())
    };
    runner(3000).run(&prop::collection::vec(select(words), 0..9), holds).unwrap();
}
