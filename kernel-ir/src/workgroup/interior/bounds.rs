//! Writes the function that says where in a row the decisions hold.

use rustc_hash::FxHashMap;

use super::decisions::{Bound, Decision, Finder, Form};
use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::passes::Counter;
use crate::{Builder, CastOp, Comparison, Function, Op, Range, Scalar, Type, Value, Values};

/// Far beyond any row, and far from overflowing.
const FAR: i64 = 1 << 60;

/// Gives [`Interior::bounds`](super::Interior). A work-item that fails any of `gate` has no effect of its own.
pub(super) fn solve(finder: &Finder<'_>, gate: &[Decision]) -> Function {
    let region = finder.region;
    let mut b = Builder::numbered(region.successor(&region.param_types(), Type::new(Scalar::I64, 4)));
    let (start, end) = (b.int(Type::I64, 0), b.int(Type::I64, FAR));
    let mut solver = Solver { b, finder, copies: FxHashMap::default(), start, end, is_exact: true };
    let divisions = finder.decisions.iter().filter_map(|decision| Some((decision.linear, decision.division()?)));
    divisions.for_each(|(linear, division)| solver.require_quotient(linear, division.divisor));
    let period_end = std::mem::replace(&mut solver.end, end);
    solver.is_exact = true;
    solver.copies.clear();
    gate.iter().for_each(|decision| solver.require(decision));
    let useful_end = if solver.is_exact { solver.end } else { end };
    (solver.start, solver.end) = (start, period_end);
    solver.copies.clear();
    finder
        .decisions
        .iter()
        .filter(|decision| decision.division().is_none())
        .for_each(|decision| solver.require(decision));
    // Once a demand has failed, later bounds may have wrapped. The caller must be able to add to them.
    let [end, useful_end, period_end] =
        [solver.end, useful_end, period_end].map(|end| solver.b.binary_imm(SMax, end, -FAR));
    let start = solver.b.binary_imm(SMin, solver.start, FAR);
    let bounds = solver.b.build(&[start, end, useful_end, period_end]);
    solver.b.ret(Some(bounds));
    solver.b.finish()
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

    /// A constant is made of type `ty`.
    fn bound(&mut self, bound: Bound, ty: Type) -> Value {
        match bound {
            Bound::Value(bound) => self.evaluate(bound, false),
            Bound::Constant(bound) => self.b.int(ty, bound),
        }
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
    fn require_quotient(&mut self, linear: Value, divisor: Bound) {
        let (first, zero) = (self.unwrapped(linear, false, true), self.b.int(Type::I64, 0));
        self.demand(SLe, zero, first);
        let dividend = self.evaluate(linear, false);
        let divisor = self.bound(divisor, self.b.ty(dividend));
        let [remainder, divisor] = [self.b.binary(URem, dividend, divisor), divisor]
            .map(|narrow| self.b.resize_int(narrow, Scalar::I64, true));
        let left = self.b.sub(divisor, remainder);
        self.demand(SLt, zero, divisor);
        self.end = self.b.binary(SMin, self.end, left);
    }

    fn require(&mut self, decision: &Decision) {
        let &Decision { linear, is_below, signed, .. } = decision;
        let bound = self.bound(decision.bound, Type::I64);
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
