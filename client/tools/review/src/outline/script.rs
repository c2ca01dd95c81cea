//! TypeScript and JavaScript.

use std::collections::HashSet;

use longhaul_runners::TestSign;

use super::bodies::{callee, last_part};
use super::dialect::{Dialect, FunctionHead, HandlerHead, TestHead};
use super::testing::bare_code;
use super::{Import, Name, Visibility, name};
use crate::syntax::Node;

pub(super) struct Script {
    /// The names that are exported apart from their declarations, as by `export { name }`.
    exported: HashSet<Name>,
    overloaded: HashSet<Name>,
    /// Some test is marked `only`, and so the others do not run.
    has_focus: bool,
}

fn is_function(node: &Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression")
}

fn is_export_target(text: &str) -> bool {
    text.starts_with("module.exports") || text.starts_with("exports.")
}

fn string_in<'s>(node: Node<'s>) -> Option<&'s str> {
    (node.kind() == "string").then(|| node.text().trim_matches(['"', '\'']))
}

impl Script {
    pub(super) fn new(root: Node) -> Self {
        let lists = root.children().filter_map(|statement| match statement.kind() {
            "export_statement" if statement.field("source").is_none() => {
                statement.child("export_clause").or_else(|| statement.field("value"))
            }
            "expression_statement" => {
                statement.only_child().filter(|inner| is_export_target(inner.text_of("left")))?.field("right")
            }
            _ => None,
        });
        let names =
            lists.filter(|list| !is_function(list)).flat_map(Node::tokens).map(|token| name(token.text()));
        let signatures =
            root.all().filter(|node| matches!(node.kind(), "function_signature" | "method_signature"));
        Self {
            has_focus: root.text().contains(".only") && TestSign::Focus.count_in(bare_code(root)) > 0,
            exported: names.collect(),
            overloaded: signatures.map(|signature| name(signature.text_of("name"))).collect(),
        }
    }

    fn exports(&self, declaration: Node, own_name: &str) -> bool {
        declaration.parent().kind() == "export_statement"
            || declaration.parent().kind() == "program" && self.exported.contains(&name(own_name))
    }
}

