//! The loops of a group: over its regions, over its rows, and along each row in gangs.

mod rows;

use super::gangs::{Part, Versions};
use super::interior::has_own_effect;
use super::regions::{FINISHED, PRIVATE, Region, Regions, Schedule};
use super::{Context, Group, Lean, sub_groups};
use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::passes::{Cell, Edit, Rules, checked, edit, inline, promote, tidy};
use crate::vectorise::Remark;
use crate::{Access, AtomicOp, Builder, Edge, Function, Op, Query, Range, Space, Type, Value, Values};

/// Longer than any row.
const ROW_LIMIT: i64 = 1 << 40;

pub(super) fn drive(signature: Function, regions: Regions, context: &Context<'_>, remarks: &mut Vec<Remark>) -> Group {
    let mut b = Builder::numbered(signature);
    let extents = [0, 1, 2].map(|dimension| context.plan.extent(&mut b, dimension));
    let areas: Values = regions.areas.iter().map(|&(bytes, align)| b.temporary(bytes, align)).collect();
    let mut driver = Driver { b, context, extents, areas, remarks, gang: [1; 3], longest_row: None, leans: Vec::new() };
    match regions.schedule {
        Schedule::Once => driver.region(&regions.regions[0]),
        Schedule::Together if regions.is_sequence => regions.regions.iter().for_each(|region| driver.region(region)),
        schedule => driver.dispatch(&regions.regions, schedule),
    }
    driver.leans.sort_by_key(|&lean| std::cmp::Reverse((lean.overrules, lean.doublings)));
    driver.leans.dedup();
    let mut group = driver.b.finish();
    checked(&group, "the driver");
    relax_local_atomics(&mut group);
    promote(&mut group);
    tidy(&mut group);
    Group {
        function: group,
        axis: context.axis,
        gang: driver.gang,
        longest_row: driver.longest_row,
        leans: driver.leans,
    }
}

/// A group runs on one thread, so nothing can come between a load and a store in local memory.
pub fn relax_local_atomics(group: &mut Function) {
    edit(group, |b, value| {
        let Op::Atomic(op, Space::Local) = b.op(value) else { return Edit::Keep };
        let (args, access) = (b.values[value].args.clone(), Access::to(Space::Local));
        let ty = b.ty(*args.get(1).unwrap_or(&value));
        let old = b.load(ty, args[0], access);
        let new = match (op, op.arithmetic()) {
            (AtomicOp::Load, _) => return Edit::Replace(old),
            (_, Some(arithmetic)) => b.binary(arithmetic, old, args[1]),
            (AtomicOp::CompareExchange, _) => {
                let is_expected = b.compare(Eq, old, args[1]);
                b.select(is_expected, args[2], old)
            }
            _ => args[1],
        };
        b.store(args[0], new, access);
        Edit::Replace(old)
    });
}

/// Rules that give a region the ids of the work-item at these local ids.
struct Ids([Value; 3]);

impl Rules for Ids {
    fn floating(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
        let Op::Query(query @ (Query::LocalId | Query::GlobalId), dimension) = op else { return None };
        let (local, first) = (self.0[usize::from(dimension)], b.query(query, dimension));
        if query == Query::LocalId {
            return Some(local);
        }
        Some(b.add(first, local))
    }
}

struct Driver<'a> {
    b: Builder,
    context: &'a Context<'a>,
    extents: [Value; 3],
    /// The private objects, the saved values and the shared state, if there are barriers.
    areas: Values,
    remarks: &'a mut Vec<Remark>,
    gang: [u16; 3],
    longest_row: Option<u16>,
    leans: Vec<Lean>,
}

/// What every call of a region in one row shares.
#[derive(Clone, Copy)]
struct Row<'a> {
    ids: [Value; 3],
    /// How many rows from this one run together.
    rows: u16,
    /// The number of the row's first work-item.
    first_item: Value,
    inputs: &'a [Value],
}

