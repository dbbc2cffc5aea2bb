//! Builds SSA: the parts of slots become values, with parameters where different values meet (Cytron et al., pruned).

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::demote::demote;
use super::edit::with_builder;
use super::partition::{Part, locate, partition, read_part, write_part};
use crate::analysis::{Flow, Loops};
use crate::{Block, Builder, Function, Op, Slot, Value};

/// Says whether anything was promoted.
pub fn promote(function: &mut Function) -> bool {
    promote_with(function, |_| Vec::new())
}

/// Makes each value that is used after its loop leave through a parameter of the exit block, which is where copies of
/// the loop can meet. The flow must be tidy.
pub fn close_loops(function: &mut Function) {
    let loops = Loops::new(function);
    let homes = function.homes();
    let escapes = |_, home, user| loops.innermost(home).is_some_and(|inner| !loops.contains(inner, user));
    let mut exits: SecondaryMap<Slot, Vec<Block>> = SecondaryMap::new();
    let cells = if loops.is_empty() { Vec::new() } else { demote(function, escapes) };
    for &(value, cell) in &cells {
        if let (Some(home), Op::SlotAddress(slot)) = (homes[value], function.op(cell.address)) {
            exits[slot] =
                loops.enclosing(home).flat_map(|left| loops.exits(function, left)).map(|(_, to)| to).collect();
        }
    }
    if !cells.is_empty() {
        promote_with(function, |slot| std::mem::take(&mut exits[slot]));
    }
}

struct Variable {
    slot: Slot,
    part: Part,
    /// The blocks that write it, and those that read it before they write it.
    writers: Vec<Block>,
    readers: Vec<Block>,
}

struct Variables {
    all: Vec<Variable>,
    of_slot: SecondaryMap<Slot, std::ops::Range<usize>>,
}

impl Variables {
    /// The variable that a load or store touches, and how far into it.
    fn touched_by(&self, function: &Function, value: Value) -> Option<(usize, u32)> {
        if !matches!(function.op(value), Op::Load(_) | Op::Store(_)) {
            return None;
        }
        let (slot, offset) = locate(function, function.args(value)[0])?;
        let range = self.of_slot[slot].clone();
        let after = self.all[range.clone()].partition_point(|variable| i64::from(variable.part.offset) <= offset);
        let index = range.start + after.checked_sub(1)?;
        Some((index, offset as u32 - self.all[index].part.offset))
    }
}

/// `forced` names blocks that get a parameter for a slot's value even if only one value reaches them.
fn promote_with(function: &mut Function, mut forced: impl FnMut(Slot) -> Vec<Block>) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let mut variables = Variables { all: Vec::new(), of_slot: SecondaryMap::new() };
    for (slot, parts) in partition(function).iter() {
        let first = variables.all.len();
        variables.all.extend(parts.iter().map(|&part| Variable {
            slot,
            part,
            writers: Vec::new(),
            readers: Vec::new(),
        }));
        variables.of_slot[slot] = first..variables.all.len();
    }
    if variables.all.is_empty() {
        return false;
    }
    let flow = Flow::new(function);
    // Found now, because promotion can reveal that a loaded pointer is the address of a slot.
    let mut touches: SecondaryMap<Value, Option<(usize, u32)>> = SecondaryMap::new();
    for &block in &flow.order {
        for &value in &function.blocks[block].insts {
            touches[value] = variables.touched_by(function, value);
            let Some(variable) = touches[value].map(|(index, _)| &mut variables.all[index]) else { continue };
            let stored = function.args(value).get(1).map(|&stored| function.ty(stored).bytes());
            if variable.writers.last() != Some(&block) {
                if stored != Some(variable.part.ty().bytes()) && variable.readers.last() != Some(&block) {
                    variable.readers.push(block);
                }
                if stored.is_some() {
                    variable.writers.push(block);
                }
            }
        }
    }
    let frontiers = dominance_frontiers(&flow);
    let mut meetings: SecondaryMap<Block, Vec<(usize, Value)>> = SecondaryMap::new();
    let mut marks = Marks::default();
    for (index, variable) in variables.all.iter().enumerate().filter(|(_, variable)| !variable.readers.is_empty()) {
        for block in marks.meeting_points(&flow, &frontiers, index + 1, variable, forced(variable.slot)) {
            meetings[block].push((index, function.add_param(block, variable.part.ty())));
        }
    }
    with_builder(function, |b| rename(b, &flow, &variables.all, &touches, &meetings));
    true
}

