//! Markdown, in which no text from a file can become a link, a tag or a heading.

use longhaul_record::text::visible;

use super::{Excerpts, summary};
use crate::Scan;

pub fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        _ if "\\`*_[]!|~#$@".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    visible(text).chars().map(escape).collect::<String>().replace("://", "\\://").replace("www.", "www\\.")
}

pub fn markdown(scan: &Scan, scope: &str) -> String {
    let (excerpts, mut text) =
        (Excerpts::new(scan), format!("# Review\n\n{}\n", escaped(&summary(scan, scope))));
    for finding in &scan.findings {
        text += &format!(
            "\n## {}:{}, {}\n\n{}\n\n",
            escaped(&finding.path),
            finding.line,
            escaped(&finding.rule),
            escaped(&finding.message)
        );
        let excerpt = excerpts.around(finding, 2).join("\n");
        if !excerpt.is_empty() {
            let fence =
                "`".repeat(excerpt.split(|c| c != '`').map(str::len).max().unwrap_or_default().max(2) + 1);
            text += &format!("{fence}text\n{excerpt}\n{fence}\n\n");
        }
        text += &format!(
            "- `{}`: {} risk, {} confidence\n",
            finding.id,
            finding.risk.name(),
            finding.confidence().name()
        );
        for (label, notes) in [
            ("For", &finding.evidence),
            ("Against", &finding.counter_evidence),
            ("Unknown", &finding.unknowns),
        ] {
            text.extend(notes.iter().map(|note| format!("- {label}: {}\n", escaped(note))));
        }
    }
    text.extend(scan.skipped.first().map(|_| "\n## Skipped\n\n"));
    text.extend(scan.skipped.iter().map(|(path, why)| format!("- As {}: {}\n", why.name(), escaped(path))));
    text
}
