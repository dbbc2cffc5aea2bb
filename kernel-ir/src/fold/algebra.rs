//! Algebraic identities, and the canonical form of arithmetic: constants go right and outward, so that addresses
//! which differ by a constant share everything else.

use super::{float_bits, float_value};
use crate::BinaryOp::*;
use crate::{BinaryOp, Builder, CastOp, Op, Scalar, Type, UnaryOp, Value};

/// Operations that give back an operand or a constant.
pub(super) fn identity(b: &mut Builder, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
    if op.is_commutative() && b.is_constant(left) && !b.is_constant(right) {
        return Some(b.binary(op, right, left));
    }
    if left == right {
        match op {
            And | Or | SMin | SMax | UMin | UMax => return Some(left),
            Sub | Xor => return Some(b.int(ty, 0)),
            _ => {}
        }
    }
    let bits = b.constant(right)?;
    let is_ones = bits == ty.scalar.ones();
    match op {
        _ if op.is_shift() && bits % u64::from(ty.scalar.bits()) == 0 => Some(left),
        Add | Sub | Or | Xor | UMax | FSub if bits == 0 => Some(left),
        Mul | And | UMin if bits == 0 => Some(right),
        Mul | SDiv | UDiv if bits == 1 => Some(left),
        SDiv | UDiv if bits == 0 => Some(left),
        SRem | URem if bits <= 1 => Some(b.int(ty, 0)),
        And | UMin if is_ones => Some(left),
        Or | UMax if is_ones => Some(right),
        FAdd if bits == ty.scalar.sign_bit() => Some(left),
        FMul | FDiv if bits == float_bits(ty.scalar, 1.0) => Some(left),
        _ => None,
    }
}

pub(super) fn binary(b: &mut Builder, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
    if op.is_float() {
        return float_binary(b, op, ty, left, right);
    }
    if ty.is_bool()
        && let Some(simpler) = super::conditions::logic(b, op, left, right)
    {
        return Some(simpler);
    }
    match b.signed_constant(right) {
        Some(constant) => with_constant(b, op, ty, left, constant),
        None => without_constant(b, op, ty, left, right),
    }
}

/// Whether a constant could be the distance between two indexes. Moving the constants of a hash outward would only
/// add each of them several times.
fn is_offset(constant: i64) -> bool {
    constant.unsigned_abs() < 1 << 26
}

fn with_constant(b: &mut Builder, op: BinaryOp, ty: Type, left: Value, constant: i64) -> Option<Value> {
    let (width, unsigned) = (i64::from(ty.scalar.bits()), constant as u64 & ty.scalar.ones());
    let log2 = unsigned.is_power_of_two().then(|| i64::from(unsigned.trailing_zeros()));
    match (op, log2) {
        _ if op.is_shift() && !(0..width).contains(&constant) => {
            return Some(b.binary_imm(op, left, constant & (width - 1)));
        }
        (Sub, _) => return Some(b.binary_imm(Add, left, constant.wrapping_neg())),
        (Mul, Some(log2)) => return Some(b.binary_imm(Shl, left, log2)),
        (Mul | SDiv, _) if constant == -1 => return Some(b.neg(left)),
        (SRem, _) if constant == -1 => return Some(b.int(ty, 0)),
        (UDiv, Some(log2)) => return Some(b.binary_imm(LShr, left, log2)),
        (URem, Some(_)) => return Some(b.binary_imm(And, left, constant.wrapping_sub(1))),
        // LLVM writes a sum with no carry, and the extension of a low half, as operations on bits.
        (Or, _) if constant > 0 && constant.ilog2() < trailing_zeros(b, left, LOW_BITS_DEPTH) => {
            return Some(b.binary_imm(Add, left, constant));
        }
        (And, _) if ty == Type::I64 && constant == u32::MAX.into() => {
            let low = b.resize_int(left, Scalar::I32, false);
            return Some(b.resize_int(low, Scalar::I64, false));
        }
        (AShr, _) if ty == Type::I64 && constant <= 32 && trailing_zeros(b, left, LOW_BITS_DEPTH) >= 32 => {
            let high = high_half(b, left)?;
            let extended = b.resize_int(high, Scalar::I64, true);
            return Some(b.binary_imm(Shl, extended, 32 - constant));
        }
        _ => {}
    }
    let Op::Binary(inner) = b.op(left) else { return None };
    let (x, first) = b.as_binary_imm(inner, left)?;
    let combined = |b: &mut Builder, op| {
        let first = b.int(ty, first);
        b.binary_imm(op, first, constant)
    };
    match (inner, op) {
        _ if inner == op && (matches!(op, Add | Mul) || op.is_bitwise() || op.is_min_max()) => {
            let constant = combined(b, op);
            Some(b.binary(op, x, constant))
        }
        (Add, Mul | Shl) if is_offset(first) => {
            let (scaled, offset) = (b.binary_imm(op, x, constant), combined(b, op));
            Some(b.add(scaled, offset))
        }
        (Mul, Shl) => Some(b.binary_imm(Mul, x, first.wrapping_shl(constant as u32))),
        (Shl, Mul) => Some(b.binary_imm(Mul, x, constant.wrapping_shl(first as u32))),
        (Shl, Shl) | (LShr, LShr) if first + constant >= width => Some(b.int(ty, 0)),
        (Shl, Shl) | (LShr, LShr) | (AShr, AShr) => Some(b.binary_imm(op, x, (first + constant).min(width - 1))),
        (Shl, And) if (ty.scalar.ones() << first) & ty.scalar.ones() & !unsigned == 0 => Some(left),
        _ => None,
    }
}

