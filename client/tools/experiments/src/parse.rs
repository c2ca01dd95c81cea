//! Reads an expression and checks its types.

use crate::domain::Variable;
use crate::error::Mistake;
use crate::expression::{Expression, Node};
use crate::operator::{Binary, COMPARISON, Unary, ValueType};
use crate::tokens::{self, Token};

const MAX_NESTING: usize = 32;
const MAX_NODES: usize = 256;

pub(crate) fn parse(text: &str, variables: &[Variable]) -> Result<Expression, Mistake> {
    let tokens = tokens::cut(text)?;
    let mut parser = Parser { tokens: &tokens, end: text.len(), variables, nodes: Vec::new(), nesting: 0 };
    parser.choice()?;
    if !parser.tokens.is_empty() {
        return Err(unexpected(parser.peek(), "an operator"));
    }
    Ok(Expression { nodes: parser.nodes })
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    end: usize,
    variables: &'a [Variable],
    nodes: Vec<(Node, ValueType)>,
    nesting: usize,
}

/// A node, and its operator if no brackets enclose it.
type Operand<'a> = (usize, Option<(Binary, &'a str)>);

impl<'a> Parser<'a> {
    fn choice(&mut self) -> Result<usize, Mistake> {
        let (condition, _) = self.infix(0)?;
        let sign = self.peek();
        if sign.text != "?" {
            return Ok(condition);
        }
        self.take();
        self.require(condition, ValueType::Boolean, sign)?;
        let yes = self.nested(Self::choice)?;
        self.skip(":")?;
        let no = self.nested(Self::choice)?;
        let kind = self.shared_kind(yes, no, sign)?;
        self.push(Node::Choice(condition, yes, no), kind)
    }

