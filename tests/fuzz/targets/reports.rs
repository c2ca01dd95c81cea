//! A linter's or coverage tool's report, or what a check printed. Then the command that printed it.
#![no_main]

use std::path::{Component, Path};

use longhaul_evidence::parse_report;
use longhaul_fuzz::{parts, scratch, with_text};
use longhaul_record::Outcome as CallOutcome;
use longhaul_runners::{CheckOutcome, Commands, Exit, errors_in, judge};
use longhaul_savers::{Log, placeholder, receipt};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    longhaul_fuzz::json::mutate(data, size, most, seed)
});
libfuzzer_sys::fuzz_target!(|input: &[u8]| with_text(input, |text| {
    let [output, command] = parts(text);
    check_report(if str::from_utf8(input).is_ok() { output.as_bytes() } else { input });
    check_run(command, output);
    check_receipt(output);
}));

fn check_report(bytes: &[u8]) {
    let report = match parse_report(bytes, scratch()) {
        Ok(report) => report,
        Err(error) => return assert!(!error.to_string().contains(char::is_control), "{error}"),
    };
    for path in report.diagnostics.iter().map(|found| &found.path).chain(report.coverage.keys()) {
        assert!(Path::new(path).components().all(|part| matches!(part, Component::Normal(_))), "{path}");
    }
    for found in &report.diagnostics {
        let texts = [&found.tool, &found.rule, &found.message];
        assert!(found.line > 0 && !texts.iter().any(|text| text.contains(char::is_control)), "{found:?}");
    }
}

fn check_run(command: &str, output: &str) {
    let commands = Commands::of(command);
    let checks = commands.checks();
    for exit in [Exit::Zero, Exit::NonZero, Exit::Unknown] {
        assert_eq!(judge(checks, exit, output).len(), checks.len());
    }
    let plain = judge(Commands::of("cargo test").checks(), Exit::NonZero, output);
    assert_ne!(plain[0].outcome, CheckOutcome::Passed, "a failure became a pass");
    assert!(errors_in(output, 5).len() <= 5);
    _ = (commands.is_trivial(), commands.outcome_is_hidden(), commands.swallows_failure());
    commands.may_undo_a_change(false);
}

fn check_receipt(text: &str) {
    placeholder(7, text);
    let has_failed = text.len().is_multiple_of(2);
    let log = Log { id: 7, text, outcome: CallOutcome::Unknown, has_failed, shown: 1 << 20 };
    let Ok(kept) = receipt(&log) else { return };
    let lines: Vec<_> = text.lines().collect();
    for (number, quote) in kept.lines().filter_map(|line| line.split_once("| ")) {
        let line = lines[number.parse::<usize>().unwrap() - 1];
        assert!(
            line.contains('\u{1b}') || line.contains(quote.trim_end_matches('…')),
            "{quote:?} is no quote"
        );
    }
}
