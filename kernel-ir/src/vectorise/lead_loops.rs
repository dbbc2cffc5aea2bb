//! Puts a faster copy in front of an innermost loop, which runs the turns that it can and leaves the rest.

use rustc_hash::FxHashMap;

use super::Shapes;
use crate::analysis::Loop;
use crate::passes::{Counter, counters, with_builder};
use crate::{BinaryOp, Block, Builder, CastOp, Comparison, Edge, Function, Op, Terminator, Type, Value, Values};

/// The largest loop that is worth having twice.
const SIZE_LIMIT: usize = 300;

/// Says whether it made any. Afterwards the flow is no longer tidy.
pub fn add_lead_loops(function: &mut Function, shapes: &Shapes) -> bool {
    let (loops, homes) = (&shapes.loops, function.homes());
    let mut changed = false;
    for this in loops.all().filter(|&this| loops.is_innermost(this)) {
        let [(test, _)] = loops.exits(function, this).collect::<Vec<_>>()[..] else { continue };
        let latch = loops.latch(this);
        let ends_in_test = loops.flow.predecessors(latch) == [test]
            && function.blocks[latch].insts.iter().all(|&value| function.op(value).is_pure());
        if !ends_in_test || loops.insts(function, this).count() > SIZE_LIMIT {
            continue;
        }
        let lead = Lead { shapes, this, test };
        if shapes.divergence.loops[this] {
            with_builder(function, |b| lead.while_together(b));
            changed = true;
        } else if let Some((counter, turns)) = counters(function, loops, &homes, this)
            .into_iter()
            .find_map(|counter| Some((counter, lead.turns_per_vector(function, &counter)?)))
        {
            with_builder(function, |b| lead.unrolled(b, &counter, turns));
            changed = true;
        }
    }
    changed
}

struct Lead<'a> {
    shapes: &'a Shapes,
    this: Loop,
    /// The block that ends in the loop's only test.
    test: Block,
}

/// One turn of the loop, copied up to its test.
struct Turn {
    next: Values,
    goes_on: Value,
    exit: Edge,
}