    fn infix(&mut self, loosest: u8) -> Result<Operand<'a>, Mistake> {
        // Python's `not` takes a whole comparison, unlike `!`.
        let first = if self.peek().text == "not" && loosest <= COMPARISON {
            let word = self.take();
            let (operand, _) = self.nested(|parser| parser.infix(COMPARISON))?;
            self.unary(Unary::Not, operand, word)?
        } else {
            self.term()?
        };
        let mut left: Operand = (first, None);
        while let Some(operator) = Binary::infix(self.peek().text).filter(|next| next.precedence() >= loosest)
        {
            let sign = self.take();
            let right = self.infix(operator.precedence() + 1)?;
            for (inner, on_left) in [(left.1, true), (right.1, false)] {
                if let Some((_, text)) = inner.filter(|(inner, _)| !operator.surely_holds(*inner, on_left)) {
                    let cause =
                        format!("languages group `{text}` and `{}` differently; add brackets", sign.text);
                    return Err(Mistake::at(sign.offset, cause));
                }
            }
            left = (self.binary(operator, left.0, right.0, sign)?, Some((operator, sign.text)));
        }
        Ok(left)
    }

    fn term(&mut self) -> Result<usize, Mistake> {
        let token = self.take();
        match token.text {
            "(" => self.closed_by(")"),
            "true" | "True" => self.push(Node::Constant(1), ValueType::Boolean),
            "false" | "False" => self.push(Node::Constant(0), ValueType::Boolean),
            // The least integer can only be read together with its sign.
            "-" if is_number(self.peek().text) => {
                let number = format!("-{}", self.take().text);
                self.number(&number, token.offset)
            }
            "-" => self.prefixed(Unary::Negate, token),
            "!" => self.prefixed(Unary::Not, token),
            "~" => self.prefixed(Unary::Invert, token),
            "not" => Err(Mistake::at(token.offset, "add brackets around `not` and its operand")),
            text if is_number(text) => self.number(text, token.offset),
            text if !tokens::is_name(text) => Err(unexpected(token, "a value")),
            _ if self.peek().text == "(" => self.call(token),
            name => match self.variables.iter().position(|variable| variable.name == name) {
                Some(index) => self.push(Node::Variable(index), self.variables[index].kind),
                None => Err(Mistake::at(token.offset, format!("`{name}` is not in the domain"))),
            },
        }
    }

    fn number(&mut self, text: &str, offset: usize) -> Result<usize, Mistake> {
        self.push(Node::Constant(tokens::integer(text, offset)?), ValueType::Integer)
    }

    fn prefixed(&mut self, operator: Unary, sign: Token) -> Result<usize, Mistake> {
        let operand = self.nested(Self::term)?;
        self.unary(operator, operand, sign)
    }

    fn call(&mut self, name: Token) -> Result<usize, Mistake> {
        self.skip("(")?;
        let operator = match name.text {
            "min" => Binary::Min,
            "max" => Binary::Max,
            "abs" => {
                let operand = self.closed_by(")")?;
                return self.unary(Unary::Abs, operand, name);
            }
            other => {
                let cause = format!("`{other}` is not one of `min`, `max` and `abs`");
                return Err(Mistake::at(name.offset, cause));
            }
        };
        let left = self.closed_by(",")?;
        let right = self.closed_by(")")?;
        self.binary(operator, left, right, name)
    }

    fn closed_by(&mut self, sign: &str) -> Result<usize, Mistake> {
        let inner = self.nested(Self::choice)?;
        self.skip(sign)?;
        Ok(inner)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Mistake>) -> Result<T, Mistake> {
        if self.nesting == MAX_NESTING {
            return Err(Mistake::at(self.peek().offset, format!("nested more than {MAX_NESTING} deep")));
        }
        self.nesting += 1;
        let inner = read(self);
        self.nesting -= 1;
        inner
    }

    fn unary(&mut self, operator: Unary, operand: usize, sign: Token) -> Result<usize, Mistake> {
        self.require(operand, operator.kind(), sign)?;
        self.push(Node::Unary(operator, operand), operator.kind())
    }

    fn binary(&mut self, operator: Binary, left: usize, right: usize, sign: Token) -> Result<usize, Mistake> {
        let operands = self.shared_kind(left, right, sign)?;
        let kind = operator.gives(operands).ok_or_else(|| wrong_kind(sign, operands))?;
        self.push(Node::Binary(operator, left, right), kind)
    }

    fn require(&self, node: usize, kind: ValueType, sign: Token) -> Result<(), Mistake> {
        let found = self.nodes[node].1;
        if found == kind { Ok(()) } else { Err(wrong_kind(sign, found)) }
    }

    fn shared_kind(&self, left: usize, right: usize, sign: Token) -> Result<ValueType, Mistake> {
        if self.nodes[left].1 != self.nodes[right].1 {
            return Err(Mistake::at(sign.offset, format!("`{}` mixes an integer and a boolean", sign.text)));
        }
        Ok(self.nodes[left].1)
    }

    fn push(&mut self, node: Node, kind: ValueType) -> Result<usize, Mistake> {
        if self.nodes.len() == MAX_NODES {
            return Err(Mistake::at(
                self.peek().offset,
                format!("more than {MAX_NODES} values and operators"),
            ));
        }
        self.nodes.push((node, kind));
        Ok(self.nodes.len() - 1)
    }

    /// The next token. At the end of the input it is a token with no text.
    fn peek(&self) -> Token<'a> {
        self.tokens.first().copied().unwrap_or(Token { text: "", offset: self.end })
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.tokens = self.tokens.get(1..).unwrap_or_default();
        token
    }

    fn skip(&mut self, sign: &str) -> Result<(), Mistake> {
        let token = self.take();
        if token.text == sign { Ok(()) } else { Err(unexpected(token, &format!("`{sign}`"))) }
    }
}

fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn wrong_kind(sign: Token, found: ValueType) -> Mistake {
    Mistake::at(sign.offset, format!("`{}` does not take {found}", sign.text))
}

fn unexpected(token: Token, wanted: &str) -> Mistake {
    let found = if token.text.is_empty() { "the end".to_owned() } else { format!("`{}`", token.text) };
    Mistake::at(token.offset, format!("expected {wanted}, found {found}"))
}
