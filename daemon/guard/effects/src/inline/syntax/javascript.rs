//! Parses the statements of JavaScript and TypeScript.

use super::tokens::TokenKind;
use super::{Block, Expression, Parser, SUBJECT, Statement};

impl Parser<'_> {
    /// The statements before the token at `end`, with declarations of functions first, as they take effect.
    pub(super) fn statements_until(&mut self, end: usize) -> Block {
        let mut block = Vec::new();
        while self.at < end && !self.starts_case() {
            block.push(self.statement());
        }
        block.sort_by_key(|statement| {
            !matches!(statement, Statement::Declare(_, Expression::Function(function)) if !function.name.is_empty())
        });
        block
    }

    fn starts_case(&self) -> bool {
        self.depth > 0 && (self.word(0) == "case" || self.word(0) == "default" && self.word(1) == ":")
    }

    /// A block in braces, or one statement.
    pub(super) fn body(&mut self) -> Block {
        self.nested(|parser| {
            if parser.word(0) != "{" {
                return vec![parser.statement()];
            }
            let closer = parser.tokens[parser.at].closer;
            let mut block = Vec::new();
            while parser.at < closer {
                parser.at += 1;
                block.extend(parser.statements_until(closer));
            }
            parser.at = parser.at.max(closer + 1);
            block
        })
    }

    /// Parses one statement. It takes at least one token, so that the parser always moves on.
    fn statement(&mut self) -> Statement {
        let start = self.at;
        let statement = self.bare_statement();
        self.eat(";");
        if self.at == start {
            self.skip();
        }
        statement
    }

    fn bare_statement(&mut self) -> Statement {
        if self.eat("export") {
            if self.eat("default") {
                return self.default_export();
            } else if ["{", "*"].contains(&self.word(0)) {
                return self.javascript_import();
            }
        }
        self.at +=
            usize::from(self.word(0) == "abstract" || self.word(0) == "async" && self.word(1) == "function");
        let is_before_name = self.kind(1) == Some(TokenKind::Name);
        let keyword = self.word(0).to_owned();
        self.at += 1;
        match keyword.as_str() {
            "const" | "let" | "var" => self.declarations(),
            "import" if !["(", "."].contains(&self.word(0)) => self.javascript_import(),
            "if" => self.branches(),
            "for" => self.for_loop(),
            "while" => Statement::Maybe(vec![Statement::If(vec![(self.operand(), self.body())], Vec::new())]),
            "do" => Statement::Maybe(self.body()),
            "switch" => self.switch(),
            "try" => {
                let mut parts = vec![Statement::Try(self.body())];
                if self.eat("catch") {
                    if self.word(0) == "(" {
                        self.skip();
                    }
                    parts.push(Statement::Maybe(self.body()));
                }
                if self.eat("finally") {
                    parts.extend(self.body());
                }
                Statement::Group(parts)
            }
            "return" if self.starts_line() => Statement::Return(Expression::default()),
            "return" => Statement::Return(self.expression()),
            "throw" => Statement::Raise(self.expression()),
            "yield" => Statement::Yield(self.expression()),
            "break" | "continue" => Statement::EndIteration,
            "interface" | "enum" | "type" if is_before_name => {
                while !["{", "=", ";", ")", "]", "}", ""].contains(&self.word(0)) {
                    self.skip();
                }
                self.eat("=");
                self.skip_type();
                Statement::Group(Vec::new())
            }
            _ => {
                self.at -= 1;
                self.definition_or_expression()
            }
        }
    }

    fn definition_or_expression(&mut self) -> Statement {
        match self.word(0) {
            "{" => Statement::Group(self.body()),
            "class" => {
                let (name, class) = self.javascript_class();
                Statement::Declare(Expression::Name(name), class)
            }
            "function" => match self.operand() {
                Expression::Function(function) => Statement::Declare(
                    Expression::Name(function.name.clone()),
                    Expression::Function(function),
                ),
                other => Statement::Evaluate(other),
            },
            _ => Statement::Evaluate(self.expression()),
        }
    }

    fn default_export(&mut self) -> Statement {
        let value = self.expression();
        let default = Expression::Name("default".into());
        match &value {
            Expression::Function(function) if !function.name.is_empty() => {
                let names = Expression::Name(function.name.clone());
                Statement::Declare(default, Expression::assign(names, value))
            }
            _ => Statement::Declare(default, value),
        }
    }

    fn declarations(&mut self) -> Statement {
        let mut declarations = Vec::new();
        while declarations.is_empty() || self.eat(",") {
            declarations.push(match self.parameter(true) {
                Expression::Assign(parts) => {
                    let [pattern, value] = *parts;
                    Statement::Declare(pattern, value)
                }
                pattern => Statement::Declare(pattern, Expression::Name("undefined".into())),
            });
        }
        Statement::Group(declarations)
    }

    fn condition(&mut self) -> Expression {
        if self.word(0) != "(" {
            return Expression::default();
        }
        self.bracketed(Self::expression).into_iter().next().unwrap_or_default()
    }

    fn branches(&mut self) -> Statement {
        let mut branches = vec![(self.condition(), self.body())];
        while self.eat("else") {
            if !self.eat("if") {
                return Statement::If(branches, self.body());
            }
            branches.push((self.condition(), self.body()));
        }
        Statement::If(branches, Vec::new())
    }

    fn for_loop(&mut self) -> Statement {
        self.eat("await");
        let after_head = self.tokens.get(self.at).map_or(self.at, |token| token.closer) + 1;
        self.eat("(");
        _ = self.eat("const") || self.eat("let") || self.eat("var");
        let pattern = self.nested(Self::operand);
        // A counter, or the key of `for … in`, is unknown.
        let items = if self.eat("of") { self.expression() } else { Expression::default() };
        self.at = self.at.max(after_head);
        Statement::For { pattern, items, body: self.body() }
    }

    fn switch(&mut self) -> Statement {
        let subject = Statement::Declare(Expression::Name(SUBJECT.into()), self.condition());
        let closer = self.tokens.get(self.at).map_or(self.at, |token| token.closer);
        let (mut branches, mut otherwise, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        self.at += 1;
        while self.at < closer {
            let is_default = !self.eat("case");
            if is_default {
                self.skip();
            } else {
                labels.push(("||", self.expression().compared_with_subject()));
            }
            self.eat(":");
            let block = self.nested(|parser| parser.statements_until(closer));
            if is_default {
                otherwise.extend(block);
            } else if !block.is_empty() {
                let never = Box::new(Expression::Name("false".into()));
                branches.push((Expression::Operations(never, std::mem::take(&mut labels)), block));
            }
        }
        self.at = self.at.max(closer + 1);
        // A `switch` becomes a loop of one iteration, so that `break` ends it.
        let items = Expression::List(vec![Expression::default()]);
        let body = vec![subject, Statement::If(branches, otherwise)];
        Statement::For { pattern: Expression::default(), items, body }
    }

    /// Parses a class, and returns it after its name.
    pub(super) fn javascript_class(&mut self) -> (String, Expression) {
        self.at += 1;
        let name = if self.word(0) == "extends" { None } else { self.take(TokenKind::Name) };
        let bases = if self.eat("extends") { vec![self.nested(Self::chain)] } else { Vec::new() };
        while !["{", ";", ")", "]", "}", ""].contains(&self.word(0)) {
            self.skip();
        }
        let member = |parser: &mut Self| {
            let (key, value) = parser.nested(Self::member);
            let value = match value {
                Expression::Assign(mut parts) => std::mem::take(&mut parts[1]),
                Expression::Name(_) => Expression::default(),
                other => other,
            };
            Statement::Declare(Expression::Name(key), value)
        };
        let body = if self.word(0) == "{" { self.bracketed(member) } else { Vec::new() };
        (name.unwrap_or_default(), Expression::Class { bases, body })
    }

    /// What follows `import`, or an `export` of a list of names.
    fn javascript_import(&mut self) -> Statement {
        let is_type = self.word(1) != "from" && self.eat("type");
        let mut names: Vec<(Option<String>, String)> = Vec::new();
        while self.word(0) != "from" && (names.is_empty() || self.eat(",")) {
            if self.word(0) == "{" {
                names.extend(self.bracketed(|parser| {
                    let member = parser.take(TokenKind::Name);
                    let alias = if parser.eat("as") { parser.take(TokenKind::Name) } else { None };
                    (member.clone(), alias.or(member).unwrap_or_default())
                }));
            } else if self.eat("*") {
                let alias = if self.eat("as") { self.take(TokenKind::Name) } else { None };
                names.push((None, alias.unwrap_or_else(|| "*".into())));
            } else {
                names.push((Some("default".into()), self.take(TokenKind::Name).unwrap_or_default()));
            }
        }
        self.eat("from");
        let module = self.take(TokenKind::Text);
        let import = |(member, name): (Option<String>, String)| match &module {
            Some(module) => Statement::Import { module: module.clone(), member, name },
            None => Statement::Declare(Expression::Name(name), Expression::Name(member.unwrap_or_default())),
        };
        Statement::Group(names.into_iter().filter(|_| !is_type).map(import).collect())
    }
}
