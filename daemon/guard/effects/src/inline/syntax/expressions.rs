//! Parses operators, assignments and what follows an operand.

use super::tokens::{TEMPLATE, TokenKind};
use super::{Expression, Link, Parser, Statement};

/// The operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 6] = [
    &["or", "||", "??"],
    &["and", "&&"],
    &["==", "===", "!=", "!==", "<", ">", "<=", ">=", "in", "not", "is", "instanceof"],
    &["|", "&", "^"],
    &["+", "-"],
    &["*", "/", "%", "//", "**"],
];
pub(super) const COMPARISONS: usize = 2;
/// How many tokens the type arguments of a call may have.
const TYPE_LOOK_AHEAD: usize = 32;
/// How many tokens of one type are passed over. What is left of it is read as code.
const TYPE_LIMIT: usize = 128;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Expression {
        self.nested(|parser| {
            let value = parser.operations(0);
            if parser.is_python && parser.eat_in_line("if") {
                let condition = parser.operations(0);
                let otherwise = if parser.eat("else") { parser.expression() } else { Expression::default() };
                Expression::Choice(Box::new([condition, value, otherwise]))
            } else if !parser.is_python && parser.eat("?") {
                let chosen = parser.expression();
                parser.eat(":");
                Expression::Choice(Box::new([value, chosen, parser.expression()]))
            } else if parser.eat(if parser.is_python { ":=" } else { "=" }) {
                Expression::assign(value, parser.expression())
            } else {
                parser.update(value)
            }
        })
    }

    /// Parses `a += b` and the like, if such an operator follows `target`.
    fn update(&mut self, target: Expression) -> Expression {
        let updates = [("+=", "+"), ("-=", "-"), ("/=", "/"), ("??=", "??"), ("||=", "||")];
        let Some((_, operator)) = updates.into_iter().find(|(mark, _)| self.eat(mark)) else { return target };
        let old = match &target {
            Expression::Name(name) => Expression::Name(name.clone()),
            _ => Expression::default(),
        };
        Expression::assign(target, Expression::Operations(Box::new(old), vec![(operator, self.expression())]))
    }

    /// An expression whose operators are no looser than `level`.
    pub(super) fn operations(&mut self, level: usize) -> Expression {
        let mut left = if self.is_python && self.eat("not") {
            Expression::Not(Box::new(self.nested(|parser| parser.operations(COMPARISONS))))
        } else {
            self.chain()
        };
        // Most operands are followed by no operator.
        if matches!(self.word(0), "," | ")" | "]" | "}" | ":" | ";" | "=")
            || self.is_python && self.starts_line()
        {
            return left;
        }
        for (tightness, operators) in LEVELS.iter().enumerate().skip(level).rev() {
            let mut rest = Vec::new();
            while let Some(&operator) = operators.iter().find(|operator| self.eat_in_line(operator)) {
                let operator = match operator {
                    "not" if self.eat("in") => "not in",
                    "is" if self.eat("not") => "!=",
                    "is" | "===" => "==",
                    "!==" => "!=",
                    "or" => "||",
                    "and" => "&&",
                    other => other,
                };
                rest.push((operator, self.nested(|parser| parser.operations(tightness + 1))));
            }
            if !rest.is_empty() {
                left = Expression::Operations(Box::new(left), rest);
            }
        }
        left
    }

    /// An operand, with its members, indexes and calls.
    pub(super) fn chain(&mut self) -> Expression {
        while self.eat("await") || !self.is_python && (self.eat("new") || self.eat("void")) {}
        let start = self.offset(self.at);
        let first = self.operand();
        let mut links = Vec::new();
        while !(self.is_python && self.starts_line()) {
            let (opener, is_in_line) = (self.at, !self.starts_line());
            match self.word(0) {
                "." => {
                    self.at += 1;
                    links.extend(self.take(TokenKind::Name).map(Link::Member));
                }
                "(" => {
                    let arguments = self.bracketed(Self::argument);
                    let source = self.offset(opener) + 1..self.offset(self.at - 1);
                    links.push(Link::Call { arguments, callee: start..self.offset(opener), source });
                }
                TEMPLATE if !self.is_python => {
                    let arguments = vec![(String::new(), self.operand())];
                    let source = self.offset(opener)..self.offset(self.at - 1);
                    links.push(Link::Call { arguments, callee: start..self.offset(opener), source });
                }
                "[" => links.push(self.index()),
                "!" if is_in_line && !self.is_python => self.at += 1,
                "as" | "satisfies" if is_in_line && !self.is_python => {
                    self.at += 1;
                    self.skip_type();
                }
                "<" if !self.is_python => match self.type_arguments() {
                    Some(length) => self.at += length,
                    None => break,
                },
                _ => break,
            }
        }
        if links.is_empty() { first } else { Expression::Chain(Box::new(first), links) }
    }

    /// The length of the `<T>` in `call<T>(…)`.
    fn type_arguments(&self) -> Option<usize> {
        let mut words =
            (1..TYPE_LOOK_AHEAD).take_while(|&ahead| !["&&", "||", ")", "("].contains(&self.word(ahead)));
        words.find(|&ahead| self.word(ahead) == ">" && self.word(ahead + 1) == "(").map(|ahead| ahead + 1)
    }

    fn index(&mut self) -> Link {
        let mut parts =
            self.bracketed(|parser| if parser.eat(":") { None } else { Some(parser.expression()) });
        match parts.as_mut_slice() {
            [Some(index)] => Link::Index(std::mem::take(index)),
            [Some(start), None] => Link::From(std::mem::take(start)),
            _ => Link::From(Expression::Unknown(parts.into_iter().flatten().collect())),
        }
    }

    /// Parses one argument of a call. Returns its keyword, which is empty if it has none, and its value.
    fn argument(&mut self) -> (String, Expression) {
        if self.is_python
            && self.word(1) == "="
            && let Some(keyword) = self.take(TokenKind::Name)
        {
            self.at += 1;
            return (keyword, self.expression());
        }
        (String::new(), self.item())
    }

    /// An item between brackets, which in Python may be a comprehension.
    pub(super) fn item(&mut self) -> Expression {
        let item = self.expression();
        self.comprehension_of(item)
    }

    pub(super) fn comprehension_of(&mut self, item: Expression) -> Expression {
        if self.is_python && ["for", "async"].contains(&self.word(0)) {
            return Expression::Comprehension(self.clauses(item));
        }
        item
    }

    fn clauses(&mut self, item: Expression) -> Vec<Statement> {
        self.nested(|parser| {
            parser.eat("async");
            vec![if parser.eat("for") {
                let pattern = parser.loop_pattern();
                let items = parser.operations(0);
                Statement::For { pattern, items, body: parser.clauses(item) }
            } else if parser.eat("if") {
                let condition = parser.operations(0);
                Statement::If(vec![(condition, parser.clauses(item))], Vec::new())
            } else {
                Statement::Yield(item)
            }]
        })
    }

    /// Passes over a type, up to what follows it.
    pub(super) fn skip_type(&mut self) {
        let (mut angles, mut is_complete, mut follows_brackets) = (0_usize, false, false);
        for _ in 0..TYPE_LIMIT.min(self.tokens.len().saturating_sub(self.at)) {
            let word = self.word(0);
            let goes_on = ["|", "&", ".", "<", "["].contains(&word) || word == "=>" && follows_brackets;
            let is_next_line = self.starts_line() && (self.is_python || word == "[");
            if [")", "]", "}", ";"].contains(&word)
                || angles == 0 && is_complete && (!goes_on || is_next_line)
            {
                return;
            }
            angles = (angles + usize::from(word == "<")).saturating_sub(usize::from(word == ">"));
            is_complete = !["|", "&", ".", "<", "=>", "typeof", "keyof", "readonly"].contains(&word);
            follows_brackets = word == "(";
            self.skip();
        }
    }
}
