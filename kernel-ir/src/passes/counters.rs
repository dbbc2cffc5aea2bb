//! Loop counters: parameters of a header that advance by the same step on every turn.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::edit::{edit_uses, prepend, with_builder};
use crate::analysis::{Loop, Loops};
use crate::{BinaryOp, Block, Comparison, Function, Op, Range, Terminator, Value};

#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub param: Value,
    pub first: Value,
    pub next: Value,
    pub step: Value,
    /// The loop repeats only while `next` compares so with this value from outside it.
    pub limit: Option<(Comparison, Value)>,
}

impl Counter {
    /// The most turns that the ranges of its ends allow.
    pub fn most_turns(&self, function: &Function) -> Option<u64> {
        let (Comparison::SLt | Comparison::ULt, limit) = self.limit? else { return None };
        let (first, limit, step) = (
            function.range(self.first),
            function.range(limit),
            function.signed_constant(self.step).filter(|&step| step > 0)?,
        );
        (first.is_non_negative() && limit.is_non_negative())
            .then(|| (limit.max.saturating_sub(first.min).max(1) as u64).div_ceil(step as u64))
    }

    /// Whether it steps so far that each turn is in a new part of memory, which the hardware does not foresee.
    pub fn leaps(&self, function: &Function) -> bool {
        function.signed_constant(self.step).is_none_or(|step| step >= 256)
    }
}

/// The counters of a tidy loop.
pub fn counters(
    function: &Function,
    loops: &Loops,
    homes: &SecondaryMap<Value, Option<Block>>,
    this: Loop,
) -> Vec<Counter> {
    let is_invariant = |value: Value| !homes[value].is_some_and(|home| loops.contains(this, home));
    let latch = loops.latch(this);
    let test = match *loops.flow.predecessors(latch) {
        [from] => match &function.blocks[from].terminator {
            Terminator::Branch(condition, edges) => Some((*condition, edges[0].block == latch)),
            _ => None,
        },
        _ => None,
    };
    let counter = |[param, first, next]: [Value; 3]| {
        let step = match (function.op(next), function.args(next)) {
            (Op::Binary(BinaryOp::Add) | Op::PtrAdd, &[x, step] | &[step, x]) if x == param && is_invariant(step) => {
                step
            }
            _ => return None,
        };
        let limit = test.and_then(|(condition, repeats_if)| {
            let (Op::Compare(comparison), &[x, y]) = (function.op(condition), function.args(condition)) else {
                return None;
            };
            let (comparison, x, y) =
                if repeats_if { (comparison, x, y) } else { (comparison.swapped_inverse()?, y, x) };
            let by_one = function.constant(step) == Some(1) && function.ty(param).is_int();
            match comparison {
                // The other ways in which LLVM ends a loop that counts.
                Comparison::SLt if by_one && x == param => Some((Comparison::SLe, y)),
                Comparison::Ne if by_one && [x, y].contains(&next) => {
                    let end = if x == next { y } else { x };
                    let is_ahead = function.range(first).max < function.range(end).min;
                    Some((if is_ahead { Comparison::SLt } else { comparison }, end))
                }
                _ => (x == next).then_some((comparison, y)),
            }
        });
        let limit = limit.filter(|&(_, limit)| is_invariant(limit));
        (!function.ty(param).is_vector()).then_some(Counter { param, first, next, step, limit })
    };
    loops.carried(function, this).filter_map(counter).collect()
}

/// Turns LLVM's `counter < constant` before a step into the same test after it. Says whether any changed.
pub fn test_after_steps(function: &mut Function) -> bool {
    let (loops, homes) = (Loops::new(function), function.homes());
    let mut changed = false;
    for this in loops.all() {
        let latch = loops.latch(this);
        let &[test] = loops.flow.predecessors(latch) else { continue };
        for counter in counters(function, &loops, &homes, this) {
            let Terminator::Branch(condition, edges) = function.blocks[test].terminator.clone() else { continue };
            let is_usable = edges[0].block == latch && homes[counter.next] != Some(latch);
            let Some(limit) = limit_after_step(function, counter, condition).filter(|_| is_usable) else { continue };
            with_builder(function, |b| {
                b.switch_to(test);
                let goes_on = b.compare_imm(Comparison::SLt, counter.next, limit);
                b.terminate(Terminator::Branch(goes_on, edges));
            });
            changed = true;
        }
    }
    changed
}

