//! Turns conditions on ids into loop bounds.
//!
//! `i < n`, `clamp(x - 1, 0, w - 1)` and their like go one way for a run of neighbouring work-items: the *interior* of
//! a row. This finds them, makes a copy of the region in which they are decided, and a function that says where the
//! run is. Which way each goes is a guess. A wrong one costs time only, since the interior is then empty. So it is in
//! the first and last few rows, if the same tests are made of the row's own id.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::passes::{Counter, Effort, Rules, copy, counters, optimise};
use crate::vectorise::Shapes;
use crate::{Block, Builder, CastOp, Comparison, Function, Op, Query, Range, Scalar, Terminator, Type, Value, Values};

/// Far beyond any row, and far from overflowing.
const FAR: i64 = 1 << 60;
/// A constant up to this is taken for the near edge of a row, and anything else for the far edge.
const NEAR_EDGE: i64 = 16;
/// The most conditions that are decided.
const CONDITION_LIMIT: usize = 200;
const SHORTEST_PERIOD: i64 = 24;
/// A test of the row is decided if it goes the other way in no more than one row in this many.
const EDGE_ROW_RARITY: i64 = 24;

pub(super) struct Interior {
    pub function: Function,
    /// Takes the region's parameters and the ids of a row's first work-item. Gives an `I64` vector of offsets in the
    /// row: where the interior starts and ends, from where on work-items have no effect of their own, and how far all
    /// that holds.
    pub bounds: Function,
    /// The kernel divides its id, as in `y = i / w`, so the bounds hold only until the quotient changes.
    pub is_periodic: bool,
    /// Outside the interior, an index changes its pattern, which no mask can follow.
    pub bends_indexes: bool,
}

/// `state` is the parameter through which a region writes what is the same for every work-item. Without `tests_rows`,
/// the bounds are more often constants.
pub(super) fn interior(region: &Function, shapes: &Shapes, state: Option<Value>, tests_rows: bool) -> Option<Interior> {
    let mut finder = Finder::new(region, shapes);
    finder.find(tests_rows);
    if finder.decisions.is_empty() {
        return None;
    }
    let gate = finder.gate(state);
    let mut b = Builder::numbered(region.successor(&region.param_types(), Type::new(Scalar::I64, 4)));
    let (start, end) = (b.int(Type::I64, 0), b.int(Type::I64, FAR));
    let mut solver = Solver { b, finder: &finder, copies: FxHashMap::default(), start, end, is_exact: true };
    let (quotients, others): (Vec<&Decision>, Vec<_>) =
        finder.decisions.iter().partition(|decision| matches!(decision.outcome, Outcome::SameQuotient));
    quotients.iter().for_each(|decision| solver.require_quotient(decision.value));
    let period_end = std::mem::replace(&mut solver.end, end);
    solver.is_exact = true;
    solver.copies.clear();
    gate.iter().for_each(|decision| solver.require(decision));
    let useful_end = if solver.is_exact { solver.end } else { end };
    (solver.start, solver.end) = (start, period_end);
    solver.copies.clear();
    others.iter().for_each(|decision| solver.require(decision));
    let bounds = solver.b.build(&[solver.start, solver.end, useful_end, period_end]);
    solver.b.ret(Some(bounds));

    let mut function = copy(
        region,
        &mut Decided(finder.decisions.iter().map(|decision| (decision.value, decision.outcome)).collect()),
    );
    optimise(&mut function, Effort::Full, &mut ());
    let bends_indexes = finder
        .decisions
        .iter()
        .filter(|decision| finder.stride(decision.linear) != 0)
        .any(|decision| !matches!(decision.outcome, Outcome::Truth(_)) || finder.selects.contains(&decision.value));
    Some(Interior { function, bounds: solver.b.finish(), is_periodic: !quotients.is_empty(), bends_indexes })
}

