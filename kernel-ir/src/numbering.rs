//! Value numbering for a function that is being built, over a dominator tree that grows with it.

use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Block, Function, Op, Space, Type, Value, Values};

pub(crate) struct Numbering {
    known: FxHashMap<(Op, Type, Values), (Value, Block)>,
    /// The blocks in which a condition is true and false.
    conditions: FxHashMap<Value, [Block; 2]>,
    /// The common dominator of the edges made so far.
    parent: SecondaryMap<Block, Option<Block>>,
    /// Set once a block is started. Later edges to it are back edges, which change no dominator.
    depth: SecondaryMap<Block, Option<u32>>,
    /// The dominators of the current block, from the entry down to itself.
    path: Vec<Block>,
}

impl Default for Numbering {
    fn default() -> Self {
        let mut depth = SecondaryMap::new();
        depth[Function::ENTRY] = Some(0);
        let (known, conditions, parent) = Default::default();
        Self { known, conditions, parent, depth, path: vec![Function::ENTRY] }
    }
}

impl Numbering {
    fn dominates_here(&self, block: Block) -> bool {
        self.depth[block].is_some_and(|depth| self.path.get(depth as usize) == Some(&block))
    }

    fn here(&self) -> Block {
        self.path[self.path.len() - 1]
    }

    /// The deepest dominator of `block` that also dominates the current block.
    fn common_dominator(&self, mut block: Block) -> Block {
        while !self.dominates_here(block) {
            block = self.parent[block].unwrap_or(Function::ENTRY);
        }
        block
    }

    pub fn add_edge_to(&mut self, block: Block) {
        if self.depth[block].is_none() {
            self.parent[block] = Some(self.parent[block].map_or(self.here(), |other| self.common_dominator(other)));
        }
    }

    pub fn enter(&mut self, block: Block) {
        let up = |block: Block| self.parent[block].unwrap_or(Function::ENTRY);
        let common = self.common_dominator(block);
        self.path.truncate(self.depth[common].unwrap_or(0) as usize + 1);
        let kept = self.path.len();
        self.path.extend(std::iter::successors(Some(block), |&at| Some(up(at))).take_while(|&at| at != common));
        self.path[kept..].reverse();
        self.depth[block] = Some(self.path.len() as u32 - 1);
    }

    /// An equal instruction that dominates this place. Failing that, `next` is remembered as one.
    pub fn number(&mut self, op: Op, ty: Type, args: &[Value], next: Value) -> Option<Value> {
        let never_changes = matches!(op, Op::Load(access) if access.space == Space::Constant && !access.volatile);
        if !op.is_pure() && !never_changes {
            return None;
        }
        let here = self.here();
        match self.known.entry((op, ty, args.into())) {
            Entry::Occupied(mut entry) => {
                let (value, home) = *entry.get();
                if self.depth[home].is_some_and(|depth| self.path.get(depth as usize) == Some(&home)) {
                    return Some(value);
                }
                entry.insert((next, here));
            }
            Entry::Vacant(entry) => _ = entry.insert((next, here)),
        }
        None
    }

    /// Notes the two blocks that only a branch on `condition` leads to.
    pub fn decide(&mut self, condition: Value, arms: [Block; 2]) {
        self.conditions.insert(condition, arms);
    }

    pub fn decided(&self, condition: Value) -> Option<bool> {
        self.conditions.get(&condition)?.iter().position(|&arm| self.dominates_here(arm)).map(|arm| arm == 0)
    }
}
