//! Tells a function that only forwards its arguments.

use super::bodies::{callee, core, last_part};
use super::dialect::FunctionHead;
use crate::syntax::Node;

/// Methods that look something up in a collection or a pattern. A function that calls one gives that collection a name,
/// so it is no mere wrapper.
const LOOK_UPS: [&str; 9] =
    ["has", "includes", "contains", "contains_key", "test", "is_match", "match", "fullmatch", "MatchString"];

pub(super) fn forwards_to<'s>(head: &FunctionHead<'s>, statements: &[Node<'s>]) -> Option<&'s str> {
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
    // In Go a capital marks an exported function. In the other languages it marks a constructor.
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
        && !head.is_hook()
        && !makes_value
        && !has_comment
        && callee != head.name.text()
        && call.field("type_arguments").is_none())
    .then_some(callee)
}
