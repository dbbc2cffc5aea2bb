//! Unrolls loops whose number of turns can be found by running their counters.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::copy::{Rules, copy};
use super::counters::counters;
use super::promote::close_loops;
use crate::analysis::{Loop, Loops, Object, Objects, Place};
use crate::fold::evaluate;
use crate::{BinaryOp, Block, Function, Op, Terminator, Value};

/// The most instructions that an unrolled loop may have.
const SIZE_LIMIT: usize = 700;
/// The same, where unrolling may let a private array live in registers.
const ARRAY_SIZE_LIMIT: usize = 8000;
const ARRAY_BYTES_LIMIT: u32 = 512;
/// A loop of this many turns may be over the channels of a pixel, whose accesses unrolling lets join.
const CHANNELS: usize = 4;
const BARRIER_LOOP_SIZE_LIMIT: usize = 250;
const BARRIER_TURN_LIMIT: u32 = 12;
const UNCERTAIN_TURN_LIMIT: u32 = 4;
const TURN_LIMIT: u32 = 32;
const ARRAY_TURN_LIMIT: u32 = 128;
/// How deep a counter's expression may be.
const DEPTH_LIMIT: u32 = 6;

struct Plan(SecondaryMap<Block, u32>);

impl Rules for Plan {
    fn turns_to_peel(&mut self, header: Block) -> u32 {
        self.0[header]
    }
}

/// Adds at most `budget` instructions, and says whether it added any. The flow must be tidy.
pub fn unroll(function: &mut Function, budget: &mut usize) -> bool {
    let loops = Loops::new(function);
    let (homes, objects) = (function.homes(), Objects::new(function, &loops.order));
    let mut plan = Plan(SecondaryMap::new());
    let mut growth: SecondaryMap<Loop, usize> = SecondaryMap::new();
    let start = *budget;
    for this in loops.all() {
        let indexed = indexed_objects(function, &loops, &objects, this);
        let is_array =
            |object: &Object| matches!(*object, Object::Slot(it) if function.slots[it].bytes <= ARRAY_BYTES_LIMIT);
        let indexes_array = indexed.iter().any(is_array);
        let size = loops.insts(function, this).count() + loops.blocks(this).len() + growth[this];
        let keeps_loops =
            loops.blocks(this)[1..].iter().any(|&block| loops.headed_by(block).is_some() && plan.0[block] == 0);
        let synchronises = loops.insts(function, this).any(|value| function.op(value) == Op::Barrier);
        let (size_limit, turn_limit) = match (indexes_array, synchronises) {
            (true, _) => (ARRAY_SIZE_LIMIT, ARRAY_TURN_LIMIT),
            (_, true) => (SIZE_LIMIT.max(size * BARRIER_TURN_LIMIT as usize), TURN_LIMIT),
            _ if !indexed.is_empty() && size <= SIZE_LIMIT => (SIZE_LIMIT.max(size * CHANNELS), TURN_LIMIT),
            _ => (SIZE_LIMIT, TURN_LIMIT),
        };
        let most = (size_limit.min(*budget) / size).min(turn_limit as usize) as u32;
        let run = Run { function, loops: &loops, this, homes: &homes, state: FxHashMap::default() };
        // Each turn with a barrier becomes regions of its own. That pays for the steps of a reduction or a sort, whose
        // conditions become constant, and not for a walk over tiles.
        let is_walk = || counters(function, &loops, &homes, this).iter().any(|counter| counter.limit.is_some());
        let stays =
            if synchronises { is_walk() || size > BARRIER_LOOP_SIZE_LIMIT } else { keeps_loops && !indexes_array };
        // As in `for (i = lid; i < 18; i += 16)`, where each turn then has a test of the id.
        let by_ranges = || {
            let turns = counters(function, &loops, &homes, this)
                .iter()
                .filter_map(|counter| counter.most_turns(function))
                .min()?;
            u32::try_from(turns).ok().filter(|&turns| turns <= most.min(UNCERTAIN_TURN_LIMIT) && !synchronises)
        };
        if let Some(turns) = run.count_turns(if stays { 1 } else { most }).or_else(by_ranges) {
            plan.0[loops.header(this)] = turns;
            let added = size * (turns as usize - 1);
            *budget = budget.saturating_sub(added + 1);
            growth[this] += added;
        }
        if let Some(parent) = loops.parent(this) {
            growth[parent] += growth[this];
        }
    }
    if *budget != start {
        close_loops(function);
        *function = copy(function, &mut plan);
    }
    *budget != start
}

