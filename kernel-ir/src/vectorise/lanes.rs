//! Work that is done one work-item at a time, inside a gang's function.
//!
//! Vectors reach such code through the stack, which needs no constant lane number. Where the numbers are constants,
//! integers come out of their registers 64 bits at a time: loading each from a fresh store takes half as long again.

use rustc_hash::FxHashMap;

use super::emit::Vectoriser;
use super::shapes::Shape;
use crate::BinaryOp::*;
use crate::sub_group::Combine;
use crate::{Access, AtomicOp, CastOp, Comparison, Edge, Op, Scalar, Space, Type, UnaryOp, Value, Values};

/// Keeps the optimiser from turning the loads that follow back into extractions.
const SPILL: Access = Access { volatile: true, ..Access::to(Space::Private) };

/// A guess that rests on more instructions is quicker to compute as a vector than again for each lane.
const SHORT_GUESS: u8 = 7;

/// Where the vectors are that some values are computed from.
#[derive(Default)]
pub(super) struct Spills {
    places: FxHashMap<Value, Place>,
    /// Every lane number will be a constant.
    is_unrolled: bool,
}

#[derive(Clone, Copy)]
enum Place {
    Array(Value),
    /// The vector, as lanes of `I64`.
    Words(Value),
    /// One value for every lane.
    Same(Value),
}

impl Spills {
    pub fn with(value: Value, same: Value) -> Self {
        Self { places: [(value, Place::Same(same))].into_iter().collect(), ..Self::default() }
    }

    pub fn unrolled() -> Self {
        Self { is_unrolled: true, ..Self::default() }
    }
}