/// Whether a block does anything but write the shared `state`.
pub(super) fn has_own_effect(region: &Function, block: Block, state: Option<Value>) -> bool {
    region.blocks[block].insts.iter().any(|&value| match region.op(value) {
        Op::Store(_) => Some(region.split_address(region.args(value)[0]).0) != state,
        op => op.has_effect(),
    })
}

#[derive(Clone, Copy)]
enum Outcome {
    Truth(bool),
    Operand(usize),
    /// The first operand plus this.
    Offset(i64),
    /// A division whose quotient stays the same.
    SameQuotient,
}

struct Decided(FxHashMap<Value, Outcome>);

impl Rules for Decided {
    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Option<Value> {
        Some(match *self.0.get(&value)? {
            Outcome::Truth(truth) => b.boolean(truth),
            Outcome::Operand(index) => args[index],
            Outcome::SameQuotient => {
                let quotient = b.binary(UDiv, args[0], args[1]);
                let quotient = b.emit(Op::Agreed, b.ty(quotient), &[quotient]);
                if matches!(source.op(value), Op::Binary(SDiv | UDiv)) {
                    return Some(quotient);
                }
                let whole = b.mul(quotient, args[1]);
                let (next, remainder) = (b.values.next_key(), b.sub(args[0], whole));
                if remainder >= next {
                    b.ranges[remainder] = Some(Range { min: 0, max: b.range(args[1]).max.max(1) - 1 });
                }
                remainder
            }
            Outcome::Offset(offset) => b.binary_imm(Add, args[0], offset),
        })
    }
}

#[derive(Clone, Copy)]
enum Bound {
    Value(Value),
    Constant(i64),
}

/// `value` has its `outcome` wherever `linear` is on one side of `bound`, in all the decisions about it.
#[derive(Clone, Copy)]
struct Decision {
    value: Value,
    outcome: Outcome,
    linear: Value,
    bound: Bound,
    is_below: bool,
    is_strict: bool,
    signed: bool,
}

/// What an integer depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Form {
    /// Only on what is known before the row starts.
    Fixed,
    /// Also on the place in the row, by this stride. The stride may be zero if it depends on a loop's counter, which
    /// is added or, with `false`, subtracted.
    Linear(i64, Option<(Value, bool)>),
    #[default]
    Other,
}

struct Finder<'a> {
    region: &'a Function,
    shapes: &'a Shapes,
    forms: SecondaryMap<Value, Form>,
    counters: FxHashMap<Value, Counter>,
    /// The instructions that each block dominates, weighted by their loops.
    weights: SecondaryMap<Block, u64>,
    wishes: FxHashMap<Value, bool>,
    /// The conditions that choose between integers.
    selects: Vec<Value>,
    decisions: Vec<Decision>,
}

impl<'a> Finder<'a> {
    fn new(region: &'a Function, shapes: &'a Shapes) -> Self {
        let (loops, homes) = (&shapes.loops, region.homes());
        let counters = loops
            .all()
            .flat_map(|this| counters(region, loops, &homes, this))
            .map(|counter| (counter.param, counter))
            .collect();
        let (forms, weights, wishes, selects, decisions) = Default::default();
        let mut this = Self { region, shapes, forms, counters, weights, wishes, selects, decisions };
        for value in
            region.values.keys().filter(|&value| region.is_floating(value) || homes[value] == Some(Function::ENTRY))
        {
            if region.args(value).is_empty() && !matches!(region.op(value), Op::SlotAddress(_)) {
                this.forms[value] = match shapes.of(value).stride() {
                    Some(0) => Form::Fixed,
                    stride => stride.map_or(Form::Other, |stride| Form::Linear(stride, None)),
                };
            }
        }
        for &block in &loops.order {
            let data = &region.blocks[block];
            for &value in data.params.iter().filter(|_| block != Function::ENTRY).chain(&data.insts) {
                this.forms[value] = this.form(value).unwrap_or(Form::Other);
            }
        }
        for &block in loops.order.iter().rev() {
            let cost = |&value: &Value| if region.op(value).is_pure() { 1 } else { 4 };
            this.weights[block] +=
                region.blocks[block].insts.iter().map(cost).sum::<u64>() << (3 * loops.depth(block).min(8));
            if let Some(dominator) = loops.flow.immediate_dominator(block) {
                this.weights[dominator] += this.weights[block];
            }
        }
        this
    }

