//! Cuts a kernel at its barriers. A region holds every block that can be reached from one barrier without passing
//! another, so it is right for any control flow: the branches on the way may diverge.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::privatise::privatise;
use super::saving::{Keeping, Saving};
use crate::analysis::{Flow, Loops};
use crate::passes::{Cell, Edit, checked, demote, edit, edit_uses, make_reducible, promote, prune, tidy, with_builder};
use crate::vectorise::{Lanes, Shapes};
use crate::{
    Access, BinaryOp, Block, Builder, Comparison, Edge, Function, Op, Scalar, Space, Terminator, Type, Value, Values,
};

/// The number of the region after the last.
pub(super) const FINISHED: i64 = i32::MAX as i64;
/// Regions may together be this many times the size of the kernel, and a little more.
const DUPLICATION_LIMIT: usize = 6;

pub(super) const PRIVATE: Access = Access::to(Space::Private);

/// How the driver learns which region is next, and which work-items run it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Schedule {
    /// There is one region.
    Once,
    /// Every work-item reaches every barrier, and leaves its number at the start of the shared state.
    Together,
    /// Likewise, but some may have returned. Each also leaves the number at the start of the saved values.
    Thinning,
    /// Work-items may reach barriers at different points of their loops, so no value is taken to be shared. The
    /// next region is the lowest that any waits for.
    Apart,
}

/// Its parameters are the kernel's and the item's number; then, if there are barriers, pointers to the private
/// objects, the saved values and the shared state; then its `inputs`.
pub(super) struct Region {
    pub function: Function,
    /// The type and place in the shared state of each shared value that it starts with.
    pub inputs: Vec<(Type, u32)>,
}

pub(super) struct Regions {
    pub regions: Vec<Region>,
    pub schedule: Schedule,
    /// Each region can only lead to the next.
    pub is_sequence: bool,
    /// The bytes and alignment of the private objects, the saved values and the shared state.
    pub areas: Vec<(u32, u32)>,
}

impl Regions {
    pub fn whole(function: Function) -> Self {
        Self {
            regions: vec![Region { function, inputs: Vec::new() }],
            schedule: Schedule::Once,
            is_sequence: true,
            areas: Vec::new(),
        }
    }
}

pub(super) fn cut(mut kernel: Function, context: &Context<'_>) -> Regions {
    let (item, capacity) = (kernel.params()[context.item_param], context.plan.capacity);
    let [objects, ..] = [(); 3].map(|()| kernel.add_param(Function::ENTRY, Type::PTR));
    privatise(&mut kernel, item, capacity);
    let object_area = move_slots(&mut kernel, objects);
    tidy(&mut kernel);
    let [item, saved, state] = [0, 2, 3].map(|after| kernel.params()[context.item_param + after]);

    let shapes = context.shapes(&mut kernel, None, 1);
    let mut schedule = schedule_of(&kernel, &shapes);
    let mut starts = split_at_barriers(&mut kernel);
    let is_sequence = is_sequence(&kernel, &starts);
    if !super::sub_groups::crosses_lanes(&kernel) && duplicates_too_much(&kernel, &starts) {
        // Work-items that wait at a join run before those at a barrier, so cutting there changes nothing they can see,
        // but for who else in their sub-group is with them.
        starts.splice(0..0, split_at_joins(&mut kernel));
        schedule = Schedule::Apart;
    }
    let saving = Saving::new(&kernel, &starts, |value| schedule != Schedule::Apart && shapes.is_uniform(value));
    let mut cutter = Cutter {
        meeting_loops: None,
        item,
        saved,
        state,
        schedule,
        saving,
        places: SecondaryMap::new(),
        sizes: [4 * capacity, 8],
        capacity,
    };
    with_builder(&mut kernel, |b| cutter.save(b, &starts));
    let is_kept: FxHashSet<Value> = starts.iter().flat_map(|&start| &cutter.saving.live[start]).copied().collect();
    let cells: FxHashMap<Value, Cell> =
        demote(&mut kernel, |value, _, _| is_kept.contains(&value)).into_iter().collect();
    cutter.meeting_loops = super::sub_groups::crosses_lanes(&kernel).then(|| Loops::new(&kernel));
    let ends: FxHashSet<Block> = starts.iter().copied().collect();
    let entries = [None].into_iter().chain(starts.iter().copied().map(Some));
    let regions =
        entries.zip(0..).map(|(start, number)| cutter.region(&kernel, start, number, &ends, &cells)).collect();
    Regions { regions, schedule, is_sequence, areas: vec![object_area, (cutter.sizes[0], 64), (cutter.sizes[1], 64)] }
}

