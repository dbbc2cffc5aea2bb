//! Arithmetic on scalar constants.
//!
//! A constant is 64 bits: an integer extended by its own signedness, or a float of any precision as an `f64`.
//! Where C leaves a result undefined there is none here, so that the IR alone decides what such an operation gives.

use std::cmp::Ordering;

use builtins::Scalar;

use crate::literal::Precision;
use crate::operator::{BinaryOp, UnaryOp};

/// Cuts an integer down to the type.
pub(crate) fn wrap(scalar: Scalar, bits: u64) -> u64 {
    let unused = 64 - scalar.bits();
    if scalar.is_signed_integer() { ((bits << unused) as i64 >> unused) as u64 } else { bits << unused >> unused }
}

/// The mathematical value of an integer.
pub(crate) fn integer(scalar: Scalar, bits: u64) -> i128 {
    if scalar.is_signed_integer() { (bits as i64).into() } else { bits.into() }
}

/// The first of `choices` that holds both values, or `ulong`.
pub(crate) fn narrowest(choices: impl IntoIterator<Item = Scalar>, least: i128, greatest: i128) -> Scalar {
    let holds = |scalar, value: i128| integer(scalar, wrap(scalar, value as u64)) == value;
    choices.into_iter().find(|&scalar| holds(scalar, least) && holds(scalar, greatest)).unwrap_or(Scalar::ULong)
}

pub(crate) fn float(scalar: Scalar, value: f64) -> u64 {
    let precision = match scalar {
        Scalar::Half => Precision::Half,
        Scalar::Float => Precision::Single,
        _ => Precision::Double,
    };
    precision.round(value).to_bits()
}

pub(crate) fn is_true(scalar: Scalar, bits: u64) -> bool {
    if scalar.is_float() { f64::from_bits(bits) != 0.0 } else { bits != 0 }
}

pub(crate) fn convert(from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    Some(match (from.is_float(), to.is_float()) {
        _ if to == Scalar::Bool => is_true(from, bits).into(),
        (false, false) => wrap(to, bits),
        (false, true) if to == Scalar::Float => f64::from(integer(from, bits) as f32).to_bits(),
        (false, true) => float(to, integer(from, bits) as f64),
        (true, true) => float(to, f64::from_bits(bits)),
        (true, false) => {
            let whole = Some(f64::from_bits(bits)).filter(|value| !value.is_nan())? as i128;
            Some(wrap(to, whole as u64)).filter(|&result| integer(to, result) == whole)?
        }
    })
}

pub(crate) fn unary(op: UnaryOp, scalar: Scalar, bits: u64) -> u64 {
    match op {
        UnaryOp::Negate if scalar.is_float() => bits ^ 1 << 63,
        UnaryOp::Negate => wrap(scalar, bits.wrapping_neg()),
        UnaryOp::Complement => wrap(scalar, !bits),
    }
}

/// Both operands have the type `scalar`. A comparison gives 0 or 1.
pub(crate) fn binary(op: BinaryOp, scalar: Scalar, left: u64, right: u64) -> Option<u64> {
    if scalar.is_float() {
        let (left, right) = (f64::from_bits(left), f64::from_bits(right));
        // A double has over twice the digits of the narrower types, so rounding twice does no harm.
        let result = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => left * right,
            BinaryOp::Div => left / right,
            _ => return compare(op, left.partial_cmp(&right)),
        };
        return Some(float(scalar, result));
    }
    let (left, right) = (integer(scalar, left), integer(scalar, right));
    let count = right as u32 & (scalar.bits() - 1);
    let result = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div => left.checked_div(right)?,
        BinaryOp::Rem => left.checked_rem(right)?,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left << count,
        BinaryOp::Shr => left >> count,
        _ => return compare(op, Some(left.cmp(&right))),
    };
    Some(wrap(scalar, result as u64))
}

fn compare(op: BinaryOp, order: Option<Ordering>) -> Option<u64> {
    let holds = match op {
        BinaryOp::Eq => order.is_some_and(Ordering::is_eq),
        BinaryOp::Ne => order.is_none_or(Ordering::is_ne),
        BinaryOp::Lt => order.is_some_and(Ordering::is_lt),
        BinaryOp::Le => order.is_some_and(Ordering::is_le),
        BinaryOp::Gt => order.is_some_and(Ordering::is_gt),
        BinaryOp::Ge => order.is_some_and(Ordering::is_ge),
        _ => return None,
    };
    Some(holds.into())
}

/// The constant as memory holds it, in the low bits.
pub(crate) fn to_memory(scalar: Scalar, bits: u64) -> u64 {
    match scalar {
        Scalar::Half => half::f16::from_f64(f64::from_bits(bits)).to_bits().into(),
        Scalar::Float => (f64::from_bits(bits) as f32).to_bits().into(),
        _ => bits,
    }
}

pub(crate) fn from_memory(scalar: Scalar, raw: u64) -> u64 {
    match scalar {
        Scalar::Half => half::f16::from_bits(raw as u16).to_f64().to_bits(),
        Scalar::Float => f64::from(f32::from_bits(raw as u32)).to_bits(),
        _ => wrap(scalar, raw),
    }
}
