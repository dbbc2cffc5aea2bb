//! Covers one row with gangs: wide ones in its interior, and narrow ones or single work-items at its ends.

use super::{Driver, ROW_LIMIT, Row};
use crate::BinaryOp::*;
use crate::Comparison::*;
use crate::workgroup::gangs::{Part, Versions};
use crate::{Edge, Function, Range, Type, Value};

/// How many work-items run with no interior where a period turns out to be short.
const SHORT_STRETCH: i64 = 16;
/// A run of this many work-items repays aligning its gangs.
const LONG_RUN: i64 = 192;
const WORDS_IN_LINE: u16 = 16;

impl Driver<'_> {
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

    pub(super) fn row(&mut self, row: &Row<'_>, versions: &mut Versions<'_>) {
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

    pub(super) fn row_below<'a>(&mut self, row: &Row<'a>, down: Value) -> Row<'a> {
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