impl Dialect for Script {
    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        let (source, is_excused) = match node.kind() {
            "import_statement" | "export_statement" | "import_require_clause" => {
                let mut items =
                    node.all().take(400).filter(|item| item.kind() == "import_specifier").peekable();
                (
                    node.field("source"),
                    node.child("type").is_some()
                        || items.peek().is_some() && items.all(|item| item.child("type").is_some()),
                )
            }
            "call_expression" if matches!(node.text_of("function"), "require" | "import") => {
                let is_optional = node.ancestors().any(|above| {
                    matches!(
                        above.kind(),
                        "try_statement"
                            | "if_statement"
                            | "ternary_expression"
                            | "type_annotation"
                            | "type_query"
                            | "type_alias_declaration"
                    )
                }) || node.parent().text_of("property") == "catch";
                (node.field("arguments").and_then(Node::only_child), is_optional)
            }
            _ => return,
        };
        found.extend(source.and_then(string_in).map(|module| Import {
            module: module.to_owned(),
            line: node.line(),
            is_excused,
            ..Import::default()
        }));
    }

    fn function<'s>(&self, node: Node<'s>) -> Option<FunctionHead<'s>> {
        let (own_name, function, declaration) = match node.kind() {
            "function_declaration" | "generator_function_declaration" | "method_definition" => {
                (node.field("name")?, node, node)
            }
            "variable_declarator" => {
                (node.field("name")?, node.field("value").filter(is_function)?, node.parent())
            }
            "assignment_expression" if is_export_target(node.text_of("left")) => (
                node.field("left")?.field("property")?,
                node.field("right").filter(is_function)?,
                node.parent(),
            ),
            _ => return None,
        };
        let class = Some(node.parent().parent()).filter(|_| node.parent().kind() == "class_body");
        let is_hidden = node.child("accessibility_modifier").is_some_and(|word| word.text() == "private")
            || own_name.text().starts_with('#');
        let visibility = match class {
            _ if is_hidden => Visibility::Private,
            Some(class)
                if self.exports(class, class.text_of("name")) && !own_name.text().starts_with('_') =>
            {
                Visibility::Exported
            }
            _ if node.kind() == "method_definition" => Visibility::Internal,
            _ if node.kind() == "assignment_expression" || self.exports(declaration, own_name.text()) => {
                Visibility::Exported
            }
            _ => Visibility::Private,
        };
        let parameter_list = function.field("parameters").or_else(|| function.field("parameter"))?;
        let plain = |parameter: Node<'s>| {
            parameter
                .field("pattern")
                .filter(|pattern| {
                    matches!(pattern.kind(), "identifier" | "rest_pattern")
                        && parameter.field("value").is_none()
                })
                .map(Node::text)
        };
        let result = function.text_of("return_type");
        let is_decorated = node.earlier_siblings().next().is_some_and(|above| above.kind() == "decorator");
        let has_base = class.is_some_and(|class| class.child("class_heritage").is_some());
        Some(FunctionHead {
            whole: Some(declaration.parent())
                .filter(|above| above.kind() == "export_statement")
                .unwrap_or(if declaration.children().count() == 1 { declaration } else { node }),
            name: own_name,
            owner: class.map_or("", |class| class.text_of("name")),
            receiver: "this",
            parameters: if parameter_list.is_leaf() {
                Some(vec![parameter_list.text()])
            } else {
                parameter_list.children().map(plain).collect()
            },
            parameter_list,
            body: function.field("body")?,
            has_contract: is_decorated
                || has_base && !is_hidden
                || self.overloaded.contains(&name(own_name.text()))
                || result.contains(" is ")
                || own_name.text() == "constructor"
                || node.parent().kind() == "object",
            is_abstract: class.is_some_and(|class| {
                class.kind().starts_with("abstract")
                    || ["Base", "Abstract"].iter().any(|word| class.text_of("name").contains(word))
            }),
            is_test_code: false,
            result,
            visibility,
        })
    }

    fn handler<'s>(&self, node: Node<'s>) -> Option<HandlerHead<'s>> {
        match node.kind() {
            "catch_clause" => Some(HandlerHead {
                clause: node,
                body: node.field("body")?,
                statement: node.parent(),
                attempt: node.parent().field("body")?,
                yields: false,
                catches_all: true,
            }),
            "call_expression" if node.field("function")?.text_of("property") == "catch" => {
                // At the top of a script, printing the error is all that can be done with it.
                let is_printer = |handler: &Node| {
                    handler.text().starts_with("console.") && node.parent().parent().kind() != "program"
                };
                let handler = node
                    .field("arguments")?
                    .only_child()
                    .filter(|handler| is_function(handler) || is_printer(handler))?;
                let statement = node.ancestors().find(|above| {
                    above.kind().ends_with("statement") || above.kind().ends_with("declaration")
                })?;
                let attempt = node.field("function")?.field("object")?;
                // The promise is kept and awaited elsewhere; this only keeps the runtime from complaining.
                let is_marking = matches!(attempt.kind(), "identifier" | "member_expression")
                    && node.parent().kind() == "expression_statement";
                (!is_marking).then_some(HandlerHead {
                    clause: handler,
                    body: handler.field("body").unwrap_or(handler),
                    statement,
                    attempt,
                    yields: true,
                    catches_all: true,
                })
            }
            _ => None,
        }
    }

    fn test<'s>(&self, node: Node<'s>) -> Option<TestHead<'s>> {
        let runner =
            |node: Node<'s>| callee(node).map(|callee| callee.split(['(', '`']).next().unwrap_or(callee));
        let own = runner(node)?;
        if !["it", "test", "xit", "xtest", "specify"].contains(&own.split('.').next()?) && own != "t.test"
            || last_part(own) == "describe"
        {
            return None;
        }
        let arguments = node.field("arguments")?;
        let name = arguments.children().next().filter(|first| first.kind().ends_with("string"))?;
        let marks: String =
            node.ancestors().filter_map(runner).chain([own]).flat_map(|name| [name, "(\n"]).collect();
        let body = arguments.children().find(is_function).and_then(|function| function.field("body"));
        Some(TestHead {
            name,
            body: body.unwrap_or(arguments),
            whole: node,
            is_out_of_focus: self.has_focus && TestSign::Focus.count_in(&marks) == 0,
            marks,
        })
    }

    fn export<'s>(&self, node: Node<'s>) -> Option<(&'s str, u64)> {
        match node.kind() {
            "interface_declaration" | "type_alias_declaration" | "enum_declaration"
                if self.exports(node, node.text_of("name")) =>
            {
                Some((node.text_of("name"), node.digest()))
            }
            "class_declaration" | "abstract_class_declaration"
                if self.exports(node, node.text_of("name")) =>
            {
                Some((node.text_of("name"), 0))
            }
            "variable_declarator" if self.exports(node.parent(), node.text_of("name")) => {
                Some((node.text_of("name"), node.field("type").map_or(0, Node::digest)))
            }
            "export_specifier" if node.parent().parent().field("source").is_some() => {
                Some((node.field("alias").or_else(|| node.field("name"))?.text(), 0))
            }
            _ => None,
        }
    }

    fn declares<'s>(&self, node: Node<'s>) -> Vec<&'s str> {
        if node.kind() != "module" {
            return Vec::new();
        }
        node.field("name").and_then(string_in).into_iter().collect()
    }
}
