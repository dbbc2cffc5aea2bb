//! The expressions of `#if`.

use builtins::Scalar;

use super::Preprocessor;
use super::define::Binding;
use crate::diagnostic::Checked;
use crate::literal::{self, Literal, Precision};
use crate::operator::{BinaryOp, Infix};
use crate::symbol::{Symbol, sym};
use crate::token::{Token, TokenKind};
use crate::{fold, limits};

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl Value {
    fn truth(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

impl Preprocessor<'_> {
    /// Evaluates the rest of the directive's line.
    pub(super) fn evaluate_line(&mut self) -> Checked<u64> {
        let mut tokens = Vec::new();
        let mut fault = None;
        // The whole line is read even after a fault, so that no expansion is left half done.
        loop {
            let mut token = self.next_expanded()?;
            if token.symbol == sym::DEFINED {
                match self.defined_operand()? {
                    Some(name) => {
                        let symbol = if self.binding(name) == Binding::Undefined { sym::ZERO } else { sym::ONE };
                        token = Token { kind: TokenKind::Number, symbol, ..token };
                    }
                    None => fault = Some(token),
                }
            }
            self.charge(1, tokens.len(), token)?;
            tokens.push(token);
            if token.kind == TokenKind::End {
                break;
            }
        }
        if let Some(token) = fault {
            return Err(self.error(token, "'defined' must be followed by a macro name, alone or in brackets"));
        }
        self.evaluate(&tokens).map_err(|(token, message)| self.error(token, message))
    }

    fn defined_operand(&mut self) -> Checked<Option<Symbol>> {
        let bracketed = self.take_open_bracket()?;
        let name = self.next_unexpanded()?;
        let last = if bracketed && name.kind == TokenKind::Identifier { self.next_unexpanded()? } else { name };
        if name.kind == TokenKind::Identifier && (!bracketed || last.symbol == sym::R_PAREN) {
            return Ok(Some(name.symbol));
        }
        self.pending.push(last);
        Ok(None)
    }

    /// `tokens` are expanded already, and end with a [`TokenKind::End`].
    fn evaluate(&self, tokens: &[Token]) -> Evaluated<u64> {
        let mut evaluator = Evaluator { preprocessor: self, tokens, nesting: 0 };
        let value = evaluator.conditional(true)?;
        match evaluator.tokens[0] {
            token if token.kind == TokenKind::End => Ok(value.bits),
            token => Err((token, "expected an operator in preprocessor expression".into())),
        }
    }
}

type Evaluated<T> = Result<T, (Token, String)>;

/// In each method, `live` is false within an operand that `&&`, `||` or `?:` does not evaluate.
struct Evaluator<'a> {
    preprocessor: &'a Preprocessor<'a>,
    tokens: &'a [Token],
    nesting: u32,
}

impl Evaluator<'_> {
    fn take(&mut self) -> Token {
        let token = self.tokens[0];
        if token.kind != TokenKind::End {
            self.tokens = &self.tokens[1..];
        }
        token
    }

    fn expect(&mut self, symbol: Symbol) -> Evaluated<()> {
        let token = self.take();
        if token.symbol == symbol {
            return Ok(());
        }
        Err((token, format!("expected '{}' in preprocessor expression", self.preprocessor.symbols.text(symbol))))
    }

    fn nested(&mut self, rule: fn(&mut Self, bool) -> Evaluated<Value>, live: bool) -> Evaluated<Value> {
        if self.nesting == limits::NESTING {
            return Err((self.tokens[0], format!("expression is nested more than {} deep", limits::NESTING)));
        }
        self.nesting += 1;
        let value = rule(self, live);
        self.nesting -= 1;
        value
    }

    fn conditional(&mut self, live: bool) -> Evaluated<Value> {
        let condition = self.binary(0, live)?;
        if self.tokens[0].symbol != sym::QUESTION {
            return Ok(condition);
        }
        self.take();
        let holds = condition.bits != 0;
        let then = self.nested(Self::conditional, live && holds)?;
        self.expect(sym::COLON)?;
        let otherwise = self.nested(Self::conditional, live && !holds)?;
        Ok(Value {
            bits: if holds { then.bits } else { otherwise.bits },
            unsigned: then.unsigned || otherwise.unsigned,
        })
    }

    fn binary(&mut self, above: u8, live: bool) -> Evaluated<Value> {
        let mut left = self.unary(live)?;
        while let Some((infix, precedence)) = Infix::from_symbol(self.tokens[0].symbol)
            && precedence > above
        {
            let token = self.take();
            left = match infix {
                Infix::Logical(op) => {
                    let decided = (left.bits != 0) == op.deciding_value();
                    let right = self.binary(precedence, live && !decided)?;
                    Value::truth(if decided { op.deciding_value() } else { right.bits != 0 })
                }
                Infix::Binary(op) => {
                    let right = self.binary(precedence, live)?;
                    let unsigned = left.unsigned || right.unsigned && !op.is_shift();
                    let scalar = if unsigned { Scalar::ULong } else { Scalar::Long };
                    if live && right.bits == 0 && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
                        return Err((token, "division by zero in preprocessor expression".into()));
                    }
                    let bits = fold::binary(op, scalar, left.bits, right.bits).unwrap_or(0);
                    Value { bits, unsigned: unsigned && !op.is_comparison() }
                }
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Evaluated<Value> {
        let token = self.take();
        let spelling = self.preprocessor.symbols.bytes(token.symbol);
        match (token.kind, token.symbol) {
            (_, sym::PLUS) => self.nested(Self::unary, live),
            (_, sym::MINUS) => self.nested(Self::unary, live).map(|v| Value { bits: v.bits.wrapping_neg(), ..v }),
            (_, sym::TILDE) => self.nested(Self::unary, live).map(|v| Value { bits: !v.bits, ..v }),
            (_, sym::BANG) => self.nested(Self::unary, live).map(|v| Value::truth(v.bits == 0)),
            (_, sym::L_PAREN) => {
                let value = self.nested(Self::conditional, live)?;
                self.expect(sym::R_PAREN).map(|()| value)
            }
            (TokenKind::Identifier, _) if self.tokens[0].symbol == sym::L_PAREN => {
                Err((token, format!("function-like macro '{}' is not defined", String::from_utf8_lossy(spelling))))
            }
            (TokenKind::Identifier, name) => Ok(Value::truth(name == sym::TRUE)),
            (TokenKind::Character, _) => match literal::character(spelling) {
                Ok(value) => Ok(Value { bits: value as u64, unsigned: false }),
                Err(message) => Err((token, message)),
            },
            (TokenKind::Number, _) => match literal::number(spelling, Precision::Double) {
                Ok(Literal::Integer { value, unsigned, .. }) => {
                    Ok(Value { bits: value, unsigned: unsigned || value >> 63 != 0 })
                }
                Ok(Literal::Float { .. }) => Err((token, "floating constant in preprocessor expression".into())),
                Err(message) => Err((token, message)),
            },
            _ => Err((token, "expected a value in preprocessor expression".into())),
        }
    }
}
