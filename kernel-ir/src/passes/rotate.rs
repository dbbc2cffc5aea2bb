//! Turns `while` loops into guarded `do` loops, whose bodies are sure to run and end in their only branch.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::demote::demote_everything;
use super::edit::with_builder;
use crate::analysis::{Loop, Loops};
use crate::{Block, Function, Op, Value, Values};

/// The most instructions of a loop's test that are worth having twice.
const TEST_LIMIT: usize = 48;

/// Whether the loop tests at its top and not at its bottom, and carries its values as parameters.
fn is_while_in_ssa(function: &Function, loops: &Loops, this: Loop) -> bool {
    let header = loops.header(this);
    let leaves = |block| function.edges(block).iter().any(|edge| !loops.contains(this, edge.block));
    let mut latches = loops.flow.predecessors(header).iter().filter(|&&from| loops.contains(this, from));
    !function.blocks[header].params.is_empty() && leaves(header) && latches.all(|&latch| !leaves(latch))
}

/// Works on a front end's output, where a test's values live in slots and stay within its block.
pub fn rotate_loops(function: &mut Function) {
    let mut loops = Loops::new(function);
    if loops.is_empty() {
        return;
    }
    if loops.all().any(|this| is_while_in_ssa(function, &loops, this)) {
        demote_everything(function);
        loops = Loops::new(function);
    }
    let homes = function.homes();
    let foreign_uses =
        |&block: &Block| function.uses(block).filter_map(|value| homes[value]).filter(move |&home| home != block);
    let shares_values: FxHashSet<Block> = loops.order.iter().flat_map(foreign_uses).collect();
    let (mut repeats, mut originals) =
        (SecondaryMap::<Block, Option<Block>>::new(), SecondaryMap::<_, Option<Block>>::new());
    with_builder(function, |b| {
        for this in loops.all() {
            let header = loops.header(this);
            let test = b.blocks[header].clone();
            let leaves = test.terminator.edges().iter().any(|edge| !loops.contains(this, edge.block));
            let is_simple =
                test.params.is_empty() && test.insts.len() <= TEST_LIMIT && !shares_values.contains(&header);
            let synchronises = test.insts.iter().any(|&value| b.op(value) == Op::Barrier);
            if !leaves || !is_simple || synchronises || loops.blocks(this).len() == 1 {
                continue;
            }
            let repeat = b.add_block();
            b.switch_to(repeat);
            let mut copies: FxHashMap<Value, Value> = FxHashMap::default();
            for &value in &test.insts {
                let inst = b.values[value].clone();
                let args: Values = inst.args.iter().map(|&arg| *copies.get(&arg).unwrap_or(&arg)).collect();
                b.loc = inst.loc;
                copies.insert(value, b.emit(inst.op, inst.ty, &args));
            }
            let mut terminator = b.blocks[header].terminator.clone();
            terminator.map_uses(|value| *copies.get(&value).unwrap_or(&value));
            b.terminate(terminator);
            // The copy takes the back edges, among them those of an inner loop's copied test.
            let mut sources: Vec<Block> = loops.flow.predecessors(header).to_vec();
            sources.extend(sources.clone().iter().filter_map(|&from| repeats[from]));
            for from in sources.into_iter().filter(|&from| loops.contains(this, originals[from].unwrap_or(from))) {
                let edges = b.blocks[from].terminator.edges_mut().iter_mut();
                edges.filter(|edge| edge.block == header).for_each(|edge| edge.block = repeat);
            }
            (repeats[header], originals[repeat]) = (Some(repeat), Some(header));
        }
    });
}
