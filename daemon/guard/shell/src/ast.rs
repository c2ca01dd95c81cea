//! The syntax tree. Everything a script could run appears in it as a [`Command`], already parsed.

use std::sync::{Arc, OnceLock};

/// A sequence of statements: a whole input, or the body of a compound command or substitution.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    pub statements: Vec<Statement>,
}

/// Pipelines joined by `&&` and `||`, up to a `;`, `&` or line end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
    /// Ended by `&`, or by zsh's `&!` or `&|`.
    pub background: bool,
}

/// What joins two pipelines: `&&` or `||`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

/// Commands joined by `|` or `|&`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pipeline {
    pub negated: bool,
    pub timed: bool,
    /// Empty only for a bare `time` or `!`.
    pub commands: Vec<Command>,
}

/// One stage of a pipeline, with its redirections.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    pub kind: CommandKind,
    pub redirects: Vec<Redirect>,
}

/// A simple command, or one of the compound commands that hold others.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommandKind {
    Simple(SimpleCommand),
    /// `( ... )`
    Subshell(Script),
    /// `{ ...; }`. zsh's `{ a } always { b }` is one group of both parts.
    Group(Script),
    /// The `if` and each `elif` are branches.
    If {
        branches: Vec<Branch>,
        otherwise: Option<Script>,
    },
    /// `while`, or `until` when that flag is set.
    While {
        until: bool,
        condition: Script,
        body: Script,
    },
    /// `words` is `None` without `in`, which means `"$@"`. Only zsh allows several variables.
    For {
        variables: Vec<String>,
        words: Option<Vec<Word>>,
        body: Script,
    },
    Select {
        variable: String,
        words: Option<Vec<Word>>,
        body: Script,
    },
    /// `for ((header))`, with all three expressions in the one word.
    ArithmeticFor {
        header: Word,
        body: Script,
    },
    /// zsh's `repeat count body`.
    Repeat {
        count: Word,
        body: Script,
    },
    Case {
        subject: Word,
        arms: Vec<CaseArm>,
    },
    /// A definition, which runs nothing yet. Only zsh allows several names.
    Function {
        names: Vec<String>,
        body: Box<Command>,
    },
    /// zsh's `() { ... } arguments`, which runs at once.
    AnonymousFunction {
        body: Box<Command>,
        arguments: Vec<Word>,
    },
    Coprocess {
        name: Option<String>,
        body: Box<Command>,
    },
    /// `[[ ... ]]`: its operands and operators in order, each as a word.
    Conditional(Vec<Word>),
    /// `(( ... ))`
    Arithmetic(Word),
}

/// A program, builtin or function with its arguments. It may also be assignments alone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SimpleCommand {
    /// The assignments before the command's name.
    pub assignments: Vec<Assignment>,
    /// The name and its arguments. An argument such as `a=(1 2)` after `declare` is the literal
    /// `a=` and a [`WordPart::Array`].
    pub words: Vec<Word>,
}

/// `name=value`, `name+=value` or `name[index]=value`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    pub index: Option<Word>,
    pub append: bool,
    /// For `name=(a b)`, a single [`WordPart::Array`].
    pub value: Word,
}

/// The `if` or an `elif` of a conditional command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Branch {
    pub condition: Script,
    pub body: Script,
}

/// One arm of a `case` command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: Script,
    /// Ended by `;&`, `;;&` or zsh's `;|`, so a later arm may run too.
    pub falls_through: bool,
}

/// One redirection, such as `2>&1` or `< input`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    /// What is written before the operator, if anything.
    pub descriptor: Option<Descriptor>,
    pub kind: RedirectKind,
}

/// The file descriptor that a redirection acts on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Descriptor {
    Number(u32),
    /// `{name}>file`
    Variable(String),
}

