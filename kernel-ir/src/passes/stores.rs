//! Replaces the stores that the ways through a branch make to one place with a single store where they meet.
//!
//! Under a mask a store is many times as slow, and without them the branch may become a selection. The place must be
//! written on every way, or just before the branch, so that no work-item writes where it otherwise would not.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::Element;
use super::demote::Cell;
use super::edit::{prepend, with_builder};
use crate::analysis::{Loops, Objects, Place};
use crate::{Access, Block, Builder, Edge, Function, Op, Space, Terminator, Type, Value, Values};

/// Limits on one stretch: its blocks and instructions, and the places that are tried in it.
const SIZE_LIMIT: usize = 3000;
const PLACE_LIMIT: usize = 24;
/// How many of the instructions that compute an address are compared or moved.
const ADDRESS_SIZE_LIMIT: u32 = 24;

/// The flow must be tidy, and stays so. Says whether it made slots for [`promote`](super::promote) to take.
pub fn merge_stores(function: &mut Function) -> bool {
    let loops = Loops::new(function);
    let opens = |function: &Function, block: Block| match function.edges(block) {
        [only] => loops.depth(only.block) > loops.depth(block),
        edges => !edges.is_empty(),
    };
    if !loops.order.iter().any(|&block| opens(function, block)) {
        return false;
    }
    let (places, homes) = (places(function, &loops.order), function.homes());
    let (mut merger, mut changed) = (Merger { loops: &loops, places, homes }, FxHashSet::default());
    with_builder(function, |b| {
        for &start in &loops.order {
            // What lies inside a stretch that has changed waits for the next round.
            if opens(b, start)
                && !changed.contains(&start)
                && let Some(mut stretch) = merger.stretch(b, start)
                && merger.merge(b, &mut stretch)
            {
                changed.extend(stretch.blocks);
            }
        }
    });
    !changed.is_empty()
}

/// What each ordinary load and store touches. Addresses that are computed alike in different blocks get one base.
fn places(function: &Function, order: &[Block]) -> FxHashMap<Value, Place> {
    let (objects, mut twins) = (Objects::new(function, order), Twins::default());
    let mut bases = FxHashMap::default();
    let mut place_of = |value: Value| {
        let mut place = objects.place(function, value)?;
        place.base = twins.first(function, place.base, ADDRESS_SIZE_LIMIT);
        if let Some(Element { array, index, scale, offset }) = Element::at(function, function.args(value)[0]) {
            let [array, index] = [array, index].map(|part| twins.first(function, part, ADDRESS_SIZE_LIMIT));
            let (base, shift) = *bases.entry((array, index, scale)).or_insert((place.base, place.offset - offset));
            (place.base, place.offset) = (base, offset + shift);
        }
        Some((value, place))
    };
    order.iter().flat_map(|&block| &function.blocks[block].insts).filter_map(|&value| place_of(value)).collect()
}

/// Numbers pure instructions wherever they stand.
#[derive(Default)]
struct Twins {
    firsts: FxHashMap<Value, Value>,
    known: FxHashMap<(Op, Type, Values), Value>,
}

impl Twins {
    fn first(&mut self, function: &Function, value: Value, depth: u32) -> Value {
        if let Some(&first) = self.firsts.get(&value) {
            return first;
        }
        if depth == 0 || function.args(value).is_empty() || !function.op(value).is_pure() {
            return value;
        }
        let args = function.args(value).iter().map(|&arg| self.first(function, arg, depth - 1)).collect();
        let first = *self.known.entry((function.op(value), function.ty(value), args)).or_insert(value);
        self.firsts.insert(value, first);
        first
    }
}

/// The `blocks` between a branch or a loop's start and the place where all ways meet again. Only `start` leads into
/// them, and they touch memory with ordinary loads and stores alone.
struct Stretch {
    start: Block,
    blocks: Vec<Block>,
    members: FxHashSet<Block>,
    end: Block,
    /// Whether other ways lead to `end` too.
    shares_end: bool,
}

/// What holds for a place at some point of a stretch, were its contents kept in a cell.
#[derive(Clone, Copy, PartialEq)]
struct State {
    /// A bit for each of its bytes that is surely written.
    written: u128,
    /// Another store may have reached the place, and not the cell.
    is_cell_stale: bool,
    is_memory_stale: bool,
}

impl State {
    fn meet(self, other: Self) -> Self {
        Self {
            written: self.written & other.written,
            is_cell_stale: self.is_cell_stale | other.is_cell_stale,
            is_memory_stale: self.is_memory_stale | other.is_memory_stale,
        }
    }
}