    fn form(&self, value: Value) -> Option<Form> {
        let region = self.region;
        let (op, args) = (region.op(value), region.args(value));
        let is_fixed = |value: Value| self.forms[value] == Form::Fixed;
        if let Some(counter) = self.counters.get(&value) {
            let (comparison, limit) = counter.limit?;
            let is_known =
                comparison.is_signed() && is_fixed(counter.first) && is_fixed(limit) && region.ty(value) == Type::I32;
            return (is_known && region.signed_constant(counter.step)? > 0)
                .then_some(Form::Linear(0, Some((value, true))));
        }
        let is_readable = |address| {
            let param = region.params().iter().position(|&param| param == region.split_address(address).0);
            param.is_some_and(|param| param < 64 && region.facts.readable_params >> param & 1 == 1)
        };
        if (op.is_pure() && args.iter().all(|&arg| is_fixed(arg)))
            || (matches!(op, Op::Load(_)) && is_readable(args[0]))
        {
            return Some(Form::Fixed);
        }
        let linear = |value: Value| match self.forms[value] {
            Form::Fixed => Some((0, None)),
            Form::Linear(stride, counter) => Some((stride, counter)),
            Form::Other => None,
        };
        let (x, counter) =
            linear(*args.first().filter(|_| region.ty(value).is_int() && !region.ty(value).is_vector())?)?;
        let (stride, counter) = match op {
            Op::Binary(op @ (Add | Sub)) => {
                let (y, other) = linear(args[1]).filter(|(_, other)| counter.is_none() || other.is_none())?;
                (
                    if op == Add { x + y } else { x - y },
                    counter.or(other.map(|(param, adds)| (param, adds == (op == Add)))),
                )
            }
            _ if counter.is_some() => return None,
            Op::Binary(SDiv | UDiv) if self.divides_row(value) => return Some(Form::Fixed),
            Op::Binary(SRem | URem) if self.divides_row(value) => (x, None),
            Op::Binary(Mul) => (x.checked_mul(region.signed_constant(args[1])?)?, None),
            Op::Binary(Shl) => (x.checked_mul(1i64.checked_shl(region.constant(args[1])? as u32)?)?, None),
            Op::Cast(CastOp::Trunc | CastOp::SExt | CastOp::ZExt) => (x, None),
            _ => return None,
        };
        let is_wide = region.ty(value).scalar.bits() >= 32;
        (is_wide && stride.unsigned_abs() < 1 << 20 && (stride != 0 || counter.is_some()))
            .then_some(Form::Linear(stride, counter))
    }

    /// Whether `value` divides an id into periods that are likely to be longer than a gang.
    fn divides_row(&self, value: Value) -> bool {
        let (Op::Binary(op), &[linear, divisor]) = (self.region.op(value), self.region.args(value)) else {
            return false;
        };
        let is_long = self.region.signed_constant(divisor).is_none_or(|divisor| divisor >= SHORTEST_PERIOD);
        op.is_division()
            && self.forms[linear] == Form::Linear(1, None)
            && self.forms[divisor] == Form::Fixed
            && is_long
            && self.period(value).is_none()
    }

    /// Notes that `condition` is expected to be `truth`, and what follows for its parts.
    fn wish(&mut self, condition: Value, truth: bool, parts: &mut Vec<(Value, bool)>) {
        let mut work = vec![(condition, truth)];
        while let Some((condition, truth)) = work.pop().filter(|_| parts.len() < CONDITION_LIMIT) {
            parts.push((condition, truth));
            self.wishes.entry(condition).or_insert(truth);
            match (self.region.op(condition), self.region.args(condition)) {
                (Op::Binary(op @ (And | Or)), &[x, y]) if (op == And) == truth => work.extend([(x, truth), (y, truth)]),
                (Op::Binary(Xor), &[x, one]) if self.region.constant(one) == Some(1) => work.push((x, !truth)),
                _ => {}
            }
        }
    }

