//! What a body does, in any of the languages. Their grammars agree on most names.

use std::collections::HashMap;
use std::hash::Hasher;

use fnv::FnvHasher;

use super::Stub;
use super::dialect::Head;
use crate::syntax::Node;

/// In tokens. A shorter body is an idiom.
const SHORTEST_SHAPE: usize = 15;
const UNFINISHED: [&str; 10] = [
    "todo",
    "fixme",
    "not yet implemented",
    "not implemented yet",
    "implement me",
    "implement this",
    "implement later",
    "to be implemented",
    "placeholder",
    "stub",
];
const UNIMPLEMENTED: [&str; 4] = ["not implemented", "notimplemented", "unimplemented", "not_implemented"];
/// Asked of a collection or a pattern, which the function then stands for.
const LOOK_UPS: [&str; 9] =
    ["has", "includes", "contains", "contains_key", "test", "is_match", "match", "fullmatch", "MatchString"];
const LEFT_TO_OTHERS: [&str; 7] = ["subclass", "overrid", "abstract", "support", "must ", "should ", "never"];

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

/// A value that looks like a result, and tells nothing.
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

/// A method that says it is there to be replaced.
fn is_hook(head: &Head) -> bool {
    !head.owner.is_empty()
        && ["override", "overridden", "subclass"]
            .iter()
            .any(|word| head.description().replace("@override", "").contains(word))
}

pub(super) fn forwards_to<'s>(head: &Head<'s>, statements: &[Node<'s>]) -> Option<&'s str> {
    let ([only], Some(parameters @ [_, ..])) = (statements, head.parameters.as_deref()) else { return None };
    let call = core(*only);
    let (callee, arguments) = (callee(call)?, call.field("arguments")?);
    let is_path = callee.chars().all(|c| c.is_alphanumeric() || "_.:$#".contains(c));
    // A method that hands on to a field hides that field, and a parameter's own method is no mere forwarding.
    let mut parts = callee.split('.');
    let root = parts.next()?;
    let is_delegation =
        root == head.receiver && parts.count() > 1 || root == "super" || parameters.contains(&root);
    let is_look_up = parameters.len() == 1
        && root != head.receiver
        && callee.contains('.')
        && LOOK_UPS.contains(&last_part(callee));
    // Go's exported functions have a capital. Elsewhere that makes a value.
    let makes_value = last_part(callee).starts_with(char::is_uppercase)
        && !head.whole.text().starts_with("func ")
        || last_part(callee) == "new";
    let is_same = arguments
        .children()
        .map(Node::text)
        .map(|text| text.trim_matches('.'))
        .eq(parameters.iter().map(|text| text.trim_matches('.')));
    let has_comment = head.body.all().any(Node::is_comment);
    (is_path
        && is_same
        && !is_delegation
        && !is_look_up
        && !is_hook(head)
        && !makes_value
        && !has_comment
        && callee != head.name.text()
        && call.field("type_arguments").is_none())
    .then_some(callee)
}

pub(super) fn stub(head: &Head, statements: &[Node]) -> Option<Stub> {
    let (last, earlier) =
        statements.split_last().map_or((None, &[][..]), |(last, earlier)| (Some(*last), earlier));
    let only_marks_unused = |statement: &Node| {
        ["let _ ", "_ = ", "void "].iter().any(|start| statement.text().starts_with(start))
    };
    if head.is_abstract || !earlier.iter().all(only_marks_unused) {
        return None;
    }
    let has = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    let gives_up = |last: &Node| {
        matches!(last.kind(), "throw_statement" | "raise_statement")
            || matches!(callee(core(*last)), Some("todo" | "unimplemented" | "panic"))
    };
    let returns_error = |last: &Node| {
        is_return(*last) && has(last.text(), &["errors.New(", "fmt.Errorf("])
            || callee(core(*last)) == Some("Err")
            || super::handlers::only_logs(*last)
    };
    let comments = head.whole.all().filter(|node| node.is_comment());
    let remarks = comments.map(|comment| comment.text().to_lowercase()).collect::<String>();
    match last.filter(|last| gives_up(last) || returns_error(last)).map(|last| last.text().to_lowercase()) {
        Some(words) if has(&words, &LEFT_TO_OTHERS) => None,
        Some(words) if has(&words, &UNFINISHED[..7]) => Some(Stub::Declared),
        Some(words) if has(&words, &UNIMPLEMENTED) && has(&remarks, &UNFINISHED) => Some(Stub::Declared),
        Some(words) => {
            (has(&words, &UNIMPLEMENTED) && !has(&head.description(), &LEFT_TO_OTHERS)).then_some(Stub::Bare)
        }
        None if head.owner.is_empty()
            && !head.has_contract
            && remarks.is_empty()
            && last.is_some_and(|last| last.text() == "...") =>
        {
            Some(Stub::Bare)
        }
        None => (has(&remarks, &UNFINISHED)
            && !is_hook(head)
            && last.is_none_or(|last| {
                does_nothing(last) || is_harmless(last) || last.text().trim_end_matches(';') == "return"
            }))
        .then_some(Stub::Declared),
    }
}

/// `with_types` tells apart bodies that are the same only because the language lacks generics for them.
pub(super) fn shape(head: &Head, statements: &[Node], with_types: bool) -> Option<u64> {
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
            // Its own object is another in another class.
            _ if node.text() == head.receiver || node.text() == "Self" => hasher.write(head.owner.as_bytes()),
            Some(number) => hasher.write_usize(*number),
            None => hasher.write(node.text().as_bytes()),
        }
    }
    hasher.write(if with_types { head.result.as_bytes() } else { &[] });
    Some(hasher.finish())
}

/// It names a member or a module, whatever locals there are.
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
