//! Functions of numbers that are one IR operation, or close to it.

use kernel_ir::{BinaryOp, Builder, Comparison, Scalar, UnaryOp, Value};

use super::Call;

pub(super) fn emit(b: &mut Builder, call: &Call<'_>) -> Value {
    let signed = call.generic.scalar.is_signed_integer();
    let by_sign = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
    match (call.name, call.args) {
        ("abs", &[x]) if !signed => x,
        ("any", &[x]) => join_lanes(b, BinaryOp::Or, Comparison::SLt, x),
        ("all", &[x]) => join_lanes(b, BinaryOp::And, Comparison::SLt, x),
        ("anywhere", &[x]) => join_lanes(b, BinaryOp::Or, Comparison::Ne, x),
        ("trunc", &[x]) => b.unary(UnaryOp::FTrunc, x),
        (name, &[x]) => b.unary(UnaryOp::from_name(name).expect("the IR has the operation under this name"), x),
        ("min" | "max", &[x, y]) if call.generic.scalar.is_float() => {
            let (lesser, greater) = if call.name == "min" { (y, x) } else { (x, y) };
            let takes_second = b.compare(Comparison::FLt, lesser, greater);
            b.select(takes_second, y, x)
        }
        ("min", &[x, y]) => b.binary(by_sign(BinaryOp::SMin, BinaryOp::UMin), x, y),
        ("max", &[x, y]) => b.binary(by_sign(BinaryOp::SMax, BinaryOp::UMax), x, y),
        ("mul_hi", &[x, y]) => b.binary(by_sign(BinaryOp::SMulHigh, BinaryOp::UMulHigh), x, y),
        ("add_sat", &[x, y]) => b.binary(by_sign(BinaryOp::SAddSat, BinaryOp::UAddSat), x, y),
        ("sub_sat", &[x, y]) => b.binary(by_sign(BinaryOp::SSubSat, BinaryOp::USubSat), x, y),
        ("rotate", &[x, count]) => b.binary(BinaryOp::Rotl, x, count),
        ("copysign", &[magnitude, sign]) => copy_sign(b, magnitude, sign),
        ("shuffle", &[x, mask]) => shuffle(b, x, mask),
        ("fma" | "mad", &[x, y, z]) => b.fma(x, y, z),
        ("select", &[if_false, if_true, condition]) => {
            let test = if call.generic.lanes > 1 { Comparison::SLt } else { Comparison::Ne };
            let holds = b.compare_imm(test, condition, 0);
            b.select(holds, if_true, if_false)
        }
        (name, _) => unreachable!("the library declares {name}, which has no body and is no primitive"),
    }
}

/// Compares each lane of `x` with zero, and joins the answers into an `int` that is 0 or 1.
fn join_lanes(b: &mut Builder, join: BinaryOp, test: Comparison, x: Value) -> Value {
    let answers = b.compare_imm(test, x, 0);
    let first = b.extract(answers, 0);
    let joined = (1..b.ty(x).lanes).fold(first, |joined, lane| {
        let answer = b.extract(answers, lane);
        b.binary(join, joined, answer)
    });
    b.resize_int(joined, Scalar::I32, false)
}

fn copy_sign(b: &mut Builder, magnitude: Value, sign: Value) -> Value {
    let ty = b.ty(magnitude);
    let sign_bit = ty.scalar.sign_bit() as i64;
    let (magnitude, sign) = (b.bitcast(ty.as_int(), magnitude), b.bitcast(ty.as_int(), sign));
    let (low, high) = (b.binary_imm(BinaryOp::And, magnitude, !sign_bit), b.binary_imm(BinaryOp::And, sign, sign_bit));
    let bits = b.or(low, high);
    b.bitcast(ty, bits)
}

/// A tree of selects for each lane, which folds to one lane of `x` once the mask is known.
fn shuffle(b: &mut Builder, x: Value, mask: Value) -> Value {
    b.per_lane(&[mask], |b, index| pick(b, x, 0, b.ty(x).lanes, index[0]))
}

/// The one of the `count` lanes of `x` from `first` on that the low bits of `index` name.
fn pick(b: &mut Builder, x: Value, first: u16, count: u16, index: Value) -> Value {
    if count == 1 {
        return b.extract(x, first);
    }
    let half = count / 2;
    let bit = b.binary_imm(BinaryOp::And, index, half.into());
    if let Some(known) = b.constant(bit) {
        return pick(b, x, first + known as u16, half, index);
    }
    let is_high = b.compare_imm(Comparison::Ne, bit, 0);
    let (low, high) = (pick(b, x, first, half, index), pick(b, x, first + half, half, index));
    b.select(is_high, high, low)
}