/// What the loop indexes by what it counts from a constant.
fn indexed_objects(function: &Function, loops: &Loops, objects: &Objects, this: Loop) -> Vec<Object> {
    let mut indexed = Vec::new();
    let mut counted: FxHashSet<Value> = loops
        .carried(function, this)
        .filter(|&[_, first, _]| function.is_constant(first))
        .map(|[param, ..]| param)
        .collect();
    for &block in loops.blocks(this) {
        let inner = loops.headed_by(block).into_iter().flat_map(|inner| loops.carried(function, inner));
        counted
            .extend(inner.filter(|[_, first, _]| counted.contains(first)).map(|[param, ..]| param).collect::<Vec<_>>());
        for &value in &function.blocks[block].insts {
            match objects.place(function, value) {
                Some(Place { object, base, .. }) if counted.contains(&base) => indexed.push(object),
                None if function.args(value).iter().any(|arg| counted.contains(arg)) => _ = counted.insert(value),
                _ => {}
            }
        }
    }
    indexed
}

/// A constant, added to a value from outside the loop if there is one.
#[derive(Clone, Copy)]
struct Term {
    base: Option<Value>,
    bits: u64,
}

struct Run<'a> {
    function: &'a Function,
    loops: &'a Loops,
    this: Loop,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    state: FxHashMap<Value, Term>,
}

impl Run<'_> {
    /// How often the header runs at most, if that is no more than `limit`.
    fn count_turns(mut self, limit: u32) -> Option<u32> {
        let (function, loops) = (self.function, self.loops);
        let latch = loops.latch(self.this);
        let mut tests = Vec::new();
        for (from, to) in loops.exits(function, self.this).filter(|&(from, _)| loops.flow.dominates(from, latch)) {
            if let Terminator::Branch(condition, edges) = &function.blocks[from].terminator {
                tests.push((*condition, u64::from(edges[0].block == to)));
            }
        }
        for turn in 1..=limit {
            let carried = loops.carried(function, self.this);
            let sources = carried.map(|[param, first, next]| (param, if turn == 1 { first } else { next }));
            self.state = sources.filter_map(|(param, source)| Some((param, self.term(source, DEPTH_LIMIT)?))).collect();
            tests.retain(|&(condition, _)| self.term(condition, DEPTH_LIMIT).is_some_and(|term| term.base.is_none()));
            if tests.is_empty() {
                return None;
            }
            if tests.iter().any(|&(test, leaves)| self.term(test, DEPTH_LIMIT).is_some_and(|term| term.bits == leaves))
            {
                return Some(turn);
            }
        }
        None
    }

    fn term(&self, value: Value, depth: u32) -> Option<Term> {
        let function = self.function;
        let (op, ty) = (function.op(value), function.ty(value));
        if ty.is_vector() {
            return None;
        }
        if let Op::Const(bits) = op {
            return Some(Term { base: None, bits });
        }
        if !self.homes[value].is_some_and(|home| self.loops.contains(self.this, home)) {
            let (base, offset) = function.as_binary_imm(BinaryOp::Add, value).unwrap_or((value, 0));
            return Some(Term { base: Some(base), bits: offset as u64 & ty.scalar.ones() });
        }
        if !op.is_lanewise() {
            return self.state.get(&value).copied();
        }
        let depth = depth.checked_sub(1)?;
        let terms: SmallVec<[Term; 3]> =
            function.args(value).iter().map(|&arg| self.term(arg, depth)).collect::<Option<_>>()?;
        let from = function.ty(function.args(value)[0]).scalar;
        let is_exact = |base, term: Term| function.range(base).offset(from.signed(term.bits), from).is_some();
        let base = match (op, &terms[..]) {
            _ if terms.iter().all(|term| term.base.is_none()) => None,
            (Op::Binary(BinaryOp::Add), &[x, y]) if y.base.is_none() => x.base,
            (Op::Compare(comparison), &[x @ Term { base: Some(base), .. }, y])
                if comparison.is_signed() && x.base == y.base && is_exact(base, x) && is_exact(base, y) =>
            {
                None
            }
            _ => return None,
        };
        let bits: SmallVec<[u64; 3]> = terms.iter().map(|term| term.bits).collect();
        Some(Term { base, bits: evaluate(op, from, ty.scalar, &bits) & ty.scalar.ones() })
    }
}
