//! Parses Python's statements.

use super::expressions::COMPARISONS;
use super::tokens::TokenKind;
use super::{Block, Expression, Parser, SUBJECT, Statement};

impl Parser<'_> {
    fn indent(&self) -> Option<usize> {
        self.tokens.get(self.at)?.indent
    }

    /// The statements up to the first line that is indented less than `least`.
    pub(super) fn python_lines(&mut self, least: usize) -> Block {
        let (mut block, mut indent) = (Vec::new(), least);
        while self.at < self.tokens.len() && self.indent().is_none_or(|column| column >= least) {
            let start = self.at;
            indent = self.indent().unwrap_or(indent);
            if !self.eat(";") {
                block.push(self.python_statement(indent));
            }
            if self.at == start {
                self.skip();
            }
        }
        block
    }

    /// Parses a colon, and the block after it.
    pub(super) fn python_block(&mut self) -> Block {
        while !self.starts_line() && !self.eat(":") {
            self.skip();
        }
        self.nested(|parser| parser.python_lines(parser.indent().unwrap_or(usize::MAX)))
    }

    /// Takes a word that goes on with the statement at this indent, such as `else`.
    fn eat_clause(&mut self, word: &str, indent: usize) -> bool {
        self.indent() == Some(indent) && self.eat(word)
    }

    fn python_statement(&mut self, indent: usize) -> Statement {
        let mut decorators = Vec::new();
        while self.eat("@") {
            decorators.push(self.expression());
        }
        self.eat("async");
        if self.eat("def") {
            let name = self.take(TokenKind::Name).unwrap_or_default();
            let function = Box::new(self.function_after_name(name.clone()));
            Statement::Declare(Expression::Name(name), Expression::Decorated(decorators, function))
        } else if self.eat("class") {
            let name = Expression::Name(self.take(TokenKind::Name).unwrap_or_default());
            let bases = if self.word(0) == "(" { self.bracketed(Self::expression) } else { Vec::new() };
            Statement::Declare(name, Expression::Class { bases, body: self.python_block() })
        } else if self.eat("if") {
            let mut branches = vec![(self.expression(), self.python_block())];
            while self.eat_clause("elif", indent) {
                branches.push((self.expression(), self.python_block()));
            }
            let otherwise = if self.eat_clause("else", indent) { self.python_block() } else { Vec::new() };
            Statement::If(branches, otherwise)
        } else if self.eat("for") {
            Statement::For { pattern: self.loop_pattern(), items: self.tuple(), body: self.python_block() }
        } else if self.eat("while") {
            let branch = (self.expression(), self.python_block());
            Statement::Maybe(vec![Statement::If(vec![branch], Vec::new())])
        } else if self.eat("try") {
            let mut parts = vec![Statement::Try(self.python_block())];
            while self.eat_clause("except", indent) || self.eat_clause("else", indent) {
                parts.push(Statement::Maybe(self.python_block()));
            }
            if self.eat_clause("finally", indent) {
                parts.extend(self.python_block());
            }
            Statement::Group(parts)
        } else if self.eat("else") {
            Statement::Maybe(self.python_block())
        } else if self.eat("with") {
            self.with()
        } else if self.word(0) == "match" && self.kind(1) == Some(TokenKind::Name) {
            self.match_cases()
        } else if ["import", "from"].contains(&self.word(0)) {
            self.python_import()
        } else {
            self.simple_statement()
        }
    }

    fn simple_statement(&mut self) -> Statement {
        let rest =
            |parser: &mut Self| if parser.starts_line() { Expression::default() } else { parser.tuple() };
        if self.eat("return") {
            return Statement::Return(rest(self));
        } else if self.eat("raise") {
            let error = rest(self);
            if self.eat_in_line("from") {
                rest(self);
            }
            return Statement::Raise(error);
        } else if self.eat("yield") {
            let is_each = self.eat_in_line("from");
            let item = rest(self);
            return Statement::Yield(if is_each { Expression::Spread(Box::new(item)) } else { item });
        } else if self.eat("break") || self.eat("continue") {
            return Statement::EndIteration;
        } else if self.eat("global") || self.eat("nonlocal") {
            let Expression::List(names) = self.list_of(Self::operand) else {
                return Statement::Group(Vec::new());
            };
            // A variable that no code can name records the declaration in this scope.
            let mark = |name| {
                let Expression::Name(name) = name else { return None };
                Some(Statement::Declare(Expression::Name(format!("global {name}")), Expression::default()))
            };
            return Statement::Group(names.into_iter().filter_map(mark).collect());
        }
        self.eat("assert");
        let target = self.tuple();
        if self.eat_in_line(":") {
            self.skip_type();
        }
        Statement::Evaluate(self.assignment_to(target))
    }

    fn assignment_to(&mut self, target: Expression) -> Expression {
        if !self.eat_in_line("=") {
            return target;
        }
        let value = self.tuple();
        Expression::assign(target, self.nested(|parser| parser.assignment_to(value)))
    }

    fn list_of(&mut self, item: impl Fn(&mut Self) -> Expression) -> Expression {
        let mut items = vec![item(self)];
        while self.eat_in_line(",") && !self.starts_line() {
            items.push(item(self));
        }
        Expression::List(items)
    }

    fn tuple(&mut self) -> Expression {
        alone(self.list_of(Self::expression))
    }

    /// What is between `for` and `in`.
    pub(super) fn loop_pattern(&mut self) -> Expression {
        let pattern = alone(self.list_of(|parser| parser.operations(COMPARISONS + 1)));
        self.eat("in");
        pattern
    }

    fn with(&mut self) -> Statement {
        let context = |parser: &mut Self| {
            let value = parser.expression();
            if parser.eat("as") { Expression::assign(parser.operand(), value) } else { value }
        };
        let contexts = if self.word(0) == "(" && self.word(self.tokens[self.at].closer - self.at + 1) == ":" {
            Expression::List(self.bracketed(context))
        } else {
            self.list_of(context)
        };
        Statement::Group(vec![Statement::Evaluate(contexts), Statement::Group(self.python_block())])
    }

    fn match_cases(&mut self) -> Statement {
        self.at += 1;
        let subject = Statement::Declare(Expression::Name(SUBJECT.into()), self.tuple());
        self.eat(":");
        let (indent, mut branches) = (self.indent().unwrap_or_default(), Vec::new());
        while self.eat_clause("case", indent) {
            let condition = match self.operations(0) {
                Expression::Name(_) if self.word(0) == ":" => Expression::Name("True".into()),
                text @ Expression::Text(_) if self.word(0) == ":" => text.compared_with_subject(),
                Expression::Operations(first, rest) => Expression::Operations(
                    Box::new(first.compared_with_subject()),
                    rest.into_iter().map(|(_, choice)| ("||", choice.compared_with_subject())).collect(),
                ),
                _ => Expression::default(),
            };
            branches.push((condition, self.python_block()));
        }
        Statement::Group(vec![subject, Statement::If(branches, Vec::new())])
    }

    fn dotted_name(&mut self) -> String {
        let mut name = String::new();
        while !self.starts_line() && self.word(0) != "import" {
            let follows_dot = name.is_empty() || name.ends_with('.');
            let is_next_name = follows_dot && self.kind(0) == Some(TokenKind::Name);
            if !is_next_name && ![".", "..."].contains(&self.word(0)) {
                break;
            }
            name.push_str(self.word(0));
            self.at += 1;
        }
        name
    }

    fn python_import(&mut self) -> Statement {
        let from = if self.eat("from") { Some(self.dotted_name()) } else { None };
        self.eat("import");
        let import = |parser: &mut Self| {
            let named = if parser.eat("*") { "*".to_owned() } else { parser.dotted_name() };
            let alias = if parser.eat("as") { parser.take(TokenKind::Name) } else { None };
            match (from.clone(), alias) {
                (Some(module), alias) => {
                    Statement::Import { module, name: alias.unwrap_or(named.clone()), member: Some(named) }
                }
                (None, Some(name)) => Statement::Import { module: named, member: None, name },
                (None, None) => {
                    let name = named.split('.').next().unwrap_or_default().to_owned();
                    Statement::Import { module: name.clone(), member: None, name }
                }
            }
        };
        if self.word(0) == "(" {
            return Statement::Group(self.bracketed(import));
        }
        let mut imports = vec![import(self)];
        while self.eat_in_line(",") {
            imports.push(import(self));
        }
        Statement::Group(imports)
    }
}

/// The only item of a list, or else the list.
fn alone(list: Expression) -> Expression {
    match list {
        Expression::List(mut items) if items.len() == 1 => items.swap_remove(0),
        other => other,
    }
}
