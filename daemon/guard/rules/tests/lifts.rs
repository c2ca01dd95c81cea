//! Model-written, model-labelled messages that do, or do not, withdraw earlier rules.
#![cfg(test)]

use longhaul_rules::{LiftEffect, Standing, read, read_rule};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    rules: Vec<String>,
    message: String,
    lifts: Vec<u32>,
}

/// The share of real withdrawals that land. Fails if any rule is wrongly lifted or narrowed.
fn share_landed(corpus: &str) -> f64 {
    let (mut real, mut missed, mut wrong) = (0, Vec::new(), Vec::new());
    for case in corpus.lines().map(|line| serde_json::from_str::<Case>(line).unwrap()) {
        let found: Vec<_> = case.rules.iter().map(|rule| read_rule(rule).remove(0)).collect();
        let rules: Vec<_> = (1..)
            .zip(&found)
            .map(|(number, found)| Standing {
                number,
                text: &found.text,
                restriction: found.restriction.as_ref(),
            })
            .collect();
        let effects = read(&case.message).withdrawals.effects(&rules);
        for rule in &rules {
            let effect = effects.iter().find(|(number, _)| *number == rule.number).map(|(_, effect)| effect);
            let what = format!(
                "{:?} by {:?}: {:.9}",
                rule.text,
                case.message,
                format!("{effect:?}").replace("Some(", "")
            );
            if case.lifts.contains(&(rule.number - 1)) {
                real += 1;
                missed.extend((effect != Some(&LiftEffect::Lifted)).then_some(what));
            } else if effect.is_some_and(|effect| *effect != LiftEffect::InDoubt) {
                wrong.push(what);
            }
        }
    }
    println!(
        "missed {} of {real}:\n{}\nwrongly lifted {}:\n{}",
        missed.len(),
        missed.join("\n"),
        wrong.len(),
        wrong.join("\n")
    );
    assert!(wrong.is_empty());
    1.0 - missed.len() as f64 / f64::from(real)
}

#[test]
fn no_rule_is_wrongly_lifted_and_most_withdrawals_land() {
    assert!(share_landed(include_str!("lifts-a.jsonl")) >= 0.85);
}

#[test]
fn no_rule_is_wrongly_lifted_by_casual_wording() {
    let sets = [include_str!("lifts-b.jsonl"), include_str!("lifts-c.jsonl"), include_str!("lifts-d.jsonl")];
    let shares = sets.map(share_landed);
    assert!(shares.iter().all(|share| *share >= 0.75), "{shares:?}");
}
