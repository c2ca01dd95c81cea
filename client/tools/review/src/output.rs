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

use crate::{Coverage, Finding, Scan, text_at};

const LINE_LENGTH: usize = 160;

/// The scan as JSON. `scope` says in words what was reviewed.
pub fn json(scan: &Scan, scope: &str) -> Value {
    let (coverage, reason) = scan.coverage();
    let skipped: Vec<_> =
        scan.skipped.iter().map(|(path, why)| json!({"path": path, "reason": why.to_string()})).collect();
    json!({
        "status": coverage.to_string(), "reason": reason, "scope": scope, "base": scan.base, "files_read": scan.reviewed.len(),
        "skipped": skipped, "suppressed": scan.suppressed, "findings": scan.findings,
    })
}

fn summary(scan: &Scan, scope: &str) -> String {
    let (coverage, reason) = scan.coverage();
    let suppressed =
        if scan.suppressed > 0 { format!(", and {} suppressed", scan.suppressed) } else { String::new() };
    let findings = counted(scan.findings.len(), "finding");
    let files = counted(scan.reviewed.len(), "file");
    let is = if coverage == Coverage::Abstained { "" } else { "is " };
    format!("{findings} in {files} ({scope}){suppressed}. The scan {is}{coverage}: {reason}.")
}

/// Gives the lines around findings. It keeps the last file, so findings that come in the order of their files read each
/// file once.
pub struct Excerpts<'s> {
    scan: &'s Scan,
    file: RefCell<(String, Vec<String>)>,
}

impl<'s> Excerpts<'s> {
    /// Excerpts from the files of this scan's project.
    pub fn new(scan: &'s Scan) -> Self {
        Self { scan, file: RefCell::default() }
    }

    /// Numbered lines, with no secret and nothing that a terminal would obey.
    fn around(&self, finding: &Finding, reach: usize) -> Vec<String> {
        if finding.is_in_base {
            return Vec::new();
        }
        let (path, text) = &mut *self.file.borrow_mut();
        if *path != finding.path {
            path.clone_from(&finding.path);
            *text = text_at(self.scan.root(), path).unwrap_or_default().lines().map(str::to_owned).collect();
        }
        let own = finding.line as usize;
        let first = own.saturating_sub(reach / 2).max(1);
        let lines = text.iter().zip(1..).skip(first - 1).take(own + reach + 1 - first);
        let shown = |(line, number): (&String, usize)| {
            let text: String = Redacted::new(line).replace('\t', "    ").chars().take(LINE_LENGTH).collect();
            format!("{} {number:>4} | {}", if number == own { '>' } else { ' ' }, visible(&text))
                .trim_end()
                .to_owned()
        };
        lines.map(shown).collect()
    }
}
