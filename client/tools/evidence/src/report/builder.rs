//! Collects what a reader finds, so that every format has the same limits.

use super::ToolReport;
use crate::Diagnostic;
use crate::diagnostic::{MOST_DIAGNOSTICS, brief};
use crate::root::Root;

pub(super) struct Builder {
    pub(super) root: Root,
    tool: String,
    tools: Vec<String>,
    report: ToolReport,
}

/// A diagnostic as its tool wrote it.
pub(super) struct Entry<'a> {
    pub(super) rule: &'a str,
    pub(super) path: &'a str,
    pub(super) line: Option<u32>,
    pub(super) message: &'a str,
    pub(super) is_error: bool,
}

impl Builder {
    pub(super) fn new(root: Root) -> Self {
        Self { root, tool: String::new(), tools: Vec::new(), report: ToolReport::default() }
    }

    /// Names the tool of the entries that follow. SARIF can hold several.
    pub(super) fn start_tool(&mut self, name: &str) {
        self.tool = brief(name).to_lowercase();
        self.tools.push(self.tool.clone());
    }

    pub(super) fn is_full(&self) -> bool {
        self.report.diagnostics.len() == MOST_DIAGNOSTICS
    }

    pub(super) fn leave_out(&mut self) {
        self.report.left_out += 1;
    }

    pub(super) fn add(&mut self, entry: Entry<'_>) {
        if self.is_full() {
            return self.leave_out();
        }
        let Some(path) = self.root.locate(entry.path) else { return self.leave_out() };
        self.report.diagnostics.push(Diagnostic {
            tool: self.tool.clone(),
            rule: brief(entry.rule),
            path,
            line: entry.line.unwrap_or(1).max(1),
            message: brief(entry.message),
            is_error: entry.is_error,
        });
    }

    /// Adds a file's hits by line. They add up, since a report can list a file once for each test.
    pub(super) fn cover(&mut self, path: &str, lines: impl IntoIterator<Item = (u32, u64)>) {
        let Some(path) = self.root.locate(path) else { return self.leave_out() };
        let file = self.report.coverage.entry(path).or_default();
        // coverage.py reports line 0 for an empty module.
        for (line, hits) in lines.into_iter().filter(|&(line, _)| line > 0) {
            let total = file.entry(line).or_default();
            *total = total.saturating_add(hits);
        }
    }

    pub(super) fn finish(mut self) -> ToolReport {
        self.tools.sort();
        self.tools.dedup();
        let tool = if self.tools.is_empty() { "unknown".to_owned() } else { brief(&self.tools.join(", ")) };
        ToolReport { tool, ..self.report }
    }
}
