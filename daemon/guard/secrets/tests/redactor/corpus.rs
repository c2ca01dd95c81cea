//! Scores the redactor on `corpus.toml`. Run with `--nocapture` to see the counts and the misses.

use std::collections::BTreeMap;

use longhaul_secrets::Redactor;
use serde::Deserialize;

#[derive(Deserialize)]
struct Corpus {
    secrets: BTreeMap<String, Vec<String>>,
    look_alikes: BTreeMap<String, Vec<String>>,
}

fn corpus() -> Corpus {
    toml::from_str(include_str!("../corpus.toml")).unwrap()
}

/// How many cases there are, and how many of them `is_wrong` holds for, given the case and its redaction.
fn score(groups: &BTreeMap<String, Vec<String>>, is_wrong: fn(&str, &str) -> bool) -> (usize, usize) {
    let (mut seed, mut cases, mut wrong) = (1, 0, 0);
    for case in groups.values().flatten() {
        let case = crate::template::filled(case, &mut seed);
        let redacted = Redactor::default().redact(&case.replace(['«', '»'], "")).into_owned();
        cases += 1;
        if is_wrong(&case, &redacted) {
            wrong += 1;
            println!("{case:?} became {redacted:?}");
        }
    }
    (cases, wrong)
}

#[test]
fn at_least_97_percent_of_secrets_are_removed() {
    let (cases, missed) = score(&corpus().secrets, |case, redacted| {
        assert!(case.contains('«'), "{case:?} marks no secret");
        case.split(['«', '»']).skip(1).step_by(2).any(|secret| redacted.contains(secret))
    });
    println!("secrets removed: {} of {cases}", cases - missed);
    assert!(missed * 100 <= cases * 3);
}

#[test]
fn at_most_3_percent_of_look_alikes_are_altered() {
    let (cases, altered) = score(&corpus().look_alikes, |case, redacted| case != redacted);
    println!("look-alikes altered: {altered} of {cases}");
    assert!(altered * 100 <= cases * 3);
}

#[test]
fn redacting_again_changes_nothing_however_cases_are_joined() {
    let Corpus { secrets, look_alikes } = corpus();
    let cases: Vec<_> = secrets.values().chain(look_alikes.values()).flatten().collect();
    let mut seed = 1;
    for (number, joint) in ["", " ", "\n", "=", "\""].into_iter().enumerate() {
        for (first, second) in cases.iter().zip(cases.iter().cycle().skip(number * 37 + 1)) {
            let text = crate::template::filled(&format!("{first}{joint}{second}"), &mut seed)
                .replace(['«', '»'], "");
            let redactor = Redactor::default();
            let once = redactor.redact(&text);
            assert_eq!(redactor.redact(&once), once, "{text:?}");
        }
    }
}