    /// A branch is expected to go where there is more to do, and a selection to keep what varies.
    fn find(&mut self, tests_rows: bool) {
        let (region, shapes) = (self.region, self.shapes);
        let mut loop_tests = Vec::new();
        for &block in &shapes.loops.order {
            if let Terminator::Branch(condition, [x, y]) = &region.blocks[block].terminator {
                let (if_true, if_false) = (self.weights[x.block], self.weights[y.block]);
                if shapes.loops.depth(x.block) != shapes.loops.depth(y.block) {
                    loop_tests.push(*condition);
                } else if if_true != if_false {
                    self.wish(*condition, if_true > if_false, &mut Vec::new());
                }
            }
        }
        let insts = || shapes.loops.order.iter().flat_map(|&block| region.blocks[block].insts.iter().copied());
        for value in insts().filter(|&value| region.op(value) == Op::Select) {
            let &[condition, x, y] = region.args(value) else { continue };
            self.selects.extend(shapes.of(value).is_guess().then_some(condition));
            if shapes.is_uniform(x) != shapes.is_uniform(y) {
                self.wish(condition, shapes.is_uniform(y), &mut Vec::new());
            }
        }
        let decisions = insts()
            .filter(|value| !loop_tests.contains(value))
            .flat_map(|value| self.period(value).into_iter().flatten().chain(self.decision(value)));
        let is_worthwhile =
            |decision: &Decision| self.stride(decision.linear) != 0 || tests_rows && self.is_edge(decision);
        let mut decisions: Vec<Decision> = decisions.filter(is_worthwhile).collect();
        let (reached, homes) = (self.reached(&decisions), region.homes());
        decisions.retain(|decision| homes[decision.value].is_some_and(|home| reached[home]));
        if decisions.len() <= CONDITION_LIMIT {
            self.decisions = decisions;
        }
    }

    fn stride(&self, value: Value) -> i64 {
        if let Form::Linear(stride, _) = self.forms[value] { stride } else { 0 }
    }

    /// Whether `value` is the id of the row, give or take a little.
    fn is_row(&self, value: Value) -> bool {
        let is_sum = matches!(self.region.op(value), Op::Binary(Add | Sub) | Op::Cast(CastOp::Trunc | CastOp::SExt));
        let is_id = matches!(self.region.op(value), Op::Query(Query::GlobalId, _));
        matches!(self.forms[value], Form::Fixed | Form::Linear(0, _))
            && self.region.range(value).is_within(-(1 << 24), 1 << 24)
            && (is_id || is_sum && self.region.args(value).iter().take(2).any(|&arg| self.is_row(arg)))
    }

    /// Whether a decision about the row holds for all but a few rows.
    fn is_edge(&self, decision: &Decision) -> bool {
        let bound = match decision.bound {
            Bound::Value(bound) => self.region.signed_constant(bound),
            Bound::Constant(bound) => Some(bound),
        };
        let Range { min, max } = self.region.range(decision.linear);
        let beyond = |bound: i64| if decision.is_below { max.saturating_sub(bound) } else { bound.saturating_sub(min) };
        (decision.signed || min >= 0) && bound.is_some_and(|bound| beyond(bound) <= (max - min) / EDGE_ROW_RARITY)
    }

