//! Finds the loops whose turns may run side by side.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::BinaryOp::*;
use crate::analysis::{Loop, Loops, Objects, Place};
use crate::passes::{Counter, counters};
use crate::{BinaryOp, Block, CastOp, Comparison, Edge, Function, Module, Op, Terminator, Value};

/// The largest loop that is worth having three times.
const SIZE_LIMIT: usize = 400;
/// With no larger step or factor, the 32-bit indexes of a gang's turns cannot wrap round to meet.
const ADVANCE_LIMIT: u64 = 1 << 16;

/// What becomes of a value from one turn to the next.
#[derive(Clone, Copy)]
pub(super) enum Carried {
    Counter {
        step: i64,
    },
    /// Each turn combines a term of its own with it, in a way that the order does not matter to.
    Total(BinaryOp),
}

pub(super) struct Independent {
    pub this: Loop,
    /// One for each parameter of the header.
    pub carried: Vec<Carried>,
    /// Which of those counts in ones, while it compares so with the limit once any start is added.
    pub counter: usize,
    pub start: Option<Value>,
    pub limit: (Comparison, Value),
    /// The most turns that it can make, if that is known.
    pub most_turns: Option<u64>,
    /// The block that ends in its only test, and the way out.
    pub test: Block,
    pub exit: Edge,
}

/// What the analysis of each loop of a function shares.
pub(super) struct Survey<'a> {
    pub function: &'a Function,
    pub loops: Loops,
    module: &'a Module,
    homes: SecondaryMap<Value, Option<Block>>,
    objects: Objects,
}

impl<'a> Survey<'a> {
    /// The flow must be tidy, and its loops closed.
    pub fn new(function: &'a Function, module: &'a Module) -> Self {
        let loops = Loops::new(function);
        Self { function, module, homes: function.homes(), objects: Objects::new(function, &loops.order), loops }
    }

    pub fn is_inside(&self, this: Loop, value: Value) -> bool {
        self.homes[value].is_some_and(|home| self.loops.contains(this, home))
    }

    pub fn independent(&self, this: Loop) -> Option<Independent> {
        let (function, loops) = (self.function, &self.loops);
        let [(test, outside)] = loops.exits(function, this).collect::<Vec<_>>()[..] else { return None };
        let is_simple = loops.is_innermost(this) && function.blocks[loops.latch(this)].insts.is_empty();
        (is_simple && loops.insts(function, this).count() <= SIZE_LIMIT).then_some(())?;
        let found = counters(function, loops, &self.homes, this);
        let tested = |counter: &Counter| {
            counter.limit.map(|limit| (None, limit)).or_else(|| self.rebased_limit(this, test, counter))
        };
        let (main, (start, limit)) = found.iter().find_map(|counter| Some((counter, tested(counter)?)))?;
        let rises = matches!(limit.0, Comparison::SLt | Comparison::ULt | Comparison::SLe);
        (rises && function.constant(main.step) == Some(1) && function.ty(main.param).is_int()).then_some(())?;

        let mut advances: SecondaryMap<Value, Option<i64>> = SecondaryMap::new();
        let classify = |[param, _, next]: [Value; 3]| {
            let counter = found.iter().find(|counter| counter.param == param);
            let step = counter.and_then(|counter| function.signed_constant(counter.step));
            advances[param] =
                step.filter(|step| step.unsigned_abs() < ADVANCE_LIMIT && function.ty(param).bytes() >= 4);
            advances[param].map(|step| Carried::Counter { step }).or_else(|| self.total(this, param, next))
        };
        let carried: Vec<Carried> = loops.carried(function, this).map(classify).collect::<Option<_>>()?;
        advances[main.param]?;
        let exit = function.edges(test).iter().find(|edge| edge.block == outside)?.clone();
        let is_known = |&arg: &Value| loops.carried(function, this).any(|[.., next]| next == arg);
        (exit.args.iter().all(is_known) && self.turns_share_no_memory(this, advances)?).then_some(())?;
        let counter = loops.carried(function, this).position(|[param, ..]| param == main.param)?;
        Some(Independent { this, carried, counter, start, limit, most_turns: main.most_turns(function), test, exit })
    }

