//! Finds the ranges of integers that go round loops, such as a residue, which the builder must take to be anything.

use cranelift_entity::SecondaryMap;

use crate::analysis::Flow;
use crate::range::of_inst;
use crate::{Function, Range, Value};

/// A range that still grows after this many rounds is given up.
const GROWING_ROUNDS: usize = 2;
const ROUND_LIMIT: usize = 8;

/// Takes each parameter to hold only what has been seen to reach it, until nothing new does.
pub fn settle_ranges(function: &mut Function) {
    let (order, known) = (Flow::new(function).order, function.ranges.clone());
    let mut arrived: SecondaryMap<Value, Option<Range>> = SecondaryMap::new();
    let tighter = |new: Option<Range>, value: Value| match (new, known[value]) {
        (Some(new), Some(old)) if !new.is_within(old.min, old.max) => Some(old),
        (new, old) => new.or(old),
    };
    for round in 0..ROUND_LIMIT {
        let (mut is_settled, mut visited) = (true, SecondaryMap::<_, bool>::new());
        for &block in &order {
            visited[block] = true;
            let data = &function.blocks[block];
            for &param in &data.params {
                function.ranges[param] = tighter(arrived[param], param);
            }
            for &value in &data.insts {
                let inst = &function.values[value];
                function.ranges[value] = tighter(of_inst(function, inst.op, inst.ty, &inst.args), value);
            }
            for edge in data.terminator.edges() {
                let pairs = function.blocks[edge.block].params.iter().zip(&edge.args);
                for (&param, &arg) in pairs.filter(|&(&param, _)| function.ty(param).is_int()) {
                    let mut range = arrived[param].into_iter().fold(function.range(arg), Range::union);
                    if visited[edge.block] && Some(range) != arrived[param] {
                        is_settled = false;
                        if round >= GROWING_ROUNDS {
                            range = Range::of_type(function.ty(param).scalar);
                        }
                    }
                    arrived[param] = Some(range);
                }
            }
        }
        if is_settled {
            return;
        }
    }
    function.ranges = known;
}
