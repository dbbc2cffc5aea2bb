//! Moves pure instructions down to where they are needed: past branches that make them needless, and out of loops
//! that do not use them.

use cranelift_entity::SecondaryMap;

use crate::analysis::Loops;
use crate::{Block, Function, Value};

pub fn sink(function: &mut Function) {
    let loops = Loops::new(function);
    let up = |block: Block| loops.flow.immediate_dominator(block).unwrap_or(Function::ENTRY);
    // The deepest block that dominates every use seen so far.
    let mut needed: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    let note = |needed: &mut SecondaryMap<Value, Option<Block>>, value: Value, user: Block| {
        let mut common = user;
        while needed[value].is_some_and(|other| !loops.flow.dominates(common, other)) {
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
            let is_rarer = function.blocks[home].cold
                || loops.depth(home) < loops.depth(block)
                || loops.flow.predecessors(home).len() == 1;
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
}
