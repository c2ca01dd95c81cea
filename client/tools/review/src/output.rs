//! A scan in each format. Whatever came from a file stays text in all of them.

mod markdown;
mod sarif;
mod terminal;

use std::cell::RefCell;

use longhaul_record::Redacted;
use longhaul_record::text::{counted, visible};
pub use markdown::{escaped, markdown};
pub use sarif::sarif;
use serde_json::{Value, json};
pub use terminal::{finding_text, terminal};

use crate::{Finding, Scan, text_at};

const LINE_LENGTH: usize = 160;

pub fn json(scan: &Scan, scope: &str) -> Value {
    let (coverage, reason) = scan.coverage();
    let skipped: Vec<_> =
        scan.skipped.iter().map(|(path, why)| json!({"path": path, "reason": why.name()})).collect();
    json!({
        "status": coverage.name(), "reason": reason, "scope": scope, "base": scan.base, "files_read": scan.reviewed.len(),
        "skipped": skipped, "suppressed": scan.suppressed, "findings": scan.findings,
    })
}

fn summary(scan: &Scan, scope: &str) -> String {
    let (coverage, reason) = scan.coverage();
    let suppressed =
        if scan.suppressed > 0 { format!(", and {} suppressed", scan.suppressed) } else { String::new() };
    format!(
        "{} in {} ({scope}){suppressed}. The scan is {}: {reason}.",
        counted(scan.findings.len(), "finding"),
        counted(scan.reviewed.len(), "file"),
        coverage.name()
    )
    .replace("is abstained", "abstained")
}

/// Reads each file once, for findings that come in the order of their files.
pub struct Excerpts<'s> {
    scan: &'s Scan,
    file: RefCell<(String, Vec<String>)>,
}

impl<'s> Excerpts<'s> {
    pub fn new(scan: &'s Scan) -> Self {
        Self { scan, file: RefCell::default() }
    }

    /// Numbered lines, with no secret and nothing that a terminal would obey.
    fn around(&self, finding: &Finding, reach: usize) -> Vec<String> {
        let mut file = self.file.borrow_mut();
        if file.0 != finding.path {
            *file = (
                finding.path.clone(),
                text_at(self.scan.root(), &finding.path)
                    .unwrap_or_default()
                    .lines()
                    .map(str::to_owned)
                    .collect(),
            );
        }
        let own = finding.line as usize;
        let first = own.saturating_sub(reach / 2).max(1);
        let lines = file.1.iter().zip(1..).skip(first - 1).take(if finding.is_in_base {
            0
        } else {
            own + reach + 1 - first
        });
        let shown = |(line, number): (&String, usize)| {
            let text: String = Redacted::new(line).replace('\t', "    ").chars().take(LINE_LENGTH).collect();
            format!("{} {number:>4} | {}", if number == own { '>' } else { ' ' }, visible(&text))
                .trim_end()
                .to_owned()
        };
        lines.map(shown).collect()
    }
}
