//! A digest of a body that is the same whatever its locals are called.

use std::collections::HashMap;
use std::hash::Hasher;

use fnv::FnvHasher;

use super::dialect::FunctionHead;
use crate::syntax::Node;

/// A body of fewer tokens than this is an idiom, and no duplicate.
const SHORTEST_SHAPE: usize = 15;

/// `with_types` tells apart bodies that are the same only because the language lacks generics for them.
pub(super) fn shape(head: &FunctionHead, statements: &[Node], with_types: bool) -> Option<u64> {
    let nodes = || statements.iter().flat_map(|statement| statement.all()).filter(|node| !node.is_comment());
    let is_statement =
        |node: &Node| ["statement", "declaration"].iter().any(|ending| node.kind().ends_with(ending));
    if statements.len() < 2 && nodes().filter(is_statement).count() < 3
        || nodes().filter(|node| node.is_leaf()).count() < SHORTEST_SHAPE
    {
        return None;
    }
    // A method does not reach itself by its bare name.
    let mut locals: HashMap<_, _> =
        head.owner.is_empty().then(|| (head.name.text(), 0)).into_iter().collect();
    for bound in head.parameter_list.tokens().chain(nodes()).filter(|node| is_binding(*node)) {
        let number = locals.len() + 1;
        locals.entry(bound.text()).or_insert(number);
    }
    let mut hasher = FnvHasher::default();
    let signature = head.parameter_list.tokens().filter(|_| with_types);
    for node in signature.chain(nodes()) {
        let is_variable = node.kind() == "identifier"
            && !is_part_of_path(node)
            && node.parent().kind() != "keyword_argument"
            || node.role() == "value";
        match locals.get(node.text()).filter(|_| is_variable) {
            _ if node.kind() == "block" => hasher.write_usize(node.children().count()),
            _ if !node.is_leaf()
                || [";", ",", "\"", "'"].contains(&node.text()) && !node.kind().ends_with("content") => {}
            // `self` in one class is not `self` in another.
            _ if node.text() == head.receiver || node.text() == "Self" => hasher.write(head.owner.as_bytes()),
            Some(number) => hasher.write_usize(*number),
            None => hasher.write(node.text().as_bytes()),
        }
    }
    hasher.write(if with_types { head.result.as_bytes() } else { &[] });
    Some(hasher.finish())
}

/// Whether the token names a member or a module, and so cannot be a local.
fn is_part_of_path(token: Node) -> bool {
    let holder = token.parent();
    let before = &holder.text()[..token.bytes().start - holder.bytes().start];
    token.role() == "attribute"
        || holder.kind().starts_with("scoped_")
        || holder.kind() == "token_tree"
            && (before.ends_with("::") || before.ends_with('.') && !before.ends_with(".."))
}

fn is_binding(token: Node) -> bool {
    if token.kind() != "identifier" || token.text().starts_with(char::is_uppercase) {
        return false;
    }
    let is_inside_pattern =
        |node: &Node| node.parent().kind().contains("pattern") || node.parent().kind() == "expression_list";
    let whole = std::iter::once(token)
        .chain(token.ancestors())
        .find(|node| !is_inside_pattern(node) || node.role() == "alias")
        .unwrap_or(token);
    let holder = whole.parent().kind();
    match whole.role() {
        "pattern" | "parameter" | "alias" => true,
        "left" => {
            matches!(holder, "assignment" | "short_var_declaration" | "range_clause")
                || holder.starts_with("for_")
        }
        "name" => matches!(holder, "variable_declarator" | "var_spec") || holder.contains("parameter"),
        "" => holder.contains("parameter"),
        _ => false,
    }
}