/// How many operations back the low bits of a value are followed.
const LOW_BITS_DEPTH: u32 = 4;

/// How many of the lowest bits are sure to be clear.
fn trailing_zeros(b: &Builder, value: Value, depth: u32) -> u32 {
    let of = |index: usize| trailing_zeros(b, b.args(value)[index], depth - 1);
    let zeros = match b.op(value) {
        Op::Const(bits) => bits.trailing_zeros(),
        _ if depth == 0 => 0,
        Op::Binary(Shl) => {
            of(0) + b.constant(b.args(value)[1]).map_or(0, |count| count as u32 % b.ty(value).scalar.bits())
        }
        Op::Binary(Mul) => of(0) + of(1),
        Op::Binary(And) => of(0).max(of(1)),
        Op::Binary(Add | Sub) => of(0).min(of(1)),
        Op::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc) => of(0),
        _ => 0,
    };
    zeros.min(b.ty(value).scalar.bits())
}

/// The high half of an `I64` whose low half is clear, worked out in 32 bits.
fn high_half(b: &mut Builder, value: Value) -> Option<Value> {
    let (op, [x, y]) = match (b.op(value), b.args(value)) {
        (Op::Const(bits), _) => return Some(b.bits(Type::I32, bits >> 32)),
        (Op::Binary(op), &[x, y]) => (op, [x, y]),
        _ => return None,
    };
    let factor = match (op, b.constant(y)) {
        (Add | Sub, _) => {
            let (x, y) = (high_half(b, x)?, high_half(b, y)?);
            return Some(b.binary(op, x, y));
        }
        (Shl, Some(count @ 32..64)) => 1 << (count - 32),
        (Mul, Some(factor)) if factor as u32 == 0 => factor as i64 >> 32,
        _ => return None,
    };
    let low = b.resize_int(x, Scalar::I32, false);
    Some(b.binary_imm(Mul, low, factor))
}

fn without_constant(b: &mut Builder, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
    if let Some(remainder) = (op == Sub).then(|| remainder(b, left, right)).flatten() {
        return Some(remainder);
    }
    if matches!(op, Add | Sub) {
        if let Some((x, offset)) = b.as_binary_imm(Add, left).filter(|&(_, offset)| is_offset(offset)) {
            let sum = b.binary(op, x, right);
            return Some(b.binary_imm(Add, sum, offset));
        }
        if let Some((y, offset)) = b.as_binary_imm(Add, right).filter(|&(_, offset)| is_offset(offset)) {
            let sum = b.binary(op, left, y);
            return Some(b.binary_imm(op, sum, offset));
        }
        if let Some((zero, y)) = b.as_binary(Sub, right)
            && b.constant(zero) == Some(0)
        {
            return Some(b.binary(if op == Add { Sub } else { Add }, left, y));
        }
    }
    match op {
        Sub => match b.as_binary(Add, left)? {
            (x, y) | (y, x) if y == right => Some(x),
            _ => None,
        },
        Add if let Some(whole) = recombined(b, left, right).or_else(|| recombined(b, right, left)) => Some(whole),
        Add | Or | Xor => rotation(b, ty, left, right).or_else(|| rotation(b, ty, right, left)),
        _ if op.is_shift() && b.constant(left) == Some(0) => Some(left),
        _ if op.is_shift() => {
            let (count, mask) = b.as_binary_imm(And, right)?;
            let needed = i64::from(ty.scalar.bits()) - 1;
            (mask & needed == needed).then(|| b.binary(op, left, count))
        }
        _ => None,
    }
}

