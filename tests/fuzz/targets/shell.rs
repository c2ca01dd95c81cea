//! A command, then what the files that it names hold: a script, a Makefile or a program.
#![no_main]

use longhaul_fuzz::project::Project;
use longhaul_fuzz::{parts, with_text};
use longhaul_shell::{decode_escapes, parse, quote};

libfuzzer_sys::fuzz_target!(|input: &[u8]| with_text(input, check));

fn check(text: &str) {
    let [command, file] = parts(text);
    let steps = Project { text: file }.read_command(command);
    if let Err(error) = parse(command) {
        let line = command.split('\n').nth(error.line - 1).expect("an error is inside the text");
        assert!(error.column <= line.chars().count() + 1, "{error}");
        // The reader forgives these before it parses.
        let is_forgiven = command.contains(['\r', '\u{feff}']);
        assert!(is_forgiven || !steps.is_empty(), "what cannot be read passed in silence");
    }
    let quoted = parse(&format!("x {}", quote(command))).expect("quoted text is read");
    let words: Vec<_> = quoted.simple_commands()[0].words.iter().map(|word| word.literal_text()).collect();
    assert_eq!(words, [Some("x".to_owned()), Some(command.to_owned())]);
    decode_escapes(command);
}
