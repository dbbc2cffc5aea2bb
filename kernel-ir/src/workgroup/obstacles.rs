//! What keeps the work-items of a region from running together, or twice.

use super::Context;
use crate::analysis::Loops;
use crate::{AtomicOp, Block, Function, Loc, Op, Space, Value};

/// Past this size, a region takes longer to vectorise than it is likely to repay.
const SIZE_LIMIT: usize = 40_000;

/// Why a region must run one work-item at a time, and where.
pub(super) fn obstacle(region: &Function, context: &Context<'_>) -> Option<(Loc, &'static str)> {
    if region.size() > SIZE_LIMIT {
        return Some((Loc::NONE, "the kernel is too large"));
    }
    let (loops, uses) = (Loops::new(region), region.use_counts());
    let prints = |value| matches!(region.op(value), Op::CallHost(host) if !context.module.host_functions[host].pure);
    // A gang makes a call for its work-items in turn, so a single one keeps their order anyway.
    let prints_once = context.axis == 0 && region.insts().filter(|&value| prints(value)).count() == 1;
    let obstacle_at = |block: Block, value: Value| match region.op(value) {
        _ if prints(value) && !(prints_once && loops.depth(block) == 0) => {
            Some("output keeps the order of the work-items")
        }
        Op::Atomic(op, _)
            if loops.depth(block) > 0 && uses[value] > 0 && !matches!(op, AtomicOp::Add | AtomicOp::FAdd) =>
        {
            Some("this loop may wait for another work-item")
        }
        Op::Atomic(..)
            if uses[value] > 0 && loops.innermost(block).is_some_and(|this| loops.insts(region, this).count() < 12) =>
        {
            Some("this loop may wait for another work-item")
        }
        Op::Load(access)
            if access.volatile && matches!(access.space, Space::Global | Space::Generic) && loops.depth(block) > 0 =>
        {
            Some("this loop may wait for another work-item")
        }
        _ => None,
    };
    let mut insts =
        loops.order.iter().flat_map(|&block| region.blocks[block].insts.iter().map(move |&value| (block, value)));
    insts.find_map(|(block, value)| Some((region.values[value].loc, obstacle_at(block, value)?)))
}

/// Whether a work-item writes nothing that any work-item reads.
pub(super) fn is_repeatable(region: &Function) -> bool {
    region.insts().all(|value| match region.op(value) {
        Op::Load(access) => !access.volatile && matches!(access.space, Space::Constant | Space::Private),
        Op::Store(access) => !access.volatile,
        op => op.is_pure(),
    })
}
