//! Loads and stores of a gang: whole vectors where the lanes lie close, and lane by lane where they do not.

use super::emit::Vectoriser;
use super::lanes::Spills;
use super::shapes::{Gang, Shape};
use crate::abi::LOCAL_MARGIN;
use crate::{Access, BinaryOp, Comparison, Edge, Op, Space, Type, UnaryOp, Value};

/// A load of strided lanes reads the gaps too if that takes at most this many times the bytes. The gaps lie between
/// two lanes, and so inside the object.
pub(super) const SPARSEST_SPAN: u64 = 4;
/// No system's pages are smaller.
const PAGE_BYTES: i64 = 4096;
/// So few bytes seldom cross from one page to the next.
const SHORT_SPAN: i64 = 64;
const LINE_BYTES: u32 = 64;

/// An access that may reach into a neighbouring object, which the optimiser must not reason about.
const AROUND: Access = Access { volatile: true, ..Access::to(Space::Local) };

/// Whether every other element is skipped.
fn is_sparse(ty: Type, stride: i64) -> bool {
    stride == 2 * i64::from(ty.bytes()) && ty.bytes() <= 8
}

/// The lanes of an access that lie `stride` bytes apart from `first`, once their numbers' bits `flips` are inverted.
#[derive(Clone, Copy)]
struct Run {
    first: Value,
    stride: i64,
    flips: u16,
    /// The active lanes, in that order.
    mask: Option<Value>,
    /// Whether they do lie so, and whether they are also all active.
    is_linear: Value,
    is_whole: Value,
}

