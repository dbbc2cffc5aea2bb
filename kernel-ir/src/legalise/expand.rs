//! Rewrites the operations that machines lack in terms of those that they have, before vectors are cut to size.

use super::Target;
use crate::BinaryOp::*;
use crate::passes::{Edit, edit};
use crate::{Access, BinaryOp, Builder, CastOp, Comparison, Function, Op, Scalar, Space, Type, UnaryOp, Value};

/// The longest copy that is written out as loads and stores.
const INLINE_COPY_BYTES: u32 = 256;

pub(super) fn expand(function: &mut Function, target: &Target) {
    edit(function, |b, value| {
        let inst = b.values[value].clone();
        let mut expander = Expander { b, target };
        match (inst.op, &inst.args[..]) {
            (Op::Copy { bytes: 0, .. } | Op::Zero { bytes: 0, .. }, _) => Edit::Remove,
            (Op::Copy { to, from, bytes: bytes @ ..=INLINE_COPY_BYTES }, &[destination, source]) => {
                let value = expander.b.load(bytes_type(bytes), source, Access::to(from));
                expander.store(destination, value, to)
            }
            (Op::Zero { space, bytes: bytes @ ..=INLINE_COPY_BYTES }, &[destination]) => {
                let value = expander.b.int(bytes_type(bytes), 0);
                expander.store(destination, value, space)
            }
            // Masks come in many widths, but memory has a byte for each condition.
            (Op::Load(access), &[address]) if is_mask(inst.ty) => {
                let bytes = expander.b.load(inst.ty.with_scalar(Scalar::I8), address, access);
                let zero = expander.b.int(expander.b.ty(bytes), 0);
                Edit::Replace(expander.emit(Op::Compare(Comparison::Ne), inst.ty, &[bytes, zero]))
            }
            (Op::Store(access), &[address, mask]) if is_mask(expander.b.ty(mask)) => {
                let bytes = expander.cast(CastOp::ZExt, Scalar::I8, mask);
                expander.b.store(address, bytes, access);
                Edit::Remove
            }
            (Op::Agreed, &[value]) => Edit::Replace(value),
            (op, args) => {
                let expansion = expander.expansion(op, inst.ty, args);
                // The builder finds no ranges any more, and later expansions depend on them.
                if let Some(same) = expansion.filter(|&same| b.ranges[same].is_none()) {
                    b.ranges[same] = b.ranges[value];
                }
                expansion.into()
            }
        }
    });
}

fn is_mask(ty: Type) -> bool {
    ty.is_bool() && ty.is_vector()
}

fn bytes_type(bytes: u32) -> Type {
    Type::new(Scalar::I8, bytes as u16)
}

pub(super) struct Expander<'a> {
    pub b: &'a mut Builder,
    pub target: &'a Target,
}

