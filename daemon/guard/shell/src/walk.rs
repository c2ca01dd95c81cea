//! Visits every command in a tree, whether or not it would be reached.

use crate::ast::{
    Command, CommandKind, Operation, Pipeline, RedirectKind, Script, SimpleCommand, Statement, Word, WordPart,
};

type Visit<'v, 'a> = &'v mut dyn FnMut(&'a Command);

impl Script {
    /// Every simple command, including those in substitutions and function bodies.
    pub fn simple_commands(&self) -> Vec<&SimpleCommand> {
        let mut found = Vec::new();
        script(self, &mut |command| {
            if let CommandKind::Simple(simple) = &command.kind {
                found.push(simple);
            }
        });
        found
    }

    /// For each command, all the text that it is given, without quotes: its assignments, its words, and then
    /// the targets and here-documents of its redirections.
    pub fn texts(&self) -> Vec<Vec<String>> {
        let mut found = Vec::new();
        script(self, &mut |command| {
            let mut texts = Vec::new();
            if let CommandKind::Simple(SimpleCommand { assignments, words }) = &command.kind {
                texts
                    .extend(assignments.iter().map(|set| format!("{}={}", set.name, set.value.unquoted(""))));
                texts.extend(words.iter().map(|word| word.unquoted("")));
            }
            texts.extend(command.redirects.iter().map(|redirect| redirect.kind.word().unquoted("")));
            found.push(texts);
        });
        found
    }
}

impl Statement {
    /// Its pipelines, in order.
    pub fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        std::iter::once(&self.first).chain(self.rest.iter().map(|(_, next)| next))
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
    /// The words that follow the operator.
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
    for each in
        script.statements.iter().flat_map(Statement::pipelines).flat_map(|pipeline| &pipeline.commands)
    {
        command(each, visit);
    }
}

fn scripts<'a>(list: impl IntoIterator<Item = &'a Script>, visit: Visit<'_, 'a>) {
    for each in list {
        script(each, visit);
    }
}

fn command<'a>(node: &'a Command, visit: Visit<'_, 'a>) {
    visit(node);
    match &node.kind {
        CommandKind::Simple(simple) => {
            words(simple.assignments.iter().flat_map(|set| set.index.iter().chain([&set.value])), visit);
            words(&simple.words, visit);
        }
        CommandKind::Subshell(body) | CommandKind::Group(body) => script(body, visit),
        CommandKind::If { branches, otherwise } => {
            let scripts = branches.iter().flat_map(|branch| [&branch.condition, &branch.body]);
            self::scripts(scripts.chain(otherwise), visit);
        }
        CommandKind::While { condition, body, .. } => {
            scripts([condition, body], visit);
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
    for word in list {
        parts(&word.parts, visit);
    }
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
            WordPart::GlobQualifier { scripts, .. } => self::scripts(scripts, visit),
        }
    }
}
