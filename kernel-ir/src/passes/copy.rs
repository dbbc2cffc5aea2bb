//! Copies a function through the folding, numbering builder. This one walk is the simplifier, and with a few
//! [`Rules`] also the inliner, the unroller and the specialiser.
//!
//! The source's flow must be reducible. The copy's is *tidy*: a branch leads to two blocks with no other predecessor
//! and no parameters, a loop has one preheader and one latch, and the function has one return.

use cranelift_entity::SecondaryMap;

use super::memory::Memory;
use crate::analysis::{Loop, Loops, Object, Objects};
use crate::{BinaryOp, Block, Builder, Edge, Function, Op, Slot, Terminator, Type, Value, Values};

/// How a copy differs from its source.
pub trait Rules {
    /// What stands for a floating value, if not itself.
    fn floating(&mut self, _b: &mut Builder, _op: Op) -> Option<Value> {
        None
    }

    /// What stands for an instruction with the given, already copied, operands. It may build whole blocks.
    fn inst(&mut self, _b: &mut Builder, _source: &Function, _value: Value, _args: &[Value]) -> Option<Value> {
        None
    }

    /// How many turns of a loop to lay out in front of it. What is left of the loop follows, if it can be reached.
    fn turns_to_peel(&mut self, _header: Block) -> u32 {
        0
    }

    /// Whether a vector that passes along an edge does so lane by lane.
    fn splits_vectors(&self) -> bool {
        false
    }
}

/// A plain copy.
impl Rules for () {}

/// A simplified, tidy copy of `source`.
pub fn copy(source: &Function, rules: &mut impl Rules) -> Function {
    let mut b = Builder::numbered(source.successor(&source.param_types(), source.result));
    let params = b.params().to_vec();
    let result = Copier::new(&mut b, source, rules, true).run(&params);
    b.ret(result);
    b.finish()
}

/// Copies `source` into the numbered builder's current block as if called with `args`, and gives its result.
pub fn inline(b: &mut Builder, source: &Function, args: &[Value], rules: &mut impl Rules) -> Value {
    Copier::new(b, source, rules, false).run(args).unwrap_or_else(|| b.undef(Type::VOID))
}

/// An unfinished block of the copy that is on its way to a block of the source.
struct Arrival {
    from: Block,
    args: Values,
    memory: Memory,
}

struct Copier<'a, R> {
    b: &'a mut Builder,
    source: &'a Function,
    rules: &'a mut R,
    loops: Loops,
    /// Only a whole function knows what its parameters point to.
    objects: Option<Objects>,
    values: SecondaryMap<Value, Option<Value>>,
    slots: SecondaryMap<Slot, Option<Slot>>,
    arrivals: rustc_hash::FxHashMap<Block, Vec<Arrival>>,
    returns: Vec<Arrival>,
    memory: Memory,
}

impl<'a, R: Rules> Copier<'a, R> {
    fn new(b: &'a mut Builder, source: &'a Function, rules: &'a mut R, is_whole: bool) -> Self {
        let loops = Loops::new(source);
        let objects = is_whole.then(|| Objects::new(source, &loops.order));
        let (slots, arrivals, returns, memory) = Default::default();
        let values = SecondaryMap::with_capacity(source.values.len());
        Self { b, source, rules, loops, objects, values, slots, arrivals, returns, memory }
    }

    fn run(mut self, args: &[Value]) -> Option<Value> {
        let loc = self.b.loc;
        self.block(Function::ENTRY, args, loc);
        self.blocks(1..self.loops.order.len(), loc);
        self.b.loc = loc;
        let returns = std::mem::take(&mut self.returns);
        if let Some(results) = self.join(returns) {
            return results.first().copied();
        }
        // The source never returns, so what follows is unreachable.
        let nowhere = self.b.add_block();
        self.b.switch_to(nowhere);
        (self.source.result != Type::VOID).then(|| self.b.undef(self.source.result))
    }

    fn blocks(&mut self, mut span: std::ops::Range<usize>, loc: crate::Loc) {
        while let Some(at) = span.next() {
            let block = self.loops.order[at];
            if let Some(inner) = self.loops.headed_by(block) {
                self.whole_loop(inner, loc);
                span.start = self.loops.span(inner).end;
            } else if let Some(args) = self.join_at(block) {
                self.block(block, &args, loc);
            }
        }
    }

