//! Moves pure instructions down to where they are needed: past branches that make them needless, and out of loops
//! that do not use them.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::analysis::Loops;
use crate::{Block, Function, Op, Space, Value};

pub fn sink(function: &mut Function) {
    let loops = Loops::new(function);
    let up = |block: Block| loops.flow.immediate_dominator(block).unwrap_or(Function::ENTRY);
    // The deepest block that dominates every use seen so far.
    let mut needed: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    let note = |needed: &mut SecondaryMap<Value, Option<Block>>, value: Value, user: Block| {
        let mut common = needed[value].unwrap_or(user);
        while !loops.flow.dominates(common, user) {
            common = up(common);
        }
        needed[value] = Some(common);
    };
    let mut arrivals: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    for &block in loops.order.iter().rev() {
        function.blocks[block].terminator.uses().for_each(|value| note(&mut needed, value, block));
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.reverse();
        insts.retain(|&value| {
            let mut home = needed[value].filter(|_| function.op(value).is_pure()).unwrap_or(block);
            while loops.innermost(home).is_some_and(|around| !loops.contains(around, block)) {
                home = up(home);
            }
            // Elsewhere on the usual path it would save nothing, and hold its operands' registers for longer.
            let is_guarded = loops.flow.predecessors(home).len() == 1 && !function.ty(value).is_vector();
            let is_rarer = function.blocks[home].cold || loops.depth(home) < loops.depth(block) || is_guarded;
            let home = if is_rarer
                && function.edges(home).iter().all(|edge| loops.position(edge.block) > loops.position(home))
            {
                home
            } else {
                block
            };
            function
                .args(value)
                .iter()
                .filter(|&&arg| !function.is_floating(arg))
                .for_each(|&arg| note(&mut needed, arg, home));
            if home != block {
                arrivals[home].push(value);
            }
            home == block
        });
        insts.reverse();
        function.blocks[block].insts = insts;
    }
    for (block, arrived) in arrivals.iter() {
        function.blocks[block].insts.splice(0..0, arrived.iter().rev().copied());
    }
    loops.order.iter().for_each(|&block| delay(function, block));
}

/// Puts off each load and scalar instruction, and the vectors that are put together from those, until just before the
/// first user, so that it holds a register briefly. Vector arithmetic keeps its order, in which independent chains alternate.
fn delay(function: &mut Function, block: Block) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let (mut placed, mut waiting, mut loads) = (Vec::with_capacity(insts.len()), FxHashSet::default(), Vec::new());
    let mut place = |waiting: &mut FxHashSet<Value>, value: Value| {
        let mut stack = vec![value];
        while let Some(&top) = stack.last() {
            match function.args(top).iter().find(|arg| waiting.contains(arg)) {
                Some(&arg) => stack.extend(waiting.take(&arg)),
                None => placed.extend(stack.pop()),
            }
        }
    };
    for &value in &insts {
        let op = function.op(value);
        let holds_nothing =
            |arg: &Value| !function.ty(*arg).is_vector() || function.is_floating(*arg) || waiting.contains(arg);
        let assembles = matches!(op, Op::Splat | Op::Insert(_) | Op::Shuffle(_) | Op::Cast(_))
            && function.args(value).iter().all(holds_nothing);
        if op.reads_only() || (op.is_pure() && !function.ty(value).is_vector()) || assembles {
            waiting.insert(value);
            let never_changes = matches!(op, Op::Load(access) if access.space == Space::Constant);
            loads.extend((op.reads_only() && !never_changes).then_some(value));
            continue;
        }
        for load in loads.drain(..if op.has_effect() { loads.len() } else { 0 }) {
            waiting.take(&load).into_iter().for_each(|load| place(&mut waiting, load));
        }
        place(&mut waiting, value);
    }
    for value in insts {
        waiting.take(&value).into_iter().for_each(|value| place(&mut waiting, value));
    }
    function.blocks[block].insts = placed;
}