    /// The start and the limit of a counter that [`rebase_counters`](crate::passes::rebase_counters) has made.
    fn rebased_limit(
        &self,
        this: Loop,
        test: Block,
        counter: &Counter,
    ) -> Option<(Option<Value>, (Comparison, Value))> {
        let function = self.function;
        let Terminator::Branch(condition, edges) = &function.blocks[test].terminator else { return None };
        let (Op::Compare(comparison), &[next, limit]) = (function.op(*condition), function.args(*condition)) else {
            return None;
        };
        let (sum, 1) = function.as_binary_imm(Add, next)? else { return None };
        let (start, count) = function.as_binary(Add, sum)?;
        let is_fixed = !self.is_inside(this, start) && !self.is_inside(this, limit);
        (is_fixed && count == counter.param && edges[0].block == self.loops.latch(this))
            .then_some((Some(start), (comparison, limit)))
    }

    /// A total that nothing in the loop looks at.
    fn total(&self, this: Loop, param: Value, next: Value) -> Option<Carried> {
        let (function, loops) = (self.function, &self.loops);
        let (mut totals, mut combination) = (FxHashSet::from_iter([param]), None);
        for value in loops.insts(function, this) {
            let op = match (
                function.op(value),
                &function.args(value).iter().map(|arg| totals.contains(arg)).collect::<Vec<_>>()[..],
            ) {
                (_, args) if !args.contains(&true) => continue,
                (Op::Select, [false, true, true]) => None,
                (Op::Binary(Sub), [true, false]) => Some(Add),
                (Op::Binary(op), [x, y]) if x != y && (op == Add || op.is_bitwise() || op.is_min_max()) => Some(op),
                _ => return None,
            };
            op.is_none_or(|op| *combination.get_or_insert(op) == op).then(|| totals.insert(value))?;
        }
        let mut edges = loops.blocks(this).iter().flat_map(|&block| function.edges(block));
        let stays_apart = edges.all(|edge| {
            let mut passed = edge.args.iter().zip(&function.blocks[edge.block].params);
            !loops.contains(this, edge.block) || passed.all(|(arg, &to)| totals.contains(arg) == (to == param))
        });
        let ty = function.ty(param);
        let is_whole = totals.contains(&next) && function.ranges[param].is_none();
        combination.filter(|_| stays_apart && is_whole && ty.is_int() && !ty.is_vector()).map(Carried::Total)
    }

    /// Whether each store moves on by more than the bytes that a turn touches of its object. `advances` has how far the
    /// counters move in a turn.
    fn turns_share_no_memory(&self, this: Loop, mut advances: SecondaryMap<Value, Option<i64>>) -> Option<bool> {
        let function = self.function;
        let mut accesses: Vec<(bool, Place)> = Vec::new();
        for value in self.loops.insts(function, this) {
            match function.op(value) {
                op if op.is_pure() => advances[value] = self.advance(this, value, &advances),
                Op::CallHost(host) if self.module.host_functions[host].pure => {}
                op => accesses.push((op.has_effect(), self.objects.place(function, value)?)),
            }
        }
        Some(accesses.iter().filter(|(is_store, _)| *is_store).all(|(_, stored)| {
            let stride = advances[stored.base].map_or(0, |stride| i128::from(stride).abs());
            accesses.iter().filter(|(_, other)| other.may_share_object(stored)).all(|(_, other)| {
                let distance = i128::from(other.offset) - i128::from(stored.offset);
                let span = (distance + i128::from(other.bytes)).max(i128::from(stored.bytes) - distance);
                other.base == stored.base && span <= stride
            })
        }))
    }

    fn advance(&self, this: Loop, value: Value, advances: &SecondaryMap<Value, Option<i64>>) -> Option<i64> {
        let (function, args) = (self.function, self.function.args(value));
        let of = |at: usize| if self.is_inside(this, args[at]) { advances[args[at]] } else { Some(0) };
        let advance = match function.op(value) {
            Op::PtrAdd | Op::Binary(Add) => of(0)? + of(1)?,
            Op::Binary(Sub) => of(0)? - of(1)?,
            Op::Binary(Mul) => of(0)?.checked_mul(function.signed_constant(args[1])?)?,
            Op::Binary(Shl) => of(0)? << function.constant(args[1]).filter(|&count| count < 16)?,
            Op::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc) => of(0)?,
            _ => return None,
        };
        let ty = function.ty(value);
        (advance.unsigned_abs() < ADVANCE_LIMIT && ty.bytes() >= 4 && !ty.is_vector()).then_some(advance)
    }
}
