//! `swallowed-error` and `hidden-fallback`

use super::{Found, RuleContext};
use crate::outline::Handler;
use crate::{Finding, Rule};

impl RuleContext<'_> {
    pub(super) fn handlers(&self, rule: &Rule) -> Vec<Found> {
        let mut found = Vec::new();
        for (path, outline) in self.product_files().filter(|(path, _)| !self.resolver.is_compiled(path)) {
            let is_of_rule =
                |handler: &&Handler| handler.fallback.is_some() == (*rule == Rule::HIDDEN_FALLBACK);
            let mut before: Vec<_> = self
                .changes
                .before(path)
                .iter()
                .flat_map(|before| &before.handlers)
                .filter(is_of_rule)
                .map(|handler| &handler.anchor)
                .collect();
            for handler in outline.handlers.iter().filter(is_of_rule) {
                let position = before.iter().position(|anchor| **anchor == handler.anchor);
                let was_there = position.map(|position| before.swap_remove(position)).is_some();
                let is_new = !was_there && !self.changes.moved_handlers.contains(&handler.digest);
                found.push((finding(rule, path, handler), is_new));
            }
        }
        found
    }
}

fn finding(rule: &Rule, path: &str, handler: &Handler) -> Finding {
    let message = match (&handler.fallback, handler.logs) {
        (Some(value), _) => format!("A failure here becomes `{value}`, which looks like a result."),
        (None, true) => "An error here is only logged, and the code goes on.".to_owned(),
        (None, false) => "An error here is dropped without a trace.".to_owned(),
    };
    let mut finding = Finding::new(rule, path, handler.line, &handler.anchor, handler.digest, message)
        .because("The handler neither passes the error on nor says why it need not.")
        .unless("Whether callers expect this.");
    if handler.logs && handler.fallback.is_some() {
        finding.doubt("It logs the error.");
    }
    if !handler.catches_all {
        finding.doubt("It names the errors that it expects.");
    }
    finding
}