impl Vectoriser<'_> {
    /// The one operand that makes a 64-bit address or offset vary, if it is cheap to redo for each lane. The others are
    /// uniform, or else linear if `may_count`.
    fn narrower_source(&self, value: Value, may_count: bool) -> Option<Value> {
        let is_addressing = matches!(
            self.source.op(value),
            Op::PtrAdd | Op::Binary(Add | Shl | Mul) | Op::Cast(CastOp::SExt | CastOp::ZExt)
        ) || (self.source.op(value), self.source.ty(value))
            == (Op::Cast(CastOp::Bitcast), Type::PTR);
        let may_count = may_count && self.shapes.of(value) == Shape::Varying;
        let is_known =
            |arg| matches!(self.shapes.of(arg), Shape::Linear { stride, guess: 0 } if stride == 0 || may_count);
        let mut varying = self.source.args(value).iter().copied().filter(|&arg| !is_known(arg));
        let only = varying.next().filter(|&arg| varying.next().is_none() && !self.source.ty(arg).is_vector());
        only.filter(|_| is_addressing && self.source.ty(value).bytes() == 8 && !self.source.ty(value).is_vector())
    }

    /// The steps by which an address is computed from an index, backward.
    pub(super) fn sources_of(&self, address: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(address), |&value| self.narrower_source(value, false))
    }

    /// The index that an address is computed from.
    pub(super) fn index_of(&self, address: Value) -> Value {
        self.sources_of(address).last().unwrap_or(address)
    }

    /// Likewise, but into something that may be each work-item's own, such as a row or a private array.
    pub(super) fn own_index_of(&self, address: Value) -> Value {
        std::iter::successors(Some(address), |&value| self.narrower_source(value, true)).last().unwrap_or(address)
    }

    /// The bytes that an address moves by when its index grows by one.
    pub(super) fn scale_of(&self, address: Value) -> Option<i64> {
        let Some(narrower) = self.narrower_source(address, false) else { return Some(1) };
        let constant = || self.source.signed_constant(self.source.args(address)[1]);
        self.scale_of(narrower)?.checked_mul(match self.source.op(address) {
            Op::Binary(Shl) => 1 << constant()?,
            Op::Binary(Mul) => constant()?,
            _ => 1,
        })
    }

    pub(super) fn spill_as(&mut self, spills: &mut Spills, value: Value, vector: Value) {
        let (ty, bytes) = (self.source.ty(value), self.b.ty(vector).bytes());
        if spills.is_unrolled && ty.is_int() && !ty.is_vector() && bytes >= 16 {
            let words = self.b.bitcast(Type::new(Scalar::I64, bytes as u16 / 8), vector);
            spills.places.insert(value, Place::Words(words));
            return;
        }
        let array = self.on_stack(vector);
        spills.places.insert(value, Place::Array(array));
    }

    /// The address of a copy of `vector`.
    pub(super) fn on_stack(&mut self, mut vector: Value) -> Value {
        if self.b.ty(vector).is_bool() {
            vector = self.b.resize_int(vector, Scalar::I8, false);
        }
        let address = self.b.temporary(self.b.ty(vector).bytes(), self.target.vector_bytes);
        self.b.store(address, vector, SPILL);
        address
    }

    /// Makes the lanes of `values` available to [`Self::lane`].
    pub(super) fn spill(&mut self, values: &[Value]) -> Spills {
        self.spill_into(Spills::default(), values)
    }

    pub(super) fn spill_into(&mut self, mut spills: Spills, values: &[Value]) -> Spills {
        let is_quick = |&value: &Value| matches!(self.shapes.of(value), Shape::Linear { guess: ..=SHORT_GUESS, .. });
        for &value in values.iter().filter(|value| !is_quick(value)) {
            let index = self.own_index_of(value);
            let vector = self.vector(index);
            self.spill_as(&mut spills, index, vector);
        }
        spills
    }

    pub(super) fn element(&mut self, array: Value, ty: Type, number: Value) -> Value {
        let offset = self.b.binary_imm(Mul, number, ty.bytes().into());
        self.b.ptr_add(array, offset)
    }

    /// One work-item's value. `number` is an `I64`.
    pub(super) fn lane(&mut self, spills: &Spills, value: Value, number: Value) -> Value {
        let inst = &self.source.values[value];
        if let Some(&Place::Same(same)) = spills.places.get(&value) {
            return same;
        }
        if let (Some(&Place::Words(words)), Some(number)) = (spills.places.get(&value), self.b.constant(number)) {
            let bit = number * u64::from(inst.ty.scalar.bits());
            let word = self.b.extract(words, (bit / 64) as u16);
            let shifted = self.b.binary_imm(AShr, word, (bit % 64) as i64);
            return self.b.resize_int(shifted, inst.ty.scalar, true);
        }
        if let Some(&Place::Array(array)) = spills.places.get(&value) {
            let ty = if inst.ty.is_bool() { inst.ty.with_scalar(Scalar::I8) } else { inst.ty };
            let address = self.element(array, ty, number);
            let loaded = self.b.load(ty, address, Access::to(Space::Private));
            return if inst.ty.is_bool() { self.b.compare_imm(Comparison::Ne, loaded, 0) } else { loaded };
        }
        let Shape::Linear { stride, guess: 0 } = self.shapes.of(value) else {
            let args: Values = inst.args.iter().map(|&arg| self.lane(spills, arg, number)).collect();
            return self.b.emit(inst.op, inst.ty, &args);
        };
        let first = self.first(value);
        if stride == 0 {
            return first;
        }
        let step = self.b.binary_imm(Mul, number, stride);
        let step = self.b.resize_int(step, inst.ty.as_int().scalar, true);
        if inst.ty == Type::PTR { self.b.ptr_add(first, step) } else { self.b.add(first, step) }
    }

    /// A bit for each lane that runs.
    pub(super) fn active_bits(&mut self) -> Value {
        match self.mask {
            Some(mask) => self.b.emit(Op::MaskBits, Type::I64, &[mask]),
            None => self.b.bits(Type::I64, u64::MAX >> (64 - self.width)),
        }
    }

    /// Builds `body` once for each lane of the gang, in order.
    pub(super) fn every_lane<R>(&mut self, mut body: impl FnMut(&mut Self, Value) -> R) -> Vec<R> {
        let width = self.width;
        let each = |number: u16| {
            let number = self.b.int(Type::I64, number.into());
            body(self, number)
        };
        (0..width).map(each).collect()
    }

    /// Builds a loop that runs `body` for each lane that is active, in order.
    pub(super) fn active_lanes(&mut self, body: impl FnOnce(&mut Self, Value)) {
        let (all, header, here) = (self.active_bits(), self.b.add_block(), self.b.block());
        self.b.blocks[header].cold = self.b.blocks[here].cold;
        let left = self.b.add_param(header, Type::I64);
        self.b.jump(Edge::new(header, &[all]));
        self.b.switch_to(header);
        let number = self.b.unary(UnaryOp::Ctz, left);
        body(self, number);
        let below = self.b.binary_imm(Add, left, -1);
        let rest = self.b.and(left, below);
        let more = self.b.compare_imm(Comparison::Ne, rest, 0);
        let [again, done] = self.b.fork(more);
        self.b.switch_to(again);
        self.b.jump(Edge::new(header, &[rest]));
        self.b.switch_to(done);
    }

    /// Runs `each` for the active lanes, and collects its results of type `ty`, if they are `wanted`.
    fn collect(
        &mut self,
        ty: Type,
        wanted: bool,
        unroll: bool,
        mut each: impl FnMut(&mut Self, Value) -> Value,
    ) -> Option<Value> {
        let kept = if ty.is_bool() { ty.with_scalar(Scalar::I8) } else { ty };
        let results = wanted.then(|| self.b.temporary(kept.bytes() * u32::from(self.width), self.target.vector_bytes));
        let body = |this: &mut Self, number| {
            let result = each(this, number);
            if let Some(results) = results {
                let result = if ty.is_bool() { this.b.resize_int(result, Scalar::I8, false) } else { result };
                let address = this.element(results, kept, number);
                this.b.store(address, result, SPILL);
            }
        };
        if unroll && self.mask.is_none() {
            drop(self.every_lane(body))
        } else {
            self.active_lanes(body)
        }
        let all = self.b.load(self.wide(kept), results?, Access::to(Space::Private));
        Some(if ty.is_bool() { self.b.compare_imm(Comparison::Ne, all, 0) } else { all })
    }

    /// Runs an instruction for each active lane in turn.
    pub(super) fn one_by_one(&mut self, value: Value, unroll: bool) -> Option<Value> {
        let inst = &self.source.values[value];
        let spills = self.spill(&inst.args);
        self.collect(inst.ty, self.uses[value] > 0, unroll, |this, number| {
            let args: Values = inst.args.iter().map(|&arg| this.lane(&spills, arg, number)).collect();
            this.b.emit(inst.op, inst.ty, &args)
        })
    }

    /// A call, an atomic, or anything else that has no vector form.
    pub(super) fn serialise(&mut self, value: Value) -> Option<Value> {
        let (op, args) = (self.source.op(value), self.source.args(value));
        if let Op::Atomic(AtomicOp::FAdd, space) = op
            && self.shapes.is_uniform(args[0])
            && self.uses[value] == 0
        {
            self.add_floats_at_once(args[0], args[1], space);
            return None;
        }
        if let Op::Atomic(atomic, _) = op
            && let Some(combine) = Combine::from_name(atomic.name()).filter(|_| atomic != AtomicOp::FAdd)
            && self.shapes.is_uniform(args[0])
            && (atomic == AtomicOp::Add || self.uses[value] == 0)
        {
            return self.combined_atomic(value, combine);
        }
        self.remark(match op {
            Op::Atomic(..) => "this atomic runs one work-item at a time",
            Op::Call(_) | Op::CallHost(_) => "this call runs one work-item at a time",
            _ => "this access runs one work-item at a time",
        });
        self.one_by_one(value, matches!(op, Op::Atomic(..) | Op::Store(_) | Op::Load(_)))
    }

    /// One exchange for the whole gang. Its lanes are still added one by one, since floats round at each step.
    fn add_floats_at_once(&mut self, address: Value, operand: Value, space: Space) {
        // Adding -0 changes no number.
        let (ty, address) = (self.source.ty(operand), self.first(address));
        let (operands, width) = (self.active_or(operand, ty.scalar.sign_bit()), self.width);
        crate::passes::update_atomically(&mut self.b, address, space, ty, |b, old| {
            (0..width).fold(old, |sum, lane| {
                let operand = b.extract(operands, lane);
                b.binary(FAdd, sum, operand)
            })
        });
    }

    /// One atomic in place of one for each lane, as if the lanes had followed each other with nothing between them.
    fn combined_atomic(&mut self, value: Value, combine: Combine) -> Option<Value> {
        let inst = &self.source.values[value];
        let (address, operand) = (self.first(inst.args[0]), inst.args[1]);
        let total = if combine == Combine::Add && self.shapes.is_uniform(operand) {
            let (bits, each) = (self.active_bits(), self.first(operand));
            let count = self.b.unary(UnaryOp::Popcount, bits);
            let count = self.b.resize_int(count, inst.ty.scalar, false);
            self.b.mul(count, each)
        } else {
            self.reduce_all(combine, operand)
        };
        let old = self.b.emit(inst.op, inst.ty, &[address, total]);
        (self.uses[value] > 0).then(|| {
            let (olds, before) = (self.b.splat(old, self.width), self.exclusive_scan(combine, operand));
            self.b.add(olds, before)
        })
    }
}
