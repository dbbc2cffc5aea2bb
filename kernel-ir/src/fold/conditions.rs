//! Comparisons, selections and logic.

use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::{BinaryOp, Builder, CastOp, Comparison, Op, Type, UnaryOp, Value};

pub(super) fn logic(b: &mut Builder, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    if op == Xor && b.constant(right) == Some(1) {
        let Op::Compare(comparison) = b.op(left) else { return None };
        let (x, y) = (b.args(left)[0], b.args(left)[1]);
        return Some(b.compare(comparison.swapped_inverse()?, y, x));
    }
    let is_inverse = |x, y| b.as_binary_imm(Xor, x) == Some((y, -1));
    (is_inverse(left, right) || is_inverse(right, left)).then(|| b.bits(b.ty(left), (op != And).into()))
}

pub(super) fn compare(b: &mut Builder, comparison: Comparison, ty: Type, left: Value, right: Value) -> Option<Value> {
    if comparison.is_float() {
        return None;
    }
    if left == right {
        return Some(b.bits(ty, matches!(comparison, Eq | SLe | ULe).into()));
    }
    if matches!(comparison, Eq | Ne) && b.is_constant(left) {
        return Some(b.compare(comparison, right, left));
    }
    match (comparison, b.constant(left), b.constant(right)) {
        (ULt, _, Some(0)) => return Some(b.bits(ty, 0)),
        (ULe, Some(0), _) => return Some(b.bits(ty, 1)),
        (Eq | Ne, _, Some(bits)) => {
            if let Some((x, offset)) = b.as_binary_imm(Add, left) {
                return Some(b.compare_imm(comparison, x, (bits as i64).wrapping_sub(offset)));
            }
        }
        _ => {}
    }
    of_two_constants(b, comparison, left, right)
}

/// A condition, and the constants that `value` is when it is true and false.
fn as_choice(b: &mut Builder, value: Value) -> Option<(Value, [Value; 2])> {
    let ty = b.ty(value);
    match (b.op(value), b.args(value)) {
        (Op::Select, &[condition, x, y]) if b.is_constant(x) && b.is_constant(y) => Some((condition, [x, y])),
        (Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)), &[condition]) if b.ty(condition).is_bool() => {
            Some((condition, [b.int(ty, if cast == CastOp::ZExt { 1 } else { -1 }), b.int(ty, 0)]))
        }
        _ => None,
    }
}

/// Comparing one of two constants with a third is a function of the choice between them.
fn of_two_constants(b: &mut Builder, comparison: Comparison, left: Value, right: Value) -> Option<Value> {
    let (condition, [x, y]) = if b.is_constant(right) {
        let (condition, choices) = as_choice(b, left)?;
        (condition, choices.map(|choice| b.compare(comparison, choice, right)))
    } else if b.is_constant(left) {
        let (condition, choices) = as_choice(b, right)?;
        (condition, choices.map(|choice| b.compare(comparison, left, choice)))
    } else {
        return None;
    };
    Some(b.select(condition, x, y))
}

pub(super) fn select(b: &mut Builder, ty: Type, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    if if_true == if_false || b.constant(condition) == Some(1) || b.op(if_false) == Op::Undef {
        return Some(if_true);
    }
    if b.constant(condition) == Some(0) || b.op(if_true) == Op::Undef || b.op(condition) == Op::Undef {
        return Some(if_false);
    }
    if let Some((inverse, -1)) = b.as_binary_imm(Xor, condition) {
        return Some(b.select(inverse, if_false, if_true));
    }
    let same_choice = |value| (b.op(value) == Op::Select && b.args(value)[0] == condition).then(|| b.args(value));
    match (same_choice(if_true), same_choice(if_false)) {
        (Some(&[_, inner, _]), _) => return Some(b.select(condition, inner, if_false)),
        (_, Some(&[_, _, inner])) => return Some(b.select(condition, if_true, inner)),
        _ => {}
    }
    if b.op(condition) == Op::Splat {
        return Some(b.select(b.args(condition)[0], if_true, if_false));
    }
    if b.ty(condition).lanes != ty.lanes {
        return None;
    }
    if ty.is_bool() {
        return select_bool(b, condition, if_true, if_false);
    }
    if !ty.is_int() {
        return None;
    }
    match (b.signed_constant(if_true), b.signed_constant(if_false)) {
        (Some(unit @ (1 | -1)), Some(0)) => Some(b.resize_int(condition, ty.scalar, unit < 0)),
        (Some(0), Some(unit @ (1 | -1))) => {
            let inverse = b.not(condition);
            Some(b.resize_int(inverse, ty.scalar, unit < 0))
        }
        _ => min_max(b, condition, if_true, if_false),
    }
}

fn select_bool(b: &mut Builder, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    match (b.constant(if_true), b.constant(if_false)) {
        (Some(1), _) => Some(b.or(condition, if_false)),
        (_, Some(0)) => Some(b.and(condition, if_true)),
        (Some(_), _) => {
            let inverse = b.not(condition);
            Some(b.and(inverse, if_false))
        }
        (_, Some(_)) => {
            let inverse = b.not(condition);
            Some(b.or(inverse, if_true))
        }
        _ => None,
    }
}

fn min_max(b: &mut Builder, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    let (Op::Compare(comparison @ (SLt | SLe | ULt | ULe)), &[low, high]) = (b.op(condition), b.args(condition)) else {
        return None;
    };
    let (min, max) = if comparison.is_signed() { (SMin, SMax) } else { (UMin, UMax) };
    let negates = |negated, x| b.as_binary(Sub, negated).is_some_and(|(zero, y)| y == x && b.constant(zero) == Some(0));
    if (if_true, if_false) == (low, high) {
        Some(b.binary(min, low, high))
    } else if (if_true, if_false) == (high, low) {
        Some(b.binary(max, low, high))
    } else if comparison.is_signed() && b.constant(high) == Some(0) && if_false == low && negates(if_true, low) {
        Some(b.unary(UnaryOp::Abs, low))
    } else if comparison.is_signed() && b.constant(low) == Some(0) && if_true == high && negates(if_false, high) {
        Some(b.unary(UnaryOp::Abs, high))
    } else {
        None
    }
}
