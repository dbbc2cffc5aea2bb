//! Keeps the turns of loops apart in a region that starts in the middle of them.
//!
//! There, going round an inner loop and coming back to it by the outer one lead to the same block. Work-items would
//! meet in it that are on different turns, and an operation across their sub-group would see both. So the later turns of
//! each loop around the start run in a copy of that loop.

use rustc_hash::FxHashMap;

use crate::passes::{demote_everything, with_builder};
use crate::{Block, Builder, Function, Value, Values};

/// Each of `loops` is the blocks of a loop around the start, header first. The result is not in SSA form.
pub(super) fn keep_apart(region: &mut Function, mut loops: Vec<Vec<Block>>) {
    let first_new = region.blocks.next_key();
    demote_everything(region);
    for blocks in &mut loops {
        let targets = blocks.iter().flat_map(|&block| region.edges(block)).map(|edge| edge.block);
        let on_edges: Vec<Block> = targets.filter(|&block| block >= first_new).collect();
        blocks.extend(on_edges);
    }
    let originals: Vec<Block> = region.blocks.keys().collect();
    let headers: FxHashMap<Block, Block> =
        with_builder(region, |b| loops.iter().map(|blocks| (blocks[0], duplicate(b, blocks))).collect());
    for block in originals {
        for edge in region.blocks[block].terminator.edges_mut() {
            edge.block = *headers.get(&edge.block).unwrap_or(&edge.block);
        }
    }
}

/// Copies blocks whose values are used only among them, each after its definition, and gives the copy of the first.
fn duplicate(b: &mut Builder, blocks: &[Block]) -> Block {
    let copies: FxHashMap<Block, Block> = blocks.iter().map(|&block| (block, b.add_block())).collect();
    let mut values: FxHashMap<Value, Value> = FxHashMap::default();
    for &block in blocks {
        let mut data = b.blocks[block].clone();
        b.switch_to(copies[&block]);
        for &value in &data.insts {
            let inst = b.values[value].clone();
            let args: Values = inst.args.iter().map(|arg| *values.get(arg).unwrap_or(arg)).collect();
            b.loc = inst.loc;
            values.insert(value, b.append(inst.op, inst.ty, &args));
        }
        data.terminator.map_uses(|value| *values.get(&value).unwrap_or(&value));
        for edge in data.terminator.edges_mut() {
            edge.block = *copies.get(&edge.block).unwrap_or(&edge.block);
        }
        b.loc = data.terminator_loc;
        b.terminate(data.terminator);
    }
    copies[&blocks[0]]
}
