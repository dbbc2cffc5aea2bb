//! Replaces branches around a little pure work with selections, and joins the tests of `&&` and `||` into one.

use cranelift_entity::SecondaryMap;

use super::edit::with_builder;
use crate::analysis::Flow;
use crate::{BinaryOp, Block, Builder, Edge, Function, Op, Terminator, UnaryOp, Value, Values};

/// The most work, in simple instructions, that is done on both ways rather than branched around.
const COST_LIMIT: u32 = 14;

/// Says whether anything changed. Afterwards the flow is no longer tidy.
pub fn flatten(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let mut entries: SecondaryMap<Block, usize> = SecondaryMap::new();
    flow.order.iter().for_each(|&block| entries[block] = flow.predecessors(block).len());
    let mut flattener = Flattener { flow: &flow, entries };
    with_builder(function, |b| {
        let mut changed = false;
        for &block in flow.order.iter().rev() {
            while flattener.flatten(b, block).is_some() {
                changed = true;
            }
        }
        changed
    })
}

fn cost(function: &Function, value: Value) -> Option<u32> {
    match function.op(value) {
        Op::Binary(op) if op.is_division() || op == BinaryOp::FDiv => Some(10),
        Op::Unary(UnaryOp::Sqrt) => Some(10),
        op => op.is_pure().then_some(1),
    }
}

/// A run of blocks that only one edge leads into, and that could as well run unconditionally.
struct Arm {
    blocks: Vec<Block>,
    cost: u32,
    end: Terminator,
}

struct Flattener<'a> {
    flow: &'a Flow,
    entries: SecondaryMap<Block, usize>,
}

impl Flattener<'_> {
    fn arm(&self, function: &Function, edge: &Edge, limit: u32) -> Arm {
        let mut arm = Arm { blocks: Vec::new(), cost: 0, end: Terminator::Jump(edge.clone()) };
        while let Terminator::Jump(Edge { block, .. }) = arm.end {
            let data = &function.blocks[block];
            let cost = data
                .insts
                .iter()
                .try_fold(arm.cost, |sum, &value| Some(sum + cost(function, value)?).filter(|&sum| sum <= limit));
            let goes_back = data.terminator.edges().iter().any(|edge| self.flow.is_retreating(block, edge.block));
            let Some(cost) = cost.filter(|_| self.entries[block] == 1 && data.params.is_empty() && !goes_back) else {
                break;
            };
            (arm.cost, arm.end) = (cost, data.terminator.clone());
            arm.blocks.push(block);
        }
        arm
    }

    /// Where an edge leads once empty blocks are passed over.
    fn destination(&self, function: &Function, edge: &Edge) -> Option<Edge> {
        match self.arm(function, edge, 0).end {
            Terminator::Jump(edge) => Some(edge),
            _ => None,
        }
    }

    fn flatten(&mut self, b: &mut Builder, block: Block) -> Option<()> {
        let Terminator::Branch(condition, edges) = b.blocks[block].terminator.clone() else { return None };
        let arms = [0, 1].map(|side| self.arm(b, &edges[side], COST_LIMIT));
        if arms[0].cost + arms[1].cost > COST_LIMIT {
            return None;
        }
        b.switch_to(block);
        b.loc = b.blocks[block].terminator_loc;
        if let (Terminator::Jump(x), Terminator::Jump(y)) = (&arms[0].end, &arms[1].end) {
            if x.block != y.block {
                return None;
            }
            Self::absorb(b, &arms);
            let joined = self.join(b, condition, x, y);
            b.jump(joined);
            return Some(());
        }
        // One arm tests again, and one of its outcomes goes where the other arm does.
        let (side, second, outcomes, other) =
            [0, 1].into_iter().find_map(|side| match (&arms[side].end, &arms[1 - side].end) {
                (Terminator::Branch(second, outcomes), Terminator::Jump(other)) => {
                    Some((side, *second, outcomes, other))
                }
                _ => None,
            })?;
        let (same, shared) = [0, 1].into_iter().find_map(|outcome| {
            Some((outcome, self.destination(b, &outcomes[outcome]).filter(|edge| edge.block == other.block)?))
        })?;
        Self::absorb(b, &arms);
        let takes_arm = if side == 0 { condition } else { b.not(condition) };
        let goes_apart = if same == 1 { second } else { b.not(second) };
        let apart = b.and(takes_arm, goes_apart);
        let joined = self.join(b, takes_arm, &shared, other);
        b.terminate(Terminator::Branch(apart, [outcomes[1 - same].clone(), joined]));
        Some(())
    }

    fn absorb(b: &mut Builder, arms: &[Arm; 2]) {
        for &block in arms.iter().flat_map(|arm| &arm.blocks) {
            for value in std::mem::take(&mut b.blocks[block].insts) {
                b.keep(value);
            }
        }
    }

    /// One edge in place of two to the same block. If it is then the only one, it needs no parameters to pass through.
    fn join(&mut self, b: &mut Builder, condition: Value, if_true: &Edge, if_false: &Edge) -> Edge {
        let block = if_true.block;
        let args: Values = if_true.args.iter().zip(&if_false.args).map(|(&x, &y)| b.select(condition, x, y)).collect();
        self.entries[block] -= 1;
        if self.entries[block] > 1 {
            return Edge { block, args };
        }
        // A selection between equal values is a copy, which the next simplification removes.
        for (param, arg) in std::mem::take(&mut b.blocks[block].params).into_iter().zip(args) {
            (b.values[param].op, b.values[param].args) = (Op::Select, [condition, arg, arg][..].into());
            b.keep(param);
        }
        block.into()
    }
}
