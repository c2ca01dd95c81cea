//! Rust.

use super::bodies::last_part;
use super::dialect::{Dialect, FunctionHead, HandlerHead, TestHead};
use super::{Import, Visibility};
use crate::syntax::Node;

pub(super) struct Rust;

fn attributes<'s>(item: Node<'s>) -> impl Iterator<Item = &'s str> {
    let above =
        item.earlier_siblings().take_while(|node| node.is_comment() || node.kind() == "attribute_item");
    above
        .filter(|node| !node.is_comment())
        .map(|node| node.text().trim_start_matches("#[").trim_end_matches(']'))
}

/// Its own, and those of the modules and blocks that it is in.
fn all_attributes<'s>(item: Node<'s>) -> impl Iterator<Item = &'s str> {
    std::iter::once(item)
        .chain(item.ancestors().filter(|above| above.kind().ends_with("_item")))
        .flat_map(attributes)
}

fn is_test_attribute(attribute: &str) -> bool {
    ["test", "rstest", "test_case"].contains(&last_part(attribute.split('(').next().unwrap_or_default()))
}

fn is_public(item: Node) -> bool {
    item.child("visibility_modifier").is_some_and(|word| word.text() == "pub")
}

/// Whether a pattern takes every error.
fn is_any_error(pattern: Node) -> bool {
    let inner = pattern.text().strip_prefix("Err(").and_then(|rest| rest.strip_suffix(')'));
    inner.is_some_and(|inner| inner == ".." || inner.chars().all(|c| c.is_lowercase() || c == '_'))
}

/// Each path of a `use` tree, with `prefix` before it.
fn paths(tree: Node, prefix: &str) -> Vec<String> {
    match (tree.kind(), tree.field("list")) {
        ("use_list", _) => tree.children().flat_map(|item| paths(item, prefix)).collect(),
        ("scoped_use_list", Some(list)) => paths(list, &format!("{prefix}{}::", tree.text_of("path"))),
        ("use_as_clause", _) => vec![format!("{prefix}{}", tree.text_of("path"))],
        _ => vec![format!("{prefix}{}", tree.text())],
    }
}

