//! Runs the examples beside the rules, and those for values known by name.

use crate::template::filled;
use longhaul_secrets::{REDACTED, Redactor, names_a_secret_source};
use regex::Regex;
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

fn redact(text: &str) -> String {
    Redactor::default().redact(text).into_owned()
}

#[test]
fn each_example_loses_its_secret_and_nothing_else() {
    let marked = Regex::new("«[^»]*»").unwrap();
    let (mut seed, mut wrong) = (1, Vec::new());
    for file in [include_str!("../../rules.toml"), include_str!("../named.toml")] {
        for rule in toml::from_str::<Examples>(file).unwrap().rule {
            assert!(!rule.removes.is_empty() && !rule.keeps.is_empty(), "{} needs examples", rule.name);
            for example in rule.removes.iter().chain(&rule.keeps) {
                let example = filled(example, &mut seed);
                let redacted = redact(&example.replace(['«', '»'], ""));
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

#[test]
fn colours_hide_no_secret_and_stay_in_a_text_without_one() {
    assert_eq!(redact("\x1b[1mpassword\x1b[0m=\x1b[32mhunter2\x1b[0m"), format!("password={REDACTED}"));
    assert_eq!(redact("\x1b[32mok\x1b[0m"), "\x1b[32mok\x1b[0m");
}

#[test]
fn a_colour_code_may_split_a_secret_set_it_off_or_hold_it() {
    let token = filled("ghp_{a36}", &mut 1);
    let (start, end) = token.split_at(9);
    for (text, expected) in [
        (format!("a {start}\x1b[1;38:5:9m{end} b"), "a # b"),
        (format!("Token\x1b[0m\x1b[32m{token}\x1b[0m b"), "Token# b"),
        (format!("Token\x1b(B\x1b[m{token} password=hunter2"), "Token# password=#"),
        (format!("cut\x1b[ {token} password=hunter2"), "cut[ # password=#"),
        (format!("cut \x1b[{token} password=hunter2"), "cut # password=#"),
        (format!("\x1b]8;;https://example.com/{token}\x1b\\link\x1b]8;;\x07 é"), "#link é"),
    ] {
        assert_eq!(redact(&text), expected.replace('#', REDACTED), "{text:?}");
    }
}

#[test]
fn secret_sources_are_told_from_other_commands_and_paths() {
    let file: toml::Table = toml::from_str(include_str!("../../sources.toml")).unwrap();
    for (list, expected) in [("sources", true), ("others", false)] {
        for example in file["examples"][list].as_array().unwrap() {
            assert_eq!(names_a_secret_source(example.as_str().unwrap()), expected, "{example}");
        }
    }
}
