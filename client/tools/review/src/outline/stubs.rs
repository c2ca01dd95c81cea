//! Tells a placeholder from a body that is meant to be so.

use super::Stub;
use super::bodies::{callee, core, does_nothing, is_harmless, is_return};
use super::dialect::FunctionHead;
use crate::syntax::Node;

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
const LEFT_TO_OTHERS: [&str; 7] = ["subclass", "overrid", "abstract", "support", "must ", "should ", "never"];

pub(super) fn stub(head: &FunctionHead, statements: &[Node]) -> Option<Stub> {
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
            && !head.is_hook()
            && last.is_none_or(|last| {
                does_nothing(last) || is_harmless(last) || last.text().trim_end_matches(';') == "return"
            }))
        .then_some(Stub::Declared),
    }
}
