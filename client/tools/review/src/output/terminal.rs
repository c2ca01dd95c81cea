//! Plain text, for a terminal or an agent.

use longhaul_record::text::visible;

use super::{Excerpts, summary};
use crate::{Finding, Scan, SkipReason};

const SKIPS_NAMED: usize = 10;

/// The scan as plain text. `scope` says in words what was reviewed.
pub fn terminal(scan: &Scan, scope: &str) -> String {
    let excerpts = Excerpts::new(scan);
    let findings = scan.findings.iter().map(|finding| finding_text(finding, &excerpts, false) + "\n");
    let skipped = scan.skipped.iter().filter(|(_, why)| *why != SkipReason::Generated).take(SKIPS_NAMED);
    findings
        .chain(skipped.map(|(path, why)| format!("Skipped as {why}: {}\n", visible(path))))
        .chain([visible(&summary(scan, scope))])
        .collect()
}

/// One finding as plain text. With `is_whole` it has all of its evidence, and a longer excerpt.
pub fn finding_text(finding: &Finding, excerpts: &Excerpts, is_whole: bool) -> String {
    let Finding { id, path, line, rule, risk, message, .. } = finding;
    let verdict = match finding.verdict {
        Some(verdict) if finding.status == "stale" => format!(", {verdict} before a change"),
        Some(verdict) => format!(", {verdict}"),
        None => String::new(),
    };
    let mut lines = vec![
        format!("{path}:{line}: {rule} [{id}] ({risk} risk, {} confidence{verdict})", finding.confidence()),
        format!("  {message}"),
    ];
    for (label, notes) in finding.notes().into_iter().filter(|(label, _)| is_whole || *label == "Against") {
        lines.extend(notes.iter().map(|note| format!("  {label}: {note}")));
    }
    let excerpt =
        excerpts.around(finding, if is_whole { 12 } else { 2 }).into_iter().map(|line| format!("  {line}"));
    lines.iter().map(|line| visible(line)).chain(excerpt).map(|line| line + "\n").collect()
}
