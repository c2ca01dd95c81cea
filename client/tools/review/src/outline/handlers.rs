//! Tells a handler that hides an error from one that is meant so.

use super::bodies::{callee, core, does_nothing, is_harmless, is_return, last_part, statements};
use super::dialect::{FunctionHead, HandlerHead};
use super::{Handler, for_storage};
use crate::syntax::Node;

const LOGGERS: [&str; 9] =
    ["console", "log", "logger", "logging", "slog", "tracing", "warnings", "traceback", "debug"];
const PRINTERS: [&str; 8] = ["print", "println", "eprintln", "error", "warn", "info", "debug", "trace"];
const INTENT: [&str; 10] = [
    "best effort",
    "best-effort",
    "ignor",
    "optional",
    "non-fatal",
    "not fatal",
    "silent",
    "swallow",
    "never throw",
    "never raise",
];
const DOCUMENTED: [&str; 13] = [
    "default",
    "fallback",
    "fall back",
    "falls back",
    "otherwise",
    "on error",
    "on failure",
    "fails",
    "cannot",
    "can't",
    " none",
    " null",
    " empty",
];
const CLEAN_UP: [&str; 19] = [
    "close",
    "unlink",
    "remove",
    "rm",
    "delete",
    "kill",
    "terminate",
    "shutdown",
    "cleanup",
    "clean_up",
    "dispose",
    "destroy",
    "drop",
    "abort",
    "cancel",
    "release",
    "rollback",
    "__del__",
    "__exit__",
];
const ASKING: [&str; 11] =
    ["is", "has", "can", "should", "supports", "exists", "try", "safe", "maybe", "probe", "optional"];

/// Describes a handler that hides its error. Returns `None` for one that deals with the error, or says why it need not.
pub(super) fn judge(caught: &HandlerHead, function: Option<&FunctionHead>) -> Option<Handler> {
    let all = statements(caught.body);
    let rest: Vec<_> =
        all.iter().filter(|statement| !does_nothing(**statement) && !only_logs(**statement)).collect();
    let fallback = match rest.as_slice() {
        [] => None,
        // Leaving with no word hides the error as well as going on does.
        [only]
            if caught.catches_all
                && is_exception(caught)
                && !all.iter().copied().any(only_logs)
                && ["return", "continue"].contains(&only.text().trim_end_matches(';'))
                && !is_retried(caught) =>
        {
            None
        }
        [only] if is_harmless(**only) && (is_return(**only) || caught.yields) => Some(core(**only).text()),
        _ => return None,
    };
    let is_declaration = |node: Node| {
        node.is_comment() && !["todo", "fixme"].iter().any(|word| node.text().to_lowercase().contains(word))
    };
    let description = function.map(FunctionHead::description).unwrap_or_default();
    let above = caught.statement.earlier_siblings().take_while(|node| node.is_comment());
    let around: String = above
        .chain(caught.statement.all().filter(|node| node.is_comment()))
        .map(|node| node.text().to_lowercase())
        .chain([description.clone()])
        .collect();
    let name = function.map_or("", |head| head.name.text());
    let is_expected = |value: &str| {
        let told = value.to_lowercase();
        DOCUMENTED.iter().any(|word| around.contains(word))
            || [format!(" {told} is returned"), format!("returns {told} if"), format!("returns {told} when")]
                .iter()
                .any(|words| around.replace('`', "").contains(words))
            || function.is_some_and(|head| may_answer(head, value))
    };
    let is_meant = caught.clause.all().chain(caught.clause.trailing_comment()).any(is_declaration)
        || INTENT.iter().any(|word| around.contains(word))
        || match fallback {
            None => {
                is_clean_up(caught, name)
                    || is_retried(caught)
                    || has_another_way(caught)
                    || is_checked_next(caught)
                    || sets_answer(caught, name)
                    || falls_to(caught).is_some_and(is_expected)
            }
            Some(value) => is_expected(value) || is_probe(caught, value) || is_before_throw(caught),
        };
    let first_call = caught.attempt.all().find_map(callee).map(last_part).unwrap_or_default();
    (!is_meant).then(|| Handler {
        anchor: for_storage(format!("{name} {first_call}").trim()),
        line: caught.clause.line(),
        digest: function.map_or(caught.statement, |head| head.whole).digest(),
        logs: all.into_iter().any(only_logs),
        fallback: fallback.map(for_storage),
        catches_all: caught.catches_all,
    })
}

