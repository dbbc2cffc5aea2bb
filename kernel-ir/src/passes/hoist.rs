//! Moves what does not change out of loops: pure instructions, loads, and memory that serves as an accumulator.

use cranelift_entity::SecondaryMap;

use super::demote::Cell;
use super::edit::{prepend, with_builder};
use crate::analysis::{Loop, Loops, Objects, Place};
use crate::{Block, Builder, Function, Op, Space, Value};

/// Past this many accesses in a loop, none is compared with the others.
const ACCESS_LIMIT: usize = 256;
/// A hoisted value is live in every block of its loop, and register allocation takes time for each such pair.
const LIVE_PAIR_LIMIT: usize = 1 << 15;

/// The flow must be tidy, and stays so. Says whether it made slots for [`promote`](super::promote) to take.
pub fn hoist(function: &mut Function) -> bool {
    let loops = Loops::new(function);
    if loops.is_empty() {
        return false;
    }
    let (objects, homes) = (Objects::new(function, &loops.order), function.homes());
    let mut hoister = Hoister { loops: &loops, objects, homes };
    let slots = function.slots.len();
    with_builder(function, |b| loops.all().for_each(|this| hoister.hoist_from(b, this)));
    function.slots.len() > slots
}

struct Hoister<'a> {
    loops: &'a Loops,
    objects: Objects,
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Hoister<'_> {
    fn is_invariant(&self, this: Loop, value: Value) -> bool {
        !self.homes[value].is_some_and(|home| self.loops.contains(this, home))
    }

    /// The loop's loads and stores, if it has no other way to touch memory.
    fn accesses(&self, function: &Function, this: Loop) -> Option<Vec<(Value, Place)>> {
        let impure = self.loops.insts(function, this).filter(|&value| !function.op(value).is_pure());
        let accesses: Vec<_> =
            impure.map(|value| Some((value, self.objects.place(function, value)?))).collect::<Option<_>>()?;
        (accesses.len() <= ACCESS_LIMIT).then_some(accesses)
    }

    fn hoist_from(&mut self, b: &mut Builder, this: Loop) {
        let loops = self.loops;
        let (preheader, latch) = (loops.preheader(this), loops.latch(this));
        let exits: Vec<_> = loops.exits(b, this).collect();
        let ends = || exits.iter().map(|&(from, _)| from).chain([latch]);
        let always_runs = |block| ends().all(|end| loops.flow.dominates(block, end));
        let accesses = self.accesses(b, this);
        let is_store = |b: &Builder, value| matches!(b.op(value), Op::Store(_));
        let is_unwritten = |b: &Builder, place: Place| {
            let spares = |&(other, written): &(Value, Place)| !is_store(b, other) || !written.may_overlap(&place);
            place.space == Space::Constant || accesses.as_ref().is_some_and(|all| all.iter().all(spares))
        };
        b.switch_to(preheader);
        let mut room = LIVE_PAIR_LIMIT / loops.blocks(this).len();
        for &block in loops.blocks(this).iter().filter(|&&block| loops.innermost(block) == Some(this)) {
            if b.blocks[block].cold {
                continue;
            }
            // Around inner loops, a scalar that is not always needed would be computed too often and then spilled.
            let keeps_scalars = b.facts.legalised && !loops.is_innermost(this) && !always_runs(block);
            for value in std::mem::take(&mut b.blocks[block].insts) {
                let is_cheap = !b.ty(value).is_vector() && !matches!(b.op(value), Op::Binary(op) if op.is_division());
                let can_move = room > 0
                    && !(keeps_scalars && is_cheap)
                    && b.args(value).iter().all(|&arg| self.is_invariant(this, arg))
                    && match self.objects.place(b, value) {
                        // A machine's registers are too few to hold whole vectors that it can as well load again.
                        Some(_) if b.facts.legalised && b.ty(value).is_vector() => false,
                        Some(place) => !is_store(b, value) && always_runs(block) && is_unwritten(b, place),
                        None => b.op(value).is_pure(),
                    };
                room -= usize::from(can_move);
                let home = if can_move { preheader } else { block };
                b.blocks[home].insts.push(value);
                self.homes[value] = Some(home);
            }
        }
        for &(store, place) in accesses.iter().flatten() {
            let (Op::Store(_), &[address, stored]) = (b.op(store), b.args(store)) else { continue };
            let is_sure = self.homes[store].is_some_and(always_runs) && self.is_invariant(this, address);
            if !is_sure || self.objects.place(b, store) != Some(place) || b.facts.legalised {
                continue;
            }
            let sharers: Vec<Value> = accesses
                .iter()
                .flatten()
                .filter(|(_, other)| other.may_overlap(&place))
                .map(|&(value, _)| value)
                .collect();
            let moved = |value: Value| b.args(value).get(1).copied().unwrap_or(value);
            if sharers.iter().all(|&value| b.args(value)[0] == address && b.ty(moved(value)) == b.ty(stored)) {
                self.keep_in_cell(b, store, &sharers, preheader, &exits);
            }
        }
    }

    /// Makes `sharers`, which all use the address of `store`, use a cell that is written back on leaving the loop.
    fn keep_in_cell(
        &mut self,
        b: &mut Builder,
        store: Value,
        sharers: &[Value],
        preheader: Block,
        exits: &[(Block, Block)],
    ) {
        let (Op::Store(access), &[address, stored]) = (b.op(store), b.args(store)) else { return };
        let cell = Cell::new(b, b.ty(stored));
        b.switch_to(preheader);
        let first = b.load(cell.ty, address, access);
        self.homes[first] = Some(preheader);
        cell.set(b, first);
        for &value in sharers {
            b.values[value].args[0] = cell.address;
        }
        for &(_, exit) in exits {
            prepend(b, exit, |b| {
                let last = cell.get(b);
                self.homes[last] = Some(exit);
                b.store(address, last, access);
            });
        }
    }
}