impl Dialect for Rust {
    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        let modules = match node.kind() {
            "use_declaration" => node.field("argument").map(|tree| paths(tree, "")).unwrap_or_default(),
            "extern_crate_declaration" => vec![format!("::{}", node.text_of("name"))],
            "mod_item" if node.field("body").is_none() && node.parent().kind() == "source_file" => {
                vec![node.text_of("name").to_owned()]
            }
            _ => return,
        };
        let is_excused = all_attributes(node).any(|attribute| {
            attribute.starts_with("cfg") && attribute != "cfg(test)" || attribute.starts_with("path")
        });
        let import = |module: String| Import {
            module: module.replace("r#", ""),
            items: Vec::new(),
            line: node.line(),
            is_excused,
            is_submodule: node.kind() == "mod_item",
        };
        found.extend(modules.into_iter().map(import));
    }

    fn function<'s>(&self, node: Node<'s>) -> Option<FunctionHead<'s>> {
        let body = (node.kind() == "function_item").then(|| node.field("body")).flatten()?;
        let (holder, parameter_list) = (node.parent().parent(), node.field("parameters")?);
        let plain = |parameter: Node<'s>| {
            parameter.field("pattern").filter(|pattern| pattern.kind() == "identifier").map(Node::text)
        };
        let is_lint_or_hint = |attribute: &str| {
            ["allow", "expect", "inline", "must_use", "doc"].iter().any(|start| attribute.starts_with(start))
        };
        Some(FunctionHead {
            whole: node,
            name: node.field("name")?,
            owner: if holder.kind() == "impl_item" { holder.text_of("type").split('<').next()? } else { "" },
            receiver: "self",
            parameters: parameter_list
                .children()
                .filter(|parameter| parameter.kind() != "self_parameter")
                .map(plain)
                .collect(),
            result: node.text_of("return_type"),
            visibility: match node.child("visibility_modifier") {
                None => Visibility::Private,
                Some(_) if is_public(node) => Visibility::Exported,
                Some(_) => Visibility::Internal,
            },
            has_contract: holder.field("trait").is_some()
                || holder.kind() == "trait_item"
                || all_attributes(node).any(|attribute| !is_lint_or_hint(attribute))
                || node.child("function_modifiers").is_some_and(|words| words.text() != "async"),
            is_abstract: holder.kind() == "trait_item",
            is_test_code: all_attributes(node).any(|attribute| {
                is_test_attribute(attribute)
                    || attribute.starts_with("cfg(")
                        && attribute.contains("test")
                        && !attribute.contains("not(test")
            }),
            parameter_list,
            body,
        })
    }

    fn handler<'s>(&self, node: Node<'s>) -> Option<HandlerHead<'s>> {
        let (clause, body, attempt) = match node.kind() {
            "match_arm" if is_any_error(node.field("pattern")?) => {
                (node, node.field("value")?, node.parent().parent().field("value")?)
            }
            "if_expression" if is_any_error(node.field("condition")?.field("pattern")?) => {
                (node, node.field("consequence")?, node.field("condition")?.field("value")?)
            }
            "call_expression" if node.field("function")?.text_of("field") == "unwrap_or_else" => {
                let closure = node
                    .field("arguments")?
                    .only_child()
                    .filter(|closure| closure.field("parameters").is_some_and(|list| list.text() != "||"))?;
                (closure, closure.field("body")?, node.field("function")?.field("value")?)
            }
            _ => return None,
        };
        let statement =
            std::iter::once(node).chain(node.ancestors()).find(|above| above.parent().kind() == "block")?;
        // The result lives on, or its error is an answer, as that of a search or of an unset variable is.
        let is_answer = attempt.text().starts_with('&')
            || [
                "as_ref()",
                "binary_search",
                "compare_exchange",
                "try_recv",
                "try_lock",
                "env::var",
                "strip_prefix",
            ]
            .iter()
            .any(|word| attempt.text().contains(word));
        // `None` says in the type that there may be nothing.
        let is_typed = super::bodies::statements(body)
            .last()
            .is_some_and(|last| super::bodies::core(*last).text() == "None");
        (!is_answer && !is_typed).then_some(HandlerHead {
            clause,
            body,
            statement,
            attempt,
            yields: true,
            catches_all: true,
        })
    }

    fn test<'s>(&self, node: Node<'s>) -> Option<TestHead<'s>> {
        if node.kind() != "function_item" || !attributes(node).any(is_test_attribute) {
            return None;
        }
        let marks = all_attributes(node).flat_map(|attribute| ["#[", attribute, "]"]).collect();
        let (name, body) = (node.field("name")?, node.field("body")?);
        Some(TestHead { name, body, whole: node, marks, is_out_of_focus: false })
    }

    fn export<'s>(&self, node: Node<'s>) -> Option<(&'s str, u64)> {
        match node.kind() {
            "enum_item" | "trait_item" | "type_item" if is_public(node) => {
                Some((node.text_of("name"), node.digest()))
            }
            "struct_item" | "mod_item" | "const_item" | "static_item" | "field_declaration"
                if is_public(node) =>
            {
                Some((node.text_of("name"), node.field("type").map_or(0, Node::digest)))
            }
            "use_declaration" if is_public(node) => Some((node.text_of("argument"), 0)),
            _ => None,
        }
    }

    fn declares<'s>(&self, node: Node<'s>) -> Vec<&'s str> {
        let is_leaf_of_use = |token: &Node| {
            token.role() == "alias"
                || token.parent().kind() == "use_list"
                || token.role() == "name" && token.parent().role() != "path"
                || token.role() == "path" && token.parent().text().contains("self")
        };
        match node.kind() {
            "use_declaration" => node.tokens().filter(is_leaf_of_use).map(Node::text).collect(),
            "extern_crate_declaration" => vec![node.text_of("name"), node.text_of("alias")],
            // What a macro declares cannot be told from what it only names.
            "macro_invocation"
                if matches!(node.parent().kind(), "source_file" | "declaration_list")
                    || node.parent().parent().kind() == "source_file" =>
            {
                node.tokens().map(Node::text).collect()
            }
            kind if kind.ends_with("_item") || kind == "macro_definition" => {
                vec![node.text_of("name").trim_start_matches("r#")]
            }
            _ => Vec::new(),
        }
    }
}
