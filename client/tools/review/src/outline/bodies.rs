//! The statements and values of a body, in any of the languages. Their grammars agree on most names.

use crate::syntax::Node;

pub(super) fn is_docstring(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && statement.only_child().is_some_and(|child| child.kind() == "string")
}

pub(super) fn statements(body: Node) -> Vec<Node> {
    match body.kind() {
        "block" | "statement_block" => body
            .child("statement_list")
            .unwrap_or(body)
            .children()
            .filter(|statement| !is_docstring(*statement))
            .collect(),
        _ => vec![body],
    }
}

/// The expression in a statement, without `return`, `await` or brackets.
pub(super) fn core(mut node: Node) -> Node {
    const WRAPPINGS: [&str; 7] = [
        "expression_statement",
        "return_statement",
        "return_expression",
        "await",
        "await_expression",
        "parenthesized_expression",
        "expression_list",
    ];
    while let Some(inner) = WRAPPINGS.contains(&node.kind()).then(|| node.only_child()).flatten() {
        node = inner;
    }
    node
}

pub(super) fn is_return(statement: Node) -> bool {
    statement.tokens().next().is_some_and(|first| first.kind() == "return")
}

pub(super) fn callee<'s>(node: Node<'s>) -> Option<&'s str> {
    match node.kind() {
        "call" | "call_expression" => Some(node.text_of("function")),
        "macro_invocation" => Some(node.text_of("macro")),
        _ => None,
    }
}

pub(super) fn last_part(path: &str) -> &str {
    path.rsplit(['.', ':']).next().unwrap_or(path).trim()
}

pub(super) fn does_nothing(statement: Node) -> bool {
    matches!(
        core(statement).kind(),
        "pass_statement" | "ellipsis" | "empty_statement" | "unit_expression" | "undefined"
    ) && !is_return(statement)
}

/// Whether a value is empty, so that it looks like a result and says nothing of a failure.
pub(super) fn is_harmless(value: Node) -> bool {
    const EMPTY: [&str; 13] = [
        "null",
        "undefined",
        "None",
        "nil",
        "true",
        "false",
        "True",
        "False",
        "0",
        "0.0",
        "\"\"",
        "''",
        "``",
    ];
    const MAKERS: [&str; 8] =
        ["dict", "list", "set", "tuple", "Vec::new", "String::new", "HashMap::new", "Promise.resolve"];
    let value = core(value);
    let has_no_items = |list: Option<Node>| list.is_some_and(|list| list.children().next().is_none());
    match (value.kind(), callee(value)) {
        ("array" | "list" | "tuple" | "unit_expression", _) => has_no_items(Some(value)),
        // A flag among its fields may tell of the failure.
        ("object" | "dictionary", _) => value.children().all(|pair| {
            pair.field("value")
                .is_some_and(|field| is_harmless(field) && !["true", "false"].contains(&field.kind()))
        }),
        ("composite_literal", _) => has_no_items(value.field("body")),
        ("expression_list", _) => value.children().all(is_harmless),
        ("new_expression", _) => {
            ["Map", "Set"].contains(&value.text_of("constructor")) && has_no_items(value.field("arguments"))
        }
        ("as_expression", _) => value.children().next().is_some_and(is_harmless),
        (_, Some("vec")) => value.text().ends_with("![]"),
        (_, Some("Ok" | "Promise.resolve")) if !has_no_items(value.field("arguments")) => {
            value.field("arguments").and_then(Node::only_child).is_some_and(is_harmless)
        }
        (_, Some(callee)) => {
            (MAKERS.contains(&callee) || callee.ends_with("::default") || callee.starts_with("\"\"."))
                && has_no_items(value.field("arguments"))
        }
        (_, None) => EMPTY.contains(&value.text()),
    }
}
