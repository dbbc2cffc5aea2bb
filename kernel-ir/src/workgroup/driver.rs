//! The loops of a group: over its regions, over its rows, and along each row in gangs.

use super::gangs::{Part, Versions};
use super::interior::has_own_effect;
use super::regions::{FINISHED, PRIVATE, Region, Regions, Schedule};
use super::{Context, Group, sub_groups};
use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::passes::{Cell, Edit, Rules, checked, edit, inline, promote, tidy};
use crate::vectorise::Remark;
use crate::{Access, AtomicOp, Builder, Edge, Function, Op, Query, Range, Space, Type, Value, Values};

/// Longer than any row.
const ROW_LIMIT: i64 = 1 << 40;
/// How many work-items run with no interior where a period turns out to be short.
const SHORT_STRETCH: i64 = 16;
/// A run of this many work-items repays aligning its gangs.
const LONG_RUN: i64 = 192;
const WORDS_IN_LINE: u16 = 16;

pub(super) fn drive(signature: Function, regions: Regions, context: &Context<'_>, remarks: &mut Vec<Remark>) -> Group {
    let mut b = Builder::numbered(signature);
    let extents = [0, 1, 2].map(|dimension| context.plan.extent(&mut b, dimension));
    let areas: Values = regions.areas.iter().map(|&(bytes, align)| b.temporary(bytes, align)).collect();
    let mut driver = Driver { b, context, extents, areas, remarks, gang: [1; 3], longest_row: None };
    match regions.schedule {
        Schedule::Once => driver.region(&regions.regions[0]),
        Schedule::Together if regions.is_sequence => regions.regions.iter().for_each(|region| driver.region(region)),
        schedule => driver.dispatch(&regions.regions, schedule),
    }
    let mut group = driver.b.finish();
    checked(&group, "the driver");
    relax_local_atomics(&mut group);
    promote(&mut group);
    tidy(&mut group);
    Group { function: group, axis: context.axis, gang: driver.gang, longest_row: driver.longest_row }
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

    /// Runs gangs from `offset`, where one fits, for as long as they fit below `end`. Gives where they stop.
    fn gangs(
        &mut self,
        row: &Row<'_>,
        versions: &mut Versions<'_>,
        (part, width): (Part, u16),
        offset: Value,
        end: Value,
    ) -> Value {
        let last_start = self.b.binary_imm(Sub, end, width.into());
        let (first, last) = (self.b.range(offset), self.b.range(last_start));
        if last.max.saturating_sub(first.min) < width.into() {
            self.gang(row, versions, (part, width), offset);
            return self.b.binary_imm(Add, offset, width.into());
        }
        if let (Some(start), Some(end), 2..) = (self.b.signed_constant(offset), self.b.signed_constant(end), width) {
            // Counting the gangs shows that each starts on a multiple of their width.
            let count = (end - start) / i64::from(width);
            let gangs = self.b.int(Type::I64, count);
            self.count_to(gangs, |this, number| {
                let done = this.b.binary_imm(Mul, number, width.into());
                let offset = this.b.add(done, offset);
                this.gang(row, versions, (part, width), offset);
            });
            return self.b.int(Type::I64, start + count * i64::from(width));
        }
        self.repeat(offset, Some(Range { min: first.min.max(0), max: last.max.min(ROW_LIMIT) }), |this, offset| {
            this.gang(row, versions, (part, width), offset);
            let next = this.b.binary_imm(Add, offset, width.into());
            (next, this.b.compare(SLe, next, last_start))
        })
    }

    fn row(&mut self, row: &Row<'_>, versions: &mut Versions<'_>) {
        let (zero, length) = (self.b.int(Type::I64, 0), self.extents[usize::from(self.context.axis)]);
        if !versions.is_periodic {
            self.stretch(row, versions, zero, length);
            return;
        }
        self.repeat(zero, self.offsets_below(length), |this, offset| {
            let next = this.stretch(row, versions, offset, length);
            (next, this.b.compare(SLt, next, length))
        });
    }

    /// The bounds that hold for all of the rows that run at once.
    fn common_bounds(&mut self, row: &Row<'_>, function: &Function, from: Value) -> [Value; 4] {
        let mut common: Option<[Value; 4]> = None;
        for down in 0..row.rows {
            let down = self.b.int(Type::I64, down.into());
            let row = self.row_below(row, down);
            let bounds = self.call(&row, function, from);
            common = Some(std::array::from_fn(|lane| {
                let own = self.b.extract(bounds, lane as u16);
                common.map_or(own, |common| self.b.binary([SMax, SMin, SMax, SMin][lane], common[lane], own))
            }));
        }
        common.expect("there is at least one row")
    }

    fn row_below<'a>(&mut self, row: &Row<'a>, down: Value) -> Row<'a> {
        let (mut row, middle) = (*row, self.context.across()[0]);
        let skipped = self.b.mul(down, self.extents[usize::from(self.context.axis)]);
        (row.ids[middle], row.first_item) = (self.b.add(row.ids[middle], down), self.b.add(row.first_item, skipped));
        row
    }

    /// Runs the part of a row from `from` for which one set of bounds holds, and gives where that ends.
    fn stretch(&mut self, row: &Row<'_>, versions: &mut Versions<'_>, from: Value, mut length: Value) -> Value {
        let (mut start, mut end, mut stop) = (from, length, length);
        if let Some(bounds) = &versions.bounds {
            let [first, mut past, mut useful, mut period] = self.common_bounds(row, bounds, from);
            if versions.is_periodic {
                // Asking again after every few work-items would cost more than doing without an interior.
                let is_short = self.b.compare_imm(SLt, period, versions.narrow.into());
                let [nothing, several] = [0, SHORT_STRETCH].map(|items| self.b.int(Type::I64, items));
                [past, useful, period] = [(past, nothing), (useful, several), (period, several)]
                    .map(|(long, short)| self.b.select(is_short, short, long));
                let period_end = self.b.add(from, period);
                length = self.b.binary(SMin, length, period_end);
            }
            // One work-item always runs, to leave the shared state.
            let useful = self.b.binary_imm(SMax, useful, 1);
            [start, end, stop] = [first, past, useful].map(|offset| self.b.add(from, offset));
            stop = self.b.binary(SMin, length, stop);
            end = self.b.binary(SMin, stop, end);
        }
        match [from, start, end, stop].map(|offset| self.b.signed_constant(offset)) {
            [Some(0), Some(start), Some(end), Some(stop)] => self.known_row(row, versions, start..end, stop),
            _ if versions.wide == 1 && versions.bounds.is_none() => {
                _ = self.gangs(row, versions, (Part::Anywhere, 1), from, stop)
            }
            _ => self.any_row(row, versions, from, [start, end], stop),
        }
        length
    }

    /// Lays out the gangs of a row whose parts are known now.
    fn known_row(
        &mut self,
        row: &Row<'_>,
        versions: &mut Versions<'_>,
        mut interior: std::ops::Range<i64>,
        length: i64,
    ) {
        let narrow = i64::from(versions.narrow);
        if versions.masks_borders {
            interior.start = (interior.start + narrow - 1) / narrow * narrow;
            interior.end -= if interior.end < length { interior.end % narrow } else { 0 };
        }
        if interior.is_empty() {
            interior = 0..0;
        }
        let parts = [
            (Part::Anywhere, 0..interior.start),
            (Part::Interior, interior.clone()),
            (Part::Anywhere, interior.end..length),
        ];
        for (part, std::ops::Range { start: mut offset, end }) in parts {
            for width in [versions.wide, versions.narrow, (versions.narrow / 2).max(4).min(versions.narrow), 1] {
                let covered = (end - offset) / i64::from(width) * i64::from(width);
                if covered > 0 {
                    let [from, to] = [offset, offset + covered].map(|offset| self.b.int(Type::I64, offset));
                    self.gangs(row, versions, (part, width), from, to);
                    offset += covered;
                }
            }
        }
    }

    /// Whether a long run that starts at `offset` should first get to where a cache line is likely to start, and where that is.
    fn realignment(&mut self, versions: &Versions<'_>, offset: Value, end: Value) -> (Value, Value) {
        let alignment = i64::from(WORDS_IN_LINE.clamp(versions.narrow, versions.wide));
        let above = self.b.binary_imm(Add, offset, alignment - 1);
        let (aligned, left) = (self.b.binary_imm(And, above, -alignment), self.b.sub(end, offset));
        let long = self.b.int(Type::I64, LONG_RUN.max(2 * i64::from(versions.wide)));
        let (is_off, is_long) = (self.b.compare(Ne, aligned, offset), self.b.compare(SLe, long, left));
        (self.b.and(is_off, is_long), aligned)
    }

    /// Builds a loop that runs, from each place in the row, the best gangs that fit there.
    fn any_row(
        &mut self,
        row: &Row<'_>,
        versions: &mut Versions<'_>,
        from: Value,
        [start, end]: [Value; 2],
        length: Value,
    ) {
        let (narrow, always) = (versions.narrow, self.b.boolean(true));
        let last_start = self.b.binary_imm(Sub, end, narrow.into());
        let has_interior = self.b.compare(SLe, start, last_start);
        self.repeat(from, self.offsets_below(length), |this, offset| {
            let join = this.b.add_block();
            let next = this.b.add_param(join, Type::I64);
            let (is_inside, is_before) = (this.b.compare(SLe, start, offset), this.b.compare(SLt, offset, start));
            let stops_early = this.b.and(is_before, has_interior);
            let stop = this.b.select(stops_early, start, length);
            let mut wide = (Part::Interior, versions.wide, is_inside, offset, end);
            let mut overlapping = (Part::Interior, narrow, is_inside, offset, end);
            let mut masked = (Part::Anywhere, narrow, always, offset, stop);
            let mut resumption = None;
            if versions.masks_borders && versions.is_slow_alone {
                let past_start = this.b.binary_imm(Add, stop, i64::from(narrow) - 1);
                masked.4 = this.b.binary(SMin, past_start, length);
            } else if versions.may_repeat && narrow > 1 {
                let is_left = this.b.compare(SLt, offset, end);
                let is_left = this.b.and(is_left, has_interior);
                let stepped_back = this.b.binary(SMin, offset, last_start);
                (overlapping.2, overlapping.3) =
                    (this.b.and(is_inside, is_left), this.b.binary_imm(SMax, stepped_back, 0));
                if versions.wide > narrow {
                    let (realigns, aligned) = this.realignment(versions, offset, end);
                    let (is_aligned, past) =
                        (this.b.not(realigns), this.b.binary_imm(Add, aligned, i64::from(narrow) - 1));
                    (wide.2, overlapping.4) = (this.b.and(is_inside, is_aligned), this.b.select(realigns, past, end));
                    resumption = Some((realigns, aligned));
                }
            }
            let has_masked = versions.bounds.is_some() && narrow > 1;
            let ways =
                [(wide, versions.wide > narrow, None), (overlapping, true, resumption), (masked, has_masked, None)];
            for ((part, width, may_run, first, end), _, resumption) in ways.into_iter().filter(|way| way.1) {
                let last_start = this.b.binary_imm(Sub, end, width.into());
                let fits = this.b.compare(SLe, first, last_start);
                let runs = this.b.and(may_run, fits);
                if this.b.constant(runs) != Some(0) {
                    let [yes, no] = this.b.fork(runs);
                    this.b.switch_to(yes);
                    let reached = this.gangs(row, versions, (part, width), first, end);
                    let reached = resumption.map_or(reached, |(resumes, at)| this.b.select(resumes, at, reached));
                    this.b.jump(Edge::new(join, &[reached]));
                    this.b.switch_to(no);
                }
            }
            let reached = this.gangs(row, versions, (Part::Anywhere, 1), offset, stop);
            this.b.jump(Edge::new(join, &[reached]));
            this.b.switch_to(join);
            (next, this.b.compare(SLt, next, length))
        });
    }
}
