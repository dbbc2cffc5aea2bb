//! Reorders short sums of integer vectors so that the terms which are known first are added first. Those that a loop
//! does not change can then be hoisted together, and the last to arrive waits for one addition only.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::analysis::Loops;
use crate::{BinaryOp, Block, Function, Op, Value, Values};

/// The terms of a longer sum would hold too many registers while they wait for their turn.
const TERM_LIMIT: usize = 8;

/// Works on legalised code, and says whether it changed any.
pub fn reassociate(function: &mut Function) -> bool {
    let (loops, homes, uses) = (Loops::new(function), function.homes(), function.use_counts());
    let (depths, places, is_absorbed) = Default::default();
    let mut sums = Sums { loops: &loops, homes, uses, depths, places, is_absorbed };
    loops.order.iter().fold(false, |changed, &block| sums.block(function, block) | changed)
}

struct Sums<'a> {
    loops: &'a Loops,
    homes: SecondaryMap<Value, Option<Block>>,
    uses: SecondaryMap<Value, u32>,
    /// How long after the start of its block each value is known.
    depths: SecondaryMap<Value, u32>,
    /// Where each instruction is to stand in its block. The second number orders those that have moved.
    places: SecondaryMap<Value, (usize, usize)>,
    /// It is an inner addition of a sum.
    is_absorbed: SecondaryMap<Value, bool>,
}

impl Sums<'_> {
    fn block(&mut self, function: &mut Function, block: Block) -> bool {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let adds = |function: &Function, value| {
            function.op(value) == Op::Binary(BinaryOp::Add) && function.ty(value).is_vector()
        };
        for &value in insts.iter().filter(|&&value| adds(function, value)) {
            for &arg in function.args(value) {
                self.is_absorbed[arg] = adds(function, arg) && self.uses[arg] == 1 && self.homes[arg] == Some(block);
            }
        }
        let mut changed = false;
        for (at, &value) in insts.iter().enumerate() {
            self.places[value] = (at, 0);
            if adds(function, value) && !self.is_absorbed[value] {
                changed |= self.reorder(function, block, value);
            }
            self.measure(function, block, value);
        }
        insts.sort_by_key(|&value| self.places[value]);
        function.blocks[block].insts = insts;
        changed
    }

    fn depth(&self, block: Block, value: Value) -> u32 {
        if self.homes[value] == Some(block) { self.depths[value] } else { 0 }
    }

    fn measure(&mut self, function: &Function, block: Block, value: Value) {
        self.depths[value] = 1 + function.args(value).iter().map(|&arg| self.depth(block, arg)).max().unwrap_or(0);
    }

    /// Gives the additions of the sum that ends in `root` other operands, and moves each to just after those.
    fn reorder(&mut self, function: &mut Function, block: Block, root: Value) -> bool {
        let (mut additions, mut terms, mut next) =
            (SmallVec::<[Value; TERM_LIMIT]>::from_slice(&[root]), Values::new(), 0);
        while let Some(&addition) = additions.get(next).filter(|_| additions.len() < TERM_LIMIT) {
            for &arg in function.args(addition) {
                if self.is_absorbed[arg] && self.homes[arg] == Some(block) {
                    additions.push(arg)
                } else {
                    terms.push(arg)
                }
            }
            next += 1;
        }
        if !(2..TERM_LIMIT).contains(&additions.len()) {
            return false;
        }
        let place = |value: Value| if self.homes[value] == Some(block) { self.places[value] } else { (0, 0) };
        terms.sort_by_key(|&term| {
            (self.homes[term].map_or(0, |home| self.loops.depth(home)), self.depth(block, term), place(term))
        });
        additions.sort_by_key(|&addition| self.places[addition]);
        let mut sum = terms[0];
        for (&addition, &term) in additions.iter().zip(&terms[1..]) {
            function.values[addition].args = [sum, term][..].into();
            let own = [sum, term].into_iter().filter(|&arg| self.homes[arg] == Some(block));
            let after = own.map(|arg| (self.places[arg].0, self.places[arg].1 + 1));
            self.places[addition] = after.fold(self.places[addition], Ord::max);
            self.measure(function, block, addition);
            sum = addition;
        }
        true
    }
}
