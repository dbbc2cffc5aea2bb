//! Chooses the dimension that gangs run along.

use super::Context;
use super::estimate::frequency;
use crate::{Block, Function, Op, Value};

/// The dimension along which the kernel's accesses lie closest together.
pub(super) fn best_axis(kernel: &Function, context: &Context<'_>) -> u8 {
    let typical = context.plan.typical;
    if typical[1] * typical[2] == 1 {
        return 0;
    }
    let cost = |axis: u8| {
        let mut kernel = kernel.clone();
        let shapes = context.shapes(&mut kernel, Some(axis), 8);
        let cost_of = |&value: &Value| match (kernel.op(value), kernel.args(value)) {
            (Op::Load(_) | Op::Store(_), args) => match shapes.of(args[0]).stride().map(i64::unsigned_abs) {
                Some(0) => 0.5,
                Some(stride) if stride <= kernel.ty(*args.get(1).unwrap_or(&value)).bytes().into() => 1.0,
                Some(..=64) => 3.0,
                _ => 8.0,
            },
            _ => 0.2,
        };
        let in_block = |&block: &Block| {
            frequency(&kernel, &shapes.loops, block) * kernel.blocks[block].insts.iter().map(cost_of).sum::<f32>()
        };
        shapes.loops.order.iter().map(in_block).sum::<f32>() * (1.0 + 0.05 * f32::from(axis))
            / typical[usize::from(axis)].min(8) as f32
    };
    let costs = (0..3).filter(|&axis| axis == 0 || typical[usize::from(axis)] > 1).map(|axis| (axis, cost(axis)));
    costs.min_by(|x, y| x.1.total_cmp(&y.1)).map_or(0, |(axis, _)| axis)
}