type Frontiers = SecondaryMap<Block, SmallVec<[Block; 2]>>;

fn dominance_frontiers(flow: &Flow) -> Frontiers {
    let mut frontiers = Frontiers::new();
    for &join in flow.order.iter().filter(|&&block| flow.predecessors(block).len() > 1) {
        for &from in flow.predecessors(join) {
            let mut runner = Some(from);
            while let Some(block) = runner.filter(|_| runner != flow.immediate_dominator(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
                runner = flow.immediate_dominator(block);
            }
        }
    }
    frontiers
}

/// Sets of blocks that are emptied by moving to the next stamp.
#[derive(Default)]
struct Marks {
    writes: SecondaryMap<Block, usize>,
    live: SecondaryMap<Block, usize>,
    meets: SecondaryMap<Block, usize>,
}

impl Marks {
    fn meeting_points(
        &mut self,
        flow: &Flow,
        frontiers: &Frontiers,
        stamp: usize,
        variable: &Variable,
        forced: Vec<Block>,
    ) -> Vec<Block> {
        let is_set_once = matches!(variable.writers[..], [writer]
            if variable.readers.iter().all(|&reader| reader != writer && flow.dominates(writer, reader)));
        if is_set_once && forced.is_empty() {
            return Vec::new();
        }
        variable.writers.iter().for_each(|&block| self.writes[block] = stamp);
        let mut work = variable.readers.clone();
        while let Some(block) = work.pop() {
            if std::mem::replace(&mut self.live[block], stamp) != stamp {
                work.extend(flow.predecessors(block).iter().filter(|&&from| self.writes[from] != stamp));
            }
        }
        let mut points = Vec::new();
        work = forced;
        work.extend(variable.writers.iter().flat_map(|&block| &frontiers[block]));
        while let Some(block) = work.pop() {
            if self.live[block] == stamp && std::mem::replace(&mut self.meets[block], stamp) != stamp {
                points.push(block);
                work.extend(&frontiers[block]);
            }
        }
        points
    }
}

fn rename(
    b: &mut Builder,
    flow: &Flow,
    variables: &[Variable],
    touches: &SecondaryMap<Value, Option<(usize, u32)>>,
    meetings: &SecondaryMap<Block, Vec<(usize, Value)>>,
) {
    // Each variable's definitions on the way here. Those that do not dominate the block are dropped when met.
    let mut definitions: Vec<SmallVec<[(Block, Value); 2]>> = vec![SmallVec::new(); variables.len()];
    let current = |b: &mut Builder, definitions: &mut Vec<SmallVec<[(Block, Value); 2]>>, index: usize| {
        let stack = &mut definitions[index];
        while stack.last().is_some_and(|&(home, _)| !flow.dominates(home, b.block())) {
            stack.pop();
        }
        stack.last().map_or_else(|| b.undef(variables[index].part.ty()), |&(_, value)| value)
    };
    let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::with_capacity(b.values.next_key().index());
    for block in flow.dominator_order() {
        b.switch_to(block);
        for &(index, param) in &meetings[block] {
            definitions[index].push((block, param));
        }
        for value in std::mem::take(&mut b.blocks[block].insts) {
            b.values[value].args.iter_mut().for_each(|arg| *arg = replaced[*arg].unwrap_or(*arg));
            let Some((index, offset)) = touches[value] else {
                b.keep(value);
                continue;
            };
            b.loc = b.values[value].loc;
            let whole = current(b, &mut definitions, index);
            match *b.args(value) {
                [_, stored] => definitions[index].push((block, write_part(b, whole, offset, stored))),
                _ => replaced[value] = Some(read_part(b, whole, offset, b.ty(value))),
            }
        }
        let mut terminator = b.blocks[block].terminator.clone();
        terminator.map_uses(|value| replaced[value].unwrap_or(value));
        for edge in terminator.edges_mut() {
            edge.args.extend(meetings[edge.block].iter().map(|&(index, _)| current(b, &mut definitions, index)));
        }
        b.blocks[block].terminator = terminator;
    }
}
