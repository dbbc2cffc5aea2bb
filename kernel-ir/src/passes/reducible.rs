//! Gives every cycle one entry, so that all later passes see only natural loops.
//!
//! A cycle with several entries gets a new header that reads which entry was meant from a variable.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::demote::{Cell, demote_everything};
use super::edit::with_builder;
use crate::analysis::Flow;
use crate::{Block, Builder, Function, Loc, Type};

pub fn make_reducible(function: &mut Function) {
    if Flow::new(function).is_reducible() {
        return;
    }
    demote_everything(function);
    with_builder(function, |b| {
        b.loc = Loc::NONE;
        let mut flow = Flow::new(b);
        let mut regions = vec![flow.order.clone()];
        while let Some(region) = regions.pop() {
            for mut cycle in cycles(b, &flow, &region) {
                let inside: FxHashSet<Block> = cycle.iter().copied().collect();
                let is_entry = |&block: &Block| flow.predecessors(block).iter().any(|&from| !inside.contains(&from));
                match cycle.iter().copied().filter(is_entry).collect::<Vec<_>>()[..] {
                    [header] => cycle.retain(|&block| block != header),
                    ref entries => {
                        add_header(b, &flow, entries);
                        flow = Flow::new(b);
                    }
                }
                regions.push(cycle);
            }
        }
    });
}

/// The strongly connected components of `region` that hold more than one block, by Kosaraju's two walks.
fn cycles(function: &Function, flow: &Flow, region: &[Block]) -> Vec<Vec<Block>> {
    let mut unvisited: SecondaryMap<Block, bool> = SecondaryMap::new();
    region.iter().for_each(|&block| unvisited[block] = true);
    let mut unassigned = unvisited.clone();
    let mut finished = Vec::new();
    let mut stack: Vec<(Block, bool)> = region.iter().map(|&block| (block, false)).collect();
    while let Some((block, is_done)) = stack.pop() {
        if is_done {
            finished.push(block);
        } else if std::mem::take(&mut unvisited[block]) {
            stack.push((block, true));
            stack.extend(function.edges(block).iter().map(|edge| (edge.block, false)));
        }
    }
    let mut cycles = Vec::new();
    for &root in finished.iter().rev() {
        let (mut component, mut work) = (Vec::new(), vec![root]);
        while let Some(block) = work.pop() {
            if std::mem::take(&mut unassigned[block]) {
                component.push(block);
                work.extend(flow.predecessors(block));
            }
        }
        if component.len() > 1 {
            cycles.push(component);
        }
    }
    cycles
}

fn add_header(b: &mut Builder, flow: &Flow, entries: &[Block]) {
    let (header, meant) = (b.add_block(), Cell::new(b, Type::I32));
    for (number, &entry) in entries.iter().enumerate() {
        // Each edge gets a block of its own: a shared one would be another entry.
        for &from in flow.predecessors(entry) {
            let detour = b.add_block();
            b.switch_to(detour);
            let number = b.int(Type::I32, number as i64);
            meant.set(b, number);
            b.jump(header);
            if let Some(edge) = b.blocks[from].terminator.edges_mut().iter_mut().find(|edge| edge.block == entry) {
                edge.block = detour;
            }
        }
    }
    b.switch_to(header);
    let number = meant.get(b);
    let cases: Vec<(u64, Block)> = (0..).zip(entries.iter().copied()).skip(1).collect();
    b.switch(number, &cases, entries[0]);
}
