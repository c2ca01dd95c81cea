//! Runs the examples beside the rules, and those for values known by name.

use longhaul_secrets::{REDACTED, redact};
use regex::{Captures, Regex};
use serde::Deserialize;

#[derive(Deserialize)]
struct Examples {
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    name: String,
    removes: Vec<String>,
    keeps: Vec<String>,
}

#[cfg(test)]
fn filled(example: &str, seed: &mut u64) -> String {
    let fill = |blank: &Captures| -> String {
        let alphabet: &[u8] = match &blank[1] {
            "a" => b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
            "A" => b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
            _ => b"0123456789abcdef",
        };
        let next = |_| {
            *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            char::from(alphabet[(*seed >> 33) as usize % alphabet.len()])
        };
        (0..blank[2].parse().unwrap()).map(next).collect()
    };
    Regex::new(r"\{([aAx])([0-9]+)\}").unwrap().replace_all(example, fill).into_owned()
}

#[test]
fn each_example_loses_its_secret_and_nothing_else() {
    let marked = Regex::new("«[^»]*»").unwrap();
    let (mut seed, mut wrong) = (1, Vec::new());
    for file in [include_str!("../rules.toml"), include_str!("named.toml")] {
        for rule in toml::from_str::<Examples>(file).unwrap().rule {
            assert!(!rule.removes.is_empty() && !rule.keeps.is_empty(), "{} needs examples", rule.name);
            for example in rule.removes.iter().chain(&rule.keeps) {
                let example = filled(example, &mut seed);
                let redacted = redact(&example.replace(['«', '»'], "")).into_owned();
                if redacted != marked.replace_all(&example, REDACTED) || redact(&redacted) != redacted {
                    wrong.push(format!("{}: {example:?} became {redacted:?}", rule.name));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn text_in_any_script_is_cut_only_between_characters() {
    for text in ["é password=é", "日本token=日本語12345678", "mysql -pé", "password is é1é", "pin:\u{a0}é"]
    {
        assert!(redact(text).chars().all(|character| character != char::REPLACEMENT_CHARACTER));
        assert!(redact(text).starts_with(text.chars().next().unwrap()));
    }
}