impl Lead<'_> {
    /// Starts a loop in front of the original, and gives its header and parameters.
    fn start(&self, b: &mut Builder) -> (Block, Values) {
        let (loops, header) = (&self.shapes.loops, b.add_block());
        let originals = b.blocks[loops.header(self.this)].params.clone();
        let params = originals.iter().map(|&original| {
            let ty = b.ty(original);
            let param = b.add_param(header, ty);
            b.ranges[param] = b.ranges[original];
            param
        });
        let params = params.collect();
        b.blocks[loops.preheader(self.this)].terminator.edges_mut()[0].block = header;
        b.switch_to(header);
        (header, params)
    }

    fn copy_turn(&self, b: &mut Builder, carried: &[Value]) -> Turn {
        let loops = &self.shapes.loops;
        let (header, latch) = (loops.header(self.this), loops.latch(self.this));
        let mut values: FxHashMap<Value, Value> =
            b.blocks[header].params.iter().copied().zip(carried.iter().copied()).collect();
        let inner = loops.blocks(self.this).iter().filter(|&&block| block != header && block != latch);
        let blocks: FxHashMap<Block, Block> = inner.map(|&block| (block, b.add_block())).collect();
        for &block in loops.blocks(self.this) {
            let data = b.blocks[block].clone();
            if let Some(&copy) = blocks.get(&block) {
                b.switch_to(copy);
                values.extend(data.params.iter().map(|&param| {
                    let ty = b.ty(param);
                    (param, b.add_param(copy, ty))
                }));
            }
            for &value in &data.insts {
                let inst = b.values[value].clone();
                b.loc = inst.loc;
                let args: Values = inst.args.iter().map(|arg| *values.get(arg).unwrap_or(arg)).collect();
                values.insert(value, b.emit(inst.op, inst.ty, &args));
            }
            if block != self.test && block != latch {
                let mut terminator = data.terminator;
                terminator.map_uses(|value| *values.get(&value).unwrap_or(&value));
                terminator.edges_mut().iter_mut().for_each(|edge| edge.block = blocks[&edge.block]);
                b.terminate(terminator);
            }
        }
        let [mut test, mut repeat] = [self.test, latch].map(|block| b.blocks[block].terminator.clone());
        [&mut test, &mut repeat]
            .into_iter()
            .for_each(|terminator| terminator.map_uses(|value| *values.get(&value).unwrap_or(&value)));
        let Terminator::Branch(condition, [if_true, if_false]) = test else {
            unreachable!("a block with an exit ends in a branch")
        };
        let (goes_on, exit) = if if_true.block == latch { (condition, if_false) } else { (b.not(condition), if_true) };
        Turn { next: repeat.edges()[0].args.clone(), goes_on, exit }
    }

    /// For a loop that lanes leave at different times: until the first does, no mask is needed.
    fn while_together(&self, b: &mut Builder) {
        let (header, params) = self.start(b);
        let turn = self.copy_turn(b, &params);
        let (all_go_on, apart) = (b.emit(Op::AllLanes, Type::BOOL, &[turn.goes_on]), b.add_block());
        b.branch(all_go_on, Edge::new(header, &turn.next), apart);
        b.switch_to(apart);
        b.branch(turn.goes_on, Edge::new(self.shapes.loops.header(self.this), &turn.next), turn.exit);
    }

    /// How many turns it takes for a work-item to read 16 bytes in a row, if it walks along a row of its own.
    fn turns_per_vector(&self, function: &Function, counter: &Counter) -> Option<i64> {
        let (loops, homes) = (&self.shapes.loops, function.homes());
        let step = function.signed_constant(counter.step).filter(|step| (1..=16).contains(step))?;
        counter
            .limit
            .filter(|(comparison, _)| matches!(comparison, Comparison::SLt | Comparison::ULt | Comparison::SLe))?;
        let is_invariant = |value: Value| !homes[value].is_some_and(|home| loops.contains(self.this, home));
        let advance = |mut value: Value| {
            let mut bytes = step;
            while value != counter.param {
                let mut moving = function.args(value).iter().copied().filter(|&arg| !is_invariant(arg));
                let only = moving.next().filter(|_| moving.next().is_none())?;
                let factor =
                    || function.signed_constant(function.args(value)[1]).filter(|factor| (0..=16).contains(factor));
                bytes = match function.op(value) {
                    Op::PtrAdd | Op::Binary(BinaryOp::Add) | Op::Cast(CastOp::SExt | CastOp::ZExt) => bytes,
                    Op::Binary(BinaryOp::Shl) => bytes.checked_mul(1 << factor()?)?,
                    _ => return None,
                };
                value = only;
            }
            Some(bytes)
        };
        let walks = loops
            .insts(function, self.this)
            .filter(|&value| matches!(function.op(value), Op::Load(_)))
            .filter_map(|load| {
                let (address, bytes) = (function.args(load)[0], i64::from(function.ty(load).bytes()));
                let is_apart = self.shapes.of(address).stride().is_none_or(|stride| stride.unsigned_abs() > 16);
                (is_apart && bytes < 16 && advance(address) == Some(bytes)).then_some(16 / bytes)
            });
        walks.max().filter(|&turns| turns > 1 && loops.blocks(self.this).len() == 2)
    }

    /// Runs `turns` turns at a time while more than that are left.
    fn unrolled(&self, b: &mut Builder, counter: &Counter, turns: i64) {
        let (Some((comparison, limit)), original) = (counter.limit, self.shapes.loops.header(self.this)) else {
            return;
        };
        let at = b.blocks[original].params.iter().position(|&param| param == counter.param).unwrap_or(0);
        b.facts.unrolled_turns = turns as u16;
        let (header, params) = self.start(b);
        let (is_below, room, ahead) = (
            b.compare(comparison, params[at], limit),
            b.sub(limit, params[at]),
            b.binary_imm(BinaryOp::Mul, counter.step, turns),
        );
        let has_room = b.compare(Comparison::ULt, ahead, room);
        let (goes_on, body) = (b.and(is_below, has_room), b.add_block());
        b.branch(goes_on, body, Edge::new(original, &params));
        b.switch_to(body);
        let next = (0..turns).fold(params, |carried, _| self.copy_turn(b, &carried).next);
        b.jump(Edge::new(header, &next));
    }
}
