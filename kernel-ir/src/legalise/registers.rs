//! A vector of any length as a list of registers, and the ways to regroup and resize its lanes.

use super::Target;
use super::shuffles::{Source, assemble};
use crate::{BinaryOp, Builder, CastOp, Op, Scalar, Type, Value, Values};

#[derive(Clone)]
pub(super) struct Registers {
    pub values: Values,
    /// The whole vector, with the lane type that the registers have.
    pub ty: Type,
    /// How many of its lanes each register holds, in its low lanes.
    pub per: u16,
    /// A mask whose lanes are yet to be inverted. A selection need only swap its operands.
    pub inverted: bool,
}

impl Registers {
    pub fn new(values: Values, ty: Type, per: u16) -> Self {
        Self { values, ty, per, inverted: false }
    }

    pub fn lane(&self, lane: u16) -> Source {
        Some((self.values[usize::from(lane / self.per)], lane % self.per))
    }
}

/// The register that holds `per` lanes.
pub(super) fn register_type(scalar: Scalar, per: u16) -> Type {
    Type::new(scalar, per.max((16 / scalar.bytes()) as u16))
}

impl Target {
    /// How many lanes of a vector go in each register, unless something asks otherwise.
    pub(super) fn lanes_per_register(&self, ty: Type) -> u16 {
        ty.lanes.next_power_of_two().min((self.vector_bytes / ty.scalar.bytes()) as u16)
    }
}

/// The vector made of `lanes`.
pub(super) fn collect(b: &mut Builder, scalar: Scalar, per: u16, lanes: &[Source]) -> Registers {
    let values = lanes.chunks(per.into()).map(|lanes| assemble(b, register_type(scalar, per), lanes)).collect();
    Registers::new(values, Type::new(scalar, lanes.len() as u16), per)
}

pub(super) fn regroup(b: &mut Builder, vector: Registers, per: u16) -> Registers {
    if vector.per == per {
        return vector;
    }
    let lanes: Vec<Source> = (0..vector.ty.lanes).map(|lane| vector.lane(lane)).collect();
    Registers { inverted: vector.inverted, ..collect(b, vector.ty.scalar, per, &lanes) }
}

/// Regroups into full registers.
pub(super) fn normalise(b: &mut Builder, target: &Target, vector: Registers) -> Registers {
    let per = target.lanes_per_register(vector.ty);
    regroup(b, vector, per)
}

pub(super) fn uninvert(b: &mut Builder, mask: Registers) -> Registers {
    if !mask.inverted {
        return mask;
    }
    Registers::new(mask.values.iter().map(|&register| b.not(register)).collect(), mask.ty, mask.per)
}

pub(super) fn reinterpret(b: &mut Builder, target: &Target, vector: Registers, scalar: Scalar) -> Registers {
    let vector = normalise(b, target, vector);
    let rescale = |lanes: u16| (u32::from(lanes) * vector.ty.scalar.bytes() / scalar.bytes()) as u16;
    let per = rescale(vector.per);
    let values = vector.values.iter().map(|&register| b.bitcast(register_type(scalar, per), register)).collect();
    Registers::new(values, Type::new(scalar, rescale(vector.ty.lanes)), per)
}

/// A conversion that the machine has, to lanes of any width.
pub(super) fn convert(b: &mut Builder, target: &Target, op: CastOp, vector: Registers, to: Scalar) -> Registers {
    let ty = vector.ty.with_scalar(to);
    let per = target.lanes_per_register(ty).min(target.lanes_per_register(vector.ty));
    let source = regroup(b, vector, per);
    let values = source.values.iter().map(|&register| b.cast(op, register_type(to, per), register)).collect();
    Registers { inverted: source.inverted, ..Registers::new(values, ty, per) }
}

/// What is known of the lanes that are to be narrowed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Narrowing {
    Truncate,
    /// Saturating to the signed or unsigned result gives the right answer.
    Saturate {
        signed: bool,
    },
}

