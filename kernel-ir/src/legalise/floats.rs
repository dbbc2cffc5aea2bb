//! Half-precision arithmetic, and the conversions that machines lack. Each expansion rounds exactly once.

use super::expand::Expander;
use crate::BinaryOp::*;
use crate::CastOp::*;
use crate::Scalar::*;
use crate::{Builder, CastOp, Comparison, Op, Type, UnaryOp, Value, Values};

impl Expander<'_> {
    pub(super) fn float(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match op {
            Op::Cast(cast) => self.conversion(cast, ty, args[0]),
            _ if self.b.ty(args[0]).scalar != F16 => None,
            Op::Unary(sign @ (UnaryOp::FNeg | UnaryOp::FAbs)) => {
                let bits = self.b.bitcast(ty.as_int(), args[0]);
                let bits =
                    if sign == UnaryOp::FNeg { self.imm(Xor, bits, 0x8000) } else { self.imm(And, bits, 0x7fff) };
                Some(self.b.bitcast(ty, bits))
            }
            _ => {
                let wide = if op == Op::Fma { F64 } else { F32 };
                let args: Values = args.iter().map(|&arg| self.cast(FResize, wide, arg)).collect();
                if ty.is_bool() {
                    return Some(self.b.emit(op, ty, &args));
                }
                let result = self.b.emit(op, ty.with_scalar(wide), &args);
                Some(self.cast(FResize, F16, result))
            }
        }
    }

    fn conversion(&mut self, op: CastOp, ty: Type, x: Value) -> Option<Value> {
        let (from, is_vector) = (self.b.ty(x).scalar, ty.is_vector());
        Some(match (op, from, ty.scalar) {
            (FResize, F16, F32) | (FResize, F32, F16) if self.target.half_casts && is_vector => return None,
            (FResize, F16, F32) => self.widen_half(x),
            (FResize, F32, F16) => self.narrow_to_half(x),
            (FResize, F64, F16) => {
                let single = self.round_to_odd(x);
                self.cast(FResize, F16, single)
            }
            // An integer that a float must round is too large for a half anyway.
            (FResize, F16, _) | (SToF | UToF, _, F16) => {
                let single = self.cast(op, F32, x);
                self.cast(FResize, ty.scalar, single)
            }
            (SToF | UToF, I8 | I16, _) => {
                let wide = self.b.resize_int(x, I32, op == SToF);
                self.cast(SToF, ty.scalar, wide)
            }
            _ if is_vector && self.target.full_integers => return None,
            (UToF, I32, _) if !is_vector => {
                let wide = self.b.resize_int(x, I64, false);
                self.cast(SToF, ty.scalar, wide)
            }
            (UToF, I32, F64) => {
                let centred = self.imm(Xor, x, i32::MIN.into());
                let (centred, offset) = (self.cast(SToF, F64, centred), self.b.float(ty, 2f64.powi(31)));
                self.b.binary(FAdd, centred, offset)
            }
            (UToF, I32, _) => {
                let [high, low] = [self.imm(LShr, x, 16), self.imm(And, x, 0xffff)].map(|it| self.cast(SToF, F32, it));
                let scale = self.b.float(ty, 65536.0);
                let scaled = self.b.binary(FMul, high, scale);
                self.b.binary(FAdd, scaled, low)
            }
            (SToF | UToF, I64, F64) if is_vector => self.long_to_double(x, op == SToF),
            (SToF | UToF, I64, _) if is_vector => {
                let exact = self.shorten_to_odd(x, op == SToF);
                let double = self.long_to_double(exact, op == SToF);
                self.cast(FResize, F32, double)
            }
            (FToS, _, I64) if is_vector => self.lane_by_lane(Op::Cast(op), ty, &[x]),
            (UToF, I64, _) => {
                let (half, last_bit) = (self.imm(LShr, x, 1), self.imm(And, x, 1));
                let (odd_half, is_high) = (self.b.or(half, last_bit), self.b.compare_imm(Comparison::SLt, x, 0));
                let fitting = self.b.select(is_high, odd_half, x);
                let float = self.cast(SToF, ty.scalar, fitting);
                let doubled = self.b.binary(FAdd, float, float);
                self.b.select(is_high, doubled, float)
            }
            _ => return None,
        })
    }

    /// Puts each half of the integer below a leading one, where it is a double's last bits.
    fn long_to_double(&mut self, x: Value, signed: bool) -> Value {
        let ty = self.b.ty(x).with_scalar(F64);
        let below = |b: &mut Builder, bits: Value, leading: f64| {
            let bits = b.binary_imm(Xor, bits, leading.to_bits() as i64);
            b.bitcast(ty, bits)
        };
        let low_lead = 2f64.powi(52);
        if self.b.range(x).is_within(0, (1 << 52) - 1) {
            let (sum, lead) = (below(self.b, x, low_lead), self.b.float(ty, low_lead));
            return self.b.binary(FSub, sum, lead);
        }
        let high_lead = 2f64.powi(84) + if signed { 2f64.powi(63) } else { 0.0 };
        let (high, low) = (self.imm(LShr, x, 32), self.imm(And, x, u32::MAX.into()));
        let (high, low) = (below(self.b, high, high_lead), below(self.b, low, low_lead));
        let leads = self.b.float(ty, high_lead + low_lead);
        let high = self.b.binary(FSub, high, leads);
        self.b.binary(FAdd, high, low)
    }

    /// Makes an integer exact as a double, without changing the float that it rounds to.
    fn shorten_to_odd(&mut self, x: Value, signed: bool) -> Value {
        let least = if signed { -(1 << 53) } else { 0 };
        if self.b.range(x).is_within(least, 1 << 53) {
            return x;
        }
        let above_least = self.imm(Sub, x, least);
        let excess = self.imm(LShr, above_least, 53 + i64::from(signed));
        let (is_exact, shortened) = (self.b.compare_imm(Comparison::Eq, excess, 0), self.drop_to_odd(x, 11));
        self.b.select(is_exact, x, shortened)
    }

    /// Clears the lowest `count` bits, and sets the next if any was set.
    fn drop_to_odd(&mut self, bits: Value, count: u32) -> Value {
        let lowest = (1 << count) - 1;
        let dropped = self.imm(And, bits, lowest);
        let sticky = self.imm(Add, dropped, lowest);
        let bits = self.b.or(bits, sticky);
        self.imm(And, bits, !lowest)
    }

    fn widen_half(&mut self, half: Value) -> Value {
        let ty = self.b.ty(half).with_scalar(F32);
        let bits = self.b.bitcast(self.b.ty(half).as_int(), half);
        let bits = self.b.resize_int(bits, I32, false);
        let (magnitude, sign) = (self.imm(And, bits, 0x7fff), self.imm(And, bits, 0x8000));
        let shifted = self.imm(Shl, magnitude, 13);
        let [normal, special] = [127 - 15, 255 - 31].map(|bias| self.imm(Add, shifted, bias << 23));
        let (count, unit) = (self.cast(SToF, F32, magnitude), self.b.float(ty, 2f64.powi(-24)));
        let tiny = self.b.binary(FMul, count, unit);
        let tiny = self.b.bitcast(ty.as_int(), tiny);
        let [is_tiny, is_finite] = [0x400, 0x7c00].map(|limit| self.b.compare_imm(Comparison::SLt, magnitude, limit));
        let large = self.b.select(is_finite, normal, special);
        let (magnitude, sign) = (self.b.select(is_tiny, tiny, large), self.imm(Shl, sign, 16));
        let bits = self.b.or(magnitude, sign);
        self.b.bitcast(ty, bits)
    }

    fn narrow_to_half(&mut self, single: Value) -> Value {
        let ty = self.b.ty(single);
        let bits = self.b.bitcast(ty.as_int(), single);
        let magnitude = self.imm(And, bits, 0x7fff_ffff);
        // Adding a half leaves a subnormal result in the low bits, rounded by the hardware.
        let (absolute, half) = (self.b.unary(UnaryOp::FAbs, single), self.b.float(ty, 0.5));
        let sum = self.b.binary(FAdd, absolute, half);
        let sum = self.b.bitcast(ty.as_int(), sum);
        let tiny = self.imm(And, sum, 0x7ff);
        let kept = self.imm(LShr, magnitude, 13);
        let (is_odd, rebiased) = (self.imm(And, kept, 1), self.imm(Add, magnitude, 0xfff - ((127 - 15) << 23)));
        let rounded = self.b.add(rebiased, is_odd);
        let normal = self.imm(LShr, rounded, 13);
        let normal = self.imm(SMin, normal, 0x7c00);
        let [is_tiny, is_number] =
            [0x3880_0000, 0x7f80_0001].map(|limit| self.b.compare_imm(Comparison::SLt, magnitude, limit));
        let (payload, number) = (self.imm(And, kept, 0x3ff), self.b.select(is_tiny, tiny, normal));
        let nan = self.imm(Or, payload, 0x7e00);
        let (magnitude, top) = (self.b.select(is_number, number, nan), self.imm(LShr, bits, 16));
        let sign = self.imm(And, top, 0x8000);
        let bits = self.b.or(magnitude, sign);
        let bits = self.b.resize_int(bits, I16, false);
        self.b.bitcast(ty.with_scalar(F16), bits)
    }

    /// Narrows a double so that rounding again, to fewer bits, gives what rounding once would.
    fn round_to_odd(&mut self, double: Value) -> Value {
        let ty = self.b.ty(double);
        let bits = self.b.bitcast(ty.as_int(), double);
        let bits = self.drop_to_odd(bits, 29);
        let exact = self.b.bitcast(ty, bits);
        self.cast(FResize, F32, exact)
    }
}
