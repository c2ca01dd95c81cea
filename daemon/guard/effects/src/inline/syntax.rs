//! One syntax tree for Python, JavaScript and TypeScript, with only what decides a script's effects.
//!
//! The parser never fails. It passes over types and whatever else it does not know, and goes on.

mod expressions;
mod javascript;
mod operands;
mod python;
mod tokens;

use std::ops::Range;
use std::rc::Rc;

use tokens::{Token, TokenKind};

use super::Dialect;

/// How deep brackets, blocks and operators may be nested.
pub(super) const NESTING_LIMIT: usize = 100;

pub(super) type Block = Vec<Statement>;

pub(super) enum Statement {
    Evaluate(Expression),
    /// Binds a pattern in the innermost scope.
    Declare(Expression, Expression),
    /// Conditions with their blocks, and the block for when none holds.
    If(Vec<(Expression, Block)>, Block),
    For {
        pattern: Expression,
        items: Expression,
        body: Block,
    },
    /// A block that may or may not run: a loop whose iterations cannot be counted, or an error handler.
    Maybe(Block),
    /// A block that an error may leave early.
    Try(Block),
    Group(Block),
    Return(Expression),
    /// Adds an item to the result of a generator or a comprehension.
    Yield(Expression),
    Raise(Expression),
    /// `break` or `continue`.
    EndIteration,
    /// Binds `name` to a module, or to one member of it. The name `*` takes every member.
    Import {
        module: String,
        member: Option<String>,
        name: String,
    },
}

pub(super) enum Expression {
    /// Its parts are evaluated, and its value is not known.
    Unknown(Vec<Expression>),
    Text(String),
    Number(String),
    Name(String),
    /// A string with expressions in it.
    Template(Vec<Expression>),
    List(Vec<Expression>),
    /// The keys and values of an object or a dictionary. A spread has an empty key.
    Object(Vec<(String, Expression)>),
    Spread(Box<Expression>),
    Chain(Box<Expression>, Vec<Link>),
    /// Operators of one precedence, applied from the left.
    Operations(Box<Expression>, Vec<(&'static str, Expression)>),
    Not(Box<Expression>),
    /// A condition, the value if it holds, and the value if not.
    Choice(Box<[Expression; 3]>),
    /// A pattern and its value. Inside a pattern, the value is a default.
    Assign(Box<[Expression; 2]>),
    Function(Rc<Function>),
    Class {
        bases: Vec<Expression>,
        body: Block,
    },
    Comprehension(Block),
    /// Python's decorators, and what they decorate.
    Decorated(Vec<Expression>, Box<Expression>),
}

pub(super) enum Link {
    Member(String),
    Index(Expression),
    /// The start of a slice that runs to the end. Any other slice has an unknown start.
    From(Expression),
    /// `callee` and `source` are the places in the code of what is called and of its arguments.
    Call {
        arguments: Vec<(String, Expression)>,
        callee: Range<usize>,
        source: Range<usize>,
    },
}

pub(super) struct Function {
    pub(super) name: String,
    pub(super) parameters: Vec<Expression>,
    pub(super) body: Block,
}

struct Parser<'c> {
    tokens: Vec<Token<'c>>,
    at: usize,
    depth: usize,
    is_python: bool,
    is_too_deep: bool,
}

/// The statements of `code`, and whether a part was nested too deep to be read.
pub(super) fn parse(code: &str, dialect: Dialect) -> (Block, bool) {
    let is_python = dialect == Dialect::Python;
    let (tokens, is_too_deep) = tokens::split(code, is_python);
    let mut parser = Parser { tokens, at: 0, depth: 0, is_python, is_too_deep };
    let end = parser.tokens.len();
    let block = if is_python { parser.python_lines(0) } else { parser.statements_until(end) };
    (block, parser.is_too_deep)
}

impl Default for Expression {
    fn default() -> Self {
        Self::Unknown(Vec::new())
    }
}

impl Expression {
    fn assign(pattern: Self, value: Self) -> Self {
        Self::Assign(Box::new([pattern, value]))
    }

    /// Whether the subject of a `switch` or a `match` is this value.
    fn compared_with_subject(self) -> Self {
        Self::Operations(Box::new(Self::Name(SUBJECT.into())), vec![("==", self)])
    }
}

/// The variable that holds what a `switch` or a `match` compares. No code can name it.
const SUBJECT: &str = "the subject";

impl<'c> Parser<'c> {
    /// The text of a name or a mark, and nothing for a string or past the end.
    fn word(&self, ahead: usize) -> &str {
        let token = self.tokens.get(self.at + ahead).filter(|token| token.kind != TokenKind::Text);
        token.map_or("", |token| &token.text)
    }

    fn kind(&self, ahead: usize) -> Option<TokenKind> {
        self.tokens.get(self.at + ahead).map(|token| token.kind)
    }

    fn starts_line(&self) -> bool {
        self.tokens.get(self.at).is_none_or(|token| token.indent.is_some())
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.word(0) == word;
        self.at += usize::from(found);
        found
    }

    /// As [`Self::eat`], for what cannot start a line of Python.
    fn eat_in_line(&mut self, word: &str) -> bool {
        !(self.is_python && self.starts_line()) && self.eat(word)
    }

    fn take(&mut self, kind: TokenKind) -> Option<String> {
        let text = self.tokens.get(self.at).filter(|token| token.kind == kind)?.text.to_string();
        self.at += 1;
        Some(text)
    }

    /// Passes over one token, or over a whole pair of brackets.
    fn skip(&mut self) {
        self.at = self.tokens.get(self.at).map_or(self.at, |token| token.closer) + 1;
    }

    fn offset(&self, token: usize) -> usize {
        self.tokens.get(token).or(self.tokens.last()).map_or(0, |token| token.offset)
    }

    fn nested<T: Default>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= NESTING_LIMIT {
            self.is_too_deep = true;
            self.skip();
            return T::default();
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// The items between the brackets that open here.
    fn bracketed<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let closer = self.tokens.get(self.at).map_or(self.at, |token| token.closer);
        let mut items = Vec::new();
        self.at += 1;
        while self.at < closer {
            let start = self.at;
            if !self.eat(",") && !self.eat(";") {
                items.push(item(self));
            }
            if self.at == start {
                self.skip();
            }
        }
        self.at = self.at.max(closer + 1);
        items
    }
}