/// Lays every slot out in the memory at `base`, which outlives the regions. Gives its bytes and alignment.
fn move_slots(kernel: &mut Function, base: Value) -> (u32, u32) {
    let (mut bytes, mut align) = (0u32, 1);
    let mut offsets = SecondaryMap::new();
    for (slot, data) in &kernel.slots {
        offsets[slot] = bytes.checked_next_multiple_of(data.align).unwrap_or(u32::MAX);
        (bytes, align) = (data.bytes.saturating_add(offsets[slot]), align.max(data.align));
    }
    edit_uses(kernel, |b, value| {
        if let Op::SlotAddress(slot) = b.op(value) { b.ptr_add_imm(base, offsets[slot].into()) } else { value }
    });
    (bytes, align)
}

fn schedule_of(kernel: &Function, shapes: &Shapes) -> Schedule {
    let has_barrier = |block: Block| kernel.blocks[block].insts.iter().any(|&value| kernel.op(value) == Op::Barrier);
    let mut leads_to_barrier: FxHashSet<Block> = FxHashSet::default();
    let mut work: Vec<Block> = shapes.loops.order.iter().copied().filter(|&block| has_barrier(block)).collect();
    let visits: Vec<_> = work.iter().map(|&block| &shapes.divergence.visits[block]).collect();
    while let Some(block) = work.pop() {
        if leads_to_barrier.insert(block) {
            work.extend(shapes.loops.flow.predecessors(block));
        }
    }
    if visits.iter().all(|visit| visit.lanes == Lanes::All) {
        Schedule::Together
    } else if visits
        .iter()
        .flat_map(|visit| visit.pending(&shapes.loops))
        .any(|block| leads_to_barrier.contains(&block))
    {
        Schedule::Apart
    } else {
        Schedule::Thinning
    }
}

/// Moves what follows `kept` instructions of `block` to a new block, and jumps there.
fn split_block(function: &mut Function, block: Block, kept: usize) -> Block {
    let rest = function.add_block();
    let terminator = std::mem::replace(&mut function.blocks[block].terminator, Terminator::Jump(rest.into()));
    function.blocks[rest].terminator = terminator;
    function.blocks[rest].insts = function.blocks[block].insts.split_off(kept);
    rest
}

/// Replaces each barrier with a jump, and gives the blocks jumped to. Barriers with nothing between them count once.
fn split_at_barriers(kernel: &mut Function) -> Vec<Block> {
    let mut starts = Vec::new();
    for block in Flow::new(kernel).order {
        let first = starts.len();
        while let Some(at) = kernel.blocks[block].insts.iter().rposition(|&value| kernel.op(value) == Op::Barrier) {
            kernel.blocks[block].insts.remove(at);
            if starts.len() == first || at < kernel.blocks[block].insts.len() {
                starts.push(split_block(kernel, block, at));
            }
        }
        starts[first..].reverse();
    }
    starts
}

fn split_at_joins(kernel: &mut Function) -> Vec<Block> {
    let flow = Flow::new(kernel);
    let joins = flow.order.iter().filter(|&&block| flow.predecessors(block).len() > 1);
    joins.map(|&join| split_block(kernel, join, 0)).collect()
}

/// The blocks that can be reached from `start` without entering another of `starts`, each after its dominators.
fn reach(kernel: &Function, start: Block, starts: &FxHashSet<Block>) -> Vec<Block> {
    let (mut blocks, mut seen, mut next) = (vec![start], FxHashSet::default(), 0);
    while let Some(&block) = blocks.get(next) {
        blocks.extend(
            kernel.edges(block).iter().map(|edge| edge.block).filter(|to| !starts.contains(to) && seen.insert(*to)),
        );
        next += 1;
    }
    blocks
}

fn is_sequence(kernel: &Function, starts: &[Block]) -> bool {
    let loops = Loops::new(kernel);
    let returns = loops.order.iter().filter(|&&block| kernel.edges(block).is_empty());
    starts.iter().all(|&start| loops.depth(start) == 0)
        && returns.into_iter().any(|&end| starts.iter().all(|&start| loops.flow.dominates(start, end)))
}

fn duplicates_too_much(kernel: &Function, starts: &[Block]) -> bool {
    let (all, mut left) = (starts.iter().copied().collect(), DUPLICATION_LIMIT * kernel.size() + 1000);
    starts.iter().any(|&start| {
        left = left
            .saturating_sub(reach(kernel, start, &all).iter().map(|&block| kernel.blocks[block].insts.len() + 1).sum());
        left == 0
    })
}

