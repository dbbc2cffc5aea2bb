//! The operators of expressions, shared by `#if` and the language proper.

use crate::symbol::{Symbol, sym};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    pub fn needs_integers(self) -> bool {
        self.is_shift() || matches!(self, Self::Rem | Self::And | Self::Or | Self::Xor)
    }

    /// The operation of a compound assignment such as `+=`.
    pub fn from_assignment(symbol: Symbol) -> Option<Self> {
        Some(match symbol {
            sym::PLUS_EQ => Self::Add,
            sym::MINUS_EQ => Self::Sub,
            sym::STAR_EQ => Self::Mul,
            sym::SLASH_EQ => Self::Div,
            sym::PERCENT_EQ => Self::Rem,
            sym::AMP_EQ => Self::And,
            sym::PIPE_EQ => Self::Or,
            sym::CARET_EQ => Self::Xor,
            sym::SHL_EQ => Self::Shl,
            sym::SHR_EQ => Self::Shr,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LogicalOp {
    And,
    Or,
}

impl LogicalOp {
    /// The truth of the left operand that is also the result, so that the right one is not evaluated.
    pub fn deciding_value(self) -> bool {
        self == Self::Or
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Negate,
    Complement,
}

#[derive(Clone, Copy)]
pub(crate) enum Infix {
    Binary(BinaryOp),
    Logical(LogicalOp),
}

impl Infix {
    /// The operator and its precedence, which is at least 1 and higher where it binds tighter.
    pub fn from_symbol(symbol: Symbol) -> Option<(Self, u8)> {
        let (op, precedence) = match symbol {
            sym::PIPE_PIPE => return Some((Self::Logical(LogicalOp::Or), 1)),
            sym::AMP_AMP => return Some((Self::Logical(LogicalOp::And), 2)),
            sym::PIPE => (BinaryOp::Or, 3),
            sym::CARET => (BinaryOp::Xor, 4),
            sym::AMP => (BinaryOp::And, 5),
            sym::EQ_EQ => (BinaryOp::Eq, 6),
            sym::NE => (BinaryOp::Ne, 6),
            sym::LT => (BinaryOp::Lt, 7),
            sym::LE => (BinaryOp::Le, 7),
            sym::GT => (BinaryOp::Gt, 7),
            sym::GE => (BinaryOp::Ge, 7),
            sym::SHL => (BinaryOp::Shl, 8),
            sym::SHR => (BinaryOp::Shr, 8),
            sym::PLUS => (BinaryOp::Add, 9),
            sym::MINUS => (BinaryOp::Sub, 9),
            sym::STAR => (BinaryOp::Mul, 10),
            sym::SLASH => (BinaryOp::Div, 10),
            sym::PERCENT => (BinaryOp::Rem, 10),
            _ => return None,
        };
        Some((Self::Binary(op), precedence))
    }
}