pub(super) fn narrow(b: &mut Builder, target: &Target, vector: Registers, to: Scalar, how: Narrowing) -> Registers {
    let inverted = vector.inverted;
    let mut vector = normalise(b, target, vector);
    let permutes = how == Narrowing::Truncate && b.ty(vector.values[0]).bytes() == 64;
    if permutes || vector.ty.scalar == Scalar::I64 {
        let part = if permutes { to } else { Scalar::I32 };
        let (parts, each) = (reinterpret(b, target, vector.clone(), part), vector.ty.scalar.bytes() / part.bytes());
        let low: Vec<Source> = (0..vector.ty.lanes).map(|lane| parts.lane(each as u16 * lane)).collect();
        vector = collect(b, part, target.lanes_per_register(vector.ty.with_scalar(part)), &low);
    }
    if how == Narrowing::Truncate && vector.ty.scalar != to {
        for register in &mut vector.values {
            *register = b.binary_imm(BinaryOp::And, *register, to.ones() as i64);
        }
    }
    while vector.ty.scalar != to {
        let half = Scalar::int(vector.ty.scalar.bits() / 2);
        let signed = half != to || how == Narrowing::Saturate { signed: true };
        if vector.values.len() == 1 && b.ty(vector.values[0]).bytes() > 16 {
            vector = regroup(b, vector.clone(), vector.per / 2);
        }
        let ty = Type::new(half, 2 * b.ty(vector.values[0]).lanes);
        let packed =
            vector.values.chunks(2).map(|pair| b.emit(Op::Pack { signed }, ty, &[pair[0], pair[pair.len() - 1]]));
        let per = if vector.values.len() == 1 { vector.per } else { 2 * vector.per };
        vector = Registers::new(packed.collect(), vector.ty.with_scalar(half), per);
    }
    Registers { inverted, ..vector }
}

/// The same mask in lanes of another width, in full registers.
pub(super) fn resize_mask(b: &mut Builder, target: &Target, mask: Registers, to: Scalar) -> Registers {
    let resized = match to.bits().cmp(&mask.ty.scalar.bits()) {
        std::cmp::Ordering::Equal => mask,
        std::cmp::Ordering::Greater => convert(b, target, CastOp::SExt, mask, to),
        std::cmp::Ordering::Less => narrow(b, target, mask, to, Narrowing::Saturate { signed: true }),
    };
    normalise(b, target, resized)
}

/// The vector made of scalars.
pub(super) fn build(b: &mut Builder, target: &Target, scalars: &[Value]) -> Registers {
    let ty = b.ty(scalars[0]).with_lanes(scalars.len() as u16);
    let half = register_type(ty.scalar, 1);
    let fill = |scalars: &[Value]| {
        let is_known = |b: &Builder, scalar| matches!(b.op(scalar), Op::Const(_) | Op::Undef);
        let mut register = b.undef(half);
        if scalars.iter().any(|&scalar| b.constant(scalar).is_some()) {
            let constant = |lane| scalars.get(lane).and_then(|&scalar| b.constant(scalar)).unwrap_or(0);
            let constants: Vec<u64> = (0..half.lanes.into()).map(constant).collect();
            register = b.lane_bits(ty.scalar, constants);
        }
        for (lane, &scalar) in (0..).zip(scalars) {
            if !is_known(b, scalar) {
                register = b.insert(register, lane, scalar);
            }
        }
        register
    };
    let halves = Registers::new(scalars.chunks(half.lanes.into()).map(fill).collect(), ty, half.lanes);
    normalise(b, target, halves)
}

pub(super) fn extract(b: &mut Builder, vector: &Registers, lane: u16) -> Value {
    let (register, lane) = (vector.values[usize::from(lane / vector.per)], lane % vector.per);
    let half = register_type(vector.ty.scalar, 1);
    let first = lane / half.lanes * half.lanes;
    let lanes: Vec<Source> = (first..first + half.lanes).map(|lane| Some((register, lane))).collect();
    let half = assemble(b, half, &lanes);
    b.extract(half, lane - first)
}