/// `x - x / n * n`, which is how LLVM writes a remainder where it has the quotient. A remainder has a range.
fn remainder(b: &mut Builder, x: Value, multiple: Value) -> Option<Value> {
    let (quotient, divisor) = as_scaled(b, multiple);
    let is_quotient = |&(division, _): &(BinaryOp, BinaryOp)| b.as_binary_imm(division, quotient) == Some((x, divisor));
    let (_, op) = [(SDiv, SRem), (UDiv, URem)].into_iter().find(is_quotient).filter(|_| divisor > 0)?;
    Some(b.binary_imm(op, x, divisor))
}

/// An integer as another one, perhaps extended, times a constant.
fn as_scaled(b: &Builder, value: Value) -> (Value, i64) {
    let shifted = b.as_binary_imm(Shl, value).map(|(x, count)| (x, 1i64.wrapping_shl(count as u32)));
    let (x, factor) = shifted.or(b.as_binary_imm(Mul, value)).unwrap_or((value, 1));
    let is_extended = b.op(x) == Op::Cast(CastOp::SExt) && b.range(x).is_non_negative();
    (if is_extended { b.args(x)[0] } else { x }, factor)
}

/// The sum of `x / n * n * k` and `x % n * k`, as when a flat index is cut into a row and a column and put together.
fn recombined(b: &mut Builder, rows: Value, columns: Value) -> Option<Value> {
    let ((quotient, row_size), (remainder, size)) = (as_scaled(b, rows), as_scaled(b, columns));
    let masked = b.as_binary_imm(And, remainder).map(|(x, mask)| (x, mask.wrapping_add(1)));
    let shifted = b.as_binary_imm(LShr, quotient).map(|(x, count)| (x, 1i64.wrapping_shl(count as u32)));
    let (x, divisor) = b.as_binary_imm(URem, remainder).or(masked).filter(|&(x, _)| b.range(x).is_non_negative())?;
    let is_quotient = b.as_binary_imm(UDiv, quotient).or(shifted) == Some((x, divisor));
    let is_remainder = masked.is_none() || shifted.is_some();
    (is_quotient && is_remainder && divisor > 0 && divisor.checked_mul(size) == Some(row_size)).then(|| {
        let whole = b.resize_int(x, b.ty(rows).scalar, true);
        b.binary_imm(Mul, whole, size)
    })
}

/// `x << n` joined with `x >> (width - n)`.
fn rotation(b: &mut Builder, ty: Type, high: Value, low: Value) -> Option<Value> {
    let (whole, down) = b.as_binary_imm(LShr, low)?;
    // A constant that was added to `x` has moved out of the left shift.
    let [(shifted, moved), (x, added)] = [high, whole].map(|sum| b.as_binary_imm(Add, sum).unwrap_or((sum, 0)));
    let up = i64::from(ty.scalar.bits()) - down;
    let is_other_half = b.as_binary_imm(Shl, high) == Some((whole, up))
        || (b.as_binary_imm(Shl, shifted) == Some((x, up)) && moved == ty.scalar.signed((added as u64) << up));
    is_other_half.then(|| b.binary_imm(Rotl, whole, up))
}

fn float_binary(b: &mut Builder, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
    if matches!(op, FAdd | FSub) && b.op(right) == Op::Unary(UnaryOp::FNeg) {
        let negated = b.args(right)[0];
        return Some(b.binary(if op == FAdd { FSub } else { FAdd }, left, negated));
    }
    let divisor = float_value(ty.scalar, b.constant(right).filter(|_| op == FDiv)?);
    let is_power_of_two = |x: f64| x.is_normal() && x.to_bits() << 12 == 0;
    let reciprocal = float_value(ty.scalar, float_bits(ty.scalar, 1.0 / divisor));
    (is_power_of_two(divisor) && reciprocal * divisor == 1.0).then(|| {
        let reciprocal = b.float(ty, reciprocal);
        b.binary(FMul, left, reciprocal)
    })
}

pub(super) fn unary(b: &mut Builder, op: UnaryOp, operand: Value) -> Option<Value> {
    let Op::Unary(inner) = b.op(operand) else { return None };
    let x = b.args(operand)[0];
    match (op, inner) {
        (UnaryOp::FNeg, UnaryOp::FNeg) => Some(x),
        (UnaryOp::FAbs, UnaryOp::FNeg | UnaryOp::FAbs) => Some(b.unary(op, x)),
        _ => None,
    }
}

