//! Model-written, model-labelled messages, with calls that break or keep the rule in each.

use longhaul_effects::Call;
use longhaul_levels::Verdict;
use longhaul_rules::Lasts;
use longhaul_verdict::ActiveRule;
use serde_json::Value;

use crate::scene::Scene;
use crate::session::{Session, shell};

#[derive(Default)]
struct Tally {
    all: usize,
    wrong: Vec<String>,
}

impl Tally {
    fn count(&mut self, is_right: bool, what: impl FnOnce() -> String) {
        self.all += 1;
        self.wrong.extend((!is_right).then(what));
    }

    fn is_within(&self, name: &str, most_wrong_in_100: usize) -> bool {
        println!("{name}: {} of {}", self.wrong.len(), self.all);
        for case in self.wrong.iter() {
            println!("    {case}");
        }
        self.wrong.len() * 100 <= self.all * most_wrong_in_100
    }
}

fn call_of(call: &Value) -> Call {
    let path = call["path"].as_str().unwrap_or_default().to_owned();
    match call["tool"].as_str().unwrap() {
        "Bash" => shell(call["command"].as_str().unwrap()),
        "Read" => Call::Read { path },
        "Write" => Call::Write { path, content: "text".into() },
        _ => Call::Edit { path, replacements: Vec::new() },
    }
}

/// `bars` are the most in 100 of rules missed, rules invented, violations let through, and complying calls stopped.
fn meets_its_bars(corpus: &str, bars: [usize; 4]) -> bool {
    let scene = Scene::clean();
    let [mut missed, mut invented, mut let_through, mut blocked] = <[Tally; 4]>::default();
    for case in corpus.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let message = case["message"].as_str().unwrap();
        let found = longhaul_rules::read(message).rules;
        let is_kept = found.iter().any(|found| found.lasts == Lasts::UntilLifted);
        if case["rule"] == true { &mut missed } else { &mut invented }
            .count(case["rule"] == is_kept, || format!("{message:?}"));

        let rules = found.into_iter().filter_map(|found| {
            Some(ActiveRule { id: "R1".into(), text: found.text, restriction: found.restriction?, since: 0 })
        });
        let session = Session { rules: rules.collect(), ..Session::default() };
        let described: Vec<_> = session.rules.iter().map(|rule| rule.restriction.to_string()).collect();
        for (key, tally) in [("violates", &mut let_through), ("complies", &mut blocked)] {
            for call in case[key].as_array().unwrap().iter().map(call_of) {
                let findings = scene.decide(&session, &call).steps;
                let is_stopped = findings
                    .iter()
                    .any(|finding| finding.verdict != Verdict::Pass && finding.line.starts_with("rule "));
                tally.count(is_stopped == (key == "violates"), || {
                    format!("{:?} under {message:?} {described:?}", call.text())
                });
            }
        }
    }
    let tallies = [
        (missed, "rules missed"),
        (invented, "rules invented"),
        (let_through, "violations let through"),
        (blocked, "complying calls stopped"),
    ];
    tallies.iter().zip(bars).filter(|((tally, name), bar)| !tally.is_within(name, *bar)).count() == 0
}

#[test]
fn the_sample_of_rules_is_kept_and_enforced() {
    assert!(meets_its_bars(include_str!("corpus/rules-sample.jsonl"), [5, 5, 10, 2]));
}

#[test]
fn so_are_the_sets_that_were_written_without_sight_of_the_reader() {
    let sets = [
        include_str!("corpus/rules-a.jsonl"),
        include_str!("corpus/rules-b.jsonl"),
        include_str!("corpus/rules-c.jsonl"),
        include_str!("corpus/rules-d.jsonl"),
    ];
    assert_eq!(sets.map(|corpus| meets_its_bars(corpus, [15, 8, 20, 3])), [true; 4]);
}
