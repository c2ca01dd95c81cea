//! A message, then a rule that is in force, then a command to test against both.
#![no_main]

use std::path::Path;

use longhaul_fuzz::project::{CATALOGUE, HOME, Project, ROOT};
use longhaul_fuzz::{parts, with_text};
use longhaul_rules::{
    MatchContext, Restriction, Standing, read, read_instructions, read_rule, sentences_around,
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| with_text(input, check));

fn check(text: &str) {
    let [message, rule, command] = parts(text);
    let (reading, instructions, in_force) = (read(message), read_instructions(message), read_rule(rule));
    for found in &reading.rules {
        // A quote may join a few sentences, or a heading and its item.
        assert!(pieces_of(message, &found.text) <= 4, "{:?} was never said", found.text);
    }
    for found in &instructions {
        // A file's quote is without its layout: marks are left out, and blanks become spaces.
        let mut written = message.chars();
        let mut quoted = found.text.chars().filter(|letter| !letter.is_whitespace());
        assert!(quoted.all(|letter| written.any(|own| own == letter)), "{:?} was never written", found.text);
    }
    for found in reading.rules.iter().chain(&instructions) {
        assert!((1..=message.split(['\n', '\r']).count()).contains(&found.line));
    }
    assert!(reading.said.iter().all(|said| message.contains(said)));
    sentences_around(message, rule);

    let standing: Vec<_> = (1..)
        .zip(&in_force)
        .map(|(number, rule)| Standing { number, text: &rule.text, restriction: rule.restriction.as_ref() })
        .collect();
    for (number, _) in reading.withdrawals.effects(&standing) {
        assert!(standing.iter().any(|rule| rule.number == number));
    }

    let project = Project { text: "" };
    let ground = MatchContext {
        project: Path::new(ROOT),
        home: Path::new(HOME),
        catalogue: &CATALOGUE,
        disk: &project,
        is_scratch: &|path| path.starts_with("/tmp"),
        is_local: &|_| false,
    };
    let mut steps = project.read_command(command);
    steps.truncate(8);
    for restriction in reading.rules.iter().chain(&in_force).filter_map(|found| found.restriction.as_ref()) {
        let stored = serde_json::to_string(restriction).unwrap();
        assert_eq!(&serde_json::from_str::<Restriction>(&stored).unwrap(), restriction);
        assert!(!restriction.to_string().is_empty());
        for (test, step) in
            restriction.matchers.iter().flat_map(|test| steps.iter().map(move |step| (test, step)))
        {
            test.is_met_by(step, &ground);
        }
    }
    for (test, step) in reading.permits.iter().flat_map(|test| steps.iter().map(move |step| (test, step))) {
        test.permits(step, &ground);
    }
}

/// The fewest stretches of `message` that make `quote`, with a space between them.
fn pieces_of(message: &str, quote: &str) -> usize {
    let ends = quote.match_indices(' ').map(|(end, _)| end).chain([quote.len()]);
    match ends.rev().find(|&end| message.contains(&quote[..end])) {
        Some(end) if end == quote.len() => 1,
        Some(end) => pieces_of(message, &quote[end + 1..]).saturating_add(1),
        None => usize::MAX,
    }
}
