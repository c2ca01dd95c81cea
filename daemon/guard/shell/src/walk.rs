//! Visits every simple command in a tree, whether or not it would be reached.

use crate::ast::{Command, CommandKind, Operation, RedirectKind, Script, SimpleCommand, Word, WordPart};

type Visit<'v, 'a> = &'v mut dyn FnMut(&'a SimpleCommand);

impl Script {
    /// Every simple command, including those in substitutions and function bodies.
    pub fn simple_commands(&self) -> Vec<&SimpleCommand> {
        let mut found = Vec::new();
        script(self, &mut |command| found.push(command));
        found
    }
}

impl RedirectKind {
    /// The file, descriptor or text that follows the operator.
    pub fn word(&self) -> &Word {
        match self {
            Self::Read(word)
            | Self::Write(word)
            | Self::Append(word)
            | Self::ReadWrite(word)
            | Self::DuplicateInput(word)
            | Self::DuplicateOutput(word)
            | Self::HereString(word) => word,
            Self::HereDocument(document) => document.body(),
        }
    }
}

impl Operation {
    pub fn words(&self) -> Vec<&Word> {
        match self {
            Self::UseDefault { word, .. }
            | Self::AssignDefault { word, .. }
            | Self::FailIfUnset { word, .. }
            | Self::UseAlternative { word, .. }
            | Self::RemovePrefix { pattern: word, .. }
            | Self::RemoveSuffix { pattern: word, .. }
            | Self::Other(word) => vec![word],
            Self::Replace { pattern, replacement, .. } => vec![pattern, replacement],
        }
    }
}

fn script<'a>(script: &'a Script, visit: Visit<'_, 'a>) {
    for statement in &script.statements {
        let pipelines = std::iter::once(&statement.first).chain(statement.rest.iter().map(|(_, next)| next));
        pipelines.flat_map(|pipeline| &pipeline.commands).for_each(|each| command(each, visit));
    }
}

fn command<'a>(node: &'a Command, visit: Visit<'_, 'a>) {
    match &node.kind {
        CommandKind::Simple(simple) => {
            visit(simple);
            words(simple.assignments.iter().flat_map(|set| set.index.iter().chain([&set.value])), visit);
            words(&simple.words, visit);
        }
        CommandKind::Subshell(body) | CommandKind::Group(body) => script(body, visit),
        CommandKind::If { branches, otherwise } => {
            let scripts = branches.iter().flat_map(|branch| [&branch.condition, &branch.body]);
            scripts.chain(otherwise).for_each(|each| script(each, visit));
        }
        CommandKind::While { condition, body, .. } => {
            script(condition, visit);
            script(body, visit);
        }
        CommandKind::For { words: list, body, .. } | CommandKind::Select { words: list, body, .. } => {
            words(list.iter().flatten(), visit);
            script(body, visit);
        }
        CommandKind::ArithmeticFor { header: word, body } | CommandKind::Repeat { count: word, body } => {
            words([word], visit);
            script(body, visit);
        }
        CommandKind::Case { subject, arms } => {
            words([subject], visit);
            for arm in arms {
                words(&arm.patterns, visit);
                script(&arm.body, visit);
            }
        }
        CommandKind::Function { body, .. } | CommandKind::Coprocess { body, .. } => command(body, visit),
        CommandKind::AnonymousFunction { body, arguments } => {
            words(arguments, visit);
            command(body, visit);
        }
        CommandKind::Conditional(list) => words(list, visit),
        CommandKind::Arithmetic(word) => words([word], visit),
    }
    words(node.redirects.iter().map(|redirect| redirect.kind.word()), visit);
}

fn words<'a>(list: impl IntoIterator<Item = &'a Word>, visit: Visit<'_, 'a>) {
    list.into_iter().for_each(|word| parts(&word.parts, visit));
}

fn parts<'a>(list: &'a [WordPart], visit: Visit<'_, 'a>) {
    for part in list {
        match part {
            WordPart::Literal(_) | WordPart::Quoted(_) | WordPart::Tilde(_) => {}
            WordPart::DoubleQuoted(inner) => parts(inner, visit),
            WordPart::Parameter(parameter) => {
                words(
                    parameter.index.iter().chain(parameter.operation.iter().flat_map(Operation::words)),
                    visit,
                );
            }
            WordPart::CommandSubstitution(body) | WordPart::ProcessSubstitution { script: body, .. } => {
                script(body, visit);
            }
            WordPart::Arithmetic(word) => parts(&word.parts, visit),
            WordPart::Array(elements) => words(elements, visit),
            WordPart::GlobQualifier { scripts, .. } => scripts.iter().for_each(|each| script(each, visit)),
        }
    }
}
