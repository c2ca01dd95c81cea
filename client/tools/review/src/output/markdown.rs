//! Markdown, in which no text from a file can become a link, a tag or a heading.

use longhaul_record::text::visible;

use super::{Excerpts, summary};
use crate::Scan;

/// Escapes `text` so that Markdown shows it literally.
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

/// The scan as a Markdown page. `scope` says in words what was reviewed.
pub fn markdown(scan: &Scan, scope: &str) -> String {
    let excerpts = Excerpts::new(scan);
    let mut text = format!("# Review\n\n{}\n", escaped(&summary(scan, scope)));
    for finding in &scan.findings {
        let [path, rule, message] =
            [&finding.path, &finding.rule, &finding.message].map(|text| escaped(text));
        text += &format!("\n## {path}:{}, {rule}\n\n{message}\n\n", finding.line);
        let excerpt = excerpts.around(finding, 2).join("\n");
        if !excerpt.is_empty() {
            let fence =
                "`".repeat(excerpt.split(|c| c != '`').map(str::len).max().unwrap_or_default().max(2) + 1);
            text += &format!("{fence}text\n{excerpt}\n{fence}\n\n");
        }
        text += &format!("- `{}`: {} risk, {} confidence\n", finding.id, finding.risk, finding.confidence());
        for (label, notes) in finding.notes() {
            text.extend(notes.iter().map(|note| format!("- {label}: {}\n", escaped(note))));
        }
    }
    if !scan.skipped.is_empty() {
        text += "\n## Skipped\n\n";
    }
    text.extend(scan.skipped.iter().map(|(path, why)| format!("- As {why}: {}\n", escaped(path))));
    text
}