impl Driver<'_> {
    /// Builds a loop whose body runs at least once. From the counter, `body` makes the next and whether to go on.
    fn repeat(
        &mut self,
        first: Value,
        range: Option<Range>,
        body: impl FnOnce(&mut Self, Value) -> (Value, Value),
    ) -> Value {
        let (header, ty) = (self.b.add_block(), self.b.ty(first));
        let counter = self.b.add_param(header, ty);
        self.b.ranges[counter] = range;
        self.b.jump(Edge::new(header, &[first]));
        self.b.switch_to(header);
        let (next, goes_on) = body(self, counter);
        let [again, done] = self.b.fork(goes_on);
        self.b.switch_to(again);
        self.b.jump(Edge::new(header, &[next]));
        self.b.switch_to(done);
        next
    }

    fn offsets_below(&self, extent: Value) -> Option<Range> {
        Some(Range { min: 0, max: self.b.range(extent).max.min(ROW_LIMIT) - 1 })
    }

    /// Builds a loop from zero to `extent`, which is not zero.
    fn count_to(&mut self, extent: Value, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.b.int(Type::I64, 0);
        if self.b.constant(extent) == Some(1) {
            return body(self, zero);
        }
        self.repeat(zero, self.offsets_below(extent), |this, counter| {
            body(this, counter);
            let next = this.b.binary_imm(Add, counter, 1);
            (next, this.b.compare(SLt, next, extent))
        });
    }

    fn dispatch(&mut self, regions: &[Region], schedule: Schedule) {
        let (state, first) = (self.areas[2], self.b.int(Type::I32, 0));
        self.repeat(first, None, |this, number| {
            let finished = this.b.int(Type::I32, FINISHED);
            this.b.store(state, finished, PRIVATE);
            let cases: Vec<_> = (0..regions.len() as u64).map(|number| (number, this.b.add_block())).collect();
            let join = this.b.add_block();
            this.b.switch(number, &cases[1..], cases[0].1);
            for (region, (_, block)) in regions.iter().zip(cases) {
                this.b.switch_to(block);
                this.region(region);
                this.b.jump(join);
            }
            this.b.switch_to(join);
            let next = if schedule == Schedule::Apart {
                this.lowest_awaited()
            } else {
                this.b.load(Type::I32, state, PRIVATE)
            };
            (next, this.b.compare(Ne, next, finished))
        });
    }

    fn lowest_awaited(&mut self) -> Value {
        let (lowest, finished) = (Cell::new(&mut self.b, Type::I32), self.b.int(Type::I32, FINISHED));
        lowest.set(&mut self.b, finished);
        let items = self.context.plan.items(&mut self.b);
        self.count_to(items, |this, item| {
            let offset = this.b.binary_imm(Mul, item, 4);
            let address = this.b.ptr_add(this.areas[1], offset);
            let (awaited, so_far) = (this.b.load(Type::I32, address, PRIVATE), lowest.get(&mut this.b));
            let least = this.b.binary(SMin, so_far, awaited);
            lowest.set(&mut this.b, least);
        });
        lowest.get(&mut self.b)
    }

    fn region(&mut self, region: &Region) {
        let (function, state_param) =
            (&region.function, (!self.areas.is_empty()).then_some(self.context.item_param + 3));
        let load = |&(ty, offset): &(Type, u32)| {
            let address = self.b.ptr_add_imm(self.areas[2], offset.into());
            self.b.load(ty, address, PRIVATE)
        };
        let (inputs, zero): (Vec<Value>, _) = (region.inputs.iter().map(load).collect(), self.b.int(Type::I64, 0));
        if sub_groups::crosses_lanes(function) {
            return self.by_sub_groups(function, &inputs);
        }
        if !function
            .blocks
            .keys()
            .any(|block| has_own_effect(function, block, state_param.map(|at| function.params()[at])))
        {
            // Every work-item would leave the same state.
            self.call(&Row { ids: [zero; 3], rows: 1, first_item: zero, inputs: &inputs }, function, zero);
            return;
        }
        let mut versions = Versions::new(function, state_param, self.context);
        let axis = usize::from(self.context.axis);
        let [middle, outer] = self.context.across();
        self.count_to(self.extents[outer], |this, plane| {
            this.rows_in_steps(versions.rows, |this, row, rows| {
                let mut ids = [zero; 3];
                (ids[middle], ids[outer]) = (row, plane);
                let rows_before = this.b.mul(plane, this.extents[middle]);
                let rows_before = this.b.add(rows_before, row);
                let first_item = this.b.mul(rows_before, this.extents[axis]);
                this.row(&Row { ids, rows, first_item, inputs: &inputs }, &mut versions);
            });
        });
        (self.gang[axis], self.gang[middle], self.longest_row) = (versions.wide, versions.rows, versions.longest_row);
        self.remarks.append(&mut versions.remarks);
        self.leans.append(&mut versions.leans);
    }

    /// Builds the loop over the full sub-groups, and then runs the last if it is not.
    fn by_sub_groups(&mut self, region: &Function, inputs: &[Value]) {
        let (plan, zero) = (self.context.plan, self.b.int(Type::I64, 0));
        let size = plan.sub_groups.map_or(1, |sub_groups| i64::from(sub_groups.size));
        let run = |this: &mut Self, number: Value, is_full: bool| {
            let has_barriers = !this.areas.is_empty();
            let gang = sub_groups::gang(region, this.context, has_barriers, is_full, this.remarks);
            let item = if has_barriers { this.b.binary_imm(Mul, number, size) } else { zero };
            let args = [this.b.params(), &[item], &this.areas, inputs].concat();
            inline(&mut this.b, &gang, &args, &mut sub_groups::Numbered(number));
        };
        let items = plan.items(&mut self.b);
        // Quick code has one gang for both.
        if plan.target.is_none() {
            let rounded_up = self.b.binary_imm(Add, items, size - 1);
            let count = self.b.binary_imm(UDiv, rounded_up, size);
            return self.count_to(count, |this, number| run(this, number, false));
        }
        let [full, rest] = [UDiv, URem].map(|op| self.b.binary_imm(op, items, size));
        self.unless_zero(full, |this| this.count_to(full, |this, number| run(this, number, true)));
        self.unless_zero(rest, |this| run(this, full, false));
    }

    fn unless_zero(&mut self, count: Value, body: impl FnOnce(&mut Self)) {
        if self.b.constant(count) != Some(0) {
            let is_some = self.b.compare_imm(Ne, count, 0);
            let ([some, none], join) = (self.b.fork(is_some), self.b.add_block());
            self.b.switch_to(some);
            body(self);
            self.b.jump(join);
            self.b.switch_to(none);
            self.b.jump(join);
            self.b.switch_to(join);
        }
    }

    /// Builds the loop over a plane's rows, which takes `step` at a time while that many are left, and then one.
    fn rows_in_steps(&mut self, step: u16, mut body: impl FnMut(&mut Self, Value, u16)) {
        let extent = self.extents[self.context.across()[0]];
        if step == 1 {
            return self.count_to(extent, |this, row| body(this, row, 1));
        }
        let (zero, is_whole) =
            (self.b.int(Type::I64, 0), self.b.constant(extent).is_some_and(|rows| rows.is_multiple_of(step.into())));
        self.repeat(zero, self.offsets_below(extent), |this, row| {
            let mut next = this.b.binary_imm(Add, row, step.into());
            if is_whole {
                body(this, row, step);
            } else {
                let (fit, join) = (this.b.compare(SLe, next, extent), this.b.add_block());
                for (arm, rows) in this.b.fork(fit).into_iter().zip([step, 1]) {
                    this.b.switch_to(arm);
                    body(this, row, rows);
                    let reached = this.b.binary_imm(Add, row, rows.into());
                    this.b.jump(Edge::new(join, &[reached]));
                }
                this.b.switch_to(join);
                next = this.b.add_param(join, Type::I64);
            }
            (next, this.b.compare(SLt, next, extent))
        });
    }

    /// Runs one gang in each of the rows.
    fn gang(&mut self, row: &Row<'_>, versions: &mut Versions<'_>, (part, width): (Part, u16), offset: Value) {
        if let Some(jammed) = versions.jammed(part, width, row.rows) {
            self.call(row, &jammed, offset);
            return;
        }
        let (function, rows) = (versions.get(part, width), self.b.int(Type::I64, row.rows.into()));
        self.count_to(rows, |this, down| {
            let row = this.row_below(row, down);
            this.call(&row, &function, offset);
        });
    }

    /// Inlines `function` for the gang that starts `offset` work-items into the row.
    fn call(&mut self, row: &Row<'_>, function: &Function, offset: Value) -> Value {
        let mut ids = row.ids;
        ids[usize::from(self.context.axis)] = offset;
        let item = if self.areas.is_empty() { self.b.int(Type::I64, 0) } else { self.b.add(row.first_item, offset) };
        let args = [self.b.params(), &[item], &self.areas, row.inputs].concat();
        inline(&mut self.b, function, &args, &mut Ids(ids))
    }
}