    fn whole_loop(&mut self, this: Loop, loc: crate::Loc) {
        let (header, span) = (self.loops.header(this), self.loops.span(this));
        let turn = |copier: &mut Self, args: &[Value]| {
            copier.block(header, args, loc);
            copier.blocks(span.start + 1..span.end, loc);
        };
        for _ in 0..self.rules.turns_to_peel(header) {
            let Some(args) = self.join_at(header) else { return };
            turn(self, &args);
        }
        let Some(args) = self.join_at(header) else { return };
        if self.loops.insts(self.source, this).any(|value| self.source.op(value).has_effect()) {
            self.memory.forget();
        }
        let (start, first) = (self.b.add_block(), self.spread(&args));
        let params: Values = first.iter().map(|&arg| self.add_param_like(start, arg)).collect();
        self.b.jump(Edge { block: start, args: first });
        self.b.switch_to(start);
        let params = self.gather(&args, &params);
        for (&param, &original) in params.iter().zip(&self.source.blocks[header].params) {
            self.b.ranges[param] = self.source.ranges[original];
        }
        turn(self, &params);
        if let Some(next) = self.join_at(header) {
            let args = self.spread(&next);
            self.b.jump(Edge { block: start, args });
        }
    }

    fn add_param_like(&mut self, block: Block, model: Value) -> Value {
        let ty = self.b.ty(model);
        self.b.add_param(block, ty)
    }

    /// The values that carry `args` along an edge.
    fn spread(&mut self, args: &[Value]) -> Values {
        if !self.rules.splits_vectors() {
            return args.into();
        }
        let lanes: Vec<_> =
            args.iter().flat_map(|&arg| (0..self.b.ty(arg).lanes).map(move |lane| (arg, lane))).collect();
        lanes.into_iter().map(|(arg, lane)| self.b.extract(arg, lane)).collect()
    }

    /// Undoes [`Self::spread`] on values that are typed like `models`.
    fn gather(&mut self, models: &[Value], mut carriers: &[Value]) -> Values {
        if !self.rules.splits_vectors() {
            return carriers.into();
        }
        let mut next = |model| {
            let lanes = carriers.split_off(..usize::from(self.b.ty(model).lanes)).unwrap_or_default();
            self.b.build(lanes)
        };
        models.iter().map(|&model| next(model)).collect()
    }

    fn join_at(&mut self, block: Block) -> Option<Values> {
        let arrivals = self.arrivals.remove(&block)?;
        self.join(arrivals)
    }

    /// Continues where all of `arrivals` meet, and gives the values that they bring.
    fn join(&mut self, mut arrivals: Vec<Arrival>) -> Option<Values> {
        self.memory = std::mem::take(&mut arrivals.first_mut()?.memory);
        if let [only] = &mut arrivals[..] {
            self.b.switch_to(only.from);
            return Some(std::mem::take(&mut only.args));
        }
        let models = arrivals[0].args.clone();
        for arrival in arrivals.iter_mut().filter(|_| self.rules.splits_vectors()).collect::<Vec<_>>() {
            self.b.switch_to(arrival.from);
            arrival.args = self.spread(&arrival.args);
        }
        let meeting = self.b.add_block();
        let (mut results, mut differing) = (arrivals[0].args.clone(), Vec::new());
        for (at, result) in results.iter_mut().enumerate() {
            let sources = arrivals.iter().map(|arrival| arrival.args[at]);
            if sources.clone().any(|source| source != *result) {
                *result = self.add_param_like(meeting, *result);
                differing.push(at);
                if self.b.ty(*result).is_int() {
                    self.b.ranges[*result] = sources.map(|source| self.b.range(source)).reduce(crate::Range::union);
                }
            }
        }
        for (number, arrival) in arrivals.iter().enumerate() {
            if number > 0 {
                self.memory.intersect(&arrival.memory);
            }
            self.b.switch_to(arrival.from);
            self.b.jump(Edge { block: meeting, args: differing.iter().map(|&at| arrival.args[at]).collect() });
        }
        self.b.switch_to(meeting);
        Some(self.gather(&models, &results))
    }

