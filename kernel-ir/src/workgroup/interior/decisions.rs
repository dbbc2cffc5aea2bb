//! Finds the tests, clamps and divisions of ids, and guesses which way each goes.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::has_own_effect;
use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::passes::{Counter, counters};
use crate::vectorise::Shapes;
use crate::{Block, CastOp, Function, Op, Query, Range, Space, Terminator, Type, Value};

/// A constant up to this is taken for the near edge of a row, and anything else for the far edge.
const NEAR_EDGE: i64 = 16;
/// The most conditions that are decided.
const CONDITION_LIMIT: usize = 200;
const SHORTEST_PERIOD: i64 = 24;
const SHORTEST_SHIFT: i64 = 6;
/// A test of the row is decided if it goes the other way in no more than one row in this many.
const EDGE_ROW_RARITY: i64 = 24;

#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Truth(bool),
    Operand(usize),
    /// The first operand plus this.
    Offset(i64),
    SameQuotient(Division),
}

/// A division of an id, however it is written.
#[derive(Clone, Copy)]
pub(super) struct Division {
    pub divisor: Bound,
    pub gives_remainder: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Bound {
    Value(Value),
    Constant(i64),
}

/// `value` has its `outcome` wherever `linear` is on one side of `bound`, in all the decisions about it.
#[derive(Clone, Copy)]
pub(super) struct Decision {
    pub value: Value,
    pub outcome: Outcome,
    pub linear: Value,
    pub bound: Bound,
    pub is_below: bool,
    pub is_strict: bool,
    pub signed: bool,
}

impl Decision {
    pub fn division(&self) -> Option<Division> {
        if let Outcome::SameQuotient(division) = self.outcome { Some(division) } else { None }
    }
}

/// What an integer depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Form {
    /// Only on what is known before the row starts.
    Fixed,
    /// Also on the place in the row, by this stride. The stride may be zero if it depends on a loop's counter, which
    /// is added or, with `false`, subtracted.
    Linear(i64, Option<(Value, bool)>),
    #[default]
    Other,
}

pub(super) struct Finder<'a> {
    pub region: &'a Function,
    shapes: &'a Shapes,
    /// Whether shifts and masks count as divisions.
    sees_shifts: bool,
    pub forms: SecondaryMap<Value, Form>,
    pub counters: FxHashMap<Value, Counter>,
    /// The instructions that each block dominates, weighted by their loops.
    weights: SecondaryMap<Block, u64>,
    wishes: FxHashMap<Value, bool>,
    /// The conditions that choose between integers.
    pub selects: Vec<Value>,
    pub decisions: Vec<Decision>,
}

impl<'a> Finder<'a> {
    pub fn new(region: &'a Function, shapes: &'a Shapes, sees_shifts: bool) -> Self {
        let (loops, homes) = (&shapes.loops, region.homes());
        let counters = loops
            .all()
            .flat_map(|this| counters(region, loops, &homes, this))
            .map(|counter| (counter.param, counter))
            .collect();
        let (forms, weights, wishes, selects, decisions) = Default::default();
        let mut this = Self { region, shapes, sees_shifts, forms, counters, weights, wishes, selects, decisions };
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
                this.forms[value] = this.form(value, block == Function::ENTRY).unwrap_or(Form::Other);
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

    /// Every work-item runs an instruction that `is_first`, so what that reads can be read for the row.
    fn form(&self, value: Value, is_first: bool) -> Option<Form> {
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
            || (is_first
                && op.reads_only()
                && matches!(op, Op::Load(access) if access.space == Space::Constant)
                && is_fixed(args[0]))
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
            _ if self.row_division(value).is_some_and(|it| !it.gives_remainder) => return Some(Form::Fixed),
            _ if self.row_division(value).is_some() => (x, None),
            Op::Binary(Mul) => (x.checked_mul(region.signed_constant(args[1])?)?, None),
            Op::Binary(Shl) => (x.checked_mul(1i64.checked_shl(region.constant(args[1])? as u32)?)?, None),
            Op::Cast(CastOp::Trunc | CastOp::SExt | CastOp::ZExt) => (x, None),
            _ => return None,
        };
        let is_wide = region.ty(value).scalar.bits() >= 32;
        (is_wide && stride.unsigned_abs() < 1 << 20 && (stride != 0 || counter.is_some()))
            .then_some(Form::Linear(stride, counter))
    }

    /// How `value` divides an id into periods, if those are likely to be longer than a gang.
    fn row_division(&self, value: Value) -> Option<Division> {
        let (Op::Binary(op), &[linear, right]) = (self.region.op(value), self.region.args(value)) else { return None };
        let constant = self.region.signed_constant(right);
        let power = |exponent: i64| {
            let is_long = (SHORTEST_SHIFT..self.region.ty(value).scalar.bits() as i64 - 1).contains(&exponent);
            (self.sees_shifts && is_long).then(|| Bound::Constant(1 << exponent))
        };
        let divisor = match op {
            LShr | AShr => power(constant?)?,
            And => power(constant.filter(|mask| mask & mask.wrapping_add(1) == 0)?.trailing_ones().into())?,
            _ if op.is_division() && constant.is_none_or(|divisor| divisor >= SHORTEST_PERIOD) => Bound::Value(right),
            _ => return None,
        };
        let divides_row = self.forms[linear] == Form::Linear(1, None) && self.forms[right] == Form::Fixed;
        let division = Division { divisor, gives_remainder: matches!(op, SRem | URem | And) };
        (divides_row && self.period(value).is_none()).then_some(division)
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
    pub fn find(&mut self, tests_rows: bool) {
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
        let is_worthwhile =
            |decision: &Decision| self.stride(decision.linear) != 0 || tests_rows && self.is_edge(decision);
        // An outcome rests on all the decisions about its value, so they stand or fall together.
        let about =
            |value| self.period(value).map(Vec::from).unwrap_or_else(|| self.decision(value).into_iter().collect());
        let together = insts().filter(|value| !loop_tests.contains(value)).map(about);
        let mut decisions: Vec<Decision> = together.filter(|all| all.iter().all(is_worthwhile)).flatten().collect();
        let (reached, homes) = (self.reached(&decisions), region.homes());
        decisions.retain(|decision| homes[decision.value].is_some_and(|home| reached[home]));
        if decisions.len() <= CONDITION_LIMIT {
            self.decisions = decisions;
        }
    }

    pub fn stride(&self, value: Value) -> i64 {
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
        let wrapped = if decision.signed { 0 } else { -min.min(0) };
        bound.is_some_and(|bound| beyond(bound).max(wrapped) <= (max - min) / EDGE_ROW_RARITY)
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
            _ if let Some(division) = self.row_division(value) => (Outcome::SameQuotient(division), true, true, true),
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
    pub fn gate(&mut self, state: Option<Value>) -> Vec<Decision> {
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