/// If `condition` is that the counter is below a constant, what it is then below after its step, which cannot overflow.
fn limit_after_step(function: &Function, counter: Counter, condition: Value) -> Option<i64> {
    let (Op::Compare(comparison), &[tested, limit]) = (function.op(condition), function.args(condition)) else {
        return None;
    };
    let (scalar, first) = (function.ty(counter.param).scalar, function.range(counter.first));
    let (step, limit) = (function.signed_constant(counter.step)?, function.signed_constant(limit)?);
    let is_less = comparison == Comparison::SLt || comparison == Comparison::ULt && first.is_non_negative();
    if !(is_less && tested == counter.param && scalar.is_int() && step > 0 && limit >= 0) {
        return None;
    }
    let after = limit.checked_add(step)?;
    Range { min: first.min, max: first.max.max(after) }.offset(step, scalar).map(|_| after)
}

/// Gives ranges to the counters that rise to a limit. Says whether any is new.
pub fn bound_counters(function: &mut Function) -> bool {
    let (loops, homes) = (Loops::new(function), function.homes());
    let mut changed = false;
    for counter in loops.all().flat_map(|this| counters(function, &loops, &homes, this)).collect::<Vec<_>>() {
        let Some((comparison @ (Comparison::SLt | Comparison::SLe), limit)) = counter.limit else { continue };
        let scalar = function.ty(counter.param).scalar;
        let (first, step) = (function.range(counter.first), function.range(counter.step));
        let last = function.range(limit).max.saturating_sub((comparison == Comparison::SLt).into());
        let range = Range { min: first.min, max: first.max.max(last) };
        if scalar.is_int() && step.is_non_negative() && range.offset(step.max, scalar).is_some() {
            changed |= function.ranges[counter.param].replace(range).is_none() && range.is_non_negative();
        }
    }
    changed
}

/// What was added to `first` to make `limit`, if that cannot have overflowed.
fn span(function: &Function, first: Value, limit: Value) -> Option<Value> {
    let (x, y) = function.as_binary(BinaryOp::Add, limit)?;
    let added = [(x, y), (y, x)].into_iter().find(|&(start, _)| start == first)?.1;
    function.ranges[limit].filter(|_| function.range(first).is_non_negative()).map(|_| added)
}

/// Makes each counter whose start `varies` count from zero and adds the start where it is used. The count is then the
/// same for all work-items, and the sum is as regular as the start.
pub fn rebase_counters(function: &mut Function, varies: impl Fn(Value) -> bool) {
    let (loops, homes) = (Loops::new(function), function.homes());
    let mut rebased = FxHashMap::default();
    for this in loops.all() {
        let found = counters(function, &loops, &homes, this);
        let (header, preheader, latch) = (loops.header(this), loops.preheader(this), loops.latch(this));
        for counter in found.into_iter().filter(|counter| varies(counter.first) && !varies(counter.step)) {
            with_builder(function, |b| {
                let ty = b.ty(counter.step);
                let (count, zero) = (b.add_param(header, ty), b.int(ty, 0));
                let sum =
                    prepend(b, header, |b| b.append(b.op(counter.next), b.ty(counter.first), &[counter.first, count]));
                b.ranges[sum] = b.ranges[counter.param];
                // The last block before the test is where a machine can step the count in place.
                b.switch_to(if let &[test] = loops.flow.predecessors(latch) { test } else { latch });
                let next = b.add(count, counter.step);
                if let (Some((comparison @ (Comparison::SLt | Comparison::SLe), limit)), Some(_), [test]) =
                    (counter.limit, b.ranges[counter.param], loops.flow.predecessors(latch))
                    && let Some(turns) = span(b, counter.first, limit)
                {
                    // Every work-item makes the same number of turns.
                    b.switch_to(*test);
                    let (goes_on, edges) = (b.compare(comparison, next, turns), b.edges(*test).to_vec());
                    let repeats = usize::from(edges[0].block != latch);
                    b.terminate(Terminator::Branch(goes_on, [edges[repeats].clone(), edges[1 - repeats].clone()]));
                }
                b.blocks[preheader].terminator.edges_mut()[0].args.push(zero);
                b.blocks[latch].terminator.edges_mut()[0].args.push(next);
                rebased.insert(counter.param, sum);
            });
        }
    }
    if !rebased.is_empty() {
        edit_uses(function, |_, value| *rebased.get(&value).unwrap_or(&value));
    }
}