impl Vectoriser<'_> {
    /// Runs `usual` if `condition` holds and `rare` if not, and gives the result of whichever ran.
    pub(super) fn either(
        &mut self,
        condition: Value,
        is_cold: bool,
        usual: impl FnOnce(&mut Self) -> Option<Value>,
        rare: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let condition = self.b.decided(condition);
        if let Some(truth) = self.b.constant(condition) {
            return if truth == 1 { usual(self) } else { rare(self) };
        }
        let ([if_usual, if_rare], join) = (self.b.fork(condition), self.b.add_block());
        self.b.blocks[if_rare].cold |= is_cold;
        self.b.switch_to(if_usual);
        let result = usual(self);
        self.b.jump(Edge::new(join, result.as_slice()));
        self.b.switch_to(if_rare);
        let other = rare(self);
        self.b.jump(Edge::new(join, other.as_slice()));
        self.b.switch_to(join);
        let ty = self.b.ty(result?);
        Some(self.b.add_param(join, ty))
    }

    /// How the lanes of an access lie, if they mostly lie by a pattern.
    fn run_of(&mut self, address: Value, ty: Type) -> Option<Run> {
        let index = self.index_of(address);
        // Two neighbours that are both in bounds cannot have had a 32-bit index wrap between them.
        let cannot_wrap = self.source.facts.small_objects && self.source.ty(index) == Type::I32;
        let (first, stride, flips, is_linear, is_unwrapped) = match self.shapes.of(address).stride() {
            Some(stride) => (
                self.first(address),
                stride,
                0,
                self.guard(address),
                self.guard(if cannot_wrap { index } else { address }),
            ),
            None => {
                // As in the butterflies of a sort, where `i ^ 4` only changes the order of an aligned gang's lanes.
                let (counting, flips) = self.source.as_binary_imm(BinaryOp::Xor, index)?;
                let (low_bits, is_dense) =
                    (i64::from(self.width - 1), self.scale_of(address) == Some(ty.bytes().into()));
                self.shapes.of(counting).stride().filter(|&stride| stride == 1 && is_dense)?;
                let (counts, start, lowest) =
                    (self.guard(counting), self.first(counting), self.b.int(Type::I64, flips & low_bits));
                let misalignment = self.b.binary_imm(BinaryOp::And, start, low_bits);
                let is_aligned = self.b.compare_imm(Comparison::Eq, misalignment, 0);
                let holds = self.b.and(counts, is_aligned);
                (
                    self.lane(&Spills::default(), address, lowest),
                    ty.bytes().into(),
                    (flips & low_bits) as u16,
                    holds,
                    holds,
                )
            }
        };
        let bits = self.active_bits();
        let all = self.b.compare_imm(Comparison::Eq, bits, (u64::MAX >> (64 - self.width)) as i64);
        let mask = self.mask.map(|mask| self.flip(mask, flips));
        Some(Run { first, stride, flips, mask, is_linear, is_whole: self.b.and(all, is_unwrapped) })
    }

    /// Swaps each work-item's lanes with those of the one whose number differs in the bits `flips`.
    fn flip(&mut self, vector: Value, flips: u16) -> Value {
        let each = self.b.ty(vector).lanes / self.width;
        self.b.shuffle(
            &[vector],
            &(0..self.width * each).map(|lane| ((lane / each) ^ flips) * each + lane % each).collect::<Vec<_>>(),
        )
    }

    /// The mask for a masked instruction on `ty`, if the machine has one that fits.
    fn machine_mask(&mut self, ty: Type, run: &Run) -> Option<Value> {
        let has_lanes = ty.scalar.bytes() >= 4 || self.target.mask_registers;
        let fits = has_lanes && self.wide(ty).bytes().is_multiple_of(16) && ty.lanes.is_power_of_two();
        let mask = run.mask.filter(|_| self.target.masked_memory && fits && run.stride == ty.bytes().into())?;
        Some(self.repeat(mask, ty.lanes))
    }

    pub(super) fn load(&mut self, value: Value, access: Access) -> Value {
        let (ty, address) = (self.source.ty(value), self.source.args(value)[0]);
        let Some(run) = self.run_of(address, ty) else {
            let Some(pattern) = self.pattern_of(address, ty) else {
                if let Some(entries) = self.load_from_table(ty, address, access) {
                    return entries;
                }
                self.remark("this load is a gather: its addresses follow no pattern");
                return self.gather(ty, address, access);
            };
            let (holds, usual) =
                (self.follows(&pattern), |this: &mut Self| Some(this.load_pattern(&pattern, ty, address, access)));
            let loaded = self.either(holds, true, usual, |this| Some(this.gather(ty, address, access)));
            return loaded.expect("both ways give the loaded vector");
        };
        let (around, mask) = (self.room_around(ty, &run, address, access), self.machine_mask(ty, &run));
        let together = |this: &mut Self| {
            let loaded = match (around, mask) {
                (None, Some(mask)) => this.b.emit(Op::MaskedLoad(access), this.wide(ty), &[run.first, mask]),
                _ => this.strided_load(ty, run.first, run.stride, around.unwrap_or(access)),
            };
            Some(this.flip(loaded, run.flips))
        };
        let one_by_one = |this: &mut Self| this.one_by_one(value, false).or_else(|| Some(this.b.undef(this.wide(ty))));
        let holds = if around.is_some() || mask.is_some() { run.is_linear } else { self.may_read_all(ty, &run) };
        self.either(holds, true, together, one_by_one).expect("both ways give the loaded vector")
    }

    /// Lanes that are masked off may be read if they lie between active ones, or in the same page as one.
    fn may_read_all(&mut self, ty: Type, run: &Run) -> Value {
        let Some(mask) = run.mask else { return run.is_whole };
        let (last, size) = (i64::from(self.width - 1), i64::from(ty.bytes()));
        let (reach, bits) = (run.stride * last, self.b.emit(Op::MaskBits, Type::I64, &[mask]));
        if reach.abs() + size <= SHORT_SPAN {
            let start = self.b.ptr_add_imm(run.first, reach.min(0));
            let fits = self.is_in_one_page(start, reach.abs() + size);
            return self.b.and(fits, run.is_linear);
        }
        let (first, above) = (self.b.bitcast(Type::I64, run.first), self.b.unary(UnaryOp::Clz, bits));
        let ends = [(0, self.b.unary(UnaryOp::Ctz, bits)), (last, self.b.binary_imm(BinaryOp::Xor, above, 63))];
        let [low, high] = ends.map(|(lane, active)| {
            let outermost = if (lane == 0) == (run.stride > 0) { 0 } else { size - 1 };
            let (edge, offset) = (
                self.b.binary_imm(BinaryOp::Add, first, outermost),
                self.b.binary_imm(BinaryOp::Mul, active, run.stride),
            );
            let (wanted, needed) =
                (self.b.binary_imm(BinaryOp::Add, edge, lane * run.stride), self.b.add(edge, offset));
            self.b.xor(wanted, needed)
        });
        let differing = self.b.or(low, high);
        let fits = self.b.compare_imm(Comparison::ULt, differing, PAGE_BYTES);
        self.b.and(fits, run.is_linear)
    }

    pub(super) fn is_in_one_page(&mut self, start: Value, bytes: i64) -> Value {
        let start = self.b.bitcast(Type::I64, start);
        let in_page = self.b.binary_imm(BinaryOp::And, start, PAGE_BYTES - 1);
        self.b.compare_imm(Comparison::SLe, in_page, PAGE_BYTES - bytes)
    }

    fn strided_load(&mut self, ty: Type, first: Value, stride: i64, access: Access) -> Value {
        let (size, last) = (i64::from(ty.scalar.bytes()), i64::from(self.width - 1));
        if stride == 0 {
            let one = self.b.load(ty, first, access);
            return self.b.concat(&vec![one; self.width.into()]);
        }
        if stride % size != 0
            || stride.unsigned_abs() > SPARSEST_SPAN * u64::from(ty.bytes())
            || (ty.bytes() >= 16 && stride.abs() > ty.bytes().into())
        {
            self.remark(&format!("this load is a gather: neighbouring work-items read {stride} bytes apart"));
            let parts = self.every_lane(|this, number| {
                let offset = this.b.binary_imm(BinaryOp::Mul, number, stride);
                let address = this.b.ptr_add(first, offset);
                this.b.load(ty, address, access)
            });
            return self.b.concat(&parts);
        }
        let (step, lowest) = (stride / size, (stride * last).min(0));
        let start = self.b.ptr_add_imm(first, lowest);
        let span = self.b.load(ty.with_lanes((step.abs() * last) as u16 + ty.lanes), start, access);
        let lanes =
            (0..=last).flat_map(|item| (0..ty.lanes).map(move |lane| (item * step - lowest / size) as u16 + lane));
        self.b.shuffle(&[span], &lanes.collect::<Vec<_>>())
    }

    /// Lanes that are masked off read the start of the object, or else where an active one does.
    pub(super) fn gather(&mut self, ty: Type, address: Value, access: Access) -> Value {
        let is_own = self.mask.is_none() || self.is_private_copy(address, access);
        let index = if is_own { self.own_index_of(address) } else { self.index_of(address) };
        let (mut indexes, mut spills) = (self.vector(index), Spills::unrolled());
        if let Some(mask) = self.mask {
            let safe = if self.counts_from_start(address, access) {
                self.b.int(self.source.ty(index), 0)
            } else {
                let (mut all, bits) = (Spills::default(), self.active_bits());
                self.spill_as(&mut all, index, indexes);
                let active = self.b.unary(UnaryOp::Ctz, bits);
                self.lane(&all, index, active)
            };
            let safe = self.b.splat(safe, self.width);
            indexes = self.b.select(mask, indexes, safe);
        }
        self.spill_as(&mut spills, index, indexes);
        let parts = self.every_lane(|this, number| {
            let address = this.lane(&spills, address, number);
            this.b.load(ty, address, access)
        });
        self.b.concat(&parts)
    }

    /// Whether the address is where an object starts if its index is zero. An object that has any element has that one.
    fn counts_from_start(&self, address: Value, access: Access) -> bool {
        let (source, root) = (self.source, self.source.root_of(address));
        let argument = source.params().iter().position(|&param| param == root);
        let is_start = matches!(source.op(root), Op::GlobalAddress(_))
            || argument.is_some_and(|number| number < 64 && source.facts.starting_params >> number & 1 == 1);
        let only_scales = |value: Value| !matches!(source.op(value), Op::PtrAdd | Op::Binary(BinaryOp::Add));
        let mut steps = self.sources_of(address).skip(1).collect::<Vec<_>>();
        steps.pop().is_some_and(|index| source.ty(index).is_int())
            && access.space != Space::Private
            && is_start
            && source.args(address)[0] == root
            && steps.into_iter().all(only_scales)
    }

    pub(super) fn store(&mut self, value: Value, access: Access) -> Option<Value> {
        let &[address, stored] = self.source.args(value) else { unreachable!("a store has two operands") };
        let ty = self.source.ty(stored);
        if self.shapes.is_uniform(address) {
            // The last lane wins, as it does when work-items run in order.
            let (spills, bits) = (self.spill(&[stored]), self.active_bits());
            let above = self.b.unary(UnaryOp::Clz, bits);
            let last = self.b.binary_imm(BinaryOp::Xor, above, 63);
            let (address, stored) = (self.first(address), self.lane(&spills, stored, last));
            self.b.store(address, stored, access);
            return None;
        }
        let run = self.run_of(address, ty);
        if let Some(pattern) = self.pattern_of(address, ty).filter(|pattern| run.is_none() && !pattern.overlaps(ty)) {
            let usual = |this: &mut Self| {
                this.store_pattern(&pattern, stored, address, access);
                None
            };
            let holds = self.follows(&pattern);
            return self.either(holds, true, usual, |this| this.scatter(value, access));
        }
        let blends = run.filter(|run| run.stride > 0).and_then(|run| {
            let has_gaps = access.space == Space::Local && is_sparse(ty, run.stride);
            self.room_around(ty, &run, address, access).or(has_gaps.then_some(AROUND))
        });
        let Some(run) = run.filter(|run| blends.is_some() || run.stride.unsigned_abs() == ty.bytes().into()) else {
            self.remark(&match self.shapes.of(address).stride() {
                Some(stride) => format!("this store is a scatter: neighbouring work-items write {stride} bytes apart"),
                None => "this store is a scatter: its addresses follow no pattern".into(),
            });
            return self.scatter(value, access);
        };
        let (vector, mask) = (self.vector(stored), self.machine_mask(ty, &run));
        let (vector, one_by_one) = (self.flip(vector, run.flips), |this: &mut Self| this.one_by_one(value, false));
        if let Some(access) = blends {
            return self.either(run.is_linear, true, |this| this.blended_store(&run, vector, access), one_by_one);
        }
        let fills_lines = run.stride > 0 && self.b.ty(vector).bytes().is_multiple_of(LINE_BYTES);
        let streams = fills_lines && self.is_streamed(address);
        let whole = |this: &mut Self| {
            let cached = |this: &mut Self| this.dense_store(run.first, vector, run.stride, access);
            if !streams {
                return cached(this);
            }
            let start = this.b.bitcast(Type::I64, run.first);
            let in_line = this.b.binary_imm(BinaryOp::And, start, i64::from(LINE_BYTES) - 1);
            let is_aligned = this.b.compare_imm(Comparison::Eq, in_line, 0);
            let streamed = |this: &mut Self| {
                this.b.emit(Op::Stream, Type::VOID, &[run.first, vector]);
                None
            };
            this.either(is_aligned, false, streamed, cached)
        };
        self.either(run.is_whole, self.mask.is_none(), whole, |this| {
            let Some(mask) = mask else { return one_by_one(this) };
            let masked = |this: &mut Self| {
                this.b.emit(Op::MaskedStore(access), Type::VOID, &[run.first, vector, mask]);
                None
            };
            this.either(run.is_linear, true, masked, one_by_one)
        })
    }

    fn is_streamed(&self, address: Value) -> bool {
        let source = self.source;
        let number = source.params().iter().take(64).position(|&param| param == source.root_of(address));
        number.is_some_and(|number| source.facts.streamed_params >> number & 1 == 1)
    }

    fn scatter(&mut self, value: Value, access: Access) -> Option<Value> {
        let (&[address, stored], None) = (self.source.args(value), self.mask) else {
            return self.one_by_one(value, false);
        };
        let spills = self.spill_into(Spills::unrolled(), &[address]);
        let (vector, each) = (self.vector(stored), self.source.ty(stored).lanes);
        for item in 0..self.width {
            let (number, own) = (
                self.b.int(Type::I64, item.into()),
                self.b.shuffle(&[vector], &(item * each..(item + 1) * each).collect::<Vec<_>>()),
            );
            let address = self.lane(&spills, address, number);
            self.b.store(address, own, access);
        }
        None
    }

    /// How a masked access may touch the lanes that are masked off, if it may. Local memory is this thread's alone, and
    /// has room on both sides.
    fn room_around(&self, ty: Type, &Run { stride, mask, .. }: &Run, address: Value, access: Access) -> Option<Access> {
        let is_dense = stride.unsigned_abs() == ty.bytes().into();
        match mask.map(|_| access.space)? {
            Space::Local => {
                let fits = stride.abs() * i64::from(self.width) <= LOCAL_MARGIN as i64;
                (fits && (is_dense || is_sparse(ty, stride))).then_some(AROUND)
            }
            _ => (is_dense && self.is_private_copy(address, access)).then_some(access),
        }
    }

    /// Whether an address is in each work-item's copy of a private object, so that what is in bounds for one is for all.
    fn is_private_copy(&self, address: Value, access: Access) -> bool {
        let (source, gang) = (self.source, self.shapes.gang);
        let regular = source.bases_of(address).find(|&it| self.shapes.of(it) != Shape::Varying);
        // The last sub-group may have lanes that are no work-item's, and the turns of a loop share one copy.
        access.space == Space::Private
            && gang.axis < Some(Gang::SUB_GROUP)
            && regular.is_some_and(|regular| source.params().get(gang.item_param) == Some(&self.index_of(regular)))
    }

    /// Writes back what the gaps and the lanes that are masked off held.
    fn blended_store(
        &mut self,
        &Run { first, stride, mask, .. }: &Run,
        mut vector: Value,
        access: Access,
    ) -> Option<Value> {
        let (ty, width) = (self.b.ty(vector), self.width);
        let (each, step) = (ty.lanes / width, (stride / i64::from(ty.scalar.bytes())) as u16);
        let span = self.b.load(ty.with_lanes(step * (width - 1) + each), first, access);
        if let Some(mask) = mask {
            let (mask, old) = (
                self.repeat(mask, each),
                self.b
                    .shuffle(&[span], &(0..ty.lanes).map(|lane| lane / each * step + lane % each).collect::<Vec<_>>()),
            );
            vector = self.b.select(mask, vector, old);
        }
        let from = |lane: u16| if lane % step < each { lane / step * each + lane % step } else { ty.lanes + lane };
        let merged = self.b.shuffle(&[vector, span], &(0..self.b.ty(span).lanes).map(from).collect::<Vec<_>>());
        self.b.store(first, merged, access);
        None
    }

    fn dense_store(&mut self, mut start: Value, mut vector: Value, stride: i64, access: Access) -> Option<Value> {
        if stride < 0 {
            let each = self.b.ty(vector).lanes / self.width;
            let reversed = (0..self.width).rev().flat_map(|item| item * each..(item + 1) * each);
            vector = self.b.shuffle(&[vector], &reversed.collect::<Vec<_>>());
            start = self.b.ptr_add_imm(start, stride * i64::from(self.width - 1));
        }
        self.b.store(start, vector, access);
        None
    }
}
