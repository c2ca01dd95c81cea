//! What each language's reader provides. Every method is offered every node that has children.

use super::{Import, Reach};
use crate::syntax::Node;

pub(super) trait Dialect {
    fn imports(&self, node: Node, found: &mut Vec<Import>);

    fn function<'s>(&self, node: Node<'s>) -> Option<Head<'s>>;

    fn handler<'s>(&self, node: Node<'s>) -> Option<Caught<'s>>;

    fn test<'s>(&self, node: Node<'s>) -> Option<TestHead<'s>>;

    /// An export that is no function, with a digest of what its users depend on.
    fn export<'s>(&self, node: Node<'s>) -> Option<(&'s str, u64)>;

    /// The names by which an import may resolve without a file or a manifest.
    fn declares<'s>(&self, _node: Node<'s>) -> Vec<&'s str> {
        Vec::new()
    }
}

pub(super) struct Head<'s> {
    /// With whatever stands between it and the comment above it.
    pub(super) whole: Node<'s>,
    pub(super) name: Node<'s>,
    pub(super) owner: &'s str,
    /// The word for its own object.
    pub(super) receiver: &'s str,
    pub(super) parameter_list: Node<'s>,
    /// Without the receiver. `None` if one has a default or a pattern.
    pub(super) parameters: Option<Vec<&'s str>>,
    pub(super) result: &'s str,
    pub(super) body: Node<'s>,
    pub(super) reach: Reach,
    pub(super) has_contract: bool,
    /// Others are meant to give it a body.
    pub(super) is_abstract: bool,
    pub(super) is_test_code: bool,
}

pub(super) struct Caught<'s> {
    /// From the handler's first word.
    pub(super) clause: Node<'s>,
    pub(super) body: Node<'s>,
    /// The statement that it is a part of, and what may fail.
    pub(super) statement: Node<'s>,
    pub(super) attempt: Node<'s>,
    /// The value of its last expression takes the place of the attempt's.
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

impl Head<'_> {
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
}