    /// The blocks that can still run once `decisions` are made.
    fn reached(&self, decisions: &[Decision]) -> SecondaryMap<Block, bool> {
        let (region, mut reached) = (self.region, SecondaryMap::new());
        let mut truths: SecondaryMap<Value, Option<bool>> = SecondaryMap::new();
        for decision in decisions {
            if let Outcome::Truth(truth) = decision.outcome {
                truths[decision.value] = Some(truth);
            }
        }
        reached[Function::ENTRY] = true;
        for &block in &self.shapes.loops.order {
            let data = &region.blocks[block];
            for &value in &data.insts {
                if let (Op::Binary(op @ (And | Or)), &[x, y]) = (region.op(value), region.args(value)) {
                    let is_settled = [x, y].iter().any(|&part| truths[part] == Some(op == Or));
                    truths[value] = if is_settled { Some(op == Or) } else { truths[x].and(truths[y]) };
                }
            }
            let truth = data.terminator.operand().and_then(|condition| truths[condition]);
            for (side, edge) in data.terminator.edges().iter().enumerate() {
                reached[edge.block] |= reached[block] && truth != Some(side == 1);
            }
        }
        reached
    }

    /// An index that wraps around, as in `(x + 1) % w`, is taken to lie in the period that holds most of its range.
    fn period(&self, value: Value) -> Option<[Decision; 2]> {
        let region = self.region;
        let (Op::Binary(op @ (URem | SRem | And)), &[linear, constant]) = (region.op(value), region.args(value)) else {
            return None;
        };
        let (period, range) =
            (region.signed_constant(constant)?.checked_add((op == And).into())?, region.range(linear));
        let is_period = period >= SHORTEST_PERIOD && (op != And || (period as u64).is_power_of_two());
        if !(matches!(self.forms[linear], Form::Linear(1, _)) || self.is_row(linear))
            || !is_period
            || !range.is_non_negative()
            || range.max - range.min > period + period / 4
        {
            return None;
        }
        let start = range.min.midpoint(range.max) / period * period;
        let side = |bound, is_below| Decision {
            value,
            outcome: Outcome::Offset(-start),
            linear,
            bound: Bound::Constant(bound),
            is_below,
            is_strict: is_below,
            signed: true,
        };
        Some([side(start, false), side(start + period, true)])
    }

    fn decision(&self, value: Value) -> Option<Decision> {
        let region = self.region;
        let side = match *region.args(value) {
            [x, y] if region.ty(x).is_int() => match (self.forms[x], self.forms[y]) {
                (Form::Linear(stride, _), Form::Fixed) if stride != 0 => 0,
                (Form::Fixed, Form::Linear(stride, _)) if stride != 0 => 1,
                (_, Form::Fixed) if self.is_row(x) => 0,
                (Form::Fixed, _) if self.is_row(y) => 1,
                _ => return None,
            },
            _ => return None,
        };
        let (linear, bound) = (region.args(value)[side], region.args(value)[1 - side]);
        let middle = Some(region.range(linear))
            .filter(|range| range.is_within(-(1 << 24), 1 << 24))
            .map(|range| range.min.midpoint(range.max));
        let is_far_edge = region.signed_constant(bound).is_none_or(|bound| bound > middle.unwrap_or(NEAR_EDGE));
        let (outcome, is_below, is_strict, signed) = match region.op(value) {
            _ if self.divides_row(value) => (Outcome::SameQuotient, true, true, true),
            Op::Binary(op) if op.is_min_max() => {
                (Outcome::Operand(side), matches!(op, SMin | UMin), false, matches!(op, SMin | SMax))
            }
            Op::Compare(comparison @ (Eq | Ne)) => (Outcome::Truth(comparison == Ne), is_far_edge, true, true),
            Op::Compare(comparison) => {
                let wish = self.wishes.get(&value).copied().filter(|_| self.stride(linear) != 0);
                let truth = wish.unwrap_or(is_far_edge == (side == 0));
                (
                    Outcome::Truth(truth),
                    truth == (side == 0),
                    matches!(comparison, SLt | ULt) == truth,
                    comparison.is_signed(),
                )
            }
            _ => return None,
        };
        Some(Decision { value, outcome, linear, bound: Bound::Value(bound), is_below, is_strict, signed })
    }

