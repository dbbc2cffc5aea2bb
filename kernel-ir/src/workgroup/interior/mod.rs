//! Turns conditions on ids into loop bounds.
//!
//! `i < n`, `clamp(x - 1, 0, w - 1)` and their like go one way for a run of neighbouring work-items: the *interior* of
//! a row. This finds them, makes a copy of the region in which they are decided, and a function that says where the
//! run is. Which way each goes is a guess. A wrong one costs time only, since the interior is then empty. So it is in
//! the first and last few rows, if the same tests are made of the row's own id.

mod bounds;
mod decisions;

use rustc_hash::FxHashMap;

use self::decisions::{Bound, Decision, Division, Finder, Outcome};
use crate::BinaryOp::*;
use crate::passes::{Effort, Rules, copy, optimise};
use crate::vectorise::Shapes;
use crate::{Block, Builder, Function, Op, Range, Value};

pub(super) struct Interior {
    pub function: Function,
    /// Takes the region's parameters and the ids of a row's first work-item. Gives an `I64` vector of offsets in the
    /// row: where the interior starts and ends, from where on work-items have no effect of their own, and how far all
    /// that holds.
    pub bounds: Function,
    /// The kernel divides its id, as in `y = i / w`, so the bounds hold only until the quotient changes.
    pub is_periodic: bool,
    /// Outside the interior, an index changes its pattern, which no mask can follow.
    pub bends_indexes: bool,
}

/// `state` is the parameter through which a region writes what is the same for every work-item. Without `tests_rows`,
/// the bounds are more often constants.
pub(super) fn interior(region: &Function, shapes: &Shapes, state: Option<Value>, tests_rows: bool) -> Option<Interior> {
    let find = |sees_shifts| {
        let mut finder = Finder::new(region, shapes, sees_shifts);
        finder.find(tests_rows);
        finder
    };
    // Gangs fit into a period that is a power of two anyway, so it matters only if something tests a place in it.
    let tests = |finder: &Finder<'_>| finder.decisions.iter().filter(|it| it.division().is_none()).count();
    let mut finder = find(tests_rows);
    if finder.decisions.iter().filter_map(Decision::division).any(|it| matches!(it.divisor, Bound::Constant(_))) {
        finder = std::cmp::max_by_key(finder, find(false), tests);
    }
    if finder.decisions.is_empty() {
        return None;
    }
    let gate = finder.gate(state);
    let bounds = bounds::solve(&finder, &gate);
    let mut function = copy(
        region,
        &mut Decided(finder.decisions.iter().map(|decision| (decision.value, decision.outcome)).collect()),
    );
    optimise(&mut function, Effort::Full, &mut ());
    let bends_indexes = finder
        .decisions
        .iter()
        .filter(|decision| finder.stride(decision.linear) != 0)
        .any(|decision| !matches!(decision.outcome, Outcome::Truth(_)) || finder.selects.contains(&decision.value));
    let is_periodic = finder.decisions.iter().any(|decision| decision.division().is_some());
    Some(Interior { function, bounds, is_periodic, bends_indexes })
}

/// Whether a block does anything but write the shared `state`.
pub(super) fn has_own_effect(region: &Function, block: Block, state: Option<Value>) -> bool {
    region.blocks[block].insts.iter().any(|&value| match region.op(value) {
        Op::Store(_) => Some(region.split_address(region.args(value)[0]).0) != state,
        op => op.has_effect(),
    })
}

struct Decided(FxHashMap<Value, Outcome>);

impl Rules for Decided {
    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Option<Value> {
        Some(match *self.0.get(&value)? {
            Outcome::Truth(truth) => b.boolean(truth),
            Outcome::Operand(index) => args[index],
            Outcome::SameQuotient(Division { divisor, gives_remainder }) => {
                let divisor = if let Bound::Constant(it) = divisor { b.int(source.ty(value), it) } else { args[1] };
                let quotient = b.binary(UDiv, args[0], divisor);
                let quotient = b.emit(Op::Agreed, b.ty(quotient), &[quotient]);
                if !gives_remainder {
                    return Some(quotient);
                }
                let whole = b.mul(quotient, divisor);
                let (next, remainder) = (b.values.next_key(), b.sub(args[0], whole));
                if remainder >= next {
                    b.ranges[remainder] = Some(Range { min: 0, max: b.range(divisor).max.max(1) - 1 });
                }
                remainder
            }
            Outcome::Offset(offset) => b.binary_imm(Add, args[0], offset),
        })
    }
}