pub(super) fn only_logs(statement: Node) -> bool {
    let named = Some(statement.text()).filter(|_| statement.kind() == "member_expression");
    let Some(callee) = named.or(callee(core(statement))).filter(|_| !is_return(statement)) else {
        return false;
    };
    let callee = callee.to_lowercase();
    let is_logger = |part: &str| LOGGERS.contains(&part.trim_matches(['_', '#'])) || part.ends_with("logger");
    (callee.split(['.', ':', '(']).any(is_logger)
        || PRINTERS.contains(&&*callee)
        || callee.starts_with("fmt.print")
        || callee.starts_with("fmt.fprint") && statement.text().contains("os.Stderr"))
        && !["fatal", "panic", "exit"].iter().any(|word| last_part(&callee).starts_with(word))
}

/// The words of a name in snake case or camel case, in lower case.
fn words_of(name: &str) -> Vec<String> {
    let spaced: String =
        name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c])).collect();
    spaced.split(['_', '#']).filter(|word| !word.is_empty()).map(str::to_ascii_lowercase).collect()
}

fn is_exception(caught: &HandlerHead) -> bool {
    matches!(caught.clause.kind(), "catch_clause" | "except_clause")
}

/// Whether the attempt only gathers detail for an error that is thrown next.
fn is_before_throw(caught: &HandlerHead) -> bool {
    caught
        .statement
        .later_siblings()
        .any(|later| matches!(later.kind(), "throw_statement" | "raise_statement"))
        && caught.yields
}

fn is_clean_up(caught: &HandlerHead, function: &str) -> bool {
    let cleans = |name: &str| CLEAN_UP.iter().any(|word| name.to_lowercase().starts_with(word));
    // What "remove" or "delete" takes away may be the work itself, unless it is a file.
    let is_of_data = |callee: &str| {
        last_part(callee).to_lowercase().starts_with("delete") || last_part(callee).starts_with("drop")
    };
    let is_last_resort = |node: Node| {
        matches!(node.kind(), "finally_clause" | "defer_statement" | "catch_clause" | "except_clause")
    };
    cleans(function) && !is_of_data(function) && !function.starts_with("remove")
        || function == "drop"
        || caught
            .attempt
            .all()
            .filter_map(callee)
            .any(|callee| cleans(last_part(callee)) && !is_of_data(callee))
        || caught.statement.ancestors().any(is_last_resort)
}

/// Whether the attempt is in a loop that it leaves on success.
fn is_retried(caught: &HandlerHead) -> bool {
    let is_loop =
        |node: &Node| ["for_", "while_", "loop_", "do_"].iter().any(|start| node.kind().starts_with(start));
    let leaves = |node: Node| node.tokens().any(|token| matches!(token.kind(), "return" | "break"));
    caught.statement.ancestors().take(4).any(|node| is_loop(&node))
        && (leaves(if is_exception(caught) { caught.attempt } else { caught.statement })
            || caught.statement.child("else_clause").is_some_and(leaves)
            || caught
                .statement
                .later_siblings()
                .next()
                .is_some_and(|next| next.text().contains("== nil") || next.text() == "break"))
}

/// Whether success returns, while failure goes on to try something else.
fn has_another_way(caught: &HandlerHead) -> bool {
    let success = if is_exception(caught) { caught.attempt } else { caught.statement };
    let returns = success.tokens().any(|token| matches!(token.kind(), "return" | "continue"));
    returns && next_after(caught.statement).is_some_and(|next| !is_harmless(next))
}

