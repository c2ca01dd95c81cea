//! Prepares a test's code for the shared detector of weakened tests, and tells whether it runs over a table.

use super::bodies::callee;
use crate::syntax::Node;

/// The node's text with each comment and each string replaced by a space, which is what `TestSign` is counted in.
pub(super) fn bare_code(node: Node) -> String {
    let is_text = |part: &Node| {
        ["comment", "string", "string_literal", "regex"].iter().any(|end| part.kind().ends_with(end))
    };
    let (text, start) = (node.text(), node.bytes().start);
    let (mut code, mut copied) = (String::new(), 0);
    for part in node.all().filter(is_text) {
        // A part inside one that was replaced already has no text before it.
        if let Some(before) = text.get(copied..part.bytes().start - start) {
            code.extend([before, " "]);
            copied = part.bytes().end - start;
        }
    }
    code + text.get(copied..).unwrap_or_default()
}

/// Whether a test's body loops, or the test is declared once for each row of a table.
pub(super) fn repeats(body: Node) -> bool {
    let is_over_table = |node: Node| {
        node.kind().starts_with("for_")
            || callee(node).is_some_and(|callee| {
                callee.contains(".each") || callee.ends_with(".forEach") || callee.ends_with("parametrize")
            })
    };
    body.all()
        .chain(body.ancestors().take(3))
        .chain(
            body.parent()
                .earlier_siblings()
                .take_while(|above| above.kind() == "decorator")
                .flat_map(Node::all),
        )
        .any(is_over_table)
}
