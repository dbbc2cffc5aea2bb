//! Bounds on integers, found as each instruction is made. They hold wherever the instruction is moved.

use crate::{BinaryOp, CastOp, Function, Op, Scalar, Type, UnaryOp, Value};

/// The least and greatest that any lane of a value can be, read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

impl Range {
    pub fn of_type(scalar: Scalar) -> Self {
        let min = scalar.signed(scalar.sign_bit());
        Self { min, max: !min }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn is_within(self, min: i64, max: i64) -> bool {
        min <= self.min && self.max <= max
    }

    /// Whether a signed integer of this type can hold it.
    pub fn fits(self, scalar: Scalar) -> bool {
        let all = Self::of_type(scalar);
        self.is_within(all.min, all.max)
    }

    pub fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    /// The range of a function that is extreme at the corners, unless that overflows `scalar`.
    pub(crate) fn corners(self, other: Self, scalar: Scalar, function: fn(i128, i128) -> i128) -> Option<Self> {
        let ends = [(self.min, other.min), (self.min, other.max), (self.max, other.min), (self.max, other.max)];
        let results = ends.map(|(x, y)| function(x.into(), y.into()));
        let (min, max) = (results.into_iter().min()?, results.into_iter().max()?);
        Some(Self { min: min.try_into().ok()?, max: max.try_into().ok()? }).filter(|range| range.fits(scalar))
    }

    /// The range after adding a constant, unless that can overflow `scalar`.
    pub fn offset(self, by: i64, scalar: Scalar) -> Option<Self> {
        self.corners(Self { min: by, max: by }, scalar, |x, y| x + y)
    }

    /// Every bit that a non-negative value in the range can have.
    pub(crate) fn possible_bits(self) -> i64 {
        if self.max == 0 { 0 } else { (u64::MAX >> self.max.leading_zeros()) as i64 }
    }
}

impl Function {
    /// How many of an integer's lowest bits are plainly zero.
    pub(crate) fn low_zeros(&self, value: Value) -> u32 {
        self.low_zeros_within(value, 4)
    }

    fn low_zeros_within(&self, value: Value, depth: u32) -> u32 {
        let (args, of) = (self.args(value), |at: usize| self.low_zeros_within(self.args(value)[at], depth - 1));
        match self.op(value) {
            Op::Const(bits) => bits.trailing_zeros(),
            _ if depth == 0 => 0,
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => of(0).min(of(1)),
            Op::Binary(BinaryOp::Mul) => of(0) + of(1),
            Op::Binary(BinaryOp::And) => of(0).max(of(1)),
            Op::Binary(BinaryOp::Shl) => {
                of(0) + self.constant(args[1]).map_or(0, |count| count as u32 % self.ty(value).scalar.bits())
            }
            Op::Cast(CastOp::Trunc | CastOp::SExt | CastOp::ZExt) => self.low_zeros_within(args[0], depth),
            _ => 0,
        }
    }

    /// The range of an integer.
    pub fn range(&self, value: Value) -> Range {
        let known = match self.op(value) {
            Op::Const(_) => self.signed_constant(value).map(|constant| Range { min: constant, max: constant }),
            Op::Query(query, dimension) => match self.facts.query_limits[query][usize::from(dimension)] as i64 {
                limit @ 1.. => Some(Range { min: 0, max: limit - 1 }),
                _ => None,
            },
            Op::Build if self.is_floating(value) => of_inst(self, Op::Build, self.ty(value), self.args(value)),
            _ => self.ranges[value],
        };
        known.unwrap_or_else(|| Range::of_type(self.ty(value).scalar))
    }
}

pub(crate) fn of_inst(function: &Function, op: Op, ty: Type, args: &[Value]) -> Option<Range> {
    if !ty.is_int() || function.facts.legalised {
        return None;
    }
    let range = |index: usize| function.range(args[index]);
    let union = |values: &[Value]| values.iter().map(|&value| function.range(value)).reduce(Range::union);
    match op {
        Op::Binary(op @ (BinaryOp::And | BinaryOp::URem | BinaryOp::SRem)) => {
            let Range { min, max } = of_binary(op, ty.scalar, range(0), range(1))?;
            let zeros = args.iter().map(|&arg| function.low_zeros(arg));
            let zeros = if op == BinaryOp::And { zeros.max() } else { zeros.min() }?.min(32);
            Some(Range { min, max: max >> zeros << zeros })
        }
        Op::Binary(op) => of_binary(op, ty.scalar, range(0), range(1)),
        Op::Unary(UnaryOp::Abs) => Some(Range { min: 0, max: range(0).max.max(range(0).min.checked_neg()?) }),
        Op::Unary(_) => Some(Range { min: 0, max: ty.scalar.bits().into() }),
        Op::Cast(CastOp::SExt | CastOp::Trunc) => Some(range(0)),
        Op::Cast(CastOp::ZExt) if range(0).is_non_negative() => Some(range(0)),
        Op::Cast(CastOp::ZExt) => Some(Range { min: 0, max: function.ty(args[0]).scalar.ones() as i64 }),
        Op::Select => union(&args[1..]),
        Op::Agreed | Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => union(args),
        _ => None,
    }
    .filter(|range| range.fits(ty.scalar))
}

fn of_binary(op: BinaryOp, scalar: Scalar, x: Range, y: Range) -> Option<Range> {
    use BinaryOp::*;
    let up_to = |max| Some(Range { min: 0, max });
    let both_non_negative = x.is_non_negative() && y.is_non_negative();
    let is_count = y.is_within(0, i64::from(scalar.bits()) - 1);
    match op {
        Add => x.corners(y, scalar, |x, y| x + y),
        Sub => x.corners(y, scalar, |x, y| x - y),
        Mul => x.corners(y, scalar, |x, y| x * y),
        Shl if is_count => x.corners(y, scalar, |x, y| x << y),
        AShr | LShr if is_count && (op == AShr || x.is_non_negative()) => x.corners(y, scalar, |x, y| x >> y),
        LShr if is_count && y.min > 0 => up_to((scalar.ones() >> y.min) as i64),
        SDiv | UDiv if y.min > 0 && (op == SDiv || x.is_non_negative()) => x.corners(y, scalar, |x, y| x / y),
        UDiv if y.min > 1 => up_to((scalar.ones() / y.min as u64) as i64),
        SRem | URem if both_non_negative => up_to(x.max.min((y.max - 1).max(0))),
        URem if y.min > 0 => up_to(y.max - 1),
        SRem if y.min > 0 => Some(Range { min: 1 - y.max, max: y.max - 1 }),
        AShr | LShr | UDiv | SRem | URem if x.is_non_negative() => up_to(x.max),
        SMin => x.corners(y, scalar, i128::min),
        SMax => x.corners(y, scalar, i128::max),
        And | UMin => up_to([x, y].iter().filter(|range| range.is_non_negative()).map(|range| range.max).min()?),
        Or | Xor if both_non_negative => up_to(x.union(y).possible_bits()),
        UMax if both_non_negative => x.corners(y, scalar, i128::max),
        _ => None,
    }
}
