//! Turns parsed words back into text.

use crate::{
    Assignment, CommandKind, Connector, Operation, Parameter, Pipeline, Script, Word, WordPart, quote,
};

impl Word {
    /// The word as one would write it. Plain text comes out the same however it was quoted.
    pub fn written(&self) -> String {
        write_parts(&self.parts, write_part)
    }

    /// The word without its quotes. Each expansion is left as it is written, with `mark` before it.
    pub fn unquoted(&self, mark: &str) -> String {
        unquote(&self.parts, mark)
    }
}

impl Assignment {
    /// The assignment as one would write it.
    pub fn written(&self) -> String {
        format!("{}{}={}", self.name, if self.append { "+" } else { "" }, self.value.written())
    }
}

fn unquote(parts: &[WordPart], mark: &str) -> String {
    write_parts(parts, |part, next| match part {
        WordPart::Literal(text) | WordPart::Quoted(text) => text.clone(),
        WordPart::DoubleQuoted(inner) => unquote(inner, mark),
        expansion => format!("{mark}{}", write_part(expansion, next)),
    })
}

/// `write` is also given the part that follows, which decides whether `$name` needs braces.
fn write_parts(parts: &[WordPart], write: impl Fn(&WordPart, Option<&WordPart>) -> String) -> String {
    parts.iter().enumerate().map(|(at, part)| write(part, parts.get(at + 1))).collect()
}

fn write_part(part: &WordPart, next: Option<&WordPart>) -> String {
    match part {
        WordPart::Literal(text) => text.clone(),
        WordPart::Quoted(text) => quote(text).into_owned(),
        WordPart::DoubleQuoted(inner) => match inner.as_slice() {
            [WordPart::Quoted(text)] => quote(text).into_owned(),
            _ => format!("\"{}\"", write_parts(inner, write_in_double_quotes)),
        },
        WordPart::Tilde(user) => format!("~{user}"),
        WordPart::Parameter(parameter) => write_parameter(parameter, next),
        WordPart::CommandSubstitution(script) => format!("$({})", write_script(script)),
        WordPart::ProcessSubstitution { writes, script } => {
            format!("{}({})", if *writes { '>' } else { '<' }, write_script(script))
        }
        WordPart::Arithmetic(word) => format!("$(({}))", word.unquoted("")),
        WordPart::Array(words) => {
            format!("({})", words.iter().map(Word::written).collect::<Vec<_>>().join(" "))
        }
        WordPart::GlobQualifier { text, .. } => format!("({text})"),
    }
}

fn write_in_double_quotes(part: &WordPart, next: Option<&WordPart>) -> String {
    match part {
        WordPart::Quoted(text) => {
            text.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$").replace('`', r"\`")
        }
        other => write_part(other, next),
    }
}

fn write_parameter(parameter: &Parameter, next: Option<&WordPart>) -> String {
    let Parameter { name, index, length, indirect, operation, .. } = parameter;
    let runs_on = matches!(next, Some(WordPart::Literal(text) | WordPart::Quoted(text))
        if text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_'));
    if index.is_none() && operation.is_none() && !length && !indirect && !runs_on {
        return format!("${name}");
    }
    let sign = "#".repeat(usize::from(*length)) + if *indirect { "!" } else { "" };
    let index = index.as_ref().map(|index| format!("[{}]", index.unquoted(""))).unwrap_or_default();
    format!("${{{sign}{name}{index}{}}}", operation.as_ref().map(write_operation).unwrap_or_default())
}

fn write_operation(operation: &Operation) -> String {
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
    let words: Vec<_> = operation.words().into_iter().map(|word| word.unquoted("")).collect();
    format!("{}{second}{}", first.unwrap_or_default(), words.join("/"))
}

fn write_script(script: &Script) -> String {
    let statements = script.statements.iter().map(|statement| {
        let mut text = write_pipeline(&statement.first);
        for (connector, pipeline) in &statement.rest {
            text += if *connector == Connector::And { " && " } else { " || " };
            text += &write_pipeline(pipeline);
        }
        text
    });
    statements.collect::<Vec<_>>().join("; ")
}

/// Redirections are left out, and a compound command is written as `…`.
fn write_pipeline(pipeline: &Pipeline) -> String {
    let commands = pipeline.commands.iter().map(|command| match &command.kind {
        CommandKind::Simple(simple) => {
            let assignments = simple.assignments.iter().map(Assignment::written);
            assignments.chain(simple.words.iter().map(Word::written)).collect::<Vec<_>>().join(" ")
        }
        _ => "…".to_owned(),
    });
    commands.collect::<Vec<_>>().join(" | ")
}