/// The type in which a value is saved. Conditions are as wide as the lanes that they mostly select.
fn saved_type(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(Scalar::I32) } else { ty }
}

struct Cutter {
    /// The kernel's loops, if it has operations across a sub-group.
    meeting_loops: Option<Loops>,
    item: Value,
    saved: Value,
    state: Value,
    schedule: Schedule,
    saving: Saving,
    /// Each saved value's offset in its area.
    places: SecondaryMap<Value, Option<u32>>,
    /// The bytes of the saved values and of the shared state.
    sizes: [u32; 2],
    capacity: u32,
}

fn per_item_address(b: &mut Builder, [item, saved]: [Value; 2], ty: Type, offset: u32) -> Value {
    let own = b.binary_imm(BinaryOp::Mul, item, ty.bytes().into());
    let address = b.ptr_add(saved, own);
    b.ptr_add_imm(address, offset.into())
}

impl Cutter {
    /// Notes, at the end of the builder's block, that the work-item goes on to region `number`.
    fn announce(&self, b: &mut Builder, number: i64) {
        let constant = b.int(Type::I32, number);
        if self.schedule != Schedule::Apart && number != FINISHED {
            b.store(self.state, constant, PRIVATE);
        }
        if self.schedule != Schedule::Together {
            let address = per_item_address(b, [self.item, self.saved], Type::I32, 0);
            b.store(address, constant, PRIVATE);
        }
    }

    /// Writes the code that ends each region.
    fn save(&mut self, b: &mut Builder, starts: &[Block]) {
        let flow = Flow::new(b);
        for (&start, number) in starts.iter().zip(1..) {
            b.switch_to(flow.predecessors(start)[0]);
            for &value in &self.saving.live[start] {
                let (ty, is_shared) = (saved_type(b.ty(value)), self.saving.keeping[value] == Keeping::Shared);
                if self.saving.keeping[value] == Keeping::Recomputed {
                    continue;
                }
                let (size, bytes) =
                    (&mut self.sizes[usize::from(is_shared)], ty.bytes() * if is_shared { 1 } else { self.capacity });
                let offset = *self.places[value].get_or_insert_with(|| {
                    *size = size.next_multiple_of(bytes.next_power_of_two().min(64)) + bytes;
                    *size - bytes
                });
                let address = if is_shared {
                    b.ptr_add_imm(self.state, offset.into())
                } else {
                    per_item_address(b, [self.item, self.saved], ty, offset)
                };
                let stored = b.cast(crate::CastOp::SExt, ty, value);
                b.store(address, stored, PRIVATE);
            }
            self.announce(b, number);
        }
        for &block in flow.order.iter().filter(|&&block| b.edges(block).is_empty()).collect::<Vec<_>>() {
            b.switch_to(block);
            self.announce(b, FINISHED);
        }
    }

    fn region(
        &self,
        kernel: &Function,
        start: Option<Block>,
        number: i64,
        starts: &FxHashSet<Block>,
        cells: &FxHashMap<Value, Cell>,
    ) -> Region {
        let mut excerpt = Excerpt {
            b: Builder::new(kernel.successor(&kernel.param_types(), Type::VOID)),
            kernel,
            values: FxHashMap::default(),
        };
        excerpt.values.extend(kernel.params().iter().copied().zip(excerpt.b.params().iter().copied()));
        let place = [self.item, self.saved].map(|param| excerpt.values[&param]);
        if start.is_some() && self.schedule != Schedule::Together {
            let b = &mut excerpt.b;
            let address = per_item_address(b, place, Type::I32, 0);
            let awaited = b.load(Type::I32, address, PRIVATE);
            let is_here = b.compare_imm(Comparison::Eq, awaited, number);
            let [here, _] = b.fork(is_here);
            b.switch_to(here);
        }
        let mut inputs = Vec::new();
        let mut restored: FxHashMap<Value, Value> = FxHashMap::default();
        for &value in start.map_or(&[][..], |start| &self.saving.live[start]) {
            let (inst, offset) = (&kernel.values[value], self.places[value].unwrap_or(0));
            let ty = saved_type(inst.ty);
            let mut copy = match self.saving.keeping[value] {
                Keeping::Shared => {
                    inputs.push((ty, offset));
                    excerpt.b.add_param(Function::ENTRY, ty)
                }
                Keeping::PerItem => {
                    let address = per_item_address(&mut excerpt.b, place, ty, offset);
                    excerpt.b.load(ty, address, PRIVATE)
                }
                _ => {
                    let operands = self.saving.operands[value].iter();
                    let args: Values =
                        operands.map(|arg| restored.get(arg).copied().unwrap_or_else(|| excerpt.value(*arg))).collect();
                    let op = excerpt.b.import(kernel, inst.op);
                    excerpt.b.emit(op, inst.ty, &args)
                }
            };
            if excerpt.b.ty(copy) != inst.ty {
                copy = excerpt.b.compare_imm(Comparison::SLt, copy, 0);
            } else if self.saving.keeping[value] != Keeping::Recomputed {
                excerpt.b.ranges[copy] = kernel.ranges[value];
            }
            restored.insert(value, copy);
            if let Some(cell) = cells.get(&value) {
                Cell { address: excerpt.value(cell.address), ..*cell }.set(&mut excerpt.b, copy);
            }
        }
        let state = excerpt.values[&self.state];
        let (mut function, copies) = excerpt.blocks(&reach(kernel, start.unwrap_or(Function::ENTRY), starts), starts);
        if let Some((loops, start)) = self.meeting_loops.as_ref().zip(start) {
            let around = loops.enclosing(start).filter(|&this| copies.contains_key(&loops.header(this)));
            let copied = |this| loops.blocks(this).iter().filter_map(|block| copies.get(block).copied()).collect();
            super::turns::keep_apart(&mut function, around.map(copied).collect());
        }
        make_reducible(&mut function);
        promote(&mut function);
        checked(&function, "cutting at barriers");
        let [saved, state] =
            [place[1], state].map(|param| function.params().iter().position(|&at| at == param).unwrap_or(0));
        tidy(&mut function);
        drop_unchanged(&mut function, saved, state, &inputs);
        Region { function, inputs }
    }
}

