//! Numbers of every OpenCL type, each held as its bits in a `u64`.

use builtins::Scalar;
use half::f16;

pub fn integer_types() -> impl Iterator<Item = Scalar> {
    Scalar::NUMBERS.into_iter().filter(|scalar| !scalar.is_float())
}

pub const FLOAT_TYPES: [Scalar; 3] = [Scalar::Half, Scalar::Float, Scalar::Double];

/// The signed or unsigned integer type of `bits` bits.
pub fn integer_type(bits: u32, signed: bool) -> Scalar {
    integer_types().find(|scalar| scalar.bits() == bits && scalar.is_signed_integer() == signed).unwrap()
}

pub fn range(ty: Scalar) -> (i128, i128) {
    let count = 1i128 << ty.bits();
    if ty.is_signed_integer() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

/// Wraps around.
pub fn from_integer(ty: Scalar, value: i128) -> u64 {
    value as u64 & u64::MAX >> (64 - ty.bits())
}

pub fn to_integer(ty: Scalar, bits: u64) -> i128 {
    let value = i128::from(bits);
    if value > range(ty).1 { value - (1 << ty.bits()) } else { value }
}

pub fn from_float(ty: Scalar, value: f64) -> u64 {
    match ty {
        Scalar::Half => f16::from_f64(value).to_bits().into(),
        Scalar::Float => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

pub fn to_float(ty: Scalar, bits: u64) -> f64 {
    match ty {
        Scalar::Half => f16::from_bits(bits as u16).to_f64(),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the significand, and the exponent of the first power of two that overflows.
pub fn float_shape(ty: Scalar) -> (i32, i32) {
    match ty {
        Scalar::Half => (11, 16),
        Scalar::Float => (24, 128),
        _ => (53, 1024),
    }
}

/// Equal bits, or two NaNs.
pub fn same(ty: Scalar, a: u64, b: u64) -> bool {
    a == b || (ty.is_float() && to_float(ty, a).is_nan() && to_float(ty, b).is_nan())
}

/// The values at which functions tend to go wrong.
pub fn special(ty: Scalar) -> Vec<u64> {
    if !ty.is_float() {
        let (least, greatest) = range(ty);
        let values = [0, 1, -1, 2, -2, 3, -3, 127, 128, -129, 256, 1023, -1075, 65520, (1 << 24) + 1];
        let limits = [least, least + 1, greatest - 1, greatest, greatest / 2 + 1];
        return values.into_iter().chain(limits).map(|value| from_integer(ty, value)).collect();
    }
    let (precision, _) = float_shape(ty);
    let bits = |value| from_float(ty, value);
    let (infinity, least_normal) = (bits(f64::INFINITY), 1 << (precision - 1));
    let whole = 2f64.powi(precision - 1);
    let plain =
        [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, whole - 0.5, whole + 1.0, 2.0 * whole, f64::NAN].map(bits);
    let edges =
        [1, least_normal - 1, least_normal, bits(0.5) - 1, bits(1.0) - 1, bits(1.0) + 1, infinity - 1, infinity];
    plain.into_iter().chain(edges).flat_map(|value| [value, value | 1 << (ty.bits() - 1)]).collect()
}

pub fn random(ty: Scalar, rng: &mut fastrand::Rng) -> u64 {
    let any_bits = from_integer(ty, rng.u64(..).into());
    let sign = if rng.bool() { 1 } else { -1 };
    if !ty.is_float() {
        let near_power = (1i128 << rng.u32(..ty.bits())) + rng.i128(-2..=2);
        let choices =
            [any_bits.into(), (any_bits >> rng.u32(..ty.bits())).into(), near_power, rng.i128(..40).rem_euclid(40)];
        return from_integer(ty, sign * choices[rng.usize(..choices.len())]);
    }
    let (_, overflow) = float_shape(ty);
    let magnitude = match rng.u8(..8) {
        0 => return any_bits,
        1 => rng.f64(),
        2 => rng.f64() * 4.0,
        3 => rng.f64() * 1.2 * f64::from(overflow),
        4 => (rng.f64() * 64.0 - 30.0).exp2(),
        5 => 1.0 + (rng.f64() - 0.5) * (rng.f64() * -20.0).exp2(),
        6 => (rng.f64() * 32.0).exp2().round() * std::f64::consts::FRAC_PI_2,
        _ => ((rng.f64() * 66.0).exp2().round() + f64::from(rng.i32(-2..=2))) / 2.0,
    };
    from_float(ty, sign as f64 * magnitude)
}

/// One column for each type: every pair of special values in the first two, then `extra` random rows.
pub fn columns(types: &[Scalar], extra: usize) -> Vec<Vec<u64>> {
    let mut rng = fastrand::Rng::with_seed(1);
    let paired: usize = types.iter().take(2).map(|ty| special(*ty).len()).product();
    let mut stride = 1;
    let column = |&ty: &Scalar| {
        let special = special(ty);
        let pick = |row: usize| if stride < paired { row / stride % special.len() } else { rng.usize(..special.len()) };
        let mut values: Vec<u64> = (0..paired).map(pick).map(|index| special[index]).collect();
        stride *= special.len();
        values.extend((0..extra).map(|_| random(ty, &mut rng)));
        values
    };
    types.iter().map(column).collect()
}

/// Gives the widths in turn, so that a test covers all of them without building each case six times.
pub fn widths() -> impl Iterator<Item = u8> {
    [1, 4, 3, 1, 16, 2, 8].into_iter().cycle()
}
