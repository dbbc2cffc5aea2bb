//! `convert_*` and `as_*`, whose names are parsed rather than listed.

use std::fmt;

use kernel_ir::{self as ir, BinaryOp, Builder, CastOp, Comparison, UnaryOp, Value};

use crate::types::{Number, Scalar, Type, WIDTHS};
use crate::{Body, Overload, predefined};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rounding {
    NearestEven,
    TowardZero,
    Up,
    Down,
}

const ROUNDINGS: [(Rounding, &str); 4] =
    [(Rounding::NearestEven, "_rte"), (Rounding::TowardZero, "_rtz"), (Rounding::Up, "_rtp"), (Rounding::Down, "_rtn")];

/// What the name of a `convert_*` function asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Conversion {
    to: Number,
    saturates: bool,
    rounding: Option<Rounding>,
}

impl fmt::Display for Conversion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounding = self.rounding.map_or("", |rounding| ROUNDINGS[rounding as usize].1);
        write!(f, "{}{}{rounding}", self.to, if self.saturates { "_sat" } else { "" })
    }
}

pub(crate) fn every_number() -> impl Iterator<Item = Number> {
    Scalar::NUMBERS.into_iter().flat_map(|scalar| WIDTHS.map(|lanes| Number { scalar, lanes }))
}

pub(crate) fn names() -> impl Iterator<Item = String> {
    let roundings = || ROUNDINGS.into_iter().map(|(rounding, _)| Some(rounding)).chain([None]);
    let conversions = every_number().flat_map(move |to| {
        roundings().flat_map(move |rounding| [false, true].map(|saturates| Conversion { to, saturates, rounding }))
    });
    let converts = conversions.filter(Conversion::exists).map(|conversion| format!("convert_{conversion}"));
    converts.chain(every_number().map(|to| format!("as_{to}")))
}

impl Conversion {
    /// Reads what follows `convert_`.
    pub fn parse(text: &str) -> Option<Self> {
        let suffix = ROUNDINGS.into_iter().find_map(|(mode, suffix)| Some((Some(mode), text.strip_suffix(suffix)?)));
        let (rounding, text) = suffix.unwrap_or((None, text));
        let (saturates, text) = text.strip_suffix("_sat").map_or((false, text), |rest| (true, rest));
        Some(Self { to: Number::named(text)?, saturates, rounding }).filter(Self::exists)
    }

    fn exists(&self) -> bool {
        !(self.saturates && self.to.scalar.is_float())
    }

    pub fn overload(self, mut from: Number) -> Option<Overload> {
        if from.scalar == Scalar::Bool {
            from.scalar = Scalar::Int;
        }
        let (result, body) = (Type::Number(self.to), Body::Convert(self, from));
        (from.lanes == self.to.lanes).then(|| Overload { result, params: vec![Type::Number(from)], body })
    }

    pub fn emit(self, b: &mut Builder, from: Number, x: Value) -> Value {
        let to = self.to;
        match (from.scalar.is_float(), to.scalar.is_float()) {
            (false, false) => {
                let x = if self.saturates { clamp_integer(b, x, from.scalar, to.scalar) } else { x };
                b.resize_int(x, to.ir().scalar, from.scalar.is_signed_integer())
            }
            (true, false) => {
                let x = widen_half(b, x);
                let x = match self.rounding {
                    Some(Rounding::NearestEven) => b.unary(UnaryOp::Rint, x),
                    Some(Rounding::Up) => b.unary(UnaryOp::Ceil, x),
                    Some(Rounding::Down) => b.unary(UnaryOp::Floor, x),
                    Some(Rounding::TowardZero) | None => x,
                };
                if self.saturates {
                    saturate_float(b, x, to)
                } else {
                    b.float_to_int(x, to.ir().scalar, to.scalar.is_signed_integer())
                }
            }
            (false, true) => integer_to_float(b, x, from, to, self.rounding.unwrap_or(Rounding::NearestEven)),
            (true, true) => resize_float(b, x, to.ir(), self.rounding.unwrap_or(Rounding::NearestEven)),
        }
    }
}

fn widen_half(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    if ty.scalar == ir::Scalar::F16 { b.cast(CastOp::FResize, ty.with_scalar(ir::Scalar::F32), x) } else { x }
}

/// The bits of the significand, with the hidden one.
fn precision(float: ir::Scalar) -> u32 {
    match float {
        ir::Scalar::F16 => 11,
        ir::Scalar::F32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    }
}

fn clamp_integer(b: &mut Builder, mut x: Value, from: Scalar, to: Scalar) -> Value {
    let ((from_least, from_greatest), (least, greatest)) = (from.range(), to.range());
    if from_least < least {
        x = b.binary_imm(BinaryOp::SMax, x, least as i64);
    }
    if from_greatest > greatest {
        x = b.binary_imm(if from.is_signed_integer() { BinaryOp::SMin } else { BinaryOp::UMin }, x, greatest as i64);
    }
    x
}