    /// The decided conditions that a work-item must meet to have any effect of its own.
    fn gate(&mut self, state: Option<Value>) -> Vec<Decision> {
        let (region, loops) = (self.region, &self.shapes.loops);
        let Terminator::Branch(condition, edges) = &region.blocks[Function::ENTRY].terminator else {
            return Vec::new();
        };
        let mut acting = loops.order.iter().filter(|&&block| has_own_effect(region, block, state));
        let truth = self.weights[edges[0].block] > self.weights[edges[1].block];
        if !acting.all(|&block| loops.flow.dominates(edges[usize::from(!truth)].block, block)) {
            return Vec::new();
        }
        let mut parts = Vec::new();
        self.wish(*condition, truth, &mut parts);
        let needed = |decision: &Decision| match (region.op(decision.value), decision.outcome) {
            (Op::Compare(Eq | Ne), Outcome::Truth(truth)) => parts
                .contains(&(decision.value, !truth))
                .then_some(Decision { is_below: true, is_strict: false, ..*decision }),
            (_, Outcome::Truth(truth)) => parts.contains(&(decision.value, truth)).then_some(*decision),
            _ => None,
        };
        self.decisions.iter().filter(|decision| self.stride(decision.linear) != 0).filter_map(needed).collect()
    }
}

/// Narrows the run `start..end` of a row until every decision holds in it.
struct Solver<'a> {
    b: Builder,
    finder: &'a Finder<'a>,
    copies: FxHashMap<(Value, bool), Value>,
    start: Value,
    end: Value,
    /// No margin for wrapping has been taken, so the decisions so far fail everywhere past the end.
    is_exact: bool,
}

