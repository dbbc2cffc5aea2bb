//! Finds how each value varies across a gang. `Varying` is always a sound answer.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::divergence::Divergence;
use crate::BinaryOp::*;
use crate::analysis::Loops;
use crate::passes::incoming;
use crate::{BinaryOp, Block, CastOp, Function, Module, Op, Query, Scalar, SubGroupOp, Terminator, Value, sub_group};

/// The largest expression whose shape is a guess. It is built again for each use that finds the guess wrong.
const GUESS_LIMIT: u8 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each lane is `stride` more than the one before, wrapping. Zero makes it uniform, and any type can be so.
    ///
    /// With `guess` above zero, that holds only for most gangs, and a test of scalars tells which: a clamped index is
    /// linear away from the borders. `guess` counts the instructions that it rests on.
    Linear {
        stride: i64,
        guess: u8,
    },
    Varying,
}

impl Shape {
    pub const UNIFORM: Self = Self::exact(0);

    pub const fn exact(stride: i64) -> Self {
        Self::Linear { stride, guess: 0 }
    }

    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Linear { stride, .. } => Some(stride),
            Self::Varying => None,
        }
    }

    pub fn is_guess(self) -> bool {
        matches!(self, Self::Linear { guess: 1.., .. })
    }

    fn without_guess(self) -> Self {
        if self.is_guess() { Self::Varying } else { self }
    }
}

/// The work-items that shapes are taken across.
#[derive(Clone, Copy, Debug)]
pub struct Gang {
    /// The dimension along which they lie. With none, they are a whole group.
    pub axis: Option<u8>,
    pub width: u16,
    /// The parameter that numbers the work-items. The others are uniform.
    pub item_param: usize,
}

impl Gang {
    /// The axis of a gang that is a sub-group. Of its ids only the lane counts, and the others are the group's.
    pub const SUB_GROUP: u8 = 3;
    /// The axis of a gang of the turns of a loop, which are all one work-item's.
    pub const LOOP: u8 = 4;

    fn counts(self, op: Op) -> bool {
        match op {
            Op::Query(Query::GlobalId | Query::LocalId, dimension) => self.axis.is_none_or(|axis| axis == dimension),
            Op::Query(Query::SubGroup, sub_group::LANE) => true,
            _ => op == Op::Query(Query::SubGroup, sub_group::NUMBER) && self.axis != Some(Self::SUB_GROUP),
        }
    }
}

pub struct Shapes {
    pub gang: Gang,
    pub loops: Loops,
    pub divergence: Divergence,
    shapes: SecondaryMap<Value, Shape>,
}

impl Shapes {
    /// The flow must be tidy, and its loops closed.
    pub fn new(function: &Function, module: &Module, gang: Gang) -> Self {
        let shapes = SecondaryMap::with_default(Shape::UNIFORM);
        let mut this = Self { gang, loops: Loops::new(function), divergence: Divergence::default(), shapes };
        let counting = if gang.axis.is_some() { Shape::exact(1) } else { Shape::Varying };
        for (value, inst) in &function.values {
            if gang.counts(inst.op) {
                this.shapes[value] = counting;
            }
        }
        if let Some(&item) = function.params().get(gang.item_param) {
            this.shapes[item] = counting;
        }
        let mut settled_apart: SecondaryMap<Value, bool> = SecondaryMap::new();
        while this.walk(function, module, &mut settled_apart) {}
        this
    }

    pub fn of(&self, value: Value) -> Shape {
        self.shapes[value]
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.shapes[value] == Shape::UNIFORM
    }

