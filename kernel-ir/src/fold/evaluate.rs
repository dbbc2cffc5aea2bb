//! The result of each operation on constants: the reference that every back end must match.

use half::f16;
use smallvec::SmallVec;

use crate::{BinaryOp, Builder, CastOp, Comparison, Op, Scalar, Type, UnaryOp, Value};

/// The result, if every operand is a constant.
pub(super) fn constant(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    if args.is_empty() || !args.iter().all(|&arg| b.is_constant(arg)) {
        return None;
    }
    let from = b.ty(args[0]);
    if op == Op::MaskBits {
        let bits = (0..from.lanes.into()).filter_map(|lane| Some((b.constant_lane(args[0], lane)? & 1) << lane)).sum();
        return Some(b.bits(ty, bits));
    }
    if op == Op::Cast(CastOp::Bitcast) {
        return Some(reinterpret(b, ty, args[0]));
    }
    if !op.is_lanewise() || (b.facts.legalised && ty.is_vector() && !matches!(op, Op::Binary(_))) {
        return None;
    }
    let result = |b: &Builder, lane| {
        let bits: SmallVec<[u64; 3]> = args.iter().filter_map(|&arg| b.constant_lane(arg, lane)).collect();
        evaluate(op, from.scalar, ty.scalar, &bits)
    };
    // Whether a denormal counts as zero is up to the machine's mode, so such arithmetic is left to the machine.
    let meets_denormal = |lane| {
        let mut operands = args.iter().filter_map(|&arg| Some((b.ty(arg).scalar, b.constant_lane(arg, lane)?)));
        is_denormal(ty.scalar, result(b, lane)) || operands.any(|(scalar, bits)| is_denormal(scalar, bits))
    };
    if b.facts.may_flush && (0..ty.lanes.min(from.lanes).into()).any(meets_denormal) {
        return None;
    }
    if args.iter().all(|&arg| b.constant(arg).is_some()) {
        let bits = result(b, 0);
        return Some(b.bits(ty, bits));
    }
    let lanes: Vec<u64> = (0..ty.lanes.into()).map(|lane| result(b, lane)).collect();
    Some(b.lane_bits(ty.scalar, lanes))
}

fn is_denormal(scalar: Scalar, bits: u64) -> bool {
    match scalar {
        Scalar::F32 => f32::from_bits(bits as u32).is_subnormal(),
        Scalar::F64 => f64::from_bits(bits).is_subnormal(),
        _ => false,
    }
}

fn reinterpret(b: &mut Builder, to: Type, constant: Value) -> Value {
    let bytes = b.constant_bytes(constant);
    b.constant_from_bytes(to, &bytes)
}

impl crate::Function {
    /// A constant as it lies in memory.
    pub fn constant_bytes(&self, constant: Value) -> Vec<u8> {
        let ty = self.ty(constant);
        let lanes = (0..ty.lanes.into()).map(|lane| self.constant_lane(constant, lane).unwrap_or(0));
        lanes.flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.scalar.bytes() as usize)).collect()
    }
}

impl Builder {
    /// The constant that a load from `bytes` gives. Bytes past their end are zero.
    pub fn constant_from_bytes(&mut self, ty: Type, bytes: &[u8]) -> Value {
        let size = ty.scalar.bytes() as usize;
        let lane = |lane| bytes.iter().skip(lane * size).take(size).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.lane_bits(ty.scalar, (0..ty.lanes.into()).map(lane))
    }
}

/// One lane of a lanewise operation whose first operand is a `from`. Bits above the result's width are arbitrary.
pub(crate) fn evaluate(op: Op, from: Scalar, to: Scalar, args: &[u64]) -> u64 {
    match (op, args) {
        (Op::Unary(op), &[x]) => unary(op, to, x),
        (Op::Binary(op), &[x, y]) if op.is_float() => float_binary(op, to, x, y),
        (Op::Binary(op), &[x, y]) => int_binary(op, to, x, y),
        (Op::Fma, &[x, y, z]) if to == Scalar::F32 => {
            let [x, y, z] = [x, y, z].map(|bits| f32::from_bits(bits as u32));
            x.mul_add(y, z).to_bits().into()
        }
        (Op::Fma, &[x, y, z]) => float_bits(to, float_value(to, x).mul_add(float_value(to, y), float_value(to, z))),
        (Op::Compare(comparison), &[x, y]) => compare(comparison, from, x, y).into(),
        (Op::Select, &[0, _, x] | &[_, x, _]) => x,
        (Op::Cast(op), &[x]) => cast(op, from, to, x),
        (Op::PtrAdd, &[x, y]) => x.wrapping_add(y),
        _ => unreachable!("{op:?} is not lanewise"),
    }
}

pub(crate) fn float_value(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub(crate) fn float_bits(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Narrows so that rounding again, to fewer bits, gives what rounding once would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    f32::from_bits((nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs())) | 1)
}

