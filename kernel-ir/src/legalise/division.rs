//! Integer division: by multiplication where the divisor is constant (Granlund and Montgomery), in floats for vectors,
//! and otherwise with a divisor that cannot trap.

use super::expand::Expander;
use crate::BinaryOp::*;
use crate::{BinaryOp, Builder, CastOp, Comparison, Op, Scalar, Type, Value};

impl Expander<'_> {
    pub(super) fn division(&mut self, op: BinaryOp, ty: Type, x: Value, divisor: Value) -> Value {
        let is_natural = self.b.range(x).is_non_negative() && self.b.range(divisor).is_non_negative();
        let signed = matches!(op, SDiv | SRem) && !is_natural;
        if let Some(result) = self.in_halves(op, ty, x, divisor) {
            return result;
        }
        let (quotient, divisor) = match self.b.constant(divisor).filter(|&bits| bits != 0) {
            Some(bits) if signed => (self.by_signed_constant(ty, x, ty.scalar.signed(bits)), divisor),
            Some(bits) => (self.by_unsigned_constant(ty, x, bits), divisor),
            None if ty.is_vector() && ty.scalar == Scalar::I64 => {
                return self.lane_by_lane(Op::Binary(op), ty, &[x, divisor]);
            }
            None => {
                let divisor = self.harmless_divisor(ty, x, divisor, signed);
                if !ty.is_vector() {
                    return self.b.binary(op, x, divisor);
                }
                (self.in_floats(ty, x, divisor, signed), divisor)
            }
        };
        if matches!(op, SDiv | UDiv) {
            return quotient;
        }
        let whole = match self.b.constant(divisor).filter(|bits| bits.is_power_of_two()) {
            Some(bits) => self.imm(Shl, quotient, bits.ilog2().into()),
            None => self.binary(Mul, quotient, divisor),
        };
        self.b.sub(x, whole)
    }

    /// Divides a vector of `I64`, where the constant divisor and the quotient have 32 bits. One
    /// product of halves then falls short of the quotient by two at most (Barrett).
    fn in_halves(&mut self, op: BinaryOp, ty: Type, x: Value, divisor: Value) -> Option<Value> {
        let range = self.b.range(x);
        (ty.is_vector() && ty.scalar == Scalar::I64 && (range.min >= 0 || matches!(op, SDiv | SRem))).then_some(())?;
        let bits = self.b.constant(divisor).filter(|&bits| (3..1 << 32).contains(&bits) && !bits.is_power_of_two())?;
        let (length, precision) =
            (64 - range.max.unsigned_abs().max(range.min.unsigned_abs()).leading_zeros(), 32 + bits.ilog2());
        let corrections = if precision.checked_sub(length)? == 0 { 2 } else { 1 };
        let dropped = length.saturating_sub(32);
        let sign = (range.min < 0).then(|| self.imm(AShr, x, 63));
        let with_sign = |b: &mut Builder, value| {
            sign.map_or(value, |sign| {
                let flipped = b.xor(value, sign);
                b.sub(flipped, sign)
            })
        };
        let x = with_sign(self.b, x);
        let top = self.imm(LShr, x, dropped.into());
        let scaled = self.b.binary_imm(UMulHalves, top, ((1 << precision) / bits) as i64);
        let mut quotient = self.imm(LShr, scaled, (precision - dropped).into());
        let whole = self.b.binary(UMulHalves, quotient, divisor);
        let mut remainder = self.b.sub(x, whole);
        for _ in 0..corrections {
            let most = self.b.bits(ty, bits - 1);
            let is_short = self.b.compare(Comparison::SLt, most, remainder);
            let ones = self.b.resize_int(is_short, ty.scalar, true);
            let excess = self.b.and(ones, divisor);
            (quotient, remainder) = (self.b.sub(quotient, ones), self.b.sub(remainder, excess));
        }
        let result = if matches!(op, SDiv | UDiv) { quotient } else { remainder };
        Some(with_sign(self.b, result))
    }

    fn harmless_divisor(&mut self, ty: Type, x: Value, divisor: Value, signed: bool) -> Value {
        if self.b.range(divisor).min > 0 {
            return divisor;
        }
        let mut traps = self.b.compare_imm(Comparison::Eq, divisor, 0);
        if signed && !self.b.range(x).is_non_negative() {
            let is_least = self.b.compare_imm(Comparison::Eq, x, ty.scalar.sign_bit() as i64);
            let negates = self.b.compare_imm(Comparison::Eq, divisor, -1);
            let overflows = self.b.and(is_least, negates);
            traps = self.b.or(traps, overflows);
        }
        let one = self.b.int(ty, 1);
        self.b.select(traps, one, divisor)
    }

    /// The rounded quotient of integers that a float holds exactly never reaches the next integer.
    fn in_floats(&mut self, ty: Type, x: Value, divisor: Value, signed: bool) -> Value {
        let range = self.b.range(x);
        let is_small = ty.scalar != Scalar::I32 || range.is_within(if signed { -(1 << 23) } else { 0 }, 1 << 23);
        let float = if is_small { Scalar::F32 } else { Scalar::F64 };
        let [x, divisor] = [x, divisor].map(|operand| {
            let is_signed = signed || self.b.range(operand).is_non_negative();
            self.cast(if is_signed { CastOp::SToF } else { CastOp::UToF }, float, operand)
        });
        let quotient = self.b.binary(FDiv, x, divisor);
        self.b.float_to_int(quotient, ty.scalar, signed || range.is_non_negative())
    }

    /// The quotient, less one if `x` is negative, where `x` is so small that the whole product fits in 32 bits.
    fn by_short_product(&mut self, ty: Type, x: Value, divisor: u64) -> Option<Value> {
        let range = (ty.scalar == Scalar::I32).then(|| self.b.range(x))?;
        let most = range.max.unsigned_abs().max(range.min.unsigned_abs());
        let shift = (0..31).find(|&shift| most * (divisor - (1 << shift) % divisor) < 1 << shift)?;
        let factor = (1 << shift) / divisor + 1;
        (most * factor < 1 << 31).then(|| {
            let product = self.imm(Mul, x, factor as i64);
            self.imm(AShr, product, shift)
        })
    }

    fn by_unsigned_constant(&mut self, ty: Type, x: Value, divisor: u64) -> Value {
        let (width, shift) = (ty.scalar.bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.imm(LShr, x, shift.into());
        }
        if self.b.range(x).is_non_negative()
            && let Some(quotient) = self.by_short_product(ty, x, divisor)
        {
            return quotient;
        }
        let (scale, divisor) = (1u128 << (width + shift), u128::from(divisor));
        let (factor, error) = (scale / divisor + 1, divisor - scale % divisor);
        if error < 1 << shift || self.b.range(x).is_non_negative() {
            let high = self.imm(UMulHigh, x, factor as i64);
            return self.imm(LShr, high, shift.into());
        }
        // The exact factor has one bit more than fits. Its top bit is the addition of `x`.
        let factor = scale / divisor * 2 + scale % divisor * 2 / divisor + 1;
        let high = self.imm(UMulHigh, x, factor as i64);
        let rest = self.b.sub(x, high);
        let half = self.imm(LShr, rest, 1);
        let sum = self.b.add(half, high);
        self.imm(LShr, sum, shift.into())
    }

    fn by_signed_constant(&mut self, ty: Type, x: Value, divisor: i64) -> Value {
        let (width, magnitude) = (ty.scalar.bits(), divisor.unsigned_abs());
        let (shift, sign) = (magnitude.ilog2(), self.imm(AShr, x, i64::from(width) - 1));
        let quotient = if magnitude.is_power_of_two() {
            let bias = self.imm(And, sign, magnitude.wrapping_sub(1) as i64);
            let biased = self.b.add(x, bias);
            self.imm(AShr, biased, shift.into())
        } else if let Some(floor) = self.by_short_product(ty, x, magnitude) {
            self.b.sub(floor, sign)
        } else {
            let factor = (1u128 << (width + shift)) / u128::from(magnitude) + 1;
            let high = self.imm(SMulHigh, x, factor as i64);
            let sum = self.b.add(high, x);
            let floor = self.imm(AShr, sum, shift.into());
            self.b.sub(floor, sign)
        };
        if divisor < 0 { self.b.neg(quotient) } else { quotient }
    }
}