pub(super) fn fma(b: &mut Builder, ty: Type, x: Value, y: Value, addend: Value) -> Option<Value> {
    if b.is_constant(x) && !b.is_constant(y) {
        return Some(b.fma(y, x, addend));
    }
    match b.constant(y).map(|bits| float_value(ty.scalar, bits))? {
        1.0 => Some(b.binary(FAdd, x, addend)),
        -1.0 => Some(b.binary(FSub, addend, x)),
        _ => None,
    }
}

pub(super) fn ptr_add(b: &mut Builder, pointer: Value, offset: Value) -> Option<Value> {
    if b.constant(offset) == Some(0) {
        return Some(pointer);
    }
    let (base, first) = b.split_address(pointer);
    if first != 0 {
        let Some(second) = b.signed_constant(offset) else {
            let moved = b.ptr_add(base, offset);
            return Some(b.ptr_add_imm(moved, first));
        };
        return Some(b.ptr_add_imm(base, first.wrapping_add(second)));
    }
    if let (Op::PtrAdd, &[base, rows]) = (b.op(pointer), b.args(pointer))
        && b.simplifies()
        && let Some(whole) = recombined(b, rows, offset)
    {
        return Some(b.ptr_add(base, whole));
    }
    let (variable, constant) = b.as_binary_imm(Add, offset)?;
    let moved = b.ptr_add(pointer, variable);
    Some(b.ptr_add_imm(moved, constant))
}

pub(super) fn cast(b: &mut Builder, op: CastOp, to: Type, operand: Value) -> Option<Value> {
    use CastOp::*;
    if b.ty(operand) == to {
        return Some(operand);
    }
    match (op, b.op(operand)) {
        (Bitcast | Trunc, Op::Undef) => Some(b.undef(to)),
        (Bitcast, Op::Cast(Bitcast)) => Some(b.bitcast(to, b.args(operand)[0])),
        _ if !b.simplifies() => None,
        (_, Op::Cast(inner)) => cast_of_cast(b, op, to, inner, operand),
        // Ids are 64 bits wide, and kernels mostly want 32 of them.
        (Trunc, Op::Binary(inner @ (Add | Sub | Mul))) if b.ty(operand) == Type::I64 && is_shallow(b, operand, 4) => {
            let [left, right] = [0, 1].map(|index| b.cast(Trunc, to, b.args(operand)[index]));
            Some(b.binary(inner, left, right))
        }
        (Trunc, Op::Binary(Shl)) if b.ty(operand) == Type::I64 && is_shallow(b, operand, 4) => {
            let (x, count) = b.as_binary_imm(Shl, operand)?;
            let narrow = b.cast(Trunc, to, x);
            Some(b.binary_imm(Mul, narrow, 1 << count))
        }
        _ => None,
    }
}

/// Whether narrowing an expression ends within `depth` steps, so that it costs little to copy.
fn is_shallow(b: &Builder, value: Value, depth: u32) -> bool {
    match b.op(value) {
        Op::Binary(Add | Sub | Mul | Shl) => {
            depth > 0 && b.args(value).iter().all(|&arg| is_shallow(b, arg, depth - 1))
        }
        _ => true,
    }
}

fn cast_of_cast(b: &mut Builder, outer: CastOp, to: Type, inner: CastOp, operand: Value) -> Option<Value> {
    use CastOp::*;
    let (x, narrow) = (b.args(operand)[0], b.ty(operand).scalar);
    let from = b.ty(x).scalar;
    match (outer, inner) {
        (Trunc, Trunc) | (ZExt | SExt, ZExt) | (SExt, SExt) => Some(b.cast(inner, to, x)),
        (Trunc, ZExt | SExt) => Some(b.resize_int(x, to.scalar, inner == SExt)),
        (ZExt, Trunc) if b.ty(x) == to && to.scalar == Scalar::I32 => Some(b.binary_imm(And, x, narrow.ones() as i64)),
        // Machines convert signed 32-bit integers best.
        (UToF, ZExt) | (SToF, ZExt | SExt) if from.bits() < 32 => {
            let wide = b.ty(x).with_scalar(Scalar::I32);
            let extended = b.cast(inner, wide, x);
            Some(b.append(Op::Cast(SToF), to, &[extended]))
        }
        (SToF | UToF, ZExt) if from == Scalar::I32 => Some(b.cast(UToF, to, x)),
        (SToF, SExt) if from == Scalar::I32 => Some(b.cast(SToF, to, x)),
        _ => None,
    }
}
