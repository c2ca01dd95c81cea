//! What a test's body asserts, and whether it runs.

use super::bodies::{callee, is_return, last_part, statements};
use crate::syntax::Node;

/// Those that can fail.
pub(super) fn assertions(body: Node) -> u32 {
    let is_assertion = |node: &Node| {
        let (is_one, subject) = match callee(*node) {
            Some(callee) if callee.contains('(') => return false,
            Some(callee) => {
                let starts = |part: &str| {
                    ["assert", "expect", "should", "debug_assert", "prop_assert"]
                        .iter()
                        .any(|start| part.starts_with(start))
                };
                let (root, last) = (callee.split(['.', ':']).next().unwrap_or_default(), last_part(callee));
                let is_of_runner = root == "t"
                    && callee.contains('.')
                    && ![
                        "Run", "Log", "Skip", "Parallel", "Helper", "Cleanup", "TempDir", "Setenv", "test",
                        "skip", "end", "plan",
                    ]
                    .iter()
                    .any(|other| last.starts_with(other));
                let is_one = starts(root)
                    || starts(last) && last != "expect"
                    || is_of_runner
                    || root == "require" && callee.contains('.')
                    || last == "raises"
                    || callee.contains(".should.");
                (is_one, node.field("arguments").or_else(|| node.child("token_tree")))
            }
            None => (node.kind() == "assert_statement", Some(*node)),
        };
        is_one
            && !subject.and_then(Node::only_child).is_some_and(|only| {
                ["true", "True", "1"].contains(&only.text())
                    || [" or True", " || true"].iter().any(|end| only.text().ends_with(end))
            })
    };
    body.all().filter(is_assertion).count() as u32
}

pub(super) fn skips(body: Node) -> bool {
    let is_skip = |callee: &str| {
        ["pytest.skip", "pytest.xfail", "self.skipTest", "this.skip", "t.skip", "ctx.skip", "context.skip"]
            .contains(&callee)
            || callee.starts_with("t.Skip")
    };
    let statements = statements(body);
    statements.len() > 1 && is_return(statements[0]) || body.all().filter_map(callee).any(is_skip)
}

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
