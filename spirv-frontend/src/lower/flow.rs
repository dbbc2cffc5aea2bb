//! Blocks, the branches between them, and phis.

use kernel_ir::analysis::Flow;
use kernel_ir::{self as ir, Block, Edge, EntityRef, Function, Space, Value};
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::PRIVATE;
use super::{Lowerer, Sign};
use crate::error::{Result, bail, ensure, error};
use crate::instruction::{Id, Instruction, literal};
use crate::link::types::Type;

/// A block of the source. Its index is that of the IR's block in which it starts.
struct Labelled<'a> {
    id: Id,
    phis: Vec<Phi<'a>>,
    instructions: Vec<Instruction<'a>>,
    end: Instruction<'a>,
    /// A switch's default comes first.
    targets: Vec<Block>,
    /// The value that leads to each other target of a switch.
    cases: Vec<u64>,
    /// It only branches on its one phi, as Clang ends `a && b`, so a predecessor that passes a constant can skip it.
    is_relay: bool,
}

struct Phi<'a> {
    at: Instruction<'a>,
    ty: Type,
    /// The operand for each predecessor's label.
    operands: FxHashMap<Id, Id>,
    /// A parameter of the block, or the place where the predecessors leave an aggregate.
    arriving: Value,
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn body(&mut self, function: Instruction<'a>) -> Result<()> {
        let mut blocks = self.split(function)?;
        ensure!(!blocks.is_empty(), "{function} has no body, and is not imported");
        let labels: FxHashMap<Id, Block> = blocks.iter().zip(0..).map(|(it, at)| (it.id, Block::new(at))).collect();
        for block in &mut blocks {
            self.find_targets(block, &labels).map_err(|error| error.within(block.end))?;
        }
        find_relays(&mut blocks);
        let flow = Flow::of_graph(blocks.len(), Function::ENTRY, |block| blocks[block.index()].targets[..].into());
        ensure!(flow.predecessors(Function::ENTRY).is_empty(), "a branch leads to the first block");
        let order = flow.order.clone();
        self.flow = Some(flow);
        for label in order {
            self.label = label;
            self.b.switch_to(label);
            self.forget_location();
            let block = &blocks[label.index()];
            for Phi { at, ty, arriving, .. } in &block.phis {
                let value = match ty.is_aggregate() {
                    true => self.copy_of(*arriving, Space::Private, ty),
                    false if self.b.ty(*arriving) == ty.held() => *arriving,
                    false => self.held(*arriving, ty),
                };
                self.define(*at, value)?;
            }
            for &at in &block.instructions {
                self.instruction(at).map_err(|error| error.within(at))?;
            }
            self.terminate(block, &blocks, function).map_err(|error| error.within(block.end))?;
        }
        Ok(())
    }

    fn split(&mut self, function: Instruction<'a>) -> Result<Vec<Labelled<'a>>> {
        let (mut blocks, mut open) = (Vec::new(), None::<Labelled<'a>>);
        for at in self.il.body(function) {
            match (at.op, &mut open) {
                (Op::Label, None) => {
                    if !blocks.is_empty() {
                        self.b.add_block();
                    }
                    let (phis, instructions, targets, cases) = Default::default();
                    open = Some(Labelled { id: at.id, phis, instructions, end: at, targets, cases, is_relay: false });
                }
                (Op::FunctionParameter | Op::Line | Op::NoLine | Op::ExtInst | Op::Nop, None) => {}
                (Op::Label, Some(_)) | (_, None) => {
                    bail!("{at} is out of place: a block runs from a label to a branch")
                }
                (Op::Phi, Some(block)) => {
                    ensure!(!blocks.is_empty(), "{at} is in the first block");
                    block.phis.push(self.phi(at, Block::new(blocks.len())).map_err(|error| error.within(at))?);
                }
                (
                    Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable,
                    _,
                ) => blocks.extend(open.take().map(|block| Labelled { end: at, ..block })),
                (_, Some(block)) => block.instructions.push(at),
            }
        }
        ensure!(open.is_none(), "the last block has no branch or return");
        Ok(blocks)
    }

    fn phi(&mut self, at: Instruction<'a>, block: Block) -> Result<Phi<'a>> {
        let ty = self.ty(at.ty)?;
        let passed = if ty.held().is_vector() { ty.stored() } else { ty.held() };
        ensure!(passed != ir::Type::VOID, "the result is void");
        let arriving = if ty.is_aggregate() { self.temporary(&ty) } else { self.b.add_param(block, passed) };
        let operands = at.operands.as_chunks().0.iter().map(|&[value, label]| (label, value)).collect();
        Ok(Phi { at, ty, operands, arriving })
    }

    fn find_targets(&mut self, block: &mut Labelled<'a>, labels: &FxHashMap<Id, Block>) -> Result<()> {
        let end = block.end;
        let mut targets = match end.op {
            Op::Branch => vec![end.word(0)?],
            Op::BranchConditional => vec![end.word(1)?, end.word(2)?],
            Op::Switch => vec![end.word(1)?],
            _ => Vec::new(),
        };
        if end.op == Op::Switch {
            let bits = self.type_of(end.word(0)?)?.bits().max(1);
            let (words, mut seen) = (bits.div_ceil(32) as usize, FxHashSet::default());
            for case in end.rest(2).chunks_exact(words + 1) {
                let value = literal(&case[..words]) & u64::MAX >> (64 - bits);
                ensure!(seen.insert(value), "there are two cases for {value}");
                block.cases.push(value);
                targets.push(case[words]);
            }
        }
        let find = |id| labels.get(&id).copied().ok_or_else(|| error!("%{id} is not a label of this function"));
        block.targets = targets.into_iter().map(find).collect::<Result<_>>()?;
        Ok(())
    }

    fn terminate(&mut self, block: &Labelled<'a>, blocks: &[Labelled<'a>], function: Instruction<'a>) -> Result<()> {
        let edge = |this: &mut Self, to: Block| this.edge(block.id, to, &blocks[to.index()]);
        match block.end.op {
            Op::Branch => {
                let edge = edge(self, block.targets[0])?;
                self.b.jump(edge);
            }
            Op::BranchConditional => {
                let condition = self.operand_of(block.end.word(0)?, ir::Type::BOOL)?;
                let (if_true, if_false) = (edge(self, block.targets[0])?, edge(self, block.targets[1])?);
                self.b.branch(condition, if_true, if_false);
            }
            Op::Switch => {
                let selector = self.integer(block.end.word(0)?, Sign::Unsigned)?;
                ensure!(!self.b.ty(selector).is_vector(), "the selector is a vector");
                // A switch passes no values, so a target with phis is reached through a block that does.
                let (mut entrances, mut detours) = (FxHashMap::default(), Vec::new());
                for &to in &block.targets {
                    if !blocks[to.index()].phis.is_empty() && !entrances.contains_key(&to) {
                        detours.push((*entrances.entry(to).or_insert(self.b.add_block()), edge(self, to)?));
                    }
                }
                let mut targets = block.targets.iter().map(|to| *entrances.get(to).unwrap_or(to));
                let mut default = targets.next().expect("a switch has a default");
                let mut cases: Vec<_> = block.cases.iter().copied().zip(targets).collect();
                let unmatched = &blocks[block.targets[0].index()];
                if unmatched.end.op == Op::Unreachable && unmatched.instructions.is_empty() {
                    default = cases.pop().map_or(default, |(_, last)| last);
                }
                self.b.switch(selector, &cases, default);
                for (detour, edge) in detours {
                    self.b.switch_to(detour);
                    self.b.jump(edge);
                }
            }
            _ => self.leave(block.end, function)?,
        }
        Ok(())
    }

    fn edge(&mut self, from: Id, to: Block, target: &Labelled<'a>) -> Result<Edge> {
        let mut edge = Edge::from(to);
        for Phi { at, ty, operands, arriving } in &target.phis {
            let &id = operands.get(&from).ok_or_else(|| error!("{at} has no value for the way from %{from}"))?;
            let value = self.operand_like(id, ty)?;
            if let Some(truth) = self.b.constant(value).filter(|_| target.is_relay && ty.held() == ir::Type::BOOL) {
                return Ok(target.targets[usize::from(truth == 0)].into());
            }
            match ty.is_aggregate() {
                true => self.store(*arriving, value, ty, PRIVATE),
                false => edge.args.push(if ty.held().is_vector() { self.stored(value) } else { value }),
            }
        }
        Ok(edge)
    }
}

fn find_relays(blocks: &mut [Labelled<'_>]) {
    let is_candidate = |block: &Labelled<'_>| {
        matches!(&block.phis[..], [phi] if block.end.op == Op::BranchConditional && block.end.operands[0] == phi.at.id)
            && block.instructions.iter().all(|at| matches!(at.op, Op::Line | Op::NoLine))
            && block.targets.iter().all(|to| blocks[to.index()].phis.is_empty())
    };
    // By the phi of each candidate, how many operands are or look like its id.
    let mut uses: FxHashMap<Id, u32> =
        blocks.iter().filter(|it| is_candidate(it)).map(|it| (it.phis[0].at.id, 0)).collect();
    for block in blocks.iter() {
        let all = block.phis.iter().map(|phi| &phi.at).chain(&block.instructions).chain([&block.end]);
        all.flat_map(|at| at.operands).for_each(|word| uses.get_mut(word).into_iter().for_each(|count| *count += 1));
    }
    for block in blocks {
        block.is_relay = block.phis.first().is_some_and(|phi| uses.get(&phi.at.id) == Some(&1));
    }
}
