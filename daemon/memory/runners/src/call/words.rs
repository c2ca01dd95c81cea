//! Turns parsed words back into text.

use longhaul_shell::{
    Assignment, CommandKind, Connector, Operation, Parameter, Pipeline, Script, Word, WordPart, quote,
};

/// What a program receives for each word, with expansions left as they are written.
pub(super) fn values(words: &[Word]) -> Vec<String> {
    words.iter().map(value).collect()
}

pub(super) fn value(word: &Word) -> String {
    fn append(parts: &[WordPart], text: &mut String) {
        for part in parts {
            match part {
                WordPart::Literal(piece) | WordPart::Quoted(piece) => text.push_str(piece),
                WordPart::DoubleQuoted(inner) => append(inner, text),
                WordPart::CommandSubstitution(_) | WordPart::ProcessSubstitution { .. } => {
                    text.push_str("${substituted}");
                }
                other => text.push_str(&part_source(other, None)),
            }
        }
    }
    let mut text = String::new();
    append(&word.parts, &mut text);
    text
}

/// The word as one would write it, the same however its plain text was quoted.
pub(super) fn source(word: &Word) -> String {
    parts_source(&word.parts, part_source)
}

pub(super) fn assignment_source(assignment: &Assignment) -> String {
    format!("{}{}={}", assignment.name, if assignment.append { "+" } else { "" }, source(&assignment.value))
}

fn parts_source(parts: &[WordPart], write: fn(&WordPart, Option<&WordPart>) -> String) -> String {
    parts.iter().enumerate().map(|(at, part)| write(part, parts.get(at + 1))).collect()
}

fn part_source(part: &WordPart, next: Option<&WordPart>) -> String {
    match part {
        WordPart::Literal(text) => text.clone(),
        WordPart::Quoted(text) => quote(text).into_owned(),
        WordPart::DoubleQuoted(inner) => match inner.as_slice() {
            [WordPart::Quoted(text)] => quote(text).into_owned(),
            _ => format!("\"{}\"", parts_source(inner, double_quoted_source)),
        },
        WordPart::Tilde(user) => format!("~{user}"),
        WordPart::Parameter(parameter) => parameter_source(parameter, next),
        WordPart::CommandSubstitution(script) => format!("$({})", script_source(script)),
        WordPart::ProcessSubstitution { writes, script } => {
            format!("{}({})", if *writes { '>' } else { '<' }, script_source(script))
        }
        WordPart::Arithmetic(word) => format!("$(({}))", value(word)),
        WordPart::Array(words) => format!("({})", words.iter().map(source).collect::<Vec<_>>().join(" ")),
        WordPart::GlobQualifier { text, .. } => format!("({text})"),
    }
}

fn double_quoted_source(part: &WordPart, next: Option<&WordPart>) -> String {
    match part {
        WordPart::Quoted(text) => {
            text.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$").replace('`', r"\`")
        }
        other => part_source(other, next),
    }
}

fn parameter_source(parameter: &Parameter, next: Option<&WordPart>) -> String {
    let Parameter { name, index, length, indirect, operation, .. } = parameter;
    let runs_on = matches!(next, Some(WordPart::Literal(text) | WordPart::Quoted(text))
        if text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_'));
    if index.is_none() && operation.is_none() && !length && !indirect && !runs_on {
        return format!("${name}");
    }
    let sign = [(*length, "#"), (*indirect, "!")].iter().find(|(set, _)| *set).map_or("", |(_, sign)| sign);
    let index = index.as_ref().map(|index| format!("[{}]", value(index))).unwrap_or_default();
    format!("${{{sign}{name}{index}{}}}", operation.as_ref().map(operation_source).unwrap_or_default())
}

fn operation_source(operation: &Operation) -> String {
    let (first, second) = match operation {
        Operation::UseDefault { colon, .. } => (colon.then_some(":"), "-"),
        Operation::AssignDefault { colon, .. } => (colon.then_some(":"), "="),
        Operation::FailIfUnset { colon, .. } => (colon.then_some(":"), "?"),
        Operation::UseAlternative { colon, .. } => (colon.then_some(":"), "+"),
        Operation::RemovePrefix { longest, .. } => (longest.then_some("#"), "#"),
        Operation::RemoveSuffix { longest, .. } => (longest.then_some("%"), "%"),
        Operation::Replace { all, .. } => (all.then_some("/"), "/"),
        Operation::Other(_) => (None, ""),
    };
    let words: Vec<_> = operation.words().into_iter().map(value).collect();
    format!("{}{second}{}", first.unwrap_or_default(), words.join("/"))
}

fn script_source(script: &Script) -> String {
    let statements = script.statements.iter().map(|statement| {
        let rest = statement.rest.iter().map(|(connector, pipeline)| {
            format!(
                " {} {}",
                if *connector == Connector::And { "&&" } else { "||" },
                pipeline_source(pipeline)
            )
        });
        std::iter::once(pipeline_source(&statement.first)).chain(rest).collect::<String>()
    });
    statements.collect::<Vec<_>>().join("; ")
}

fn pipeline_source(pipeline: &Pipeline) -> String {
    let commands = pipeline.commands.iter().map(|command| match &command.kind {
        CommandKind::Simple(simple) => {
            let assignments = simple.assignments.iter().map(assignment_source);
            assignments.chain(simple.words.iter().map(source)).collect::<Vec<_>>().join(" ")
        }
        _ => "…".to_owned(),
    });
    commands.collect::<Vec<_>>().join(" | ")
}
