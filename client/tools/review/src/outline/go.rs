//! Go.

use super::dialect::{Dialect, FunctionHead, HandlerHead, TestHead};
use super::{Import, Visibility};
use crate::syntax::Node;

pub(super) struct Go {
    /// The comments that limit the platforms or tags for which the file is built.
    constraints: String,
}

impl Go {
    pub(super) fn new(root: Node) -> Self {
        let comments = root.tokens_and_children().take_while(|node| node.is_comment()).map(Node::text);
        let is_constraint = |text: &&str| text.starts_with("//go:build") || text.starts_with("// +build");
        Self { constraints: comments.filter(is_constraint).collect() }
    }
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

impl Dialect for Go {
    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        if node.kind() == "import_spec" {
            found.push(Import {
                module: node.text_of("path").trim_matches(['"', '`']).to_owned(),
                line: node.line(),
                is_excused: !self.constraints.is_empty(),
                ..Import::default()
            });
        }
    }

    fn function<'s>(&self, node: Node<'s>) -> Option<FunctionHead<'s>> {
        let body = matches!(node.kind(), "function_declaration" | "method_declaration")
            .then(|| node.field("body"))
            .flatten()?;
        let (name, parameter_list, receiver) = (
            node.field("name")?,
            node.field("parameters")?,
            node.field("receiver").and_then(Node::only_child),
        );
        Some(FunctionHead {
            whole: node,
            owner: receiver.map_or("", |receiver| receiver.text_of("type").trim_start_matches('*')),
            receiver: receiver.map_or("", |receiver| receiver.text_of("name")),
            parameters: Some(
                parameter_list
                    .children()
                    .flat_map(Node::children)
                    .filter(|part| part.role() == "name")
                    .map(Node::text)
                    .collect(),
            ),
            result: node.text_of("result"),
            visibility: if is_exported(name.text()) { Visibility::Exported } else { Visibility::Private },
            has_contract: !self.constraints.is_empty() || name.text() == "init",
            is_abstract: false,
            is_test_code: false,
            name,
            parameter_list,
            body,
        })
    }

    fn handler<'s>(&self, node: Node<'s>) -> Option<HandlerHead<'s>> {
        let condition = (node.kind() == "if_statement").then(|| node.field("condition")).flatten()?;
        let error = condition
            .text()
            .strip_suffix(" != nil")
            .filter(|name| name.to_lowercase().contains("err") && name.chars().all(char::is_alphanumeric))?;
        let attempt = node
            .field("initializer")
            .or_else(|| node.earlier_siblings().find(|earlier| !earlier.is_comment()))?;
        let first_use = node
            .later_siblings()
            .flat_map(Node::tokens)
            .find(|token| token.text() == error)
            .filter(|_| node.field("initializer").is_none());
        let is_passed_on = first_use.is_some_and(|token| token.parent().role() != "left");
        (!is_passed_on).then_some(HandlerHead {
            clause: node.field("consequence")?,
            body: node.field("consequence")?,
            statement: node,
            attempt,
            yields: false,
            catches_all: true,
        })
    }

    fn test<'s>(&self, node: Node<'s>) -> Option<TestHead<'s>> {
        let name = (node.kind() == "function_declaration").then(|| node.field("name")).flatten()?;
        (name.text().starts_with("Test") && node.text_of("parameters").contains("testing.T")).then_some(
            TestHead {
                name,
                body: node.field("body")?,
                whole: node,
                marks: self.constraints.clone(),
                is_out_of_focus: false,
            },
        )
    }

    fn export<'s>(&self, node: Node<'s>) -> Option<(&'s str, u64)> {
        let name = matches!(node.kind(), "type_spec" | "const_spec" | "var_spec" | "field_declaration")
            .then(|| node.text_of("name"))
            .filter(|name| is_exported(name))?;
        Some((name, node.field("type").filter(|kind| kind.kind() != "struct_type").map_or(0, Node::digest)))
    }
}