fn unary(op: UnaryOp, ty: Scalar, x: u64) -> u64 {
    let through = |function: fn(f64) -> f64| float_bits(ty, function(float_value(ty, x)));
    match op {
        UnaryOp::Abs => ty.signed(x).unsigned_abs(),
        UnaryOp::Clz => (x.leading_zeros() - (64 - ty.bits())).into(),
        UnaryOp::Ctz => x.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::Popcount => x.count_ones().into(),
        UnaryOp::FNeg => x ^ ty.sign_bit(),
        UnaryOp::FAbs => x & !ty.sign_bit(),
        UnaryOp::Sqrt => through(f64::sqrt),
        UnaryOp::Floor => through(f64::floor),
        UnaryOp::Ceil => through(f64::ceil),
        UnaryOp::FTrunc => through(f64::trunc),
        UnaryOp::Rint => through(f64::round_ties_even),
    }
}

/// A double has more than twice the digits of the narrower floats, so rounding twice gives the right result.
fn float_binary(op: BinaryOp, ty: Scalar, x: u64, y: u64) -> u64 {
    let (x, y) = (float_value(ty, x), float_value(ty, y));
    let result = match op {
        BinaryOp::FAdd => x + y,
        BinaryOp::FSub => x - y,
        BinaryOp::FMul => x * y,
        _ => x / y,
    };
    float_bits(ty, result)
}

fn int_binary(op: BinaryOp, ty: Scalar, x: u64, y: u64) -> u64 {
    let (sx, sy) = (i128::from(ty.signed(x)), i128::from(ty.signed(y)));
    let count = (y % u64::from(ty.bits())) as u32;
    let saturate = |value: i128| value.clamp(-i128::from(ty.sign_bit()), i128::from(ty.sign_bit()) - 1) as u64;
    match op {
        BinaryOp::Add => x.wrapping_add(y),
        BinaryOp::Sub => x.wrapping_sub(y),
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::SMulHigh => ((sx * sy) >> ty.bits()) as u64,
        BinaryOp::UMulHigh => ((u128::from(x) * u128::from(y)) >> ty.bits()) as u64,
        BinaryOp::SMulHalves => (i64::from(x as i32) * i64::from(y as i32)) as u64,
        BinaryOp::UMulHalves => u64::from(x as u32) * u64::from(y as u32),
        BinaryOp::SDiv => sx.checked_div(sy).unwrap_or(sx) as u64,
        BinaryOp::UDiv => x.checked_div(y).unwrap_or(x),
        BinaryOp::SRem => sx.checked_rem(sy).unwrap_or(0) as u64,
        BinaryOp::URem => x.checked_rem(y).unwrap_or(0),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::Shl => x << count,
        BinaryOp::LShr => x >> count,
        BinaryOp::AShr => (sx >> count) as u64,
        BinaryOp::Rotl => x << count | x >> ((ty.bits() - count) % ty.bits()),
        BinaryOp::SMin => sx.min(sy) as u64,
        BinaryOp::SMax => sx.max(sy) as u64,
        BinaryOp::UMin => x.min(y),
        BinaryOp::UMax => x.max(y),
        BinaryOp::SAddSat => saturate(sx + sy),
        BinaryOp::UAddSat => x.saturating_add(y).min(ty.ones()),
        BinaryOp::SSubSat => saturate(sx - sy),
        BinaryOp::USubSat => x.saturating_sub(y),
        BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv => float_binary(op, ty, x, y),
    }
}

fn compare(comparison: Comparison, ty: Scalar, x: u64, y: u64) -> bool {
    match comparison {
        Comparison::Eq => x == y,
        Comparison::Ne => x != y,
        Comparison::SLt => ty.signed(x) < ty.signed(y),
        Comparison::SLe => ty.signed(x) <= ty.signed(y),
        Comparison::ULt => x < y,
        Comparison::ULe => x <= y,
        Comparison::FEq => float_value(ty, x) == float_value(ty, y),
        Comparison::FNe => float_value(ty, x) != float_value(ty, y),
        Comparison::FLt => float_value(ty, x) < float_value(ty, y),
        Comparison::FLe => float_value(ty, x) <= float_value(ty, y),
    }
}

fn cast(op: CastOp, from: Scalar, to: Scalar, x: u64) -> u64 {
    match op {
        CastOp::Trunc | CastOp::ZExt | CastOp::Bitcast => x,
        CastOp::SExt => from.signed(x) as u64,
        CastOp::FResize => float_bits(to, float_value(from, x)),
        CastOp::SToF if to == Scalar::F32 => (from.signed(x) as f32).to_bits().into(),
        CastOp::UToF if to == Scalar::F32 => (x as f32).to_bits().into(),
        CastOp::SToF => float_bits(to, from.signed(x) as f64),
        CastOp::UToF => float_bits(to, x as f64),
        CastOp::FToS => {
            let (value, limit) = (float_value(from, x).trunc(), to.sign_bit() as f64);
            if (-limit..limit).contains(&value) { value as i64 as u64 } else { to.sign_bit() }
        }
    }
}