/// What runs after the statement, also where that ends a branch.
fn next_after(statement: Node) -> Option<Node> {
    let is_branch = |node: &Node| matches!(node.kind(), "block" | "statement_block" | "if_statement");
    let is_sequence = |node: &Node| {
        node.parent().kind() != "if_statement" && !matches!(node.role(), "body" | "consequence")
    };
    std::iter::once(statement)
        .chain(statement.ancestors().take_while(is_branch))
        .filter(is_sequence)
        .find_map(|node| node.later_siblings().next())
}

/// The literal that is returned after a failure, where success has returned already.
fn falls_to<'s>(caught: &HandlerHead<'s>) -> Option<&'s str> {
    let returns = caught.attempt.tokens().any(|token| token.kind() == "return");
    next_after(caught.statement)
        .filter(|next| returns && is_return(*next) && is_harmless(*next))
        .map(|next| core(next).text())
}

/// Whether the attempt only sets a variable, and the next statement deals with that not being set.
fn is_checked_next(caught: &HandlerHead) -> bool {
    let target = caught.attempt.only_child().map(core).filter(|only| only.kind().starts_with("assignment"));
    let (Some(target), Some(next)) = (target.map(|only| only.text_of("left")), next_after(caught.statement))
    else {
        return false;
    };
    let condition = next
        .field("condition")
        .filter(|_| next.kind() == "if_statement")
        .map_or("", |condition| core(condition).text());
    let throws = next
        .field("consequence")
        .and_then(Node::only_child)
        .is_some_and(|only| matches!(only.kind(), "throw_statement" | "raise_statement"));
    ["!", "not "].iter().any(|start| condition.strip_prefix(start) == Some(target))
        || [" is None", " === undefined", " === null", " == null"]
            .iter()
            .any(|end| condition.strip_suffix(end) == Some(target))
        || throws && condition == target
}

/// Whether the function is a predicate whose attempt ends by noting that it worked.
fn sets_answer(caught: &HandlerHead, function: &str) -> bool {
    let last = statements(caught.attempt).last().copied().map(core);
    words_of(function).first().is_some_and(|word| ASKING.contains(&&**word))
        && last.is_some_and(|last| {
            last.kind().starts_with("assignment") && last.text_of("right").eq_ignore_ascii_case("true")
        })
}

/// Whether the function only asks if the attempt fails: the handler gives one truth value, and success always the
/// other.
fn is_probe(caught: &HandlerHead, value: &str) -> bool {
    let returns: Vec<_> = caught.attempt.all().filter(|node| node.kind() == "return_statement").collect();
    let success = match returns.as_slice() {
        [] => caught.statement.later_siblings().next().filter(|next| is_return(*next)),
        [only] => Some(*only).filter(|only| only.parent() == caught.attempt),
        _ => None,
    };
    success.is_some_and(|success| {
        matches!(
            (value, core(success).text()),
            ("true", "false") | ("false", "true") | ("True", "False") | ("False", "True")
        )
    })
}

/// Whether the function's type or name tells its callers to expect this value.
fn may_answer(head: &FunctionHead, value: &str) -> bool {
    let is_absence = ["null", "undefined", "None", "Ok(None)"].contains(&value);
    let is_optional = ["null", "undefined", "None", "Option"].iter().any(|word| head.result.contains(word));
    let is_boolean =
        ["true", "false"].iter().any(|word| value.to_lowercase().trim_end_matches(')').ends_with(word));
    let words = words_of(head.name.text());
    let asks =
        words.iter().any(|word| ASKING.contains(&&**word) || ["or", "valid", "available"].contains(&&**word));
    // A predicate that answers false on an error is right. One that answers true is what this rule is for.
    is_absence && is_optional || is_boolean && value.to_lowercase().contains("false") || asks && !is_boolean
}