/// Truncates a `float` or `double` to the nearest value of the integer type `to`. NaN gives 0.
fn saturate_float(b: &mut Builder, x: Value, to: Number) -> Value {
    let (ty, signed) = (b.ty(x), to.scalar.is_signed_integer());
    let (least, greatest) = to.scalar.range();
    let (zero, low) = (b.float(ty, 0.0), b.float(ty, least as f64));
    let is_number = b.compare(Comparison::FEq, x, x);
    let x = if signed { b.select(is_number, x, zero) } else { x };
    let is_above_low = b.compare(Comparison::FLt, low, x);
    let raised = b.select(is_above_low, x, low);
    if to.scalar.bits() <= precision(ty.scalar) {
        let high = b.float(ty, greatest as f64);
        let is_below_high = b.compare(Comparison::FLt, raised, high);
        let clamped = b.select(is_below_high, raised, high);
        return b.float_to_int(clamped, to.ir().scalar, signed);
    }
    let (limit, greatest) = (b.float(ty, (greatest + 1) as f64), b.int(to.ir(), greatest as i64));
    let overflows = b.compare(Comparison::FLe, limit, x);
    let converted = b.float_to_int(raised, to.ir().scalar, signed);
    b.select(overflows, greatest, converted)
}

fn integer_to_float(b: &mut Builder, x: Value, from: Number, to: Number, rounding: Rounding) -> Value {
    let signed = from.scalar.is_signed_integer();
    let is_directed = rounding != Rounding::NearestEven && from.scalar.bits() > precision(to.ir().scalar);
    if is_directed && to.scalar == Scalar::Half {
        // Two roundings in the same direction give what one would.
        let float = integer_to_float(b, x, from, to.with_scalar(Scalar::Float), rounding);
        return resize_float(b, float, to.ir(), rounding);
    }
    let nearest = b.cast(if signed { CastOp::SToF } else { CastOp::UToF }, to.ir(), x);
    if !is_directed {
        return nearest;
    }
    let back = saturate_float(b, nearest, from);
    let less = if signed { Comparison::SLt } else { Comparison::ULt };
    let limit = b.float(to.ir(), (from.scalar.range().1 + 1) as f64);
    let (is_past_limit, is_greater) = (b.compare(Comparison::FLe, limit, nearest), b.compare(less, x, back));
    let (went_up, went_down) = (b.or(is_past_limit, is_greater), b.compare(less, back, x));
    redirect(b, nearest, went_up, went_down, rounding)
}

fn resize_float(b: &mut Builder, x: Value, to: ir::Type, rounding: Rounding) -> Value {
    let (from, nearest) = (b.ty(x), b.cast(CastOp::FResize, to, x));
    if rounding == Rounding::NearestEven || to.scalar.bits() >= from.scalar.bits() {
        return nearest;
    }
    let back = b.cast(CastOp::FResize, from, nearest);
    let (went_up, went_down) = (b.compare(Comparison::FLt, x, back), b.compare(Comparison::FLt, back, x));
    redirect(b, nearest, went_up, went_down, rounding)
}

/// Moves a value that was rounded to nearest to its neighbour, where it went the wrong way for `rounding`.
fn redirect(b: &mut Builder, nearest: Value, went_up: Value, went_down: Value, rounding: Rounding) -> Value {
    let ty = b.ty(nearest);
    let bits = b.bitcast(ty.as_int(), nearest);
    let sign = b.binary_imm(BinaryOp::AShr, bits, i64::from(ty.scalar.bits()) - 1);
    let step_up = b.binary_imm(BinaryOp::Or, sign, 1);
    let (is_wrong, neighbour) = match rounding {
        Rounding::Up => (went_down, b.add(bits, step_up)),
        Rounding::Down => (went_up, b.sub(bits, step_up)),
        _ => {
            let is_negative = b.compare_imm(Comparison::SLt, bits, 0);
            let is_positive = b.not(is_negative);
            let (grew_down, grew_up) = (b.and(is_negative, went_down), b.and(is_positive, went_up));
            (b.or(grew_down, grew_up), b.binary_imm(BinaryOp::Add, bits, -1))
        }
    };
    let bits = b.select(is_wrong, neighbour, bits);
    b.bitcast(ty, bits)
}

/// Reads what follows `as_`.
pub(crate) fn reinterpretation_target(text: &str) -> Option<Number> {
    Number::named(text).or_else(|| match predefined::type_named(text)? {
        predefined::Typedef::Scalar(scalar) if text.ends_with("_t") => Some(Number { scalar, lanes: 1 }),
        _ => None,
    })
}

pub(crate) fn reinterpretation(from: Type, to: Number) -> Option<Overload> {
    let size = match from {
        Type::Number(number) if number.scalar != Scalar::Bool => number.size(),
        Type::Pointer(_) => ir::Type::PTR.bytes(),
        _ => return None,
    };
    (size == to.size()).then(|| Overload { result: Type::Number(to), params: vec![from], body: Body::Reinterpret })
}

pub(crate) fn reinterpret(b: &mut Builder, overload: &Overload, x: Value) -> Value {
    let to = overload.result.number().expect("as_* gives a number").ir();
    if b.ty(x).bytes() == to.bytes() {
        return b.bitcast(to, x);
    }
    // Three lanes take the room of four. The fourth repeats the third, so that every form gives the same bits.
    let padded = if b.ty(x).lanes == 3 { b.shuffle(&[x], &[0, 1, 2, 2]) } else { x };
    let whole = b.bitcast(to.with_lanes(to.lanes.next_power_of_two()), padded);
    if to.lanes == 3 { b.shuffle(&[whole], &[0, 1, 2]) } else { whole }
}
