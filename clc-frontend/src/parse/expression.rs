//! Expressions.

use builtins::Scalar;
use smallvec::SmallVec;

use super::Parser;
use crate::diagnostic::Checked;
use crate::literal::{self, Literal, Precision};
use crate::operator::{BinaryOp, Infix, UnaryOp};
use crate::symbol::sym;
use crate::token::{Pos, TokenKind};
use crate::tree::ExprId;
use crate::types::Type;
use crate::{fold, gnu};

type Arguments = SmallVec<[ExprId; 8]>;

impl Parser<'_> {
    /// expression: assignment ("," assignment)*
    pub(super) fn expression(&mut self) -> Checked<ExprId> {
        let mut left = self.assignment()?;
        while self.next == sym::COMMA {
            let (pos, right) = (self.advance(), self.assignment()?);
            left = self.check.comma(left, right, pos)?;
        }
        Ok(left)
    }

    /// `what` names the expression in a message.
    pub(super) fn integer_constant(&mut self, what: &str) -> Checked<i128> {
        let expr = self.conditional()?;
        self.check.integer_constant(expr, what)
    }

    /// constant ("..." constant)?
    pub(super) fn constant_range(&mut self, what: &str) -> Checked<(i128, i128)> {
        let first = self.integer_constant(what)?;
        Ok((first, if self.take(sym::ELLIPSIS) { self.integer_constant(what)? } else { first }))
    }

    /// The value of an assignment expression.
    pub(super) fn operand(&mut self) -> Checked<ExprId> {
        let expr = self.assignment()?;
        self.check.value(expr)
    }

    /// assignment: conditional (assignment-operator assignment)?
    pub(super) fn assignment(&mut self) -> Checked<ExprId> {
        let target = self.conditional()?;
        let op = BinaryOp::from_assignment(self.next);
        if op.is_none() && self.next != sym::EQ {
            return Ok(target);
        }
        let (pos, value) = (self.advance(), self.nested(Self::assignment)?);
        match op {
            Some(op) => self.check.update(op, target, value, false, pos),
            None => self.check.assign(target, value, pos),
        }
    }

    /// conditional: (binary "?" expression? ":")* binary
    fn conditional(&mut self) -> Checked<ExprId> {
        let mut last = self.binary(0)?;
        let mut arms = Vec::new();
        while self.next == sym::QUESTION {
            let pos = self.advance();
            let (condition, then) = if self.next == sym::COLON {
                self.check.evaluated_once(last)?
            } else {
                (last, self.nested(Self::expression)?)
            };
            arms.push((condition, then, pos));
            self.close(sym::COLON, pos)?;
            last = self.binary(0)?;
        }
        arms.into_iter()
            .rev()
            .try_fold(last, |otherwise, (condition, then, pos)| self.check.conditional(condition, then, otherwise, pos))
    }

    /// Operands joined by operators that bind tighter than `above`.
    fn binary(&mut self, above: u8) -> Checked<ExprId> {
        let mut left = self.unary()?;
        while let Some((infix, precedence)) = Infix::from_symbol(self.next)
            && precedence > above
        {
            let (pos, right) = (self.advance(), self.nested(|parser| parser.binary(precedence))?);
            left = match infix {
                Infix::Binary(op) => self.check.binary(op, left, right, pos)?,
                Infix::Logical(op) => self.check.logical(op, left, right, pos)?,
            };
        }
        Ok(left)
    }

    /// unary: prefix-operator unary | "(" type ")" unary | "sizeof" ... | primary postfix*
    fn unary(&mut self) -> Checked<ExprId> {
        use sym::*;
        let next = self.next;
        match next {
            PLUS | MINUS | TILDE | BANG | STAR | AMP | PLUS_PLUS | MINUS_MINUS | EXTENSION => {
                self.nested(Self::prefixed)
            }
            SIZEOF | ALIGNOF | VEC_STEP => self.nested(Self::type_query),
            L_PAREN if self.starts_type(1) => self.nested(Self::cast),
            _ => {
                let primary = self.primary()?;
                self.postfix(primary)
            }
        }
    }

    fn prefixed(&mut self) -> Checked<ExprId> {
        let (operator, pos, operand) = (self.next, self.advance(), self.unary()?);
        match operator {
            sym::PLUS => self.check.unary(None, operand, pos),
            sym::MINUS => self.check.unary(Some(UnaryOp::Negate), operand, pos),
            sym::TILDE => self.check.unary(Some(UnaryOp::Complement), operand, pos),
            sym::BANG => self.check.not(operand, pos),
            sym::STAR => self.check.deref(operand, pos),
            sym::AMP => self.check.address_of(operand, pos),
            sym::EXTENSION => Ok(operand),
            _ => self.step_by_one(operand, operator == sym::PLUS_PLUS, false, pos),
        }
    }

    fn step_by_one(&mut self, target: ExprId, up: bool, gives_old: bool, pos: Pos) -> Checked<ExprId> {
        let one = self.check.constant(1, Type::INT, pos);
        self.check.update(if up { BinaryOp::Add } else { BinaryOp::Sub }, target, one, gives_old, pos)
    }

    /// ("sizeof" | "_Alignof" | "vec_step") ("(" type ")" | unary)
    fn type_query(&mut self) -> Checked<ExprId> {
        let (query, pos) = (self.next, self.advance());
        let (ty, declared_align) = if self.next == sym::L_PAREN && self.starts_type(1) {
            let (open, ty) = self.bracketed_type()?;
            (
                if self.next == sym::L_BRACE {
                    self.compound_literal(ty, open).map(|literal| self.check.ty(literal))?
                } else {
                    ty
                },
                None,
            )
        } else {
            let operand = self.unary()?;
            self.check.count_as_read(operand);
            (self.check.ty(operand), self.check.declared_align(operand))
        };
        let types = self.check.types();
        let (value, result) = match (query, types.number(ty)) {
            (sym::VEC_STEP, Some(number)) => (number.lanes.next_power_of_two().into(), Type::INT),
            (sym::VEC_STEP, None) => {
                return self
                    .check
                    .fail(pos, format!("'vec_step' needs a scalar or vector, not {}", self.check.show(ty)));
            }
            _ if types.is_void(ty) => (1, Type::SIZE),
            (sym::ALIGNOF, _) => (declared_align.unwrap_or(types.align(ty)).into(), Type::SIZE),
            _ => (self.check.complete_size(ty, pos, "the operand of 'sizeof'")?, Type::SIZE),
        };
        Ok(self.check.constant(value, result, pos))
    }

    fn bracketed_type(&mut self) -> Checked<(Pos, Type)> {
        let (open, ty) = (self.advance(), self.type_name()?);
        self.close(sym::R_PAREN, open).map(|_| (open, ty))
    }

    /// A cast, a compound literal or a vector literal.
    fn cast(&mut self) -> Checked<ExprId> {
        let (pos, ty) = self.bracketed_type()?;
        if self.next == sym::L_BRACE {
            return self.compound_literal(ty, pos);
        }
        let opens_list = self.next == sym::L_PAREN && self.peek(1) != sym::L_BRACE && !self.starts_type(1);
        let Some(vector) = self.check.types().vector(ty).filter(|_| opens_list) else {
            let operand = self.unary()?;
            return self.check.cast(operand, ty, pos);
        };
        let literal = match *self.arguments()? {
            [only] if self.check.types().number(self.check.ty(only)).is_some() => self.check.cast(only, ty, pos)?,
            // `(float4)(p)[i]`: the brackets belong to the operand.
            [only] => return self.postfix(only).and_then(|operand| self.check.cast(operand, ty, pos)),
            ref parts => self.check.vector_literal(ty, vector, parts, pos)?,
        };
        self.postfix(literal)
    }

    fn compound_literal(&mut self, ty: Type, pos: Pos) -> Checked<ExprId> {
        let (ty, entries) = self.initialiser(ty)?;
        let literal = self.check.compound_literal(ty, entries, pos)?;
        self.postfix(literal)
    }

    /// "(" assignment,* ")"
    fn arguments(&mut self) -> Checked<Arguments> {
        let open = self.advance();
        let mut arguments = Arguments::new();
        let mut more = self.next != sym::R_PAREN;
        while more {
            arguments.push(self.nested(Self::assignment)?);
            more = self.take(sym::COMMA);
        }
        self.close(sym::R_PAREN, open).map(|_| arguments)
    }

    fn postfix(&mut self, mut operand: ExprId) -> Checked<ExprId> {
        loop {
            operand = match self.next {
                sym::L_BRACKET => {
                    let (open, index) = (self.advance(), self.nested(Self::expression)?);
                    self.close(sym::R_BRACKET, open)?;
                    self.check.subscript(operand, index, open)?
                }
                sym::L_PAREN => {
                    let arguments = self.arguments()?;
                    self.check.call(operand, &arguments)?
                }
                operator @ (sym::DOT | sym::ARROW) => {
                    self.advance();
                    let name = self.name()?;
                    if operator == sym::DOT {
                        self.check.member(operand, name)?
                    } else {
                        self.check.arrow(operand, name)?
                    }
                }
                operator @ (sym::PLUS_PLUS | sym::MINUS_MINUS) => {
                    let pos = self.advance();
                    self.step_by_one(operand, operator == sym::PLUS_PLUS, true, pos)?
                }
                _ => return Ok(operand),
            };
        }
    }

    fn primary(&mut self) -> Checked<ExprId> {
        let (pos, spelling) = (self.pos(), self.input.symbols.bytes(self.next));
        match (self.token_kind(), self.next) {
            (TokenKind::Number, _) => self.number(),
            (TokenKind::Character, _) => {
                let value = literal::character(spelling).map_err(|message| self.check.error(pos, message))?;
                self.advance();
                Ok(self.check.constant(value as u64, Type::INT, pos))
            }
            (TokenKind::String, _) => {
                let bytes = self.string_literal()?;
                self.check.string(bytes, pos)
            }
            (_, word @ (sym::TRUE | sym::FALSE)) => {
                self.advance();
                Ok(self.check.constant((word == sym::TRUE).into(), Type::BOOL, pos))
            }
            (_, sym::L_PAREN) => self.nested(Self::bracketed_expression),
            (_, sym::GENERIC_SELECTION) => self.nested(Self::generic_selection),
            (_, sym::CARET) => self.check.fail(pos, "blocks need device-side enqueue, which is not supported"),
            _ if spelling.starts_with(b"__")
                && let Some(special) = gnu::special(&self.check.text(self.next)) =>
            {
                self.nested(|parser| parser.special_builtin(special))
            }
            _ => match self.take_name() {
                Some(name) => self.check.identifier(name, self.next == sym::L_PAREN),
                None => Err(self.expected("an expression")),
            },
        }
    }

    /// "(" expression ")" | "(" block ")"
    fn bracketed_expression(&mut self) -> Checked<ExprId> {
        let open = self.advance();
        let inner = if self.next == sym::L_BRACE {
            let outer = self.check.begin_statement_expr(open)?;
            let (body, end) = self.scoped(Self::block_body);
            self.check.end_statement_expr(body, end, outer)?
        } else {
            self.expression()?
        };
        self.close(sym::R_PAREN, open).map(|_| inner)
    }

    fn number(&mut self) -> Checked<ExprId> {
        let unsuffixed =
            if self.check.options.single_precision_constant { Precision::Single } else { Precision::Double };
        let (parsed, pos) = (literal::number(self.input.symbols.bytes(self.next), unsuffixed), self.advance());
        let (bits, scalar) = match parsed.map_err(|message| self.check.error(pos, message))? {
            Literal::Float { value, precision } => {
                let scalar = [Scalar::Half, Scalar::Float, Scalar::Double][precision as usize];
                if value.is_infinite() {
                    self.check.warning(
                        "literal-range",
                        pos,
                        format!("floating-point constant is too large for type '{}'", scalar.name()),
                    );
                }
                (value.to_bits(), scalar)
            }
            Literal::Integer { value, unsigned, long, decimal } => {
                let choices = [
                    (Scalar::Int, !unsigned && !long),
                    (Scalar::UInt, !long && (unsigned || !decimal)),
                    (Scalar::Long, !unsigned),
                ];
                let allowed = choices.into_iter().filter_map(|(scalar, is_allowed)| is_allowed.then_some(scalar));
                (value, fold::narrowest(allowed, value.into(), value.into()))
            }
        };
        Ok(self.check.constant(bits, Type::scalar(scalar), pos))
    }

    /// One or more string tokens, joined.
    pub(super) fn string_literal(&mut self) -> Checked<Vec<u8>> {
        if self.token_kind() != TokenKind::String {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while self.token_kind() == TokenKind::String {
            let (piece, pos) = (literal::string(self.input.symbols.bytes(self.next)), self.advance());
            bytes.extend(piece.map_err(|message| self.check.error(pos, message))?);
            if bytes.len() > crate::limits::TOKENS {
                return self.check.fail(pos, format!("a string is longer than {} bytes", crate::limits::TOKENS));
            }
        }
        Ok(bytes)
    }
}