/// A redirection's operator, with the word that follows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RedirectKind {
    /// `<`
    Read(Word),
    /// `>`, `>|`, `>!`, `&>`, and `>&` before a plain word that is no descriptor.
    Write(Word),
    /// `>>` and `&>>`
    Append(Word),
    /// `<>`
    ReadWrite(Word),
    /// `<&`
    DuplicateInput(Word),
    /// `>&` before a number, a `-` or an expansion. An expansion may still name a file to write.
    DuplicateOutput(Word),
    /// `<<<`
    HereString(Word),
    /// `<<` and `<<-`
    HereDocument(HereDocument),
}

/// The text of a here-document. It follows the line of its command, so it is filled in late.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HereDocument(pub(crate) Arc<OnceLock<Word>>);

impl HereDocument {
    /// The text as the command reads it, in the parts a double-quoted string has.
    pub fn body(&self) -> &Word {
        self.0.get_or_init(Word::default)
    }
}

/// One shell word, before it is expanded.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    pub parts: Vec<WordPart>,
}

impl Word {
    /// The text with quotes removed, if it holds no expansion. Globs and braces stay as written.
    pub fn literal_text(&self) -> Option<String> {
        fn append(parts: &[WordPart], text: &mut String) -> Option<()> {
            parts.iter().try_for_each(|part| match part {
                WordPart::Literal(piece) | WordPart::Quoted(piece) => {
                    text.push_str(piece);
                    Some(())
                }
                WordPart::DoubleQuoted(inner) => append(inner, text),
                _ => None,
            })
        }
        let mut text = String::new();
        append(&self.parts, &mut text).map(|()| text)
    }
}

/// A piece of a word: plain text, quoted text or an expansion.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WordPart {
    /// Unquoted text, in which glob and brace characters are live.
    Literal(String),
    /// Text that stands for itself: from single quotes, a backslash, a decoded `$'...'`, or the
    /// plain stretches of a double-quoted string or here-document.
    Quoted(String),
    /// `"..."`: quoted text, and expansions that are neither split nor globbed.
    DoubleQuoted(Vec<WordPart>),
    /// `~` and what follows up to a slash: nothing, a user's name, `+` or `-`.
    Tilde(String),
    Parameter(Box<Parameter>),
    /// `$(...)`, backticks, or `${ ...; }`.
    CommandSubstitution(Script),
    /// `<(...)` and zsh's `=(...)`, or `>(...)` when `writes` is set.
    ProcessSubstitution {
        writes: bool,
        script: Script,
    },
    /// `$((...))` or `$[...]`: the expression's text and the expansions in it.
    Arithmetic(Word),
    /// `(a b [k]=c)` in an assignment.
    Array(Vec<Word>),
    /// zsh's `(...)` after a pattern, with the code that its `e` and `+` qualifiers run.
    GlobQualifier {
        text: String,
        scripts: Vec<Script>,
    },
}

/// `$name` or `${...}`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Parameter {
    /// A variable, a position, or one of `@*#?-$!`. Empty in zsh's `${${x}:h}` and `${:-x}`.
    pub name: String,
    /// `${name[index]}`
    pub index: Option<Word>,
    /// `${#name}`
    pub length: bool,
    /// `${!name}`
    pub indirect: bool,
    /// zsh's `${(flags)name}` without the parentheses, and any of `=~^+` before the name.
    pub flags: String,
    pub operation: Option<Operation>,
}

/// What follows the name in `${...}`. `colon` means that an empty value counts as unset.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    /// `-` and `:-`
    UseDefault { colon: bool, word: Word },
    /// `=` and `:=`
    AssignDefault { colon: bool, word: Word },
    /// `?` and `:?`
    FailIfUnset { colon: bool, word: Word },
    /// `+` and `:+`
    UseAlternative { colon: bool, word: Word },
    /// `#` and `##`
    RemovePrefix { longest: bool, pattern: Word },
    /// `%` and `%%`
    RemoveSuffix { longest: bool, pattern: Word },
    /// `/` and `//`. An anchor, `#` or `%`, stays at the start of the pattern.
    Replace { all: bool, pattern: Word, replacement: Word },
    /// Anything else as written, operator included: `:1:2`, `^^`, `@Q`, zsh's `:h`.
    Other(Word),
}