impl Solver<'_> {
    /// `value` for the row's first work-item, with any counter at its first value or, if `at_last`, at its last.
    fn evaluate(&mut self, value: Value, at_last: bool) -> Value {
        let (region, form) = (self.finder.region, self.finder.forms[value]);
        let at_last = at_last && matches!(form, Form::Linear(_, Some(_)));
        if let Some(&copy) = self.copies.get(&(value, at_last)) {
            return copy;
        }
        let inst = &region.values[value];
        let copy = match (inst.op, self.finder.counters.get(&value)) {
            (_, Some(counter)) if at_last => self.last_of(counter),
            (_, Some(counter)) => self.evaluate(counter.first, false),
            (Op::Param, _) => self.b.params()[region.params().iter().position(|&param| param == value).unwrap_or(0)],
            (Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), _) if form != Form::Fixed => {
                let wide = self.unwrapped(inst.args[0], false, cast == CastOp::SExt);
                self.b.resize_int(wide, inst.ty.scalar, true)
            }
            (op, _) => {
                let args: Values = inst.args.iter().map(|&arg| self.evaluate(arg, at_last)).collect();
                let op = self.b.import(region, op);
                self.b.emit(op, inst.ty, &args)
            }
        };
        self.copies.insert((value, at_last), copy);
        copy
    }

    fn last_of(&mut self, counter: &Counter) -> Value {
        let Some((comparison, limit)) = counter.limit else { unreachable!("only counters with limits are linear") };
        let [first, limit, step] = [counter.first, limit, counter.step].map(|value| self.evaluate(value, false));
        let below = self.b.binary_imm(Sub, limit, (comparison == SLt).into());
        let last = self.b.binary(SMax, first, below);
        let next = self.b.add(last, step);
        self.demand(SLt, last, next);
        last
    }

    /// Empties the run unless a comparison holds.
    fn demand(&mut self, comparison: Comparison, x: Value, y: Value) {
        let (holds, nothing) = (self.b.compare(comparison, x, y), self.b.int(Type::I64, 0));
        self.is_exact &= self.b.constant(holds) == Some(1);
        self.end = self.b.select(holds, self.end, nothing);
    }

    /// An `I64` from which `value` advances by its stride throughout the run, read as `signed` or not.
    fn unwrapped(&mut self, value: Value, at_last: bool, signed: bool) -> Value {
        let (region, stride, narrow) = (self.finder.region, self.finder.stride(value), self.evaluate(value, at_last));
        let (first, scalar, range) =
            (self.b.resize_int(narrow, Scalar::I64, true), region.ty(value).scalar, region.range(value));
        let all = match (scalar, signed) {
            (Scalar::I64, _) => Range { min: if signed { -FAR } else { 0 }, max: FAR },
            (_, true) => Range::of_type(scalar),
            _ => Range { min: 0, max: scalar.ones() as i64 },
        };
        let has_counter = matches!(self.finder.forms[value], Form::Linear(_, Some(_)));
        let has_room = range.offset(stride, scalar).is_some() && range.is_within(all.min, all.max);
        if has_room && !has_counter {
            return first;
        }
        if scalar == Scalar::I64 {
            let (centred, extent) = (self.b.binary_imm(Add, first, FAR), self.b.int(Type::I64, 2 * FAR));
            self.demand(ULe, centred, extent);
        }
        self.is_exact = false;
        for (bound, is_below) in
            [(all.min, false), (all.max, true)].into_iter().filter(|&(_, is_below)| !signed || is_below == (stride > 0))
        {
            let bound = self.b.int(Type::I64, bound);
            self.keep(first, stride, bound, is_below);
        }
        first
    }

    /// Keeps the work-items for which `first + stride * offset` is at most, or else at least, `bound`.
    fn keep(&mut self, first: Value, stride: i64, bound: Value, is_below: bool) {
        if stride == 0 {
            let (low, high) = if is_below { (first, bound) } else { (bound, first) };
            return self.demand(SLe, low, high);
        }
        let (size, ends) = (stride.abs(), is_below == (stride > 0));
        let distance = if stride > 0 { self.b.sub(bound, first) } else { self.b.sub(first, bound) };
        let mut distance = self.b.binary_imm(Add, distance, size - i64::from(!ends));
        if size > 1 {
            distance = self.b.binary_imm(SMax, distance, 0);
        }
        let offset = self.b.binary_imm(UDiv, distance, size);
        if ends {
            self.end = self.b.binary(SMin, self.end, offset);
        } else {
            self.start = self.b.binary(SMax, self.start, offset);
        }
    }

    /// Ends the run where the quotient of a division changes.
    fn require_quotient(&mut self, division: Value) {
        let &[linear, divisor] = self.finder.region.args(division) else { return };
        let (first, zero) = (self.unwrapped(linear, false, true), self.b.int(Type::I64, 0));
        self.demand(SLe, zero, first);
        let [dividend, divisor] = [linear, divisor].map(|operand| self.evaluate(operand, false));
        let [remainder, divisor] = [self.b.binary(URem, dividend, divisor), divisor]
            .map(|narrow| self.b.resize_int(narrow, Scalar::I64, true));
        let left = self.b.sub(divisor, remainder);
        self.demand(SLt, zero, divisor);
        self.end = self.b.binary(SMin, self.end, left);
    }

    fn require(&mut self, decision: &Decision) {
        let &Decision { linear, is_below, signed, .. } = decision;
        let bound = match decision.bound {
            Bound::Value(bound) => self.evaluate(bound, false),
            Bound::Constant(bound) => self.b.int(Type::I64, bound),
        };
        let mut bound = self.b.resize_int(bound, Scalar::I64, signed);
        bound = self.b.binary_imm(if signed { SMin } else { UMin }, bound, 2 * FAR);
        bound = self.b.binary_imm(SMax, bound, -2 * FAR);
        bound = self.b.binary_imm(if is_below { Sub } else { Add }, bound, decision.is_strict.into());
        let mut first = self.unwrapped(linear, false, signed);
        if let Form::Linear(_, Some((_, adds))) = self.finder.forms[linear] {
            let last = self.unwrapped(linear, true, signed);
            let (least, most) = if adds { (first, last) } else { (last, first) };
            self.demand(SLe, least, most);
            first = if is_below { most } else { least };
        }
        self.keep(first, self.finder.stride(linear), bound, is_below);
    }
}
