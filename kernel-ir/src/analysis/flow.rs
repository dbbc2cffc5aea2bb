//! The shape of a function's control flow: order, predecessors and dominators.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::{Block, Function};

const UNREACHED: u32 = u32::MAX;

/// Describes the blocks that can be reached from the entry.
pub struct Flow {
    /// Reverse post-order: a block comes after those that dominate it.
    pub order: Vec<Block>,
    rank: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    tree: DominatorTree,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        Self::of_graph(function.blocks.len(), Function::ENTRY, |block| {
            function.edges(block).iter().map(|edge| edge.block).collect()
        })
    }

    /// The same facts for any graph of blocks, such as the reverse of a function's.
    pub fn of_graph(blocks: usize, entry: Block, successors: impl Fn(Block) -> SmallVec<[Block; 2]>) -> Self {
        let mut rank = SecondaryMap::with_default(UNREACHED);
        let mut predecessors: SecondaryMap<Block, SmallVec<_>> = SecondaryMap::with_capacity(blocks);
        let mut order = Vec::with_capacity(blocks);
        rank[entry] = 0;
        // Successors are popped last first, so that a branch's first edge comes first in the order.
        let mut stack = vec![(entry, successors(entry))];
        while let Some((block, unvisited)) = stack.last_mut() {
            let Some(next) = unvisited.pop() else {
                order.push(*block);
                stack.pop();
                continue;
            };
            predecessors[next].push(*block);
            if std::mem::replace(&mut rank[next], 0) == UNREACHED {
                stack.push((next, successors(next)));
            }
        }
        order.reverse();
        for (at, &block) in order.iter().enumerate() {
            rank[block] = at as u32;
        }
        let tree = DominatorTree::new(&order, &rank, &predecessors);
        Self { order, rank, predecessors, tree }
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// The block's place in [`Self::order`].
    pub fn rank(&self, block: Block) -> usize {
        self.rank[block] as usize
    }

    /// A block appears once for each edge.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        let rank = self.rank[block];
        (rank != 0 && rank != UNREACHED).then(|| self.order[self.tree.parent[rank as usize] as usize])
    }

    /// Every block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        if !self.reaches(dominator) || !self.reaches(block) {
            return false;
        }
        let (dominator, block) = (self.rank(dominator), self.rank(block));
        let start = self.tree.preorder[dominator];
        (start..start + self.tree.size[dominator]).contains(&self.tree.preorder[block])
    }

    /// The blocks in pre-order of the dominator tree, with siblings in [`Self::order`]. If the flow is reducible, only
    /// back edges go backward.
    pub fn dominator_order(&self) -> Vec<Block> {
        let mut blocks = vec![Block::new(0); self.order.len()];
        for (&block, &at) in self.order.iter().zip(&self.tree.preorder) {
            blocks[at as usize] = block;
        }
        blocks
    }

    /// Whether the edge closes a cycle.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }

    /// Whether every cycle is entered through one block.
    pub fn is_reducible(&self) -> bool {
        let enters_well = |from, to| !self.is_retreating(from, to) || self.dominates(to, from);
        self.order.iter().all(|&to| self.predecessors(to).iter().all(|&from| enters_well(from, to)))
    }
}

/// Indexed by rank.
struct DominatorTree {
    parent: Vec<u32>,
    preorder: Vec<u32>,
    size: Vec<u32>,
}

impl DominatorTree {
    /// Cooper, Harvey and Kennedy's iteration.
    fn new(
        order: &[Block],
        rank: &SecondaryMap<Block, u32>,
        predecessors: &SecondaryMap<Block, SmallVec<[Block; 2]>>,
    ) -> Self {
        let mut parent = vec![UNREACHED; order.len()];
        parent[0] = 0;
        let mut changed = true;
        // The last join whose search climbed past each block, so that a join of many arms climbs each path once.
        let mut climbed = Vec::new();
        while std::mem::take(&mut changed) {
            climbed.clear();
            climbed.resize(order.len(), 0);
            for (at, &block) in order.iter().enumerate().skip(1) {
                let ranks = predecessors[block].iter().map(|&from| rank[from]);
                let common =
                    ranks.filter(|&from| parent[from as usize] != UNREACHED).reduce(|mut common, mut other| {
                        while common != other && climbed[other as usize] != at {
                            let deeper = if common > other { &mut common } else { &mut other };
                            climbed[*deeper as usize] = at;
                            *deeper = parent[*deeper as usize];
                        }
                        common
                    });
                let common = common.unwrap_or(0);
                changed |= std::mem::replace(&mut parent[at], common) != common;
            }
        }
        let mut size = vec![1; order.len()];
        for at in (1..order.len()).rev() {
            size[parent[at] as usize] += size[at];
        }
        let (mut preorder, mut next_child) = (vec![0; order.len()], vec![1; order.len()]);
        for at in 1..order.len() {
            preorder[at] = next_child[parent[at] as usize];
            next_child[parent[at] as usize] += size[at];
            next_child[at] = preorder[at] + 1;
        }
        Self { parent, preorder, size }
    }
}
