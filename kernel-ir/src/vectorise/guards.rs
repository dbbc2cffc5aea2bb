//! The tests that tell whether a guessed shape holds for this gang. They look only at its first and last lanes.

use super::emit::Vectoriser;
use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::{CastOp, Comparison, Op, Range, Value};

impl Vectoriser<'_> {
    /// Whether `value` is as linear as its shape says.
    pub(super) fn guard(&mut self, value: Value) -> Value {
        let mut holds = self.b.boolean(true);
        if self.shapes.of(value).is_guess() {
            for &arg in self.source.args(value) {
                let operand = self.guard(arg);
                holds = self.b.and(holds, operand);
            }
            for test in self.own_tests(value) {
                holds = self.b.and(holds, test);
            }
        }
        holds
    }

    fn stride(&self, value: Value) -> i64 {
        self.shapes.of(value).stride().unwrap_or(0)
    }

    /// How far the last lane is from the first.
    fn span(&self, value: Value) -> i64 {
        self.stride(value) * i64::from(self.width - 1)
    }

    fn ends(&mut self, value: Value) -> [Value; 2] {
        let first = self.first(value);
        let first = self.b.bitcast(self.b.ty(first).as_int(), first);
        let span = self.span(value);
        [first, self.b.binary_imm(Add, first, span)]
    }

    /// Whether the lanes are in order.
    fn no_wrap(&mut self, value: Value, signed: bool) -> Value {
        let (span, all) = (self.span(value), Range::of_type(self.source.ty(value).scalar));
        if !self.shapes.may_wrap(self.source, value, signed) || span.unsigned_abs() > all.max as u64 {
            return self.b.boolean(span.unsigned_abs() <= all.max as u64);
        }
        let [first, _] = self.ends(value);
        let (comparison, min, max) = if signed { (SLe, all.min, all.max) } else { (ULe, 0, -1) };
        let limit = self.b.int(self.b.ty(first), if span > 0 { max } else { min }.wrapping_sub(span));
        if span > 0 { self.b.compare(comparison, first, limit) } else { self.b.compare(comparison, limit, first) }
    }

    fn at_ends(&mut self, comparison: Comparison, x: Value, y: Value) -> [Value; 2] {
        let (x, y) = (self.ends(x), self.ends(y));
        [0, 1].map(|end| self.b.compare(comparison, x[end], y[end]))
    }

    fn own_tests(&mut self, value: Value) -> Vec<Value> {
        let args = self.source.args(value);
        let Some(&linear) = args.iter().find(|&&arg| self.stride(arg) != 0) else { return Vec::new() };
        let other = args.iter().copied().find(|&arg| arg != linear).unwrap_or(linear);
        match (self.source.op(value), args) {
            (Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), _) => vec![self.no_wrap(linear, cast == CastOp::SExt)],
            (Op::Compare(Eq | Ne), _) if self.stride(linear) == self.stride(other) => Vec::new(),
            (Op::Compare(Eq | Ne), _) => {
                // The other operand lies outside the lanes.
                let ([low, high], [other, _], span) = (self.ends(linear), self.ends(other), self.span(linear));
                let distance = self.b.sub(other, if span > 0 { low } else { high });
                let extent = self.b.int(self.b.ty(distance), span.abs());
                vec![self.no_wrap(linear, true), self.b.compare(ULt, extent, distance)]
            }
            (Op::Compare(comparison), &[x, y]) => {
                let [first, last] = self.at_ends(comparison, x, y);
                let differ = self.b.xor(first, last);
                vec![
                    self.no_wrap(x, comparison.is_signed()),
                    self.no_wrap(y, comparison.is_signed()),
                    self.b.not(differ),
                ]
            }
            (Op::Select, &[condition, x, y]) if self.stride(x) != self.stride(y) => {
                let condition = self.first(condition);
                vec![if linear == x { condition } else { self.b.not(condition) }]
            }
            (Op::Unary(_), _) => self.is_non_negative(linear),
            (Op::Binary(op), _) if op.is_min_max() => {
                let (signed, is_min) = (matches!(op, SMin | SMax), matches!(op, SMin | UMin));
                let (low, high) = if is_min { (linear, other) } else { (other, linear) };
                let holds = self.at_ends(if signed { SLe } else { ULe }, low, high);
                vec![self.no_wrap(linear, signed), holds[usize::from(is_min == (self.stride(linear) > 0))]]
            }
            (Op::Binary(Xor), _) if self.source.signed_constant(other) == Some(-1) => Vec::new(),
            (Op::Binary(And), _) if self.stride(value) != 0 => {
                // No lane carries out of the mask's lowest run of ones.
                let (first, mask, span) = (self.first(linear), self.first(other), self.span(linear));
                let above = self.b.binary_imm(Add, mask, 1);
                let above = self.b.not(above);
                let run = self.b.and(mask, above);
                let (used, span) = (self.b.and(first, run), self.b.int(self.b.ty(first), span));
                let room = self.b.sub(run, used);
                vec![self.no_wrap(linear, true), self.b.compare(ULe, span, room)]
            }
            (Op::Binary(op), _) if op.is_bitwise() => self.bitwise_tests(value, linear, other),
            (Op::Binary(op @ (LShr | AShr)), _) => {
                let (first, count) = (self.first(linear), self.source.constant(other).unwrap_or(0));
                let (low_bits, span) = ((1 << count) - 1, self.span(linear));
                let used = self.b.binary_imm(And, first, low_bits);
                vec![self.no_wrap(linear, op == AShr), self.b.compare_imm(ULe, used, low_bits - span)]
            }
            (Op::Binary(op), _) if op.is_division() => {
                // The lanes are all in the same row.
                let (first, divisor, span) = (self.first(linear), self.first(other), self.span(linear));
                let remainder = self.b.binary(if matches!(op, SDiv | SRem) { SRem } else { URem }, first, divisor);
                let last = self.b.binary_imm(Add, remainder, span);
                let mut tests = self.is_non_negative(linear);
                tests.push(self.b.compare(SLt, last, divisor));
                tests
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn is_non_negative(&mut self, value: Value) -> Vec<Value> {
        let least = self.ends(value)[usize::from(self.stride(value) < 0)];
        let zero = self.b.int(self.b.ty(least), 0);
        vec![self.no_wrap(value, true), self.b.compare(SLe, zero, least)]
    }

    /// The lanes differ only in bits that the operation leaves alone, or only in bits that it clears.
    fn bitwise_tests(&mut self, value: Value, linear: Value, other: Value) -> Vec<Value> {
        let (counting, first, other) = (self.span(linear), self.first(linear), self.first(other));
        let fits = counting <= Range::of_type(self.source.ty(value).scalar).max;
        let (start, touched) = (self.b.binary_imm(And, first, counting), self.b.binary_imm(And, other, counting));
        vec![self.b.boolean(fits), self.b.compare_imm(Eq, start, 0), self.b.compare_imm(Eq, touched, 0)]
    }
}
