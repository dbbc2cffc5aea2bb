//! Does integer arithmetic in the narrowest lanes that give the same result. C promotes bytes to `int`, which would
//! take four times the registers.

use cranelift_entity::SecondaryMap;

use super::{Shape, Shapes};
use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::passes::{Edit, edit};
use crate::{BinaryOp, Builder, CastOp, Function, Op, Scalar, UnaryOp, Value, Values};

/// How many logical operations back a mask is followed to its comparison.
const MASK_DEPTH: usize = 8;

/// Leaves dead instructions behind.
pub fn narrow(function: &mut Function, shapes: &Shapes) {
    let mut varies: SecondaryMap<Value, bool> = SecondaryMap::with_default(true);
    for value in function.values.keys() {
        varies[value] = shapes.of(value) == Shape::Varying;
    }
    // An address scales its index for nothing, and the vectoriser looks for that shape.
    for offset in
        function.insts().filter(|&value| function.op(value) == Op::PtrAdd).map(|value| function.args(value)[1])
    {
        varies[offset] &= !matches!(function.op(offset), Op::Binary(Shl | Mul));
    }
    for (from, to) in [(Scalar::I64, Scalar::I32), (Scalar::I32, Scalar::I16), (Scalar::I16, Scalar::I8)] {
        let mut narrower = Narrower { from, to, varies: &mut varies, low: SecondaryMap::new() };
        edit(function, |b, value| narrower.inst(b, value));
    }
}

/// The width of a value's lanes in a register. A mask has that of what was compared.
fn lane_bits(function: &Function, value: Value) -> u32 {
    let sources = std::iter::successors(Some(value), |&mask| function.args(mask).first().copied());
    sources.take(MASK_DEPTH).map(|source| function.ty(source)).find(|ty| !ty.is_bool()).map_or(1, |ty| ty.scalar.bits())
}

struct Narrower<'a> {
    from: Scalar,
    to: Scalar,
    varies: &'a mut SecondaryMap<Value, bool>,
    /// The low bits of each value that has been computed narrow.
    low: SecondaryMap<Value, Option<Value>>,
}

impl Narrower<'_> {
    /// Whether the low bits are all of every value, read as signed or else as unsigned.
    fn fit(&self, b: &Builder, values: &[Value]) -> Option<bool> {
        let range = values.iter().map(|&value| b.range(value)).reduce(crate::Range::union)?;
        (range.fits(self.to) || range.is_within(0, self.to.ones() as i64)).then(|| range.fits(self.to))
    }

    /// The low bits of `values`, if they all come cheaply.
    fn operands(&mut self, b: &mut Builder, values: &[Value]) -> Option<Values> {
        let extended = |value| matches!(b.op(value), Op::Cast(CastOp::ZExt | CastOp::SExt)).then(|| b.args(value)[0]);
        let is_narrow = |&value: &Value| {
            self.low[value].is_some() || extended(value).is_some_and(|from| lane_bits(b, from) <= self.to.bits())
        };
        let is_mask = |value| extended(value).is_some_and(|from| b.ty(from).is_bool());
        let is_cheap =
            |value: &Value| is_narrow(value) || is_mask(*value) || !self.varies[*value] || b.is_floating(*value);
        if b.ty(values[0]).scalar != self.from || !values.iter().all(is_cheap) || !values.iter().any(is_narrow) {
            return None;
        }
        let low_bits = |&value: &Value| {
            let bits = self.low[value].unwrap_or_else(|| b.resize_int(value, self.to, true));
            self.varies[bits] = self.varies[value];
            bits
        };
        Some(values.iter().map(low_bits).collect())
    }

    fn inst(&mut self, b: &mut Builder, value: Value) -> Edit {
        let (inst, to) = (b.values[value].clone(), self.to);
        if !self.varies[value] || !inst.op.is_lanewise() {
            return Edit::Keep;
        }
        match (inst.op, &inst.args[..]) {
            (Op::Cast(CastOp::Trunc), &[wide]) if inst.ty.scalar.bits() <= to.bits() => {
                // An exact value keeps its range, which lets a later narrowing saturate.
                let is_exact = self.fit(b, &[wide]).is_some() && matches!(b.op(wide), Op::Cast(_));
                self.low[wide].filter(|_| !is_exact).map(|low| b.resize_int(low, inst.ty.scalar, true)).into()
            }
            (Op::Compare(comparison), args) if !comparison.is_float() && b.ty(args[0]).is_int() => {
                let Some((signed, low)) = self.fit(b, args).and_then(|signed| Some((signed, self.operands(b, args)?)))
                else {
                    return Edit::Keep;
                };
                let comparison = match comparison {
                    SLt if !signed => ULt,
                    SLe if !signed => ULe,
                    _ => comparison,
                };
                Edit::Replace(b.compare(comparison, low[0], low[1]))
            }
            _ if inst.ty.scalar == self.from => {
                let Some(low) = self.arithmetic(b, value) else { return Edit::Keep };
                self.low[value] = Some(low);
                let Some(signed) = self.fit(b, &[value]) else { return Edit::Keep };
                let range = b.range(value);
                if signed && !b.is_floating(low) {
                    b.ranges[low] = Some(range);
                }
                let wide = b.resize_int(low, self.from, signed);
                (b.ranges[wide], self.low[wide]) = (Some(range), Some(low));
                Edit::Replace(wide)
            }
            _ => Edit::Keep,
        }
    }

    fn arithmetic(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let (op, args) = (b.op(value), b.values[value].args.clone());
        let is_short_shift = |b: &Builder| b.constant(args[1]).is_some_and(|count| count < self.to.bits().into());
        // Machines neither multiply nor shift bytes.
        let is_bytes = self.to == Scalar::I8;
        let op: BinaryOp = match op {
            Op::Select => {
                let choices = self.operands(b, &args[1..])?;
                return Some(b.select(args[0], choices[0], choices[1]));
            }
            Op::Unary(UnaryOp::Abs) if self.fit(b, &args)? => {
                let low = self.operands(b, &args)?;
                return Some(b.unary(UnaryOp::Abs, low[0]));
            }
            Op::Binary(op @ (Add | Sub | And | Or | Xor)) => op,
            Op::Binary(op) if op.is_min_max() => match (op, self.fit(b, &args)?) {
                (SMin, false) => UMin,
                (SMax, false) => UMax,
                _ => op,
            },
            Op::Binary(Mul) if !is_bytes => Mul,
            Op::Binary(Shl) if !is_bytes && is_short_shift(b) => Shl,
            Op::Binary(op @ (LShr | AShr)) if !is_bytes && is_short_shift(b) => {
                self.fit(b, &args[..1]).filter(|_| op == AShr || b.range(args[0]).is_non_negative())?;
                if b.range(args[0]).is_non_negative() { LShr } else { AShr }
            }
            Op::Binary(op @ (UDiv | URem))
                if !is_bytes && args.iter().all(|&arg| b.range(arg).is_within(0, self.to.ones() as i64)) =>
            {
                op
            }
            _ => return None,
        };
        let low = self.operands(b, &args)?;
        Some(b.binary(op, low[0], low[1]))
    }
}
