//! Simplifications that follow from the ranges of integers.

use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::{BinaryOp, Builder, CastOp, Comparison, Op, Range, Scalar, Type, UnaryOp, Value};

pub(super) fn fold(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    if !b.ty(*args.first()?).is_int() {
        return None;
    }
    match (op, args) {
        (Op::Binary(op), &[left, right]) => binary(b, op, ty, left, right),
        (Op::Compare(comparison), &[left, right]) => compare(b, comparison, ty, left, right),
        (Op::Cast(op), &[operand]) => cast(b, op, ty, operand),
        (Op::Unary(UnaryOp::Abs), &[operand]) => b.range(operand).is_non_negative().then_some(operand),
        _ => None,
    }
}

fn binary(b: &mut Builder, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
    let (x, y) = (b.range(left), b.range(right));
    let both_non_negative = x.is_non_negative() && y.is_non_negative();
    let unsigned = match op {
        SMin | SMax if x.max <= y.min => return Some(if op == SMin { left } else { right }),
        SMin | SMax if y.max <= x.min => return Some(if op == SMin { right } else { left }),
        UMin | UMax if both_non_negative => return Some(b.binary(if op == UMin { SMin } else { SMax }, left, right)),
        UDiv | URem if both_non_negative && x.max < y.min => return Some(if op == URem { left } else { b.int(ty, 0) }),
        LShr if both_non_negative && y.max < ty.scalar.bits().into() && x.max >> y.min == 0 => {
            return Some(b.int(ty, 0));
        }
        And if x.is_non_negative() && y.min == y.max && x.possible_bits() & !y.min == 0 => return Some(left),
        And if y.min == y.max && y.min >= 0 && y.min.checked_shr(b.low_zeros(left)).is_none_or(|rest| rest == 0) => {
            return Some(b.int(ty, 0));
        }
        // Narrow divisions are several times as fast.
        UDiv | URem if ty.scalar == Scalar::I64 && x.union(y).is_within(0, i32::MAX.into()) => {
            let [left, right] = [left, right].map(|value| b.resize_int(value, Scalar::I32, true));
            let narrow = b.binary(op, left, right);
            return Some(b.resize_int(narrow, Scalar::I64, true));
        }
        SDiv if both_non_negative => UDiv,
        SRem if both_non_negative => URem,
        AShr if x.is_non_negative() => LShr,
        _ => return None,
    };
    Some(b.binary(unsigned, left, right))
}

fn compare(b: &mut Builder, comparison: Comparison, ty: Type, left: Value, right: Value) -> Option<Value> {
    let (mut x, mut y) = (b.range(left), b.range(right));
    let scalar = b.ty(left).scalar;
    if matches!(comparison, ULt | ULe) {
        if x.union(y).is_non_negative() {
            return Some(b.compare(if comparison == ULt { SLt } else { SLe }, left, right));
        }
    } else {
        let [(left_base, left_offset), (right_base, right_offset)] = [left, right].map(|side| b.exact_offset(side));
        if left_base == right_base {
            (x, y) = (Range { min: left_offset, max: left_offset }, Range { min: right_offset, max: right_offset });
        }
        let truth = match comparison {
            _ if x.max < y.min => Some(comparison != Eq),
            _ if y.max < x.min => Some(comparison == Ne),
            SLe if x.max == y.min => Some(true),
            SLt if y.max == x.min => Some(false),
            _ => None,
        };
        if let Some(truth) = truth {
            return Some(b.bits(ty, truth.into()));
        }
    }
    // Sign extension keeps both the signed and the unsigned order.
    let is_extension = |value| matches!(b.op(value), Op::Cast(CastOp::SExt | CastOp::ZExt));
    (scalar == Scalar::I64
        && (is_extension(left) || is_extension(right))
        && b.range(left).union(b.range(right)).fits(Scalar::I32))
    .then(|| {
        let [left, right] = [left, right].map(|value| b.resize_int(value, Scalar::I32, true));
        b.compare(comparison, left, right)
    })
}

fn cast(b: &mut Builder, op: CastOp, to: Type, operand: Value) -> Option<Value> {
    let (from, range) = (b.ty(operand).scalar, b.range(operand));
    match op {
        CastOp::UToF if range.is_non_negative() => Some(b.cast(CastOp::SToF, to, operand)),
        CastOp::SToF if from == Scalar::I64 && range.fits(Scalar::I32) => {
            let narrow = b.resize_int(operand, Scalar::I32, true);
            Some(b.cast(op, to, narrow))
        }
        CastOp::ZExt if from == Scalar::I32 && range.is_non_negative() => Some(b.cast(CastOp::SExt, to, operand)),
        CastOp::SExt if from == Scalar::I32 => {
            if b.op(operand) == Op::Cast(CastOp::Trunc) && b.range(b.args(operand)[0]).fits(from) {
                return Some(b.args(operand)[0]);
            }
            let (base, offset) = b.exact_offset(operand);
            (offset != 0).then(|| {
                let wide = b.cast(op, to, base);
                b.binary_imm(Add, wide, offset)
            })
        }
        _ => None,
    }
}

impl crate::Function {
    /// An integer as another one plus a constant, where the sum cannot overflow.
    pub fn exact_offset(&self, value: Value) -> (Value, i64) {
        let cannot_overflow = |&(base, offset): &_| self.range(base).offset(offset, self.ty(value).scalar).is_some();
        self.as_binary_imm(Add, value).filter(cannot_overflow).unwrap_or((value, 0))
    }
}