/// A bit for each byte of `whole` that `part` covers, if it lies inside.
fn bytes_within(part: Place, whole: Place) -> Option<u128> {
    part.offset_in(&whole).map(|offset| u128::MAX >> (u128::BITS - part.bytes) << offset)
}

fn is_store(function: &Function, value: Value) -> bool {
    matches!(function.op(value), Op::Store(_))
}

struct Merger<'a> {
    loops: &'a Loops,
    /// Of the accesses that still go to memory.
    places: FxHashMap<Value, Place>,
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Merger<'_> {
    fn is_ordinary(function: &Function, value: Value) -> bool {
        function.op(value).is_pure() || matches!(function.op(value), Op::Load(it) | Op::Store(it) if !it.volatile)
    }

    fn stretch(&self, function: &Function, start: Block) -> Option<Stretch> {
        let loops = self.loops;
        let mut ahead: BTreeSet<usize> = function.edges(start).iter().map(|edge| loops.position(edge.block)).collect();
        let (mut blocks, mut members, mut size) = (Vec::new(), FxHashSet::default(), 0);
        loop {
            let block = loops.order[ahead.pop_first()?];
            let is_own =
                |&from: &Block| from == start || members.contains(&from) || loops.flow.is_retreating(from, block);
            let is_shared = !loops.flow.predecessors(block).iter().all(is_own);
            if ahead.is_empty() && loops.depth(block) <= loops.depth(start) {
                return Some(Stretch { start, blocks, members, end: block, shares_end: is_shared });
            }
            let insts = &function.blocks[block].insts;
            size += insts.len() + 1;
            (!is_shared && size <= SIZE_LIMIT && insts.iter().all(|&it| Self::is_ordinary(function, it)))
                .then_some(())?;
            blocks.push(block);
            members.insert(block);
            for edge in function.edges(block).iter().filter(|edge| !members.contains(&edge.block)) {
                (!loops.flow.is_retreating(block, edge.block)).then_some(())?;
                ahead.insert(loops.position(edge.block));
            }
        }
    }

    fn merge(&mut self, b: &mut Builder, stretch: &mut Stretch) -> bool {
        let inside = stretch.blocks.iter().rev().flat_map(|&block| b.blocks[block].insts.iter().rev()).copied();
        let mut stores: Vec<Value> = inside.filter(|&value| is_store(b, value)).collect();
        if stores.is_empty() {
            return false;
        }
        let recent = b.blocks[stretch.start].insts.iter().rev().take_while(|&&value| Self::is_ordinary(b, value));
        let earlier = recent.copied().filter(|value| is_store(b, *value) && self.places.contains_key(value));
        let earlier: Vec<Value> = earlier.take(PLACE_LIMIT).collect();
        stores.extend(&earlier);
        let mut seen = FxHashSet::default();
        stores.retain(|store| {
            let is_wanted =
                |place: &Place| place.bytes <= u128::BITS && !matches!(b.op(place.base), Op::SlotAddress(_));
            self.places.get(store).is_some_and(|it| is_wanted(it) && seen.insert((it.base, it.offset, it.bytes)))
        });
        // A vector comes before its lanes, and a later store before one that it may overwrite.
        stores.sort_by_key(|store| Reverse(self.places[store].bytes));
        let mut changed = false;
        for store in stores.into_iter().take(PLACE_LIMIT) {
            let Some(&place) = self.places.get(&store) else { continue };
            let covered = |store: &Value| {
                let other = *self.places.get(store)?;
                bytes_within(other, place).or(place.offset_in(&other).and(bytes_within(place, place)))
            };
            let written = earlier.iter().filter_map(covered).fold(0, |all, bytes| all | bytes);
            if self.is_known_at_start(b, stretch, b.args(store)[0]) && self.may_delay(b, stretch, place, written) {
                self.delay(b, stretch, store, place);
                changed = true;
            }
        }
        changed
    }

    fn is_inside(&self, stretch: &Stretch, value: Value) -> bool {
        self.homes[value].is_some_and(|home| stretch.members.contains(&home))
    }

    /// Whether a few pure instructions compute `address` from what is known at the start.
    fn is_known_at_start(&self, function: &Function, stretch: &Stretch, address: Value) -> bool {
        let (mut work, mut budget) = (vec![address], ADDRESS_SIZE_LIMIT);
        while let Some(value) = work.pop() {
            if self.is_inside(stretch, value) {
                if budget == 0 || !function.op(value).is_pure() {
                    return false;
                }
                budget -= 1;
                work.extend(function.args(value));
            }
        }
        true
    }

    fn compute_at_start(&self, b: &mut Builder, stretch: &Stretch, value: Value) -> Value {
        if !self.is_inside(stretch, value) {
            return value;
        }
        let inst = b.values[value].clone();
        let args: Values = inst.args.iter().map(|&arg| self.compute_at_start(b, stretch, arg)).collect();
        b.emit(inst.op, inst.ty, &args)
    }

    /// Whether the stretch stores to `place`, and nothing could tell if it did so at its end instead.
    fn may_delay(&self, function: &Function, stretch: &Stretch, place: Place, written: u128) -> bool {
        let first = State { written, is_cell_stale: false, is_memory_stale: false };
        let mut states: FxHashMap<Block, State> =
            function.edges(stretch.start).iter().map(|it| (it.block, first)).collect();
        let mut again = true;
        while std::mem::take(&mut again) {
            for &block in &stretch.blocks {
                let mut accesses =
                    function.blocks[block].insts.iter().filter_map(|it| Some((*it, *self.places.get(it)?)));
                let step = |state, (value, other)| Self::step(state, place, other, is_store(function, value));
                let Some(state) = accesses.try_fold(states[&block], step) else { return false };
                for edge in function.edges(block) {
                    let met = states.get(&edge.block).map_or(state, |&known| known.meet(state));
                    let goes_back = self.loops.flow.is_retreating(block, edge.block) && edge.block != stretch.end;
                    again |= states.insert(edge.block, met) != Some(met) && goes_back;
                }
            }
        }
        let all = bytes_within(place, place);
        states.get(&stretch.end).is_some_and(|it| Some(it.written) == all && it.is_memory_stale && !it.is_cell_stale)
    }

    /// The state of `place` after an access to `other`, unless that would see something stale.
    fn step(state: State, place: Place, other: Place, stores: bool) -> Option<State> {
        match bytes_within(other, place) {
            Some(bytes) if stores => Some(State {
                written: state.written | bytes,
                is_cell_stale: state.is_cell_stale && other.bytes < place.bytes,
                is_memory_stale: true,
            }),
            Some(_) => (!state.is_cell_stale).then_some(state),
            None if !other.may_overlap(&place) => Some(state),
            None => (!state.is_memory_stale).then_some(State { is_cell_stale: state.is_cell_stale || stores, ..state }),
        }
    }

    /// Keeps the `place` of `store` in a cell throughout the stretch.
    fn delay(&mut self, b: &mut Builder, stretch: &mut Stretch, store: Value, place: Place) {
        let (Op::Store(access), &[address, stored]) = (b.op(store), b.args(store)) else { return };
        let cell = Cell::new(b, b.ty(stored));
        b.switch_to(stretch.start);
        b.loc = b.values[store].loc;
        // The way that this store is on may not be taken, and then its own index may have wrapped.
        let address = match Element::at(b, address) {
            Some(element) => {
                let [array, index] = [element.array, element.index].map(|it| self.compute_at_start(b, stretch, it));
                Element { array, index, ..element }.address(b)
            }
            None => self.compute_at_start(b, stretch, address),
        };
        let first = b.load(cell.ty, address, access);
        cell.set(b, first);
        for value in stretch.blocks.iter().flat_map(|&block| b.blocks[block].insts.clone()).collect::<Vec<_>>() {
            if let Some(&other) = self.places.get(&value).filter(|&&other| bytes_within(other, place).is_some()) {
                let private = Access::to(Space::Private);
                b.values[value].args[0] = b.ptr_add_imm(cell.address, other.offset - place.offset);
                b.values[value].op = if is_store(b, value) { Op::Store(private) } else { Op::Load(private) };
                self.places.remove(&value);
            }
        }
        if std::mem::take(&mut stretch.shares_end) {
            Self::add_own_end(b, stretch);
        }
        let last = prepend(b, stretch.end, |b| {
            let last = cell.get(b);
            b.emit(Op::Store(access), Type::VOID, &[address, last])
        });
        self.places.insert(last, place);
    }

    fn add_own_end(b: &mut Builder, stretch: &mut Stretch) {
        let (shared, own) = (stretch.end, b.add_block());
        let types: Vec<Type> = b.blocks[shared].params.iter().map(|&param| b.ty(param)).collect();
        let args = types.into_iter().map(|ty| b.add_param(own, ty)).collect();
        b.blocks[own].terminator = Terminator::Jump(Edge { block: shared, args });
        for &block in &stretch.blocks {
            let edges = b.blocks[block].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.block == shared).for_each(|edge| edge.block = own);
        }
        stretch.end = own;
    }
}