/// Removes the stores that would save a value where it came from.
fn drop_unchanged(function: &mut Function, saved: usize, state: usize, inputs: &[(Type, u32)]) {
    let params = function.params().to_vec();
    let shared: FxHashMap<Value, i64> =
        params[state + 1..].iter().zip(inputs).map(|(&param, &(_, offset))| (param, offset.into())).collect();
    edit(function, |b, value| {
        let (Op::Store(_), &[address, stored]) = (b.op(value), b.args(value)) else { return Edit::Keep };
        let (base, offset) = b.split_address(address);
        let is_unchanged = match b.op(stored) {
            Op::Load(_) => b.args(stored)[0] == address && b.args(base).first() == Some(&params[saved]),
            _ => base == params[state] && shared.get(&stored) == Some(&offset),
        };
        if is_unchanged { Edit::Remove } else { Edit::Keep }
    });
    prune(function);
}

/// A literal copy of some of the kernel's blocks, whose flow need not be reducible.
struct Excerpt<'a> {
    b: Builder,
    kernel: &'a Function,
    values: FxHashMap<Value, Value>,
}

impl Excerpt<'_> {
    fn value(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.values.get(&value) {
            return copy;
        }
        let inst = &self.kernel.values[value];
        let args: Values = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let op = match inst.op {
            Op::SlotAddress(slot) => Op::SlotAddress(self.b.slots.push(self.kernel.slots[slot].clone())),
            op => self.b.import(self.kernel, op),
        };
        self.b.loc = inst.loc;
        let copy = self.b.append(op, inst.ty, &args);
        self.values.insert(value, copy);
        copy
    }

    /// Goes on to the first of `blocks`. An edge to one of `ends` returns. Also gives the copy of each block.
    fn blocks(mut self, blocks: &[Block], ends: &FxHashSet<Block>) -> (Function, FxHashMap<Block, Block>) {
        let copies: FxHashMap<Block, Block> = blocks.iter().map(|&block| (block, self.b.add_block())).collect();
        self.b.jump(copies[&blocks[0]]);
        for &block in blocks {
            let data = &self.kernel.blocks[block];
            self.b.switch_to(copies[&block]);
            for &param in data.params.iter().filter(|_| block != Function::ENTRY) {
                let copy = self.b.add_param(copies[&block], self.kernel.ty(param));
                self.values.insert(param, copy);
            }
            data.insts.iter().for_each(|&value| _ = self.value(value));
            if !matches!(&data.terminator, Terminator::Jump(Edge { block, .. }) if ends.contains(block)) {
                let mut terminator = data.terminator.clone();
                terminator.map_uses(|value| self.value(value));
                terminator.edges_mut().iter_mut().for_each(|edge| edge.block = copies[&edge.block]);
                self.b.loc = data.terminator_loc;
                self.b.terminate(terminator);
            }
        }
        (self.b.finish(), copies)
    }
}