    /// Copies one block into the current one. Instructions with no location of their own get `outer_loc`.
    fn block(&mut self, block: Block, args: &[Value], outer_loc: crate::Loc) {
        let source = self.source;
        let data = &source.blocks[block];
        let or_outer = |loc| if loc == crate::Loc::NONE { outer_loc } else { loc };
        let here = self.b.block();
        self.b.blocks[here].cold |= data.cold && self.b.blocks[here].insts.is_empty();
        for (&param, &arg) in data.params.iter().zip(args) {
            self.values[param] = Some(arg);
        }
        for &value in &data.insts {
            self.b.loc = or_outer(source.values[value].loc);
            self.values[value] = Some(self.inst(value));
        }
        self.b.loc = or_outer(data.terminator_loc);
        match &data.terminator {
            Terminator::Jump(edge) => self.leave_by(edge),
            Terminator::Branch(condition, edges) => self.branch(*condition, edges),
            Terminator::Return(value) => {
                let arrival = self.arrival(value.as_slice());
                self.returns.push(arrival);
            }
        }
    }

    fn branch(&mut self, condition: Value, [if_true, if_false]: &[Edge; 2]) {
        let (mut condition, mut edges) = (self.value(condition), [if_true, if_false]);
        if let Some((inverse, -1)) = self.b.as_binary_imm(BinaryOp::Xor, condition) {
            (condition, edges) = (self.b.decided(inverse), [if_false, if_true]);
        }
        if let op @ (Op::Const(_) | Op::Undef) = self.b.op(condition) {
            return self.leave_by(edges[usize::from(op != Op::Const(1))]);
        }
        let memory = self.memory.clone();
        let arms = self.b.fork(condition);
        self.b.switch_to(arms[0]);
        self.leave_by(edges[0]);
        self.memory = memory;
        self.b.switch_to(arms[1]);
        self.leave_by(edges[1]);
    }

    fn arrival(&mut self, args: &[Value]) -> Arrival {
        let args = args.iter().map(|&arg| self.passed(arg)).collect();
        Arrival { from: self.b.block(), args, memory: std::mem::take(&mut self.memory) }
    }

    /// What an edge passes. Its branch may have decided a selection.
    fn passed(&mut self, value: Value) -> Value {
        let copy = self.value(value);
        let (Op::Select, &[condition, if_true, if_false]) = (self.b.op(copy), self.b.args(copy)) else { return copy };
        let condition = self.b.decided(condition);
        self.b.constant(condition).map_or(copy, |truth| if truth == 0 { if_false } else { if_true })
    }

    fn leave_by(&mut self, edge: &Edge) {
        let arrival = self.arrival(&edge.args);
        self.arrivals.entry(edge.block).or_default().push(arrival);
    }

    fn inst(&mut self, value: Value) -> Value {
        let inst = &self.source.values[value];
        let args: Values = inst.args.iter().map(|&arg| self.value(arg)).collect();
        if let Some(replacement) = self.rules.inst(self.b, self.source, value, &args) {
            if !inst.op.is_pure() {
                self.memory.forget();
            }
            return replacement;
        }
        let op = self.b.import(self.source, inst.op);
        if op.is_pure() {
            let (next, copy) = (self.b.values.next_key(), self.b.emit(op, inst.ty, &args));
            if copy >= next && self.b.ranges[copy].is_none() {
                self.b.ranges[copy] = self.source.ranges[value];
            }
            return copy;
        }
        let known = self.objects.as_ref().zip(inst.args.first());
        let object = known.map_or(Object::Unknown, |(objects, &address)| objects.of(self.source, address));
        self.memory.emit(self.b, op, inst.ty, &args, object)
    }

    fn value(&mut self, value: Value) -> Value {
        let inst = &self.source.values[value];
        if let Some(copy) = self.values[value] {
            return if inst.ty == Type::BOOL { self.b.decided(copy) } else { copy };
        }
        let copy = match (self.rules.floating(self.b, inst.op), inst.op) {
            (Some(replacement), _) => replacement,
            (None, Op::SlotAddress(slot)) => {
                let slot = *self.slots[slot].get_or_insert_with(|| self.b.slots.push(self.source.slots[slot].clone()));
                self.b.slot_address(slot)
            }
            (None, op) => {
                assert!(self.source.is_floating(value), "{value} is used where it is not defined");
                let args: Values = inst.args.iter().map(|&arg| self.value(arg)).collect();
                self.b.append(op, inst.ty, &args)
            }
        };
        if self.b.is_floating(copy) {
            self.values[value] = Some(copy);
        }
        copy
    }
}
