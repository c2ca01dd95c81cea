//! Python.

use super::bodies::last_part;
use super::dialect::{Dialect, FunctionHead, HandlerHead, TestHead};
use super::{Import, Visibility};
use crate::syntax::Node;

/// Exceptions that are caught to ask a question, such as whether a key is there.
const EXPECTED: [&str; 20] = [
    "AttributeError",
    "BlockingIOError",
    "BrokenPipeError",
    "CancelledError",
    "DoesNotExist",
    "EOFError",
    "Empty",
    "FileExistsError",
    "FileNotFoundError",
    "Full",
    "ImportError",
    "IndexError",
    "KeyError",
    "KeyboardInterrupt",
    "LookupError",
    "ModuleNotFoundError",
    "NameError",
    "StopAsyncIteration",
    "StopIteration",
    "UnsupportedOperation",
];

pub(super) struct Python;

fn decorated(node: Node) -> Node {
    Some(node.parent()).filter(|above| above.kind() == "decorated_definition").unwrap_or(node)
}

fn decorators<'s>(node: Node<'s>) -> impl Iterator<Item = &'s str> {
    decorated(node).children().filter(|child| child.kind() == "decorator").map(Node::text)
}

fn class_of(function: Node) -> Option<Node> {
    Some(decorated(function).parent().parent()).filter(|above| above.kind() == "class_definition")
}

impl Dialect for Python {
    fn imports(&self, node: Node, found: &mut Vec<Import>) {
        if !matches!(node.kind(), "import_statement" | "import_from_statement") {
            return;
        }
        let names = node
            .children()
            .filter(|child| child.role() == "name")
            .map(|name| name.field("name").unwrap_or(name).text().to_owned());
        let is_within = |kinds: &[&str]| node.ancestors().any(|above| kinds.contains(&above.kind()));
        let import = |module: String, items| {
            // An import in a function is the usual way to have an optional dependency.
            let is_lazy = is_within(&["function_definition"]) && !module.starts_with('.');
            Import {
                is_excused: is_lazy || is_within(&["try_statement", "if_statement", "with_statement"]),
                module,
                items,
                line: node.line(),
                is_submodule: false,
            }
        };
        match node.field("module_name") {
            Some(module) => found.push(import(module.text().to_owned(), names.collect())),
            None => found.extend(names.map(|module| import(module, Vec::new()))),
        }
    }

    fn function<'s>(&self, node: Node<'s>) -> Option<FunctionHead<'s>> {
        let name = (node.kind() == "function_definition").then(|| node.field("name")).flatten()?;
        let (class, parameter_list) = (class_of(node), node.field("parameters")?);
        let (owner, bases) =
            class.map_or(("", ""), |class| (class.text_of("name"), class.text_of("superclasses")));
        let is_special = name.text().starts_with("__") && name.text().ends_with("__");
        let is_nested = node.ancestors().any(|above| above.kind() == "function_definition");
        let plain = |parameter: Node<'s>| match parameter.kind() {
            "typed_parameter" => parameter.children().next().map(Node::text),
            "identifier" | "list_splat_pattern" | "dictionary_splat_pattern" => Some(parameter.text()),
            _ => None,
        };
        let is_base = ["ABC", "Protocol", "Base", "Abstract", "Mixin", "Interface"]
            .iter()
            .any(|word| bases.contains(word) || owner.contains(word));
        Some(FunctionHead {
            whole: decorated(node),
            receiver: "self",
            parameters: parameter_list.children().skip(usize::from(class.is_some())).map(plain).collect(),
            result: node.text_of("return_type"),
            body: node.field("body")?,
            visibility: match name.text() {
                name if name.starts_with('_') && !is_special => Visibility::Private,
                _ if is_special || is_nested || owner.starts_with('_') => Visibility::Internal,
                _ => Visibility::Exported,
            },
            has_contract: decorators(node).next().is_some()
                || is_special
                || !bases.is_empty()
                || matches!(
                    decorated(node).parent().parent().kind(),
                    "if_statement" | "else_clause" | "try_statement" | "except_clause"
                ),
            is_abstract: is_base
                || decorators(node).any(|decorator| {
                    ["abstract", "overload", "singledispatch"].iter().any(|word| decorator.contains(word))
                }),
            is_test_code: false,
            name,
            owner,
            parameter_list,
        })
    }

    fn handler<'s>(&self, node: Node<'s>) -> Option<HandlerHead<'s>> {
        let body = (node.kind() == "except_clause").then(|| node.child("block")).flatten()?;
        let named = node.children().next().filter(|first| *first != body).map(|first| {
            if first.kind() == "as_pattern" { first.children().next().unwrap_or(first) } else { first }
        });
        let types: Vec<_> = named
            .iter()
            .flat_map(|named| named.text().split([',', '(', ')']))
            .map(last_part)
            .filter(|name| !name.is_empty())
            .collect();
        let catches_all =
            types.is_empty() || types.iter().any(|name| ["Exception", "BaseException"].contains(name));
        let attempt = node.parent().field("body")?;
        let is_import = attempt.children().any(|statement| statement.kind().starts_with("import_"));
        // An exception that is not named like an error, with another handler after it, is a signal that is being kept
        // from that handler.
        let is_signal = node.later_siblings().any(|later| later.kind() == "except_clause")
            && !types.iter().any(|name| {
                ["error", "exception", "timeout"].iter().any(|word| name.to_lowercase().contains(word))
            });
        let is_documented = || {
            let functions = node.ancestors().filter_map(|above| self.function(above));
            let descriptions: String = functions.map(|head| head.description()).collect();
            // A description may also list what the function raises itself.
            !descriptions.contains("raises")
                && types.iter().all(|name| descriptions.contains(&name.to_lowercase()))
        };
        let is_question = !catches_all
            && (types.iter().any(|name| EXPECTED.contains(name) || name.ends_with("Exit"))
                || is_signal
                || is_documented()
                || node.parent().child("else_clause").is_some());
        (!is_question && !is_import).then_some(HandlerHead {
            clause: node,
            body,
            statement: node.parent(),
            attempt,
            yields: false,
            catches_all,
        })
    }

    fn test<'s>(&self, node: Node<'s>) -> Option<TestHead<'s>> {
        let name = (node.kind() == "function_definition")
            .then(|| node.field("name"))
            .flatten()
            .filter(|name| name.text().starts_with("test"))?;
        let root = node.ancestors().last()?;
        let of_module = root
            .children()
            .take_while(|statement| !statement.kind().ends_with("definition"))
            .map(Node::text)
            .filter(|text| text.starts_with("pytestmark"));
        // A mark among a decorator's arguments is for one row of a table, and not for the test.
        let marks = decorators(node)
            .chain(class_of(node).into_iter().flat_map(decorators))
            .chain(of_module)
            .flat_map(|mark| [mark.split('(').next().unwrap_or(mark), "\n"]);
        Some(TestHead {
            name,
            body: node.field("body")?,
            whole: node,
            marks: marks.collect(),
            is_out_of_focus: false,
        })
    }

    fn export<'s>(&self, node: Node<'s>) -> Option<(&'s str, u64)> {
        let name = match node.kind() {
            "class_definition" => node.field("name"),
            "assignment" if node.parent().parent().kind() == "module" => {
                node.field("left").filter(|left| left.text().starts_with(char::is_uppercase))
            }
            _ => None,
        };
        name.map(Node::text).filter(|name| !name.starts_with('_')).map(|name| (name, 0))
    }
}
