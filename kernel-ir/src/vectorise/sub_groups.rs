//! Operations across the lanes of a gang. Those of a sub-group run in a gang that is exactly that sub-group.

use super::emit::Vectoriser;
use crate::sub_group::{Combine, Step};
use crate::{Access, BinaryOp, Comparison, Op, Space, SubGroupOp, Type, Value};

/// A reduction keeps this many lanes to its end, since no register has fewer.
const FEWEST_LANES: u16 = 4;

impl Vectoriser<'_> {
    /// The result for the whole gang: one scalar if its shape is uniform, and otherwise a vector.
    pub(super) fn across_lanes(&mut self, value: Value, op: SubGroupOp) -> Option<Value> {
        let (args, is_uniform) = (self.source.args(value), self.shapes.is_uniform(value));
        Some(match op {
            // The lanes are always in step.
            SubGroupOp::Barrier => return None,
            SubGroupOp::Opaque if is_uniform => self.first(args[0]),
            SubGroupOp::Opaque => self.vector(args[0]),
            SubGroupOp::Ballot => {
                let votes = self.active_or(args[0], 0);
                self.b.emit(Op::MaskBits, Type::I64, &[votes])
            }
            SubGroupOp::Shuffle => self.shuffle_lanes(args[0], args[1]),
            SubGroupOp::Reduce(combine) if is_uniform => self.reduce_all(combine, args[0]),
            SubGroupOp::Reduce(combine) => self.reduce_clusters(combine, args[0], args[1]),
            SubGroupOp::Scan(combine) => self.scan(combine, args[0]),
            SubGroupOp::ExclusiveScan(combine) => self.exclusive_scan(combine, args[0]),
        })
    }

    /// Every lane's value, with the bits `absent` in those that are not active.
    pub(super) fn active_or(&mut self, value: Value, absent: u64) -> Value {
        let vector = self.vector(value);
        let ty = self.b.ty(vector);
        let absent = self.b.bits(ty, absent);
        match self.mask {
            Some(mask) if ty.is_bool() => self.b.and(mask, vector),
            Some(mask) => self.b.select(mask, vector, absent),
            None => vector,
        }
    }

    fn shuffle_lanes(&mut self, value: Value, index: Value) -> Value {
        let (vector, ty, last) = (self.active_or(value, 0), self.source.ty(value), i64::from(self.width - 1));
        let is_uniform = self.shapes.is_uniform(index);
        let indexes = if is_uniform { self.first(index) } else { self.vector(index) };
        let indexes = self.b.binary_imm(BinaryOp::And, indexes, last);
        let count = self.b.ty(indexes).lanes;
        let known = (0..count).map(|lane| self.b.constant_lane(indexes, lane.into()).map(|index| index as u16));
        if let Some(lanes) = known.collect::<Option<Vec<_>>>() {
            return self.b.shuffle(&[vector], &lanes);
        }
        if let Some(length) = self.table_length(ty, self.width.into()).filter(|_| !is_uniform) {
            let table = self.b.shuffle(&[vector], &(0..length).map(|lane| lane % self.width).collect::<Vec<_>>());
            return self.look_up(table, indexes);
        }
        let values = self.on_stack(vector);
        let numbers = (!is_uniform).then(|| {
            self.remark("the lanes of this shuffle are not known before it runs, so it picks them one by one");
            self.on_stack(indexes)
        });
        let pick = |lane: u16| {
            let number = numbers.map_or(indexes, |numbers| {
                let address = self.b.ptr_add_imm(numbers, 4 * i64::from(lane));
                self.b.load(Type::I32, address, Access::to(Space::Private))
            });
            let number = self.b.resize_int(number, crate::Scalar::I64, false);
            let address = self.element(values, ty, number);
            self.b.load(ty, address, Access::to(Space::Private))
        };
        let picked: Vec<Value> = (0..count).map(pick).collect();
        self.b.concat(&picked)
    }

    /// The active lanes' values as one scalar.
    pub(super) fn reduce_all(&mut self, combine: Combine, value: Value) -> Value {
        let vector = self.active_or(value, combine.identity(self.source.ty(value).scalar));
        let fewest = FEWEST_LANES.min(self.width);
        let steps = Step::of_reduction(self.width);
        let vector = steps.fold(vector, |vector, step| self.step(combine, step, vector, step.reach().max(fewest)));
        self.b.extract(vector, 0)
    }

    fn reduce_clusters(&mut self, combine: Combine, value: Value, cluster: Value) -> Value {
        let mut vector = self.active_or(value, combine.identity(self.source.ty(value).scalar));
        let cluster = self.first_active(cluster);
        for step in Step::of_reduction(self.width) {
            let next = self.step(combine, step, vector, self.width);
            let reach = self.b.int(Type::I32, step.reach().into());
            let is_taken = self.b.compare(Comparison::ULt, reach, cluster);
            vector = self.b.select(is_taken, next, vector);
        }
        vector
    }

    /// A value that should be the same in all active lanes.
    fn first_active(&mut self, value: Value) -> Value {
        if self.shapes.is_uniform(value) {
            return self.first(value);
        }
        let (spills, bits) = (self.spill(&[value]), self.active_bits());
        let lowest = self.b.unary(crate::UnaryOp::Ctz, bits);
        self.lane(&spills, value, lowest)
    }

    fn scan(&mut self, combine: Combine, value: Value) -> Value {
        let vector = self.active_or(value, combine.identity(self.source.ty(value).scalar));
        Step::of_scan(self.width).fold(vector, |vector, step| self.step(combine, step, vector, self.width))
    }

    pub(super) fn exclusive_scan(&mut self, combine: Combine, value: Value) -> Value {
        let (inclusive, ty) = (self.scan(combine, value), self.wide(self.source.ty(value)));
        let identity = self.b.bits(ty, combine.identity(ty.scalar));
        let lanes: Vec<u16> = [self.width].into_iter().chain(0..self.width - 1).collect();
        self.b.shuffle(&[inclusive, identity], &lanes)
    }

    /// The first `lanes` lanes after a step.
    fn step(&mut self, combine: Combine, step: Step, vector: Value, lanes: u16) -> Value {
        let sources = |lane: u16| match step.sources(lane) {
            // With its own value first, only one operand needs a shuffle.
            Some([lower, higher]) if higher == lane && combine.binary().is_some() => [higher, lower],
            pair => pair.unwrap_or([lane; 2]),
        };
        let [x, y] = [0, 1].map(|side| {
            let picks: Vec<u16> = (0..lanes).map(|lane| sources(lane)[side]).collect();
            self.b.shuffle(&[vector], &picks)
        });
        let combined = match combine.binary() {
            Some(op) => self.b.binary(op, x, y),
            None => {
                let [left, right] = combine.contest(x, y);
                let wins = self.b.compare(Comparison::FLt, left, right);
                self.b.select(wins, y, x)
            }
        };
        if (0..lanes).all(|lane| step.sources(lane).is_some()) {
            return combined;
        }
        // A selection, since later shuffles would be traced through a shuffle to all the steps before.
        let takes_part =
            self.b.lane_bits(crate::Scalar::Bool, (0..lanes).map(|lane| step.sources(lane).is_some().into()));
        self.b.select(takes_part, combined, vector)
    }
}