impl Expander<'_> {
    fn store(&mut self, address: Value, value: Value, space: Space) -> Edit {
        self.b.store(address, value, Access::to(space));
        Edit::Remove
    }

    /// Builds an operation, expanding it if it must be.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let is_constant = args.iter().all(|&arg| self.b.constant(arg).is_some()) && !ty.is_vector();
        let expansion = if is_constant { None } else { self.expansion(op, ty, args) };
        expansion.unwrap_or_else(|| self.b.emit(op, ty, args))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.b.ty(left), &[left, right])
    }

    pub fn imm(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.b.int(self.b.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn cast(&mut self, op: CastOp, to: Scalar, operand: Value) -> Value {
        let from = self.b.ty(operand);
        if from.scalar == to { operand } else { self.emit(Op::Cast(op), from.with_scalar(to), &[operand]) }
    }

    pub fn lane_by_lane(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let target = self.target;
        self.b.per_lane(args, |b, lanes| Expander { b, target }.emit(op, ty.lane(), lanes))
    }

    fn expansion(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if !op.is_lanewise() {
            return None;
        }
        match (op, args) {
            (Op::Select, &[mask, x, y]) => {
                let (_, step) = self.b.as_binary_imm(Add, x).filter(|&(old, _)| old == y)?;
                self.counted(mask, y, step)
            }
            (Op::Binary(Add), &[x, y] | &[y, x])
                if self.b.op(y) == Op::Cast(CastOp::ZExt) && is_mask(self.b.ty(self.b.args(y)[0])) =>
            {
                self.counted(self.b.args(y)[0], x, 1)
            }
            _ if ty.is_float() || self.b.ty(args[0]).is_float() => self.float(op, ty, args),
            (Op::Unary(op), &[x]) if ty.is_vector() => self.unary(op, ty, x),
            (Op::Binary(op), &[x, y]) if op.is_division() => Some(self.division(op, ty, x, y)),
            (Op::Binary(op @ (SAddSat | UAddSat | SSubSat | USubSat)), &[x, y]) => self.saturating(op, ty, x, y),
            (Op::Binary(op @ (SMulHigh | UMulHigh)), &[x, y]) => self.high_product(op, ty, x, y),
            (Op::Binary(op), &[x, y]) if ty.is_vector() && op.is_shift() => self.shift(op, ty, x, y),
            (Op::Binary(Mul), &[x, y]) if ty.is_vector() => self.product(ty, x, y),
            (Op::Binary(op), &[x, y]) if ty.is_vector() && op.is_min_max() && self.lacks_i64(ty) => {
                let is_less =
                    self.b.compare(if matches!(op, SMin | SMax) { Comparison::SLt } else { Comparison::ULt }, x, y);
                Some(if matches!(op, SMin | UMin) {
                    self.b.select(is_less, x, y)
                } else {
                    self.b.select(is_less, y, x)
                })
            }
            _ => None,
        }
    }

    /// Adds `step` in the lanes of a mask, which are -1 unless it has a register of its own.
    fn counted(&mut self, mask: Value, count: Value, step: i64) -> Option<Value> {
        let is_inverted = matches!(self.b.op(mask), Op::Compare(Comparison::Ne | Comparison::SLe | Comparison::ULe));
        (is_mask(self.b.ty(mask)) && !is_inverted && !self.target.mask_registers && step.unsigned_abs() == 1).then(
            || {
                let scalar = self.b.ty(count).scalar;
                let ones = self.b.resize_int(mask, scalar, true);
                self.b.binary(if step == 1 { Sub } else { Add }, count, ones)
            },
        )
    }

    fn lacks_i64(&self, ty: Type) -> bool {
        ty.scalar == Scalar::I64 && !self.target.full_integers
    }

    /// Does an operation in integers of twice the width.
    fn widened(&mut self, op: BinaryOp, x: Value, y: Value, signed: bool) -> Value {
        let wide = Scalar::int(2 * self.b.ty(x).scalar.bits());
        let [x, y] = [x, y].map(|operand| self.b.resize_int(operand, wide, signed));
        self.binary(op, x, y)
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, x: Value) -> Option<Value> {
        let width = i64::from(ty.scalar.bits());
        let counted = match op {
            UnaryOp::Abs if self.lacks_i64(ty) => {
                let sign = self.imm(AShr, x, 63);
                let flipped = self.b.xor(x, sign);
                return Some(self.b.sub(flipped, sign));
            }
            UnaryOp::Abs => return None,
            UnaryOp::Clz if self.target.full_integers && width >= 32 => return None,
            UnaryOp::Clz => {
                let smeared = (0..width.ilog2()).fold(x, |bits, step| {
                    let shifted = self.imm(LShr, bits, 1 << step);
                    self.b.or(bits, shifted)
                });
                self.b.not(smeared)
            }
            UnaryOp::Ctz => {
                let (below, inverse) = (self.imm(Add, x, -1), self.b.not(x));
                self.b.and(below, inverse)
            }
            _ => x,
        };
        if self.target.bit_counts {
            return (op != UnaryOp::Popcount).then(|| self.b.unary(UnaryOp::Popcount, counted));
        }
        let odd = self.imm(LShr, counted, 1);
        let odd = self.imm(And, odd, 0x5555_5555_5555_5555);
        let pairs = self.b.sub(counted, odd);
        let [low, high] = [pairs, self.imm(LShr, pairs, 2)].map(|part| self.imm(And, part, 0x3333_3333_3333_3333));
        let sum = (2..width.ilog2()).fold(self.b.add(low, high), |bits, step| {
            let shifted = self.imm(LShr, bits, 1 << step);
            let sum = self.b.add(bits, shifted);
            if step == 2 { self.imm(And, sum, 0x0f0f_0f0f_0f0f_0f0f) } else { sum }
        });
        Some(self.imm(And, sum, 0x7f))
    }

    fn saturating(&mut self, op: BinaryOp, ty: Type, x: Value, y: Value) -> Option<Value> {
        if ty.is_vector() && ty.scalar.bits() <= 16 {
            return None;
        }
        if op == USubSat {
            let least = self.binary(UMax, x, y);
            return Some(self.b.sub(least, y));
        }
        if op == UAddSat {
            let room = self.b.not(y);
            let most = self.binary(UMin, x, room);
            return Some(self.b.add(most, y));
        }
        let wrapped = self.b.binary(if op == SAddSat { Add } else { Sub }, x, y);
        let (changed, other) = (self.b.xor(x, wrapped), self.b.xor(y, if op == SAddSat { wrapped } else { x }));
        let both = self.b.and(changed, other);
        let overflowed = self.b.compare_imm(Comparison::SLt, both, 0);
        let sign = self.imm(AShr, x, i64::from(ty.scalar.bits()) - 1);
        let limit = self.imm(Xor, sign, !ty.scalar.sign_bit() as i64);
        Some(self.b.select(overflowed, limit, wrapped))
    }

    fn product(&mut self, ty: Type, x: Value, y: Value) -> Option<Value> {
        let is_short = |b: &Builder, operand| b.range(operand).is_within(0, u32::MAX.into());
        match ty.scalar {
            Scalar::I8 => {
                let wide = self.widened(Mul, x, y, false);
                Some(self.b.resize_int(wide, ty.scalar, false))
            }
            Scalar::I64 if [x, y].iter().all(|&operand| self.b.range(operand).fits(Scalar::I32)) => {
                Some(self.b.binary(SMulHalves, x, y))
            }
            Scalar::I64 if let Some(factor) = self.b.constant(y).filter(|factor| factor.count_ones() == 2) => {
                let [high, low] = [factor.ilog2(), factor.trailing_zeros()].map(|count| self.imm(Shl, x, count.into()));
                Some(self.b.add(high, low))
            }
            Scalar::I64 if self.lacks_i64(ty) || [x, y].iter().all(|&operand| is_short(self.b, operand)) => {
                let (low, mut crosses) = (self.b.binary(UMulHalves, x, y), self.b.int(ty, 0));
                for (high, low) in [(x, y), (y, x)] {
                    if !is_short(self.b, high) {
                        let high = self.imm(LShr, high, 32);
                        let cross = self.b.binary(UMulHalves, high, low);
                        crosses = self.b.add(crosses, cross);
                    }
                }
                let high = self.imm(Shl, crosses, 32);
                Some(self.b.add(low, high))
            }
            _ => None,
        }
    }

    fn high_product(&mut self, op: BinaryOp, ty: Type, x: Value, y: Value) -> Option<Value> {
        let signed = op == SMulHigh;
        if ty.scalar == Scalar::I64 {
            return ty.is_vector().then(|| match () {
                () if self.target.vector_bytes > 16 => self.high_product_by_halves(signed, x, y),
                () => self.lane_by_lane(Op::Binary(op), ty, &[x, y]),
            });
        }
        if ty.is_vector() && ty.scalar == if self.target.vector_bytes == 16 { Scalar::I32 } else { Scalar::I16 } {
            return None;
        }
        if ty.scalar != Scalar::I32 || ty.lanes < 4 || ty.lanes % 2 == 1 {
            let wide = self.widened(Mul, x, y, signed);
            let high = self.imm(LShr, wide, ty.scalar.bits().into());
            return Some(self.b.resize_int(high, ty.scalar, false));
        }
        // The even lanes are the low halves of 64-bit ones, and a shift brings the odd lanes there.
        let pairs = Type::new(Scalar::I64, ty.lanes / 2);
        let even = [x, y].map(|operand| self.b.bitcast(pairs, operand));
        let odd = even.map(|operand| self.imm(LShr, operand, 32));
        let [even, odd] = [even, odd].map(|[x, y]| self.b.binary(if signed { SMulHalves } else { UMulHalves }, x, y));
        let halves = [self.imm(LShr, even, 32), odd].map(|product| self.b.bitcast(ty, product));
        let lanes: Vec<u16> = (0..ty.lanes).map(|lane| lane + lane % 2 * ty.lanes).collect();
        Some(self.b.shuffle(&halves, &lanes))
    }

    /// Long multiplication, with digits of 32 bits.
    fn high_product_by_halves(&mut self, signed: bool, x: Value, y: Value) -> Value {
        let [x_high, y_high] = [x, y].map(|operand| self.imm(LShr, operand, 32));
        let mut step = |left, right, carried: &[Value]| {
            let product = self.b.binary(UMulHalves, left, right);
            let sum = carried.iter().fold(product, |sum, &carry| self.b.add(sum, carry));
            (self.b.binary_imm(LShr, sum, 32), self.b.binary_imm(And, sum, u32::MAX.into()), sum)
        };
        let (carry, ..) = step(x, y, &[]);
        let (first_carry, middle, _) = step(x_high, y, &[carry]);
        let (second_carry, ..) = step(x, y_high, &[middle]);
        let (.., high) = step(x_high, y_high, &[first_carry, second_carry]);
        [(x, y), (y, x)].into_iter().filter(|_| signed).fold(high, |high, (negative, other)| {
            let sign = self.imm(AShr, negative, 63);
            let excess = self.b.and(sign, other);
            self.b.sub(high, excess)
        })
    }

    fn shift(&mut self, op: BinaryOp, ty: Type, x: Value, count: Value) -> Option<Value> {
        let width = i64::from(ty.scalar.bits());
        let constant = self.b.signed_constant(count).map(|count| count & (width - 1));
        let is_uniform = constant.is_some() || self.b.op(count) == Op::Splat;
        let is_native = self.target.full_integers && width >= if op == Rotl { 32 } else { 16 };
        match (op, constant) {
            (_, Some(count)) if is_native => Some(self.b.binary_imm(op, x, count)),
            (Rotl, None) if is_native => None,
            (_, None) if is_native => {
                let count = self.b.binary_imm(And, count, width - 1);
                Some(self.b.binary(op, x, count))
            }
            (Rotl, Some(count)) if count % 8 == 0 => {
                let (size, bytes) = (ty.scalar.bytes() as u16, self.b.bitcast(bytes_type(ty.bytes()), x));
                let from = |byte: u16| byte / size * size + (byte + size - count as u16 / 8) % size;
                let rotated = self.b.shuffle(&[bytes], &(0..ty.bytes() as u16).map(from).collect::<Vec<_>>());
                Some(self.b.bitcast(ty, rotated))
            }
            (Rotl, _) => {
                let back = self.map_count(count, |b, count| b.neg(count));
                let (high, low) = (self.binary(Shl, x, count), self.binary(LShr, x, back));
                Some(self.b.or(high, low))
            }
            (AShr, Some(63)) if ty.scalar == Scalar::I64 => {
                let is_negative = self.b.compare_imm(Comparison::SLt, x, 0);
                Some(self.b.resize_int(is_negative, ty.scalar, true))
            }
            (AShr, _) if ty.scalar == Scalar::I64 || (ty.scalar == Scalar::I8 && constant.is_some()) => {
                let top = self.b.bits(ty, ty.scalar.sign_bit());
                let (shifted, sign) = (self.binary(LShr, x, count), self.binary(LShr, top, count));
                let flipped = self.b.xor(shifted, sign);
                Some(self.b.sub(flipped, sign))
            }
            (_, Some(count)) if ty.scalar == Scalar::I8 && ty.lanes.is_multiple_of(2) => {
                let pairs = self.b.bitcast(Type::new(Scalar::I16, ty.lanes / 2), x);
                let shifted = self.imm(op, pairs, count);
                let shifted = self.b.bitcast(ty, shifted);
                Some(self.imm(And, shifted, if op == Shl { 0xff << count } else { 0xff >> count }))
            }
            _ if ty.scalar == Scalar::I8 || (ty.scalar == Scalar::I16 && !is_uniform) => {
                let wide = if is_uniform { Scalar::I16 } else { Scalar::I32 };
                let count = self.map_count(count, |b, count| {
                    let count = b.binary_imm(And, count, width - 1);
                    b.resize_int(count, wide, false)
                });
                let x = self.b.resize_int(x, wide, op == AShr);
                let shifted = self.binary(op, x, count);
                Some(self.b.resize_int(shifted, ty.scalar, false))
            }
            (_, Some(count)) => Some(self.b.binary_imm(op, x, count)),
            _ if is_uniform || self.target.lane_shifts => {
                let count = self.map_count(count, |b, count| b.binary_imm(And, count, width - 1));
                Some(self.b.binary(op, x, count))
            }
            _ if ty.scalar == Scalar::I64 => Some(self.lane_by_lane(Op::Binary(op), ty, &[x, count])),
            // One bit of the count at a time.
            _ => Some((0..5).fold(x, |so_far, bit| {
                let (shifted, flag) = (self.imm(op, so_far, 1 << bit), self.imm(Shl, count, 31 - bit));
                let is_set = self.b.compare_imm(Comparison::SLt, flag, 0);
                self.b.select(is_set, shifted, so_far)
            })),
        }
    }

    /// Changes a shift count so that one which is the same in every lane visibly stays so.
    fn map_count(&mut self, count: Value, change: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
        let (lanes, op) = (self.b.ty(count).lanes, self.b.op(count));
        let scalar = match op {
            Op::Splat => self.b.args(count)[0],
            Op::Const(_) => self.b.extract(count, 0),
            _ => return change(self.b, count),
        };
        let changed = change(self.b, scalar);
        self.b.splat(changed, lanes)
    }
}
