//! The natural loops of reducible flow, and an order of the blocks that keeps each loop together.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::Flow;
use crate::function::entity;
use crate::{Block, Function, Value};

entity!(Loop, "loop");

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    span: Range<usize>,
}

pub struct Loops {
    pub flow: Flow,
    /// Only back edges go backward. A loop's blocks are together, header first, and so are the blocks that one block
    /// dominates within its loop.
    pub order: Vec<Block>,
    position: SecondaryMap<Block, usize>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    loops: PrimaryMap<Loop, LoopData>,
}

impl Loops {
    pub fn new(function: &Function) -> Self {
        let flow = Flow::new(function);
        let (order, position, innermost, loops) = Default::default();
        let mut this = Self { flow, order, position, innermost, loops };
        this.discover();
        this.arrange(function);
        this
    }

    /// Walks back from the latches of each header, inner loops first.
    fn discover(&mut self) {
        let flow = &self.flow;
        for &header in flow.order.iter().rev() {
            let mut work: Vec<Block> =
                flow.predecessors(header).iter().copied().filter(|&from| flow.dominates(header, from)).collect();
            if work.is_empty() {
                continue;
            }
            let this = self.loops.push(LoopData { header, parent: None, depth: 1, span: 0..0 });
            self.innermost[header] = Some(this);
            while let Some(block) = work.pop() {
                let outermost = std::iter::successors(self.innermost[block], |&inner| self.loops[inner].parent).last();
                match outermost {
                    Some(inner) if inner == this => {}
                    Some(inner) => {
                        self.loops[inner].parent = Some(this);
                        work.extend(flow.predecessors(self.loops[inner].header));
                    }
                    None => {
                        self.innermost[block] = Some(this);
                        work.extend(flow.predecessors(block));
                    }
                }
            }
        }
        for inner in self.loops.keys().rev() {
            self.loops[inner].depth += self.loops[inner].parent.map_or(0, |parent| self.loops[parent].depth);
        }
    }

    /// Walks the dominator tree, hanging each block that follows a loop on the loop's header, after its body.
    fn arrange(&mut self, function: &Function) {
        let mut children: SecondaryMap<Block, [Vec<Block>; 2]> = SecondaryMap::new();
        for &block in &self.flow.order {
            let Some(dominator) = self.flow.immediate_dominator(block) else { continue };
            let holds_block = |outer| self.enclosing(block).any(|inner| inner == outer);
            match self.enclosing(dominator).take_while(|&outer| !holds_block(outer)).last() {
                Some(left) => children[self.header(left)][1].push(block),
                // An empty arm goes first, so that a gang merges values in the other, which it may skip.
                None if self.is_empty_arm(function, block) => children[dominator][0].insert(0, block),
                None => children[dominator][0].push(block),
            }
        }
        let mut stack = vec![Function::ENTRY];
        while let Some(block) = stack.pop() {
            let at = self.order.len();
            self.position[block] = at;
            self.order.push(block);
            stack.extend(children[block].iter().flatten().rev());
            let mut outer = self.innermost[block];
            while let Some(data) = outer.map(|outer| &mut self.loops[outer]) {
                data.span = if data.header == block { at } else { data.span.start }..at + 1;
                outer = data.parent;
            }
        }
    }

    fn is_empty_arm(&self, function: &Function, block: Block) -> bool {
        let goes_on = matches!(function.edges(block), [edge] if !self.flow.is_retreating(block, edge.block) && self.flow.predecessors(edge.block).len() > 1 && self.headed_by(edge.block).is_none());
        goes_on && self.flow.predecessors(block).len() == 1 && function.blocks[block].insts.is_empty()
    }

    /// Inner loops come before the loops around them.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// The block's place in [`Self::order`].
    pub fn position(&self, block: Block) -> usize {
        self.position[block]
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops around a block, innermost first.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&inner| self.parent(inner))
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&inner| self.header(inner) == block)
    }

    pub fn header(&self, of: Loop) -> Block {
        self.loops[of].header
    }

    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of].parent
    }

    /// How many loops are around a block.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |inner| self.loops[inner].depth)
    }

    /// Where the loop lies in [`Self::order`].
    pub fn span(&self, of: Loop) -> Range<usize> {
        self.loops[of].span.clone()
    }

    pub fn blocks(&self, of: Loop) -> &[Block] {
        &self.order[self.span(of)]
    }

    pub fn insts<'a>(&'a self, function: &'a Function, of: Loop) -> impl Iterator<Item = Value> {
        self.blocks(of).iter().flat_map(|&block| function.blocks[block].insts.iter().copied())
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.loops[outer].span.contains(&self.position[block])
    }

    pub fn is_innermost(&self, of: Loop) -> bool {
        self.blocks(of).iter().all(|&block| self.innermost[block] == Some(of))
    }

    /// The edges that leave the loop, as the blocks at their two ends.
    pub fn exits<'a>(&'a self, function: &'a Function, of: Loop) -> impl Iterator<Item = (Block, Block)> {
        let edges =
            self.blocks(of).iter().flat_map(|&from| function.edges(from).iter().map(move |to| (from, to.block)));
        edges.filter(move |&(_, to)| !self.contains(of, to))
    }

    /// The one block that enters a loop of tidy flow.
    pub fn preheader(&self, of: Loop) -> Block {
        self.flow.immediate_dominator(self.header(of)).expect("no edge leads to the entry block")
    }

    /// The one block that repeats a loop of tidy flow.
    pub fn latch(&self, of: Loop) -> Block {
        let mut predecessors = self.flow.predecessors(self.header(of)).iter();
        *predecessors.find(|&&from| self.contains(of, from)).expect("a loop has a back edge")
    }

    /// Each parameter of a tidy loop's header, with its first value and its next.
    pub fn carried<'a>(&self, function: &'a Function, of: Loop) -> impl Iterator<Item = [Value; 3]> + use<'a> {
        let [first, next] = [self.preheader(of), self.latch(of)].map(|from| &function.edges(from)[0].args);
        let params = &function.blocks[self.header(of)].params;
        params.iter().zip(first).zip(next).map(|((&param, &first), &next)| [param, first, next])
    }
}
