//! Decides how each value that is live across a barrier comes back: recomputed, saved once, or saved for each item.

use cranelift_entity::SecondaryMap;

use crate::analysis::Flow;
use crate::{Block, Function, Op, Value, Values};

/// The most instructions that are run again rather than saved. Recomputing also keeps an index linear.
const RECOMPUTE_LIMIT: u32 = 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Keeping {
    /// A constant, an id or an argument.
    #[default]
    Free,
    Recomputed,
    Shared,
    PerItem,
}

pub(super) struct Saving {
    pub keeping: SecondaryMap<Value, Keeping>,
    /// The values that are needed where each region starts.
    pub live: SecondaryMap<Block, Vec<Value>>,
    /// The operands of the values that are recomputed.
    pub operands: SecondaryMap<Value, Values>,
}

impl Saving {
    /// `is_shared` says which values are the same for the whole group at every barrier.
    pub fn new(function: &Function, starts: &[Block], is_shared: impl Fn(Value) -> bool) -> Self {
        let (flow, homes) = (Flow::new(function), function.homes());
        let mut this = Self { keeping: SecondaryMap::new(), live: SecondaryMap::new(), operands: SecondaryMap::new() };
        let mut costs: SecondaryMap<Value, u32> = SecondaryMap::new();
        let mut users: SecondaryMap<Value, Vec<Block>> = SecondaryMap::new();
        let mut values = Vec::new();
        for &block in &flow.order {
            let data = &function.blocks[block];
            for &value in data.params.iter().filter(|_| block != Function::ENTRY).chain(&data.insts) {
                let own_cost = match function.op(value) {
                    Op::Binary(op) if op.is_division() && function.constant(function.args(value)[1]).is_none() => 12,
                    _ if function.ty(value).is_float() => 12,
                    _ => 1,
                };
                let cost = function.args(value).iter().map(|&arg| costs[arg]).fold(own_cost, u32::saturating_add);
                let is_cheap = cost <= if is_shared(value) { 3 } else { RECOMPUTE_LIMIT };
                (this.keeping[value], costs[value]) = match () {
                    () if function.op(value).is_pure() && is_cheap => (Keeping::Recomputed, cost),
                    () if is_shared(value) => (Keeping::Shared, 0),
                    () => (Keeping::PerItem, u32::MAX),
                };
                values.push(value);
            }
            for value in function.uses(block).filter(|&value| homes[value] != Some(block)) {
                users[value].push(block);
            }
        }
        let mut is_start: SecondaryMap<Block, bool> = SecondaryMap::new();
        starts.iter().for_each(|&start| is_start[start] = true);
        let mut reached: SecondaryMap<Block, Option<Value>> = SecondaryMap::new();
        // Users first, since recomputing a value needs its operands.
        for &value in values.iter().rev() {
            let mut work = std::mem::take(&mut users[value]);
            while let Some(block) = work.pop() {
                if homes[value] == Some(block) || reached[block].replace(value) == Some(value) {
                    continue;
                }
                work.extend(flow.predecessors(block));
                if is_start[block] {
                    this.live[block].push(value);
                    if this.keeping[value] == Keeping::Recomputed {
                        this.operands[value] = function.args(value).into();
                        this.operands[value].iter().for_each(|&arg| users[arg].push(block));
                    }
                }
            }
        }
        starts.iter().for_each(|&start| this.live[start].reverse());
        this
    }
}
