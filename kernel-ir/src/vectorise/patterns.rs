//! Accesses whose lanes lie at fixed distances that are not a stride, as in `in[x / 2]` or the butterflies of an FFT.
//!
//! The index shifts, masks or divides a linear value by a small constant. If the gang starts on a multiple of that, as
//! it mostly does, every gang has the same pattern.

use super::emit::Vectoriser;
use super::lanes::Spills;
use super::memory::SPARSEST_SPAN;
use crate::BinaryOp::*;
use crate::{Access, BinaryOp, CastOp, Comparison, Op, Type, Value};

/// How deep an index is searched.
const DEPTH_LIMIT: u32 = 8;
/// Beyond any offset that is worth a pattern, and far from overflowing.
const OFFSET_LIMIT: i64 = 1 << 24;

pub(super) struct Pattern {
    /// How far each lane is from the first.
    offsets: Vec<i64>,
    /// The values that must be as linear as their shapes say, and what each one's first lane must be a multiple of.
    needs: Vec<(Value, i64)>,
}

impl Vectoriser<'_> {
    /// The pattern of an address, in bytes, if every work-item uses it.
    pub(super) fn pattern_of(&self, address: Value, ty: Type) -> Option<Pattern> {
        // Lanes that are all in bounds of a small object cannot have had an index wrap between them.
        let pattern = (self.mask.is_none() && self.source.facts.small_objects).then(|| self.offsets(address, 0))??;
        pattern.offsets.iter().all(|offset| offset % i64::from(ty.scalar.bytes()) == 0).then_some(pattern)
    }

    fn offsets(&self, value: Value, depth: u32) -> Option<Pattern> {
        let (source, lanes) = (self.source, 0..i64::from(self.width));
        let args = source.args(value);
        let pattern = match (self.shapes.of(value).stride(), source.op(value)) {
            _ if depth > DEPTH_LIMIT || source.ty(value).is_vector() || source.ty(value).bytes() < 4 => return None,
            (Some(stride), _) => {
                Pattern { offsets: lanes.map(|lane| lane.saturating_mul(stride)).collect(), needs: vec![(value, 1)] }
            }
            (_, Op::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc)) => self.offsets(args[0], depth + 1)?,
            (_, op @ (Op::PtrAdd | Op::Binary(Add | Sub))) => {
                let (mut x, y) = (self.offsets(args[0], depth + 1)?, self.offsets(args[1], depth + 1)?);
                let sign = if op == Op::Binary(Sub) { -1 } else { 1 };
                x.offsets.iter_mut().zip(y.offsets).for_each(|(offset, other)| *offset += sign * other);
                x.needs.extend(y.needs);
                x
            }
            (_, Op::Binary(op @ (Mul | Shl))) => {
                let constant = source.signed_constant(args[1])?;
                let (mut x, factor) =
                    (self.offsets(args[0], depth + 1)?, if op == Mul { constant } else { 1 << constant });
                x.offsets.iter_mut().for_each(|offset| *offset = offset.saturating_mul(factor));
                x
            }
            (_, Op::Binary(op)) => self.periodic(op, args[0], source.signed_constant(args[1])?)?,
            _ => return None,
        };
        pattern.offsets.iter().all(|offset| (-OFFSET_LIMIT..OFFSET_LIMIT).contains(offset)).then_some(pattern)
    }

    /// An operation on `linear` that repeats itself within a gang.
    fn periodic(&self, op: BinaryOp, linear: Value, constant: i64) -> Option<Pattern> {
        let stride = self.shapes.of(linear).stride().filter(|stride| (1..OFFSET_LIMIT).contains(stride))?;
        let covering = |bits: i64| (bits as u64).checked_add(1)?.checked_next_power_of_two()?.try_into().ok();
        let (period, result): (i64, fn(i64, i64) -> i64) = match op {
            LShr | AShr => (1 << constant, |x, count| x >> count),
            And => (covering(if constant < 0 { !constant } else { constant })?, |x, mask| x & mask),
            Or => (covering(constant)?, |x, bits| x | bits),
            Xor => (covering(constant)?, |x, bits| x ^ bits),
            _ => return None,
        };
        (period > 0 && stride * i64::from(self.width) % period == 0).then_some(())?;
        let offsets = (0..self.width).map(|lane| result(i64::from(lane) * stride, constant) - result(0, constant));
        Some(Pattern { offsets: offsets.collect(), needs: vec![(linear, period)] })
    }

    /// Whether this gang has the pattern.
    pub(super) fn follows(&mut self, pattern: &Pattern) -> Value {
        let mut holds = self.b.boolean(true);
        for &(value, period) in &pattern.needs {
            let mut tests = vec![self.guard(value)];
            if period > 1 {
                let first = self.first(value);
                let rest = self.b.binary_imm(And, first, period - 1);
                tests.push(self.b.compare_imm(Comparison::Eq, rest, 0));
                tests.extend(self.is_non_negative(value));
            }
            holds = tests.into_iter().fold(holds, |holds, test| self.b.and(holds, test));
        }
        holds
    }

    fn first_address(&mut self, address: Value) -> Value {
        let zero = self.b.int(Type::I64, 0);
        self.lane(&Spills::default(), address, zero)
    }

    pub(super) fn load_pattern(&mut self, pattern: &Pattern, ty: Type, address: Value, access: Access) -> Value {
        let (first, size) = (self.first_address(address), i64::from(ty.scalar.bytes()));
        // Lanes that lie close share a load, which reads the gaps too.
        let spans = pattern.spans(ty, (SPARSEST_SPAN as i64 - 1) * i64::from(ty.bytes()));
        let (mut loads, mut starts, mut lanes) = (Vec::new(), vec![0; self.width.into()], 0);
        for span in &spans {
            let (low, high) = (pattern.offsets[span[0]], pattern.offsets[span[span.len() - 1]]);
            let (start, length) = (self.b.ptr_add_imm(first, low), ((high - low) / size) as u16 + ty.lanes);
            loads.push(self.b.load(ty.with_lanes(length), start, access));
            span.iter().for_each(|&item| starts[item] = lanes + ((pattern.offsets[item] - low) / size) as u16);
            lanes += length;
        }
        self.b.shuffle(&loads, &starts.into_iter().flat_map(|start| start..start + ty.lanes).collect::<Vec<_>>())
    }

    /// The lanes must not overlap.
    pub(super) fn store_pattern(&mut self, pattern: &Pattern, stored: Value, address: Value, access: Access) {
        let (first, ty, vector) = (self.first_address(address), self.source.ty(stored), self.vector(stored));
        for span in pattern.spans(ty, 0) {
            let lanes = span.iter().flat_map(|&item| item as u16 * ty.lanes..(item as u16 + 1) * ty.lanes);
            let part = self.b.shuffle(&[vector], &lanes.collect::<Vec<_>>());
            let start = self.b.ptr_add_imm(first, pattern.offsets[span[0]]);
            self.b.store(start, part, access);
        }
    }
}

impl Pattern {
    /// The work-items in the order of their addresses, in runs with no gap of more than `gap` bytes.
    fn spans(&self, ty: Type, gap: i64) -> Vec<Vec<usize>> {
        let mut items: Vec<usize> = (0..self.offsets.len()).collect();
        items.sort_by_key(|&item| self.offsets[item]);
        let is_close = |&x: &usize, &y: &usize| self.offsets[y] - self.offsets[x] <= i64::from(ty.bytes()) + gap;
        items.chunk_by(is_close).map(<[usize]>::to_vec).collect()
    }

    pub(super) fn overlaps(&self, ty: Type) -> bool {
        let mut offsets = self.offsets.clone();
        offsets.sort_unstable();
        offsets.windows(2).any(|pair| pair[1] - pair[0] < ty.bytes().into())
    }
}
