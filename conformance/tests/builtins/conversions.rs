//! `convert_*` between every two types, in every mode.

use builtins::Scalar;

use crate::evaluate::{Expectation, check};
use crate::values::{float_shape, from_float, from_integer, range, to_float, to_integer, widths};

pub const ROUNDINGS: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

/// Rounds `significand` * 2^`exponent` to the float type `to`, with integer arithmetic.
fn round(significand: i128, exponent: i32, to: Scalar, rounding: &str) -> u64 {
    let (precision, overflow) = float_shape(to);
    let (is_negative, magnitude) = (significand < 0, significand.unsigned_abs());
    let top = exponent + (128 - magnitude.leading_zeros() as i32);
    let last_place = (top.max(3 - overflow) - precision).max(exponent);
    let dropped = (last_place - exponent).min(100);
    let (kept, rest) = (magnitude >> dropped, magnitude & ((1 << dropped) - 1));
    let is_outward = rounding == if is_negative { "_rtn" } else { "_rtp" };
    let is_nearest = matches!(rounding, "" | "_rte");
    let grows = rest != 0 && (is_outward || (is_nearest && 2 * rest + (kept & 1) > 1 << dropped));
    let bits = from_float(to, libm::scalbn((kept + u128::from(grows)) as f64, last_place));
    let stops_short = to_float(to, bits).is_infinite() && !is_outward && !is_nearest;
    (bits - u64::from(stops_short)) | u64::from(is_negative) << (to.bits() - 1)
}

pub fn to_float_type(from: Scalar, bits: u64, to: Scalar, rounding: &str) -> u64 {
    if !from.is_float() {
        return round(to_integer(from, bits), 0, to, rounding);
    }
    let value = to_float(from, bits);
    if value == 0.0 || !value.is_finite() {
        return from_float(to, value);
    }
    let (fraction, exponent) = libm::frexp(value);
    round((fraction * 2f64.powi(53)) as i128, exponent - 53, to, rounding)
}

/// NaN gives 0, and the rest saturates at 128 bits.
fn to_whole(from: Scalar, bits: u64, rounding: &str) -> i128 {
    if !from.is_float() {
        return to_integer(from, bits);
    }
    let value = to_float(from, bits);
    (match rounding {
        "_rte" => value.round_ties_even(),
        "_rtp" => value.ceil(),
        "_rtn" => value.floor(),
        _ => value,
    }) as i128
}

fn expectations(from: Scalar, to: Scalar, rounding: &'static str) -> Vec<Expectation> {
    let call = |saturation| format!("convert_{}N{saturation}{rounding}(x)", to.name());
    if to.is_float() {
        return vec![Expectation::new(to, call(""), move |row| to_float_type(from, row[0], to, rounding))];
    }
    let (least, greatest) = range(to);
    let whole = move |row: &[u64]| to_whole(from, row[0], rounding);
    let is_defined = move |row: &[u64]| {
        !from.is_float() || (!to_float(from, row[0]).is_nan() && (least..=greatest).contains(&whole(row)))
    };
    vec![
        Expectation::new(to, call("_sat"), move |row| from_integer(to, whole(row).clamp(least, greatest))),
        Expectation::partial(to, call(""), move |row| is_defined(row).then(|| from_integer(to, whole(row)))),
    ]
}

#[test]
fn between_every_two_types() {
    let mut widths = widths();
    for (from, to) in Scalar::NUMBERS.into_iter().flat_map(|from| Scalar::NUMBERS.map(|to| (from, to))) {
        let modes = if from.is_float() || to.is_float() { &ROUNDINGS[..] } else { &ROUNDINGS[..2] };
        let all = modes.iter().flat_map(|rounding| expectations(from, to, rounding)).collect();
        check(&[("x", from)], widths.next().unwrap(), all);
    }
}

#[test]
fn reinterpreting_keeps_the_bytes() {
    let same = |call: &str| Expectation::new(Scalar::ULong, call, |row| row[0]);
    let expectations = vec![
        same("as_ulong(as_double(as_float2(as_half4(as_uchar8(x)))))"),
        same("as_size_t(as_int2(x))"),
        Expectation::new(Scalar::UShort, "as_ushort3(x).z", |row| row[0] >> 32 & 0xffff),
        Expectation::new(Scalar::UInt, "as_uint2(as_short3(x)).x", |row| row[0] & 0xffff_ffff),
    ];
    check(&[("x", Scalar::ULong)], 1, expectations);
}