    /// Goes over the function, taking each loop to keep the shapes that enter it unless `varies` says otherwise. Says
    /// whether a loop proved that wrong.
    fn walk(&mut self, function: &Function, module: &Module, varies: &mut SecondaryMap<Value, bool>) -> bool {
        let mut again = false;
        self.divergence.restart();
        for at in 0..self.loops.order.len() {
            let block = self.loops.order[at];
            self.divergence.enter(function, &self.loops, block);
            self.params(function, block, varies);
            for &value in &function.blocks[block].insts {
                self.shapes[value] = self.inst(function, module, value);
            }
            let terminator = &function.blocks[block].terminator;
            let diverges = matches!(*terminator, Terminator::Branch(condition, _) if !self.is_uniform(condition));
            again |= self.divergence.leave(function, &self.loops, block, diverges);
            for edge in terminator.edges().iter().filter(|edge| self.loops.position(edge.block) <= at) {
                for (&param, &next) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                    if self.shapes[param] != Shape::Varying && self.shapes[param] != self.shapes[next] {
                        (varies[param], again) = (true, true);
                    }
                }
            }
        }
        again
    }

    fn params(&mut self, function: &Function, block: Block, varies: &SecondaryMap<Value, bool>) {
        if let Some(this) = self.loops.headed_by(block) {
            for [param, first, _] in self.loops.carried(function, this) {
                self.shapes[param] = if varies[param] { Shape::Varying } else { self.shapes[first].without_guess() };
            }
            return;
        }
        for (at, &param) in function.blocks[block].params.iter().enumerate().filter(|_| block != Function::ENTRY) {
            let sources = incoming(function, &self.loops.flow, block, at).map(|arg| self.shapes[arg].without_guess());
            let common = sources.reduce(|x, y| if x == y { x } else { Shape::Varying });
            self.shapes[param] = common.filter(|_| !self.divergence.visits[block].merges).unwrap_or(Shape::Varying);
        }
    }

    fn inst(&self, function: &Function, module: &Module, value: Value) -> Shape {
        let (op, args) = (function.op(value), function.args(value));
        if let Op::SubGroup(op) = op {
            let is_uniform = match op {
                SubGroupOp::Ballot => true,
                SubGroupOp::Opaque | SubGroupOp::Shuffle => self.is_uniform(args[args.len() - 1]),
                SubGroupOp::Reduce(_) => function.constant(args[1]) >= Some(self.gang.width.into()),
                _ => false,
            };
            // A condition that is hidden from the optimiser may still decide the way to a barrier.
            let spans_gang = op == SubGroupOp::Opaque || self.gang.axis == Some(Gang::SUB_GROUP);
            return if is_uniform && spans_gang { Shape::UNIFORM } else { Shape::Varying };
        }
        let is_repeatable = match op {
            Op::CallHost(host) => module.host_functions[host].pure,
            Op::Fence => true,
            // Every work-item is yet to get a slot of its own.
            Op::Load(_) if matches!(function.op(function.root_of(args[0])), Op::SlotAddress(_)) => false,
            _ => !op.has_effect(),
        };
        if matches!(op, Op::AllLanes | Op::Agreed) || (is_repeatable && args.iter().all(|&arg| self.is_uniform(arg))) {
            return Shape::UNIFORM;
        }
        let strides: Option<SmallVec<[i64; 3]>> = args.iter().map(|&arg| self.shapes[arg].stride()).collect();
        let is_scalar = !function.ty(value).is_vector() && (op.is_lanewise() || op == Op::Cast(CastOp::Bitcast));
        let rule = strides.filter(|_| is_scalar).and_then(|strides| self.rule(function, value, &strides));
        let Some((stride, is_guess)) = rule else { return Shape::Varying };
        let guess_of = |&arg: &Value| if let Shape::Linear { guess, .. } = self.shapes[arg] { guess } else { 0 };
        let below: u8 = args.iter().map(guess_of).sum();
        let guess = below + u8::from(is_guess || below > 0);
        let stride = function.ty(value).scalar.signed(stride as u64);
        if guess > GUESS_LIMIT { Shape::Varying } else { Shape::Linear { stride, guess } }
    }

    /// The stride of an instruction on linear operands, and whether it is a guess of its own.
    fn rule(&self, function: &Function, value: Value, strides: &[i64]) -> Option<(i64, bool)> {
        let args = function.args(value);
        // Larger strides would overflow the tests that guesses need.
        let is_modest = strides.iter().all(|stride| stride.unsigned_abs() < 1 << 40);
        match (function.op(value), strides) {
            _ if strides.iter().all(|&stride| stride == 0) => Some((0, false)),
            (Op::Binary(Add) | Op::PtrAdd, &[x, y]) => Some((x.wrapping_add(y), false)),
            (Op::Binary(Sub), &[x, y]) => Some((x.wrapping_sub(y), false)),
            (Op::Binary(Mul), &[x, 0]) => Some((x.wrapping_mul(function.signed_constant(args[1])?), false)),
            (Op::Binary(Shl), &[x, 0]) => Some((x.wrapping_shl(function.constant(args[1])? as u32), false)),
            (Op::Binary(Xor), &[x, 0]) if function.signed_constant(args[1]) == Some(-1) => {
                Some((x.wrapping_neg(), false))
            }
            (Op::Cast(CastOp::Trunc), &[x]) => Some((x, false)),
            (Op::Cast(CastOp::Bitcast), &[x]) if !function.ty(value).is_float() => Some((x, false)),
            _ if !is_modest => None,
            (Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), &[x]) => {
                Some((x, self.may_wrap(function, args[0], cast == CastOp::SExt)))
            }
            (Op::Compare(_), &[x, y]) if x == 0 || y == 0 || x == y => Some((0, true)),
            (Op::Select, &[0, x, y]) if x == y => Some((x, false)),
            (Op::Select, &[0, x, 0] | &[0, 0, x]) => Some((x, true)),
            (Op::Unary(crate::UnaryOp::Abs), &[x]) => Some((x, true)),
            (Op::Binary(op), &[x, 0] | &[0, x]) if op.is_min_max() => Some((x, true)),
            (Op::Binary(op), &[x, 0]) => self.guess_for_binary(function, op, x, args[1]),
            (Op::Binary(op), &[0, x]) if op.is_bitwise() => self.guess_for_binary(function, op, x, args[0]),
            _ => None,
        }
    }

    /// A guess for an operation on a linear value and a uniform one, if it would mostly be right.
    fn guess_for_binary(&self, function: &Function, op: BinaryOp, stride: i64, other: Value) -> Option<(i64, bool)> {
        let span = stride.checked_mul(self.gang.width.into()).filter(|&span| span > 0)?;
        let constant = function.signed_constant(other);
        let low_bits = span - 1;
        let stride =
            match op {
                SDiv | UDiv | SRem | URem
                    if constant.is_none_or(|divisor| divisor >= 4 * span || divisor % span == 0) =>
                {
                    if matches!(op, SDiv | UDiv) { 0 } else { stride }
                }
                LShr | AShr if constant.is_some_and(|count| count < 62 && 1 << count >= span) => 0,
                _ if !op.is_bitwise() || !(span as u64).is_power_of_two() => return None,
                And => match constant.map(|mask| mask & low_bits) {
                    Some(0) => 0,
                    Some(mask) if mask != low_bits => return None,
                    None if function.as_binary_imm(Add, other).is_none() => return None,
                    _ => stride,
                },
                _ if constant.is_some_and(|bits| bits & low_bits >= stride) => return None,
                _ => stride,
            };
        Some((stride, true))
    }

    /// Whether a linear integer can wrap around between one lane and the next.
    pub fn may_wrap(&self, function: &Function, value: Value, signed: bool) -> bool {
        let (scalar, range) = (function.ty(value).scalar, function.range(value));
        let step = self.shapes[value].stride().map_or(u128::MAX >> 1, |stride| stride.unsigned_abs().into());
        let extent = u128::from(range.max.abs_diff(range.min)) + step;
        step != 0 && (scalar == Scalar::Ptr || extent >> scalar.bits() != 0 || !(signed || range.is_non_negative()))
    }
}
