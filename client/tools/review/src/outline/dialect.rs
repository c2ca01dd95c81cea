//! What each language's reader provides. Every method is offered every node that has children.

use super::{Import, Visibility};
use crate::syntax::Node;

pub(super) trait Dialect {
    fn imports(&self, node: Node, found: &mut Vec<Import>);

    fn function<'s>(&self, node: Node<'s>) -> Option<FunctionHead<'s>>;

    fn handler<'s>(&self, node: Node<'s>) -> Option<HandlerHead<'s>>;

    fn test<'s>(&self, node: Node<'s>) -> Option<TestHead<'s>>;

    /// An export that is no function, with a digest of what its users depend on.
    fn export<'s>(&self, node: Node<'s>) -> Option<(&'s str, u64)>;

    /// The names by which an import may resolve without a file or a manifest.
    fn declares<'s>(&self, _node: Node<'s>) -> Vec<&'s str> {
        Vec::new()
    }
}

/// A function, as a language's reader has found it.
pub(super) struct FunctionHead<'s> {
    /// The whole declaration, with its decorators or its `export`.
    pub(super) whole: Node<'s>,
    pub(super) name: Node<'s>,
    pub(super) owner: &'s str,
    /// The word by which a method names its own object, such as `self`.
    pub(super) receiver: &'s str,
    pub(super) parameter_list: Node<'s>,
    /// Without the receiver. `None` if one has a default or a pattern.
    pub(super) parameters: Option<Vec<&'s str>>,
    pub(super) result: &'s str,
    pub(super) body: Node<'s>,
    pub(super) visibility: Visibility,
    pub(super) has_contract: bool,
    /// Whether subclasses or implementers are meant to give it a body.
    pub(super) is_abstract: bool,
    pub(super) is_test_code: bool,
}

/// An error handler, as a language's reader has found it.
pub(super) struct HandlerHead<'s> {
    /// The handler, from its first word.
    pub(super) clause: Node<'s>,
    pub(super) body: Node<'s>,
    /// The statement that the handler is a part of.
    pub(super) statement: Node<'s>,
    /// The code whose errors it handles.
    pub(super) attempt: Node<'s>,
    /// Whether the value of the handler's last expression takes the place of the attempt's.
    pub(super) yields: bool,
    pub(super) catches_all: bool,
}

pub(super) struct TestHead<'s> {
    pub(super) name: Node<'s>,
    pub(super) body: Node<'s>,
    /// The test's own declaration, without the attributes or decorators above it.
    pub(super) whole: Node<'s>,
    /// The attributes, decorators and suites that apply to it, as code in which a skip would show.
    pub(super) marks: String,
    /// Another test in its file is marked `only`.
    pub(super) is_out_of_focus: bool,
}

impl FunctionHead<'_> {
    /// Its comments or its docstring, in lower case.
    pub(super) fn description(&self) -> String {
        let is_above = |node: &Node| node.is_comment() || node.kind() == "attribute_item";
        let docstring = self.body.children().next().filter(|first| super::bodies::is_docstring(*first));
        self.whole
            .earlier_siblings()
            .take_while(is_above)
            .chain(docstring)
            .map(|node| node.text().to_lowercase())
            .collect()
    }

    /// Whether it is a method whose description says that it is there to be overridden.
    pub(super) fn is_hook(&self) -> bool {
        let says = |word: &&str| self.description().replace("@override", "").contains(word);
        !self.owner.is_empty() && ["override", "overridden", "subclass"].iter().any(says)
    }
}
