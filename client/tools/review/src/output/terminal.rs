//! For a terminal, or an agent.

use longhaul_record::text::visible;

use super::{Excerpts, summary};
use crate::{Finding, Scan, Skip};

const SKIPS_NAMED: usize = 10;

pub fn terminal(scan: &Scan, scope: &str) -> String {
    let excerpts = Excerpts::new(scan);
    let findings = scan.findings.iter().map(|finding| finding_text(finding, &excerpts, false) + "\n");
    let skipped = scan.skipped.iter().filter(|(_, why)| *why != Skip::Generated).take(SKIPS_NAMED);
    findings
        .chain(skipped.map(|(path, why)| format!("Skipped as {}: {}\n", why.name(), visible(path))))
        .chain([visible(&summary(scan, scope))])
        .collect()
}

pub fn finding_text(finding: &Finding, excerpts: &Excerpts, is_whole: bool) -> String {
    let Finding { id, line, risk, .. } = finding;
    let verdict = finding
        .verdict
        .map(|verdict| {
            format!(", {}{}", verdict.name(), if finding.status == "stale" { " before a change" } else { "" })
        })
        .unwrap_or_default();
    let mut lines = vec![
        format!(
            "{}:{line}: {} [{id}] ({} risk, {} confidence{verdict})",
            finding.path,
            finding.rule,
            risk.name(),
            finding.confidence().name()
        ),
        format!("  {}", finding.message),
    ];
    let notes = [
        ("For", &finding.evidence, is_whole),
        ("Against", &finding.counter_evidence, true),
        ("Unknown", &finding.unknowns, is_whole),
    ];
    lines.extend(
        notes
            .into_iter()
            .filter(|(.., is_shown)| *is_shown)
            .flat_map(|(label, notes, _)| notes.iter().map(move |note| format!("  {label}: {note}"))),
    );
    let excerpt =
        excerpts.around(finding, if is_whole { 12 } else { 2 }).into_iter().map(|line| format!("  {line}"));
    lines.iter().map(|line| visible(line)).chain(excerpt).map(|line| line + "\n").collect()
}
