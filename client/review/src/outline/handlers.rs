//! Tells a handler that hides an error from one that is meant so.

use super::bodies::{callee, core, does_nothing, is_harmless, is_return, last_part, statements};
use super::dialect::{Caught, Head};
use super::{Handler, kept};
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

/// `None` for a handler that deals with the error, or says why it need not.
pub(super) fn judge(caught: &Caught, function: Option<&Head>) -> Option<Handler> {
    let all = statements(caught.body);
    let rest: Vec<_> =
        all.iter().filter(|statement| !does_nothing(**statement) && !only_logs(**statement)).collect();
    let fallback = match rest.as_slice() {
        [] => None,
        [only] if is_harmless(**only) && (is_return(**only) || caught.yields) => Some(core(**only).text()),
        _ => return None,
    };
    let is_declaration = |node: Node| {
        node.is_comment() && !["todo", "fixme"].iter().any(|word| node.text().to_lowercase().contains(word))
    };
    let description = function.map(Head::description).unwrap_or_default();
    let above = caught.statement.earlier_siblings().take_while(|node| node.is_comment());
    let around: String = above
        .chain(caught.statement.all().filter(|node| node.is_comment()))
        .map(|node| node.text().to_lowercase())
        .chain([description.clone()])
        .collect();
    let name = function.map_or("", |head| head.name.text());
    let is_meant = caught.clause.all().chain(caught.clause.trailing_comment()).any(is_declaration)
        || INTENT.iter().any(|word| around.contains(word))
        || match fallback {
            None => is_clean_up(caught, name) || is_retried(caught) || has_another_way(caught),
            Some(value) => {
                DOCUMENTED.iter().any(|word| around.contains(word))
                    || function.is_some_and(|head| may_answer(head, value))
            }
        };
    let first_call = caught.attempt.all().find_map(callee).map(last_part).unwrap_or_default();
    (!is_meant).then(|| Handler {
        anchor: kept(format!("{name} {first_call}").trim()),
        line: caught.clause.line(),
        digest: function.map_or(caught.statement, |head| head.whole).digest(),
        logs: all.into_iter().any(only_logs),
        fallback: fallback.map(kept),
        catches_all: caught.catches_all,
    })
}

fn only_logs(statement: Node) -> bool {
    let Some(callee) = callee(core(statement)).filter(|_| !is_return(statement)) else { return false };
    let (callee, ends_it) = (callee.to_lowercase(), ["fatal", "panic", "exit"]);
    let is_logger = |part: &str| LOGGERS.contains(&part.trim_matches(['_', '#'])) || part.ends_with("logger");
    (callee.split(['.', ':', '(']).any(is_logger)
        || PRINTERS.contains(&&*callee)
        || callee.starts_with("fmt.print")
        || callee.starts_with("fmt.fprint") && statement.text().contains("os.Stderr"))
        && !ends_it.iter().any(|word| last_part(&callee).starts_with(word))
}

fn words_of(name: &str) -> impl Iterator<Item = String> {
    let spaced: String = name
        .chars()
        .flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())])
        .flatten()
        .collect();
    spaced
        .split(['_', '#'])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect::<Vec<_>>()
        .into_iter()
}

fn is_clean_up(caught: &Caught, function: &str) -> bool {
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

/// It is in a loop that success leaves.
fn is_retried(caught: &Caught) -> bool {
    let is_loop =
        |node: &Node| ["for_", "while_", "loop_", "do_"].iter().any(|start| node.kind().starts_with(start));
    let leaves = |node: Node| node.tokens().any(|token| matches!(token.kind(), "return" | "break"));
    caught.statement.ancestors().take(4).any(|node| is_loop(&node))
        && (leaves(caught.statement)
            || caught
                .statement
                .later_siblings()
                .next()
                .is_some_and(|next| next.text().contains("== nil") || next.text() == "break"))
}

/// Success returns, and failure goes on to try something else.
fn has_another_way(caught: &Caught) -> bool {
    let returns = caught.statement.tokens().any(|token| matches!(token.kind(), "return" | "continue"));
    returns && caught.statement.later_siblings().next().is_some_and(|next| !is_harmless(next))
}

/// Whether the function's type or name tells its callers to expect this value.
fn may_answer(head: &Head, value: &str) -> bool {
    let is_absence = ["null", "undefined", "None", "Ok(None)"].contains(&value);
    let is_optional = ["null", "undefined", "None", "Option"].iter().any(|word| head.result.contains(word));
    let is_boolean =
        ["true", "false"].iter().any(|word| value.to_lowercase().trim_end_matches(')').ends_with(word));
    let words: Vec<_> = words_of(head.name.text()).collect();
    let asks =
        words.iter().any(|word| ASKING.contains(&&**word) || ["or", "valid", "available"].contains(&&**word));
    // A predicate that fails shut is right. One that fails open is what this rule is for.
    is_absence && is_optional || is_boolean && value.to_lowercase().contains("false") || asks && !is_boolean
}
