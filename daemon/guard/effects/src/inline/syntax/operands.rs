//! Parses literals, names and functions.

use std::rc::Rc;

use super::tokens::{TEMPLATE, TokenKind};
use super::{Block, Expression, Function, Parser, Statement};

const MODIFIERS: [&str; 10] =
    ["async", "static", "get", "set", "public", "private", "protected", "readonly", "override", "*"];

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Expression {
        if self.kind(0) == Some(TokenKind::Text) || self.word(0) == TEMPLATE {
            return self.string();
        }
        if !self.is_python {
            self.at += usize::from(self.word(0) == "async" && self.word(1) != "=>");
            if let Some(function) = self.javascript_function() {
                return function;
            }
        }
        match self.word(0) {
            "(" => {
                let closer = self.tokens[self.at].closer;
                let has_comma = self.tokens[closer - 1].text == ",";
                let mut items = self.bracketed(Self::item);
                if items.len() == 1 && !(has_comma && self.is_python) {
                    return items.swap_remove(0);
                }
                Expression::List(items)
            }
            "[" => {
                // JavaScript's `[, , a]` leaves places out.
                let gaps = (1..).take_while(|&ahead| self.word(ahead) == ",").count();
                let mut items: Vec<_> = (0..gaps).map(|_| Expression::default()).collect();
                items.extend(self.bracketed(Self::item));
                if matches!(items.as_slice(), [Expression::Comprehension(_)]) {
                    return items.swap_remove(0);
                }
                Expression::List(items)
            }
            "{" => self.object(),
            "!" => Expression::Not(Box::new(self.after_prefix())),
            "..." if !self.is_python => Expression::Spread(Box::new(self.after_prefix())),
            "*" | "**" => Expression::Spread(Box::new(self.after_prefix())),
            "-" if self.kind(1) == Some(TokenKind::Number) => {
                self.at += 1;
                Expression::Number(format!("-{}", self.take(TokenKind::Number).unwrap_or_default()))
            }
            "-" | "+" | "~" => Expression::Unknown(vec![self.after_prefix()]),
            "typeof" | "delete" if !self.is_python => Expression::Unknown(vec![self.after_prefix()]),
            "class" if !self.is_python => self.javascript_class().1,
            "lambda" if self.is_python => {
                self.at += 1;
                let mut parameters = Vec::new();
                while !self.eat(":") && !self.starts_line() && ![")", "]", "}"].contains(&self.word(0)) {
                    let start = self.at;
                    parameters.push(self.parameter(false));
                    self.eat(",");
                    self.at = self.at.max(start + 1);
                }
                function(String::new(), parameters, vec![Statement::Return(self.expression())])
            }
            _ if self.kind(0) == Some(TokenKind::Pattern) => {
                self.at += 1;
                Expression::default()
            }
            _ => {
                let number = self.take(TokenKind::Number).map(Expression::Number);
                number.or_else(|| self.take(TokenKind::Name).map(Expression::Name)).unwrap_or_default()
            }
        }
    }

    fn after_prefix(&mut self) -> Expression {
        self.at += 1;
        self.nested(Self::chain)
    }

    /// Parses a string, or in Python several that follow each other, which it joins.
    fn string(&mut self) -> Expression {
        let mut pieces = Vec::new();
        while pieces.is_empty() || self.is_python && !self.starts_line() {
            match self.take(TokenKind::Text) {
                Some(text) => pieces.push(Expression::Text(text)),
                None if self.word(0) == TEMPLATE => {
                    pieces.push(Expression::Template(self.bracketed(|parser| {
                        parser.take(TokenKind::Text).map_or_else(|| parser.expression(), Expression::Text)
                    })))
                }
                None => break,
            }
        }
        if pieces.len() == 1 { pieces.swap_remove(0) } else { Expression::Template(pieces) }
    }

    /// An object, a dictionary or a set.
    fn object(&mut self) -> Expression {
        if !self.is_python {
            return Expression::Object(self.bracketed(Self::member));
        }
        let entries = self.bracketed(|parser| {
            let key = parser.item();
            if !parser.eat(":") {
                return (None, key);
            }
            let value = parser.expression();
            match (key, parser.comprehension_of(value)) {
                (_, Expression::Comprehension(block)) => {
                    (Some(String::new()), Expression::Spread(Box::new(Expression::Comprehension(block))))
                }
                (Expression::Text(key), value) => (Some(key), value),
                (key, value) => (Some(String::new()), Expression::Unknown(vec![key, value])),
            }
        });
        let is_set =
            entries.iter().any(|(key, value)| key.is_none() && !matches!(value, Expression::Spread(_)));
        if is_set {
            return Expression::List(entries.into_iter().map(|(_, value)| value).collect());
        }
        Expression::Object(entries.into_iter().map(|(key, value)| (key.unwrap_or_default(), value)).collect())
    }

    /// A member of a JavaScript object or class.
    pub(super) fn member(&mut self) -> (String, Expression) {
        while MODIFIERS.contains(&self.word(0))
            && (self.kind(1) == Some(TokenKind::Name) || self.word(1) == "*")
        {
            self.at += 1;
        }
        let key = self.take(TokenKind::Name).or_else(|| self.take(TokenKind::Text));
        let key = match key.or_else(|| self.take(TokenKind::Number)) {
            Some(key) => key,
            None if self.word(0) == "[" => {
                self.skip();
                String::new()
            }
            None => return (String::new(), self.expression()),
        };
        let value = if ["(", "<"].contains(&self.word(0)) {
            self.function_after_name(key.clone())
        } else if self.eat(":") {
            self.expression()
        } else if self.eat("=") {
            Expression::assign(Expression::Name(key.clone()), self.expression())
        } else {
            Expression::Name(key.clone())
        };
        (key, value)
    }

    /// A `function` or an arrow function, if one starts here.
    fn javascript_function(&mut self) -> Option<Expression> {
        if self.eat("function") {
            self.eat("*");
            let name = self.take(TokenKind::Name).unwrap_or_default();
            return Some(self.function_after_name(name));
        }
        let start = self.at;
        if self.word(0) != "(" && self.word(1) != "=>" {
            return None;
        }
        self.skip();
        if self.eat(":") {
            self.skip_type();
        }
        let arrow = std::mem::replace(&mut self.at, start);
        if self.word(arrow - start) != "=>" {
            return None;
        }
        let parameters = match self.take(TokenKind::Name) {
            Some(name) => vec![Expression::Name(name)],
            None => self.bracketed(|parser| parser.parameter(true)),
        };
        self.at = self.at.max(arrow + 1);
        let body = if self.word(0) == "{" { self.body() } else { vec![Statement::Return(self.expression())] };
        Some(function(String::new(), parameters, body))
    }

    pub(super) fn function_after_name(&mut self, name: String) -> Expression {
        // Type parameters may have brackets of their own.
        let mut angles = 0_usize;
        while self.at < self.tokens.len() && ![")", "]", "}", ";"].contains(&self.word(0)) {
            match self.word(0) {
                "(" if angles == 0 => break,
                "<" => angles += 1,
                ">" => angles = angles.saturating_sub(1),
                _ => {}
            }
            self.skip();
        }
        if self.word(0) != "(" {
            return Expression::default();
        }
        let parameters = self.bracketed(|parser| parser.parameter(true));
        if self.eat(if self.is_python { "->" } else { ":" }) {
            self.skip_type();
        }
        let body = match self.word(0) {
            _ if self.is_python => self.python_block(),
            "{" => self.body(),
            _ => Vec::new(),
        };
        function(name, parameters, body)
    }

    /// A pattern, with its default if it has one.
    pub(super) fn parameter(&mut self, may_have_type: bool) -> Expression {
        while !self.is_python && MODIFIERS.contains(&self.word(0)) && self.kind(1) == Some(TokenKind::Name) {
            self.at += 1;
        }
        let pattern = self.nested(Self::operand);
        self.eat("?");
        if may_have_type && self.eat(":") {
            self.skip_type();
        }
        if self.eat("=") { Expression::assign(pattern, self.expression()) } else { pattern }
    }
}

fn function(name: String, parameters: Vec<Expression>, body: Block) -> Expression {
    Expression::Function(Rc::new(Function { name, parameters, body }))
}
