//! A value that was once seen as a secret is removed wherever it reappears.

use std::collections::BTreeSet;

use crate::template::filled;
use longhaul_secrets::known::{self, Fingerprint, LIMIT};
use longhaul_secrets::{REDACTED, Redactor, redact};

fn distinct(template: &str, count: usize) -> Vec<String> {
    let mut seed = 7;
    (0..count).map(|_| filled(template, &mut seed)).collect()
}

fn knowing<T: AsRef<str>>(values: impl IntoIterator<Item = T>) -> Redactor {
    let redactor = Redactor::default();
    for value in values {
        redactor.learn(value.as_ref());
    }
    redactor
}

fn fingerprints(redactor: &Redactor) -> Vec<Fingerprint> {
    redactor.take_learned().into_iter().map(|learned| learned.fingerprint).collect()
}

fn assert_examples_teach_what_is_marked(list: &str, teach: fn(&Redactor, &str)) {
    let file: toml::Table = toml::from_str(include_str!("../../ordinary.toml")).unwrap();
    let (mut seed, mut wrong) = (1, Vec::new());
    for example in file["examples"][list].as_array().unwrap() {
        let (example, redactor) = (filled(example.as_str().unwrap(), &mut seed), Redactor::default());
        teach(&redactor, &example.replace(['«', '»'], ""));
        let taught: BTreeSet<_> = redactor.take_learned().into_iter().map(|learned| learned.value).collect();
        if taught != example.split(['«', '»']).skip(1).step_by(2).map(str::to_owned).collect() {
            wrong.push(format!("{example:?} taught {taught:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn any_text_teaches_only_its_distinctive_secrets() {
    assert_examples_teach_what_is_marked("any_text", |redactor, text| _ = redactor.redact(text));
}

#[test]
fn a_secret_source_teaches_its_secrets_and_not_its_settings() {
    assert_examples_teach_what_is_marked("secret_source", Redactor::learn_output_of_secret_source);
}

#[test]
fn a_secret_goes_from_the_rest_of_its_text_and_from_later_ones() {
    let redactor = Redactor::default();
    assert_eq!(
        redactor.redact("hunter2 password=hunter2 (hunter2)"),
        "[redacted] password=[redacted] ([redacted])"
    );
    assert_eq!(redactor.redact("typed hunter2."), "typed [redacted].");
    assert_eq!(fingerprints(&redactor).len(), 1);
    assert_eq!(fingerprints(&redactor), []);
}

#[test]
fn a_short_value_matches_only_as_a_whole_token() {
    let redactor = knowing(["4821", "abc"]);
    assert_eq!(redactor.redact("14821 48210 a_4821 abc"), "14821 48210 a_4821 abc");
    assert_eq!(redactor.redact(r"4821,是4821\n4821"), r"[redacted],是[redacted]\n[redacted]");
}

#[test]
fn a_value_of_eight_bytes_or_more_matches_when_glued() {
    for length in (8..70).chain([127, 128, 2047, 2048, 2049, 9000]) {
        let value = filled(&format!("{{a{length}}}"), &mut 1);
        assert_eq!(knowing([&value]).redact(&format!("id x{value}é")), "id x[redacted]é", "{length} bytes");
    }
    assert_eq!(knowing(["två små ord"]).redact("xtvå små ordx"), "x[redacted]x");
}

#[test]
fn values_that_overlap_or_uncover_each_other_all_go() {
    let redactor = knowing(["abcdefgh", "efghijkl", "abcdefgh-and", "4821"]);
    assert_eq!(redactor.redact("abcdefghijkl abcdefgh-and"), "[redacted] [redacted]");
    assert_eq!(redactor.redact("abcdefgh4821"), "[redacted][redacted]");
}

#[test]
fn the_marker_is_left_alone() {
    let redactor = knowing(["redacted", REDACTED, "ted] and", "[red"]);
    assert_eq!(redactor.redact("[redacted] and redacted"), "[redacted] and [redacted]");
}

#[test]
fn fingerprints_outlive_a_restart_with_their_salt_only() {
    let (value, before) = (filled("{a24}", &mut 1), Redactor::default());
    before.restore([1; 16], []);
    before.learn(&value);
    let stored = fingerprints(&before);
    assert!(value.as_bytes().windows(3).all(|part| !stored[0].0.windows(3).any(|bytes| bytes == part)));
    for (salt, expected) in [([1; 16], REDACTED), ([2; 16], &value)] {
        let after = Redactor::default();
        after.restore(salt, stored.clone());
        assert_eq!(after.redact(&value), expected);
        assert_eq!(fingerprints(&after), []);
    }
}

#[test]
fn what_was_learned_before_the_restore_gets_the_new_salt() {
    let (early, next_run) = (knowing(["hunter2"]), Redactor::default());
    early.restore([1; 16], []);
    next_run.restore([1; 16], fingerprints(&early));
    assert_eq!([early.redact("hunter2"), next_run.redact("hunter2")], [REDACTED; 2]);
}

#[test]
fn malformed_fingerprints_are_ignored() {
    let Fingerprint(good) = fingerprints(&knowing(["hunter2"])).remove(0);
    let with = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    let malformed =
        [vec![], good[..9].to_vec(), [&good[..], &[0]].concat(), with(0, 9), with(2, 0), with(3, 255)];
    let redactor = Redactor::default();
    redactor.restore([0; 16], malformed.map(Fingerprint));
    assert_eq!(redactor.redact("hunter2"), "hunter2");
}

#[test]
fn the_oldest_is_forgotten_past_the_limit() {
    let values = distinct("{a20}", LIMIT + 1);
    let redactor = knowing(&values);
    assert_eq!(redactor.redact(&values.join(" ")), format!("{}{}", values[0], " [redacted]".repeat(LIMIT)));
    assert_eq!(fingerprints(&redactor).len(), LIMIT);
}

#[test]
fn one_text_teaches_few_values_however_often_it_is_read() {
    let (log, redactor) = (distinct("TOKEN={a20}\n", 1000).concat(), Redactor::default());
    for _ in 0..2 {
        assert_eq!(redactor.redact(&log), "TOKEN=[redacted]\n".repeat(1000));
    }
    assert_eq!(fingerprints(&redactor).len(), 256);
}

#[test]
fn a_prefix_that_many_values_share_is_kept_however_often_it_repeats() {
    let values = [distinct("acme_{a36}", 2000), distinct("acme_live_v1_{a48}", 2000)].concat();
    let redactor = knowing(&values);
    for prefix in ["acme_", "acme_live_v1_", "a"] {
        let text = prefix.repeat(20_000);
        assert!(redactor.redact(&format!("{text}{}", values[9])) == text + REDACTED, "{prefix}");
    }
}

#[test]
fn text_built_to_exhaust_the_scan_hides_nothing() {
    let (run, value) = ("z".repeat(64), filled("{a24}", &mut 1));
    let redactor = knowing((0..60).map(|more| format!("{run}{}!", "z".repeat(more))).chain([value.clone()]));
    let text = distinct(&format!("{run}{run}{{a3}}"), 50).concat() + " " + &value;
    assert!(redactor.redact(&text).ends_with(" [redacted]"));
}

#[test]
fn the_free_functions_share_one_memory() {
    let values = distinct("{a24}", 3);
    known::restore([3; 16], []);
    known::learn(&values[0]);
    known::learn_output_of_secret_source(&values[1]);
    assert_eq!(redact(&format!("TOKEN={}", values[2])), "TOKEN=[redacted]");
    assert_eq!(redact(&values.join(" ")), [REDACTED; 3].join(" "));
    assert!(known::take_learned().into_iter().map(|learned| learned.value).eq(values));
}

#[test]
fn a_rule_keeps_a_known_value_only_where_it_stands_as_a_name() {
    let key = filled("{a24}", &mut 1);
    let redactor = knowing(["billing7", "Otter!71", &key]);
    let spared = |text: &str| redactor.redact_sparing_names(text).into_owned();
    assert_eq!(
        spared(&format!("keep {key} and Otter!71 off billing7")),
        "keep [redacted] and [redacted] off billing7"
    );
    assert_eq!(
        spared("never send password=billing7, or billing7"),
        "never send password=[redacted], or [redacted]"
    );
}

#[test]
fn a_generator_teaches_its_values_and_not_the_rest_of_the_output() {
    assert_examples_teach_what_is_marked("generator", Redactor::learn_output_of_generator);
}
