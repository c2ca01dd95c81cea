//! Reads Python and JavaScript that a call holds, for what it deletes, writes, reads, sends and starts.
//!
//! This is no parser of either language. It follows strings and paths through assignments, loops and the
//! usual library calls, and passes over whatever else it meets.

mod calls;
mod expression;
mod paths;
mod tokens;

use std::collections::{HashMap, HashSet};

use tokens::Token;

use crate::reader::Process;
use crate::value::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Python,
    JavaScript,
}

/// What an expression may be.
#[derive(Debug, Clone, Default)]
struct Thing {
    /// Its possible texts, or a list's items. Empty when nothing is known.
    values: Vec<Value>,
    /// The dotted name of the module or function that it is, such as `os.path`.
    name: String,
    is_list: bool,
}

struct Script<'s, 'p, 'a> {
    process: &'s mut Process<'p, 'a>,
    dialect: Dialect,
    tokens: Vec<Token>,
    at: usize,
    depth: usize,
    variables: HashMap<String, Thing>,
    arguments: &'s [Value],
    files_read: HashSet<String>,
    /// Its databases are all in memory, so nothing in them can be lost.
    uses_memory_database: bool,
    printed: Value,
}

/// Notes the code's effects, and returns what it prints.
pub(crate) fn read(process: &mut Process, code: &str, arguments: &[Value], dialect: Dialect) -> Value {
    let mut script = Script {
        process,
        dialect,
        tokens: tokens::split(code, dialect),
        at: 0,
        depth: 0,
        variables: HashMap::new(),
        arguments,
        files_read: HashSet::new(),
        uses_memory_database: code.contains(":memory:"),
        printed: Value::unknown(),
    };
    while script.at < script.tokens.len() {
        script.statement();
    }
    script.printed
}

impl Thing {
    fn of(value: impl Into<Value>) -> Self {
        Self { values: vec![value.into()], ..Self::default() }
    }

    /// Its possible texts, of which there is always one.
    fn texts(&self) -> Vec<Value> {
        if self.values.is_empty() { vec![Value::unknown()] } else { self.values.clone() }
    }

    /// Something unknown that was made from these.
    fn made_from<'t>(things: impl IntoIterator<Item = &'t Self>) -> Self {
        Self::of(Value::join(things.into_iter().flat_map(|thing| &thing.values), "").blurred())
    }
}

impl Script<'_, '_, '_> {
    fn peek(&self, ahead: usize) -> Option<&Token> {
        self.tokens.get(self.at + ahead)
    }

    fn sees(&self, ahead: usize, text: &str) -> bool {
        matches!(self.peek(ahead), Some(Token::Name(seen) | Token::Mark(seen)) if seen == text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(0, text);
        self.at += usize::from(found);
        found
    }

    fn name(&mut self) -> Option<String> {
        let Some(Token::Name(name)) = self.peek(0).cloned() else { return None };
        self.at += 1;
        Some(name)
    }

    /// Takes at least one token.
    fn statement(&mut self) -> Thing {
        let start = self.at;
        let mut thing = Thing::default();
        if self.eat("for") {
            self.loop_head();
        } else if self.eat("def") || self.eat("function") {
            self.name();
        } else if self.dialect == Dialect::Python && self.eat("from") {
            self.import_from();
        } else if self.sees(1, "=")
            && let Some(name) = self.name()
        {
            self.at += 1;
            let value = self.expression();
            self.variables.insert(name, value);
        } else {
            thing = self.expression();
            if self.eat("as")
                && let Some(name) = self.name()
            {
                self.variables.insert(name, thing.clone());
            }
        }
        self.at = self.at.max(start + 1);
        thing
    }

    /// `for a, b in things` and `for (const a of things)`.
    fn loop_head(&mut self) {
        let mut names = Vec::new();
        while names.len() < 8 && !self.eat("in") && !self.eat("of") {
            if !["(", ")", "[", "]", ",", "const", "let", "var"].iter().any(|mark| self.eat(mark)) {
                let Some(name) = self.name() else { return };
                names.push(name);
            }
        }
        let items = Thing { is_list: false, name: String::new(), ..self.expression() };
        for (position, name) in names.into_iter().enumerate() {
            self.variables
                .insert(name, if position == 0 { items.clone() } else { Thing::made_from([&items]) });
        }
    }

    fn import_from(&mut self) {
        let module = self.expression().name;
        if self.eat("import") {
            while let Some(name) = self.name() {
                let thing = Thing { name: format!("{module}.{name}"), ..Thing::default() };
                let known_as = if self.eat("as") { self.name() } else { None };
                self.variables.insert(known_as.unwrap_or(name), thing);
                self.eat(",");
            }
        }
    }
}
