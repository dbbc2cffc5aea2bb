//! Removes what has no effect: unreachable blocks, unused instructions, and parameters that are unused or never vary.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::Flow;
use crate::{Block, Function, Op, Terminator, Value};

/// Says whether a parameter was found to be another value, which can open the way to more folding.
pub fn prune(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    for (block, data) in function.blocks.iter_mut().filter(|&(block, _)| !flow.reaches(block)) {
        debug_assert_ne!(block, Function::ENTRY);
        (data.params, data.insts, data.terminator) = (Vec::new(), Vec::new(), Terminator::Return(None));
    }
    let changed = replace_constant_params(function, &flow);
    let live = live_values(function, &flow);
    for &block in &flow.order {
        function.blocks[block].insts.retain(|&value| live.contains(value));
        let mut terminator = std::mem::replace(&mut function.blocks[block].terminator, Terminator::Return(None));
        for edge in terminator.edges_mut() {
            let mut params = function.blocks[edge.block].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live.contains(param)));
        }
        function.blocks[block].terminator = terminator;
    }
    for &block in &flow.order[1..] {
        function.blocks[block].params.retain(|&param| live.contains(param));
    }
    changed
}

/// The values that reach parameter number `at` of `block`.
pub fn incoming<'a>(function: &'a Function, flow: &'a Flow, block: Block, at: usize) -> impl Iterator<Item = Value> {
    let edges = flow.predecessors(block).iter().flat_map(|&from| function.edges(from));
    edges.filter(move |edge| edge.block == block).map(move |edge| edge.args[at])
}

fn replace_constant_params(function: &mut Function, flow: &Flow) -> bool {
    let mut same_as: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let resolve = |same_as: &SecondaryMap<Value, Option<Value>>, value| {
        std::iter::successors(Some(value), |&value| same_as[value]).last().unwrap_or(value)
    };
    let mut found = false;
    // Inner loops first, since an outer parameter is constant only if the inner one that carries it is.
    for &block in flow.order[1..].iter().rev().filter(|&&block| flow.predecessors(block).len() > 1) {
        for (at, &param) in function.blocks[block].params.iter().enumerate() {
            let sources = incoming(function, flow, block, at).map(|value| resolve(&same_as, value));
            let mut others = sources.filter(|&value| value != param);
            let only = others.next().filter(|&first| others.all(|other| other == first));
            drop(others);
            found |= only.is_some();
            same_as[param] = only;
        }
    }
    if found {
        for &block in &flow.order {
            for at in 0..function.blocks[block].insts.len() {
                let value = function.blocks[block].insts[at];
                function.values[value].args.iter_mut().for_each(|arg| *arg = resolve(&same_as, *arg));
            }
            function.blocks[block].terminator.map_uses(|value| resolve(&same_as, value));
        }
    }
    found
}

fn live_values(function: &Function, flow: &Flow) -> EntitySet<Value> {
    let mut places: SecondaryMap<Value, Option<(Block, usize)>> = SecondaryMap::new();
    let mut work = Vec::new();
    for &block in &flow.order {
        let data = &function.blocks[block];
        for (at, &param) in data.params.iter().enumerate() {
            places[param] = Some((block, at));
        }
        work.extend(data.insts.iter().filter(|&&value| function.op(value).has_effect()));
        work.extend(data.terminator.operand());
    }
    let mut live = EntitySet::with_capacity(function.values.len());
    while let Some(value) = work.pop() {
        if !live.insert(value) {
            continue;
        }
        match (function.op(value), places[value]) {
            (Op::Param, Some((block, at))) => work.extend(incoming(function, flow, block, at)),
            _ => work.extend(function.args(value)),
        }
    }
    live
}
