//! In `bash.txt` and `zsh.txt`, each `MKn` stands where a command does and no `NOn` does.

use std::collections::BTreeSet;

use longhaul_shell::{ParseErrorKind, SIZE_LIMIT, WordPart, parse, quote};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn assert_markers_are_the_commands(cases: &str) {
    for case in cases.split("\n%%\n") {
        let script = parse(case).map_err(|error| format!("{error} in\n{case}"));
        let names = script.iter().flat_map(|script| script.simple_commands());
        let found: BTreeSet<_> = names
            .filter_map(|command| command.words.first()?.literal_text())
            .filter(|name| name.starts_with("MK") || name.starts_with("NO"))
            .collect();
        let plain = case.replace(r"\x4d\113\u0032", "MK2").replace(['"', '\''], "").replace("\\\n", "");
        let wanted = (1..10).map(|number| format!("MK{number}")).filter(|mark| plain.contains(mark));
        assert_eq!(found, wanted.collect(), "{:?}\n{case}", script.err());
    }
}

#[test]
fn every_command_of_bash_is_found_and_no_text_is_taken_for_one() {
    assert_markers_are_the_commands(include_str!("bash.txt"));
}

#[test]
fn zsh_forms_are_read_too() {
    assert_markers_are_the_commands(include_str!("zsh.txt"));
}

#[test]
fn an_error_names_the_cause_and_the_place() {
    for (text, message) in [
        ("echo é 'open", "line 1, column 8: `'` is never closed"),
        ("ls\nif true; then ls", "line 2, column 1: `if` is never closed"),
        ("echo $(ls", "line 1, column 6: `$(` is never closed"),
        ("ls && ; ls", "line 1, column 7: expected a command, found `;`"),
        ("ls; done", "line 1, column 5: expected a command, found `done`"),
        ("cat >", "line 1, column 6: expected a file's name, found the end"),
    ] {
        assert_eq!(parse(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_tilde_expands_only_where_the_shell_expands_it() {
    for (word, expands) in
        [("~", true), ("~ann/x", true), ("of=~/x", true), ("--of=~/x", false), ("a~", false)]
    {
        let script = parse(&format!("x {word}")).unwrap();
        let parts = &script.simple_commands()[0].words[1].parts;
        assert_eq!(parts.iter().any(|part| matches!(part, WordPart::Tilde(_))), expands, "{word}");
    }
}

#[test]
fn deep_nesting_is_refused_without_exhausting_the_stack() {
    let openers =
        ["(", "( ", "$(", "$((", "${x:-", "\"$(", "{ ", "if ", "<(", "f() ", "$[", "x=(<(", "coproc "];
    for opener in openers {
        assert_eq!(parse(&opener.repeat(10_000)).unwrap_err().kind, ParseErrorKind::TooDeep, "{opener}");
    }
}

#[test]
fn wrong_guesses_cannot_multiply() {
    let text = format!("{}x{}", "$(( ".repeat(20), " ) )".repeat(20));
    assert_eq!(parse(&text).unwrap_err().kind, ParseErrorKind::TooDeep);
}

#[test]
fn text_is_read_up_to_the_size_limit() {
    let text = "true && ".repeat(SIZE_LIMIT / 8 - 1) + "echo abc";
    assert_eq!(parse(&text).unwrap().simple_commands().len(), SIZE_LIMIT / 8);
    assert_eq!(parse(&(text + "d")).unwrap_err().kind, ParseErrorKind::TooLarge);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn quoted_text_comes_back_as_one_argument(text in "[^\0]{0,20}") {
        let script = parse(&format!("x {}", quote(&text))).unwrap();
        let words: Vec<_> = script.simple_commands()[0].words.iter().map(|word| word.literal_text()).collect();
        prop_assert_eq!(words, [Some("x".to_owned()), Some(text)]);
    }

    #[test]
    fn any_text_gives_a_tree_or_an_error_inside_it(text in r#"([ \n;&|()<>{}\[\]$`'"\\~*=!#é日a1-]|if |do |<<){0,30}"#) {
        if let Err(error) = parse(&text) {
            let line = text.split('\n').nth(error.line - 1);
            prop_assert!(line.is_some_and(|line| error.column <= line.chars().count() + 1));
        }
    }
}
