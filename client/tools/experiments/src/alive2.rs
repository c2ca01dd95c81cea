//! Reads what Alive2's `alive-tv` printed.

use crate::comparison::{Comparison, ComparisonStatus};

const METHOD: &str = "alive2";
const LABELS: [&str; 4] = [
    "correct transformations",
    "incorrect transformations",
    "failed-to-prove transformations",
    "Alive2 errors",
];

/// Reads the summary at the end of Alive2's output. Anything but one whole summary is inconclusive.
pub fn read_alive2(output: &str) -> Comparison {
    let Some([correct, incorrect, unproved, errors]) = summary(output) else {
        return Comparison::noted(
            ComparisonStatus::Inconclusive,
            METHOD,
            "Alive2 did not print exactly one whole summary.",
        );
    };
    let mut notes = vec![format!(
        "Alive2 counts {correct} correct, {incorrect} incorrect, {unproved} failed to prove and {errors} errors."
    )];
    let status = if incorrect > 0 {
        ComparisonStatus::Refuted
    } else if correct > 0 && unproved == 0 && errors == 0 {
        notes.push("It proves that the target refines the source, not the reverse.".to_owned());
        ComparisonStatus::Verified
    } else {
        ComparisonStatus::Inconclusive
    };
    let cases = correct + incorrect + unproved + errors;
    Comparison { status, method: METHOD, cases, counter_example: None, notes }
}

fn summary(output: &str) -> Option<[u64; 4]> {
    let mut lines = output.lines().map(str::trim).skip_while(|line| *line != "Summary:").skip(1);
    let mut counts = [0; 4];
    for (count, label) in counts.iter_mut().zip(LABELS) {
        *count = lines.next()?.strip_suffix(label)?.trim_end().parse::<u32>().ok()?.into();
    }
    // Alive2 echoes its input, so of two summaries one may not be its own.
    lines.all(|line| line != "Summary:").then_some(counts)
}
