//! Half-precision arithmetic, and the conversions that machines lack. Each expansion rounds exactly once.

use super::expand::Expander;
use crate::BinaryOp::*;
use crate::CastOp::*;
use crate::Scalar::*;
use crate::{CastOp, Comparison, Op, Type, UnaryOp, Value, Values};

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
                let halves = [self.imm(LShr, x, 16), self.imm(And, x, 0xffff)].map(|half| self.cast(SToF, F32, half));
                self.join_halves(halves, 16)
            }
            (SToF | UToF, I64, F64) if is_vector => {
                let [high, low] = [self.imm(LShr, x, 32), x].map(|half| self.b.resize_int(half, I32, false));
                let halves = [self.cast(op, F64, high), self.cast(UToF, F64, low)];
                self.join_halves(halves, 32)
            }
            (SToF | UToF, I64, _) | (FToS, _, I64) if is_vector => self.lane_by_lane(Op::Cast(op), ty, &[x]),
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

    fn join_halves(&mut self, [high, low]: [Value; 2], low_bits: i32) -> Value {
        let scale = self.b.float(self.b.ty(high), 2f64.powi(low_bits));
        let scaled = self.b.binary(FMul, high, scale);
        self.b.binary(FAdd, scaled, low)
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
        const DROPPED: i64 = (1 << 29) - 1;
        let dropped = self.imm(And, bits, DROPPED);
        let sticky = self.imm(Add, dropped, DROPPED);
        let bits = self.b.or(bits, sticky);
        let bits = self.imm(And, bits, !DROPPED);
        let exact = self.b.bitcast(ty, bits);
        self.cast(FResize, F32, exact)
    }
}
