//! Chooses how to vectorise a region: how wide, in how many rows, and with short vectors split or packed.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::along_loops::along_loops;
use super::estimate::{Estimate, filling_width, mispredicting_cycles, missing_cycles};
use super::interior::interior;
use super::jam::{Rows, jam};
use super::obstacles::{is_repeatable, obstacle};
use super::privatise::privatise;
use super::small_arrays::{MANY_ELEMENTS, dissolve};
use super::{Context, Lean};
use crate::analysis::Loops;
use crate::legalise::Target;
use crate::passes::{peel_index_constants, scalarise, tidy};
use crate::vectorise::{Gang, Remark, Shapes, add_lead_loops, combine_accesses, narrow, vectorise};
use crate::{Function, Loc, Op, Space, Value};

/// The most vector instructions that a gang's function should have.
const WIDENED_SIZE_LIMIT: usize = 60_000;
const CACHE_LINE: u64 = 64;
/// A mask has one bit for each work-item.
const WIDTH_LIMIT: u16 = 64;
/// How much better a wider gang must promise to be, since it leaves longer remainders.
const WIDENING_GAIN: f32 = 1.04;
const JAMMING_GAIN: f32 = 1.12;
/// Estimates that are within this factor may well be the wrong way round: for a gang and a single work-item, and for
/// two gangs.
const DOUBT: f32 = 1.7;
const WIDTH_DOUBT: f32 = 1.25;
const JAM_SIZE_LIMIT: usize = 1500;

/// Which of a region's two bodies to run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Interior,
    Anywhere,
}

/// What is done to a body before it is vectorised.
#[derive(Clone, Copy, Default)]
struct Style {
    splits_vectors: bool,
    dissolves_arrays: bool,
}

/// One way to vectorise a body.
struct Form {
    function: Function,
    style: Style,
    /// The fewest work-items that fill its registers, and the best number.
    narrow: u16,
    wide: u16,
    /// The widths that promise nearly as much.
    near_best: Vec<u16>,
    /// How many rows a gang best runs at once.
    rows: u16,
    cycles_each: f32,
}

/// The functions that run a region for gangs of each width, made as the driver asks for them.
pub(super) struct Versions<'a> {
    context: &'a Context<'a>,
    /// Whether private objects are still to be given to each lane.
    privatises: bool,
    style: Style,
    /// Whether a work-item that runs alone has its loops vectorised.
    vectorises_loops: bool,
    anywhere: Function,
    interior: Option<Function>,
    /// The interior, or else the whole, as it is best vectorised.
    prepared: Option<Function>,
    made: FxHashMap<(Part, u16), Rc<Function>>,
    pub narrow: u16,
    pub wide: u16,
    /// How many rows to run at once.
    pub rows: u16,
    pub longest_row: Option<u16>,
    /// Gives the ends of a row's interior, if that is not the whole row.
    pub bounds: Option<Function>,
    /// The bounds must be asked for again where they say.
    pub is_periodic: bool,
    /// Running a work-item twice does no harm, so the last gang may overlap the one before.
    pub may_repeat: bool,
    /// A gang that straddles the end of the interior runs well.
    pub masks_borders: bool,
    /// One work-item takes about as long as a gang, since it waits for its own results.
    pub is_slow_alone: bool,
    pub remarks: Vec<Remark>,
    pub leans: Vec<Lean>,
}

impl<'a> Versions<'a> {
    /// `state` is the region's parameter for the shared state, if there are barriers.
    pub fn new(region: &Function, state: Option<usize>, context: &'a Context<'a>) -> Self {
        let (interior, prepared, made, bounds, remarks) = Default::default();
        let (privatises, anywhere) = (state.is_none(), region.clone());
        let mut this = Self {
            context,
            privatises,
            style: Style::default(),
            vectorises_loops: false,
            anywhere,
            interior,
            prepared,
            made,
            narrow: 1,
            wide: 1,
            rows: 1,
            longest_row: None,
            bounds,
            is_periodic: false,
            may_repeat: state.is_none() && is_repeatable(region),
            masks_borders: false,
            is_slow_alone: false,
            remarks,
            leans: Vec::new(),
        };
        if let Some(target) = &context.plan.target {
            match obstacle(region, context) {
                Some((loc, reason)) => this.remarks.push(Remark { loc, text: format!("not vectorised: {reason}") }),
                None => this.choose(state, target),
            }
        }
        this
    }

    fn choose(&mut self, state: Option<usize>, target: &Target) {
        let (context, region) = (self.context, &mut self.anywhere);
        let loc =
            region.insts().map(|value| region.values[value].loc).find(|&loc| loc != Loc::NONE).unwrap_or_default();
        let shapes = context.shapes(region, Some(context.axis), 8);
        let mispredicting = mispredicting_cycles(region, &shapes);
        let has_long_rows = context.plan.extents[usize::from(context.axis)].is_none();
        if let Some(found) = interior(region, &shapes, state.map(|at| region.params()[at]), has_long_rows) {
            self.is_periodic = found.is_periodic;
            self.masks_borders = target.masked_memory && !found.bends_indexes;
            self.is_slow_alone = !shapes.loops.is_empty();
            (self.interior, self.bounds) = (Some(found.function), Some(found.bounds));
        }
        for function in self.interior.iter_mut().chain([&mut self.anywhere]) {
            peel_index_constants(function);
            tidy(function);
        }
        let body = self.interior.as_ref().unwrap_or(&self.anywhere);
        let is_long = |value: &Value| body.ty(*value).bytes() == 8 && body.op(*value) != Op::PtrAdd;
        let is_mostly_long = 4 * body.insts().filter(is_long).count() > 3 * body.insts().count();
        let lanes = (target.narrow_bytes() / 4).min(if is_mostly_long { target.vector_bytes / 8 } else { u32::MAX });
        let lanes = (1 << lanes.min(context.plan.typical[usize::from(context.axis)]).ilog2()) as u16;
        let longest = body
            .insts()
            .map(|value| body.ty(value))
            .filter(|ty| ty.is_vector())
            .map(|ty| ty.bytes().next_power_of_two())
            .max();
        let split = Style { splits_vectors: longest.is_some(), dissolves_arrays: false };
        let packed = longest
            .filter(|_| lanes > 1)
            .map(|bytes| ((target.narrow_bytes() / bytes).clamp(2, lanes.into()) as u16, Style::default()));
        let dissolved = (!body.slots.is_empty()).then_some((lanes, Style { dissolves_arrays: true, ..split }));
        let styles = [(lanes, split)].into_iter().chain(packed).chain(dissolved);
        let forms = styles.filter_map(|(narrow, style)| self.form(body, narrow, style, target));
        let single = Estimate::of(body, target).cycles(1) + missing_cycles(body) + mispredicting;
        let along = along_loops(body, context.module, target);
        let single =
            along.as_ref().map_or(single, |along| (single - along.cycles_before).max(0.0) + along.cycles_after);
        let best =
            forms.min_by(|x, y| x.cycles_each.total_cmp(&y.cycles_each)).and_then(|best| self.leaning(best, single));
        // After a barrier, one work-item often does the rest for its group.
        self.vectorises_loops = best.is_none() || state.is_some();
        let Some(best) = best else {
            let text = "not vectorised: one work-item at a time is cheaper".into();
            return self.remarks.extend(along.is_none().then_some(Remark { loc, text }));
        };
        let rows = if best.rows > 1 { format!(" and {} rows deep", best.rows) } else { String::new() };
        let has_rows = context.plan.typical[context.across()[0]] >= 16;
        let leaps = |function: &Function| self.longest_stride(function, |_| true) >= CACHE_LINE;
        self.longest_row = match () {
            () if has_rows && leaps(&best.function) => Some(best.wide.max(16)),
            () if has_rows && self.rows_share_columns(&best.function) => Some((2 * best.wide).max(32)),
            () => None,
        };
        self.rows = best.rows;
        let vectors = longest.map_or("", |_| {
            if best.style.splits_vectors { ", with short vectors split" } else { ", with short vectors packed" }
        });
        self.remarks.push(Remark {
            loc,
            text: format!("vectorised {} work-items wide along dimension {}{rows}{vectors}", best.wide, context.axis),
        });
        (self.narrow, self.wide, self.style, self.prepared) = (best.narrow, best.wide, best.style, Some(best.function));
    }

    /// The form to run, if any is to be preferred to a `single` work-item. Also notes what else is worth a trial.
    fn leaning(&mut self, mut form: Form, single: f32) -> Option<Form> {
        let lean = self.context.plan.lean;
        let is_doubtful = form.wide > 1 && (1.0 / DOUBT..DOUBT).contains(&(form.cycles_each / single));
        self.leans.extend((is_doubtful && lean == Lean::default()).then_some(Lean { overrules: true, ..lean }));
        (form.wide > 1 && (form.cycles_each < single) != (is_doubtful && lean.overrules)).then_some(())?;
        let stepped = |width: u16, step: i8| {
            Some(if step > 0 { 2 * width } else { width / 2 }).filter(|width| form.near_best.contains(width))
        };
        let wide =
            (0..lean.doublings.abs()).fold(form.wide, |width, _| stepped(width, lean.doublings).unwrap_or(width));
        let steps = [1, -1].into_iter().filter(|&step| step * lean.doublings >= 0 && stepped(wide, step).is_some());
        self.leans.extend(steps.map(|step| Lean { doublings: lean.doublings + step, ..lean }));
        form.wide = wide;
        Some(form)
    }

    /// The furthest apart that neighbouring work-items access memory by a pattern, of the strides that `count`.
    fn longest_stride(&self, function: &Function, count: impl Fn(u64) -> bool) -> u64 {
        let mut function = function.clone();
        let shapes = self.context.shapes(&mut function, Some(self.context.axis), 8);
        let is_shared = |value| matches!(function.op(value), Op::Load(access) | Op::Store(access) if !matches!(access.space, Space::Local | Space::Private));
        let strides = function
            .insts()
            .filter(|&value| is_shared(value))
            .filter_map(|access| shapes.of(function.args(access)[0]).stride());
        strides.map(i64::unsigned_abs).filter(|&stride| count(stride)).max().unwrap_or(0)
    }

    /// The widest gang in which the accesses that follow a stride by these `shapes` still do, as with `i % 32` up to 32.
    fn widest_regular(&self, function: &Function, shapes: &Shapes) -> u16 {
        let accesses = function.insts().filter(|&value| matches!(function.op(value), Op::Load(_) | Op::Store(_)));
        let guessed: Vec<Value> =
            accesses.map(|it| function.args(it)[0]).filter(|&it| shapes.of(it).is_guess()).collect();
        let stays_regular = |width: u16| {
            let wider = Shapes::new(function, self.context.module, Gang { width, ..shapes.gang });
            guessed.iter().all(|&address| wider.of(address).stride().is_some())
        };
        let mut widths = std::iter::successors(Some(WIDTH_LIMIT), |width| Some(width / 2));
        widths.find(|&width| width <= shapes.gang.width || guessed.is_empty() || stays_regular(width)).unwrap_or(1)
    }

    /// Whether a loop reads the same memory for every row, but not for every work-item of a row.
    fn rows_share_columns(&self, function: &Function) -> bool {
        let mut function = function.clone();
        let (shapes, differs) =
            (self.context.shapes(&mut function, Some(self.context.axis), 8), self.rows(2).differing(&function));
        let mut repeated = shapes.loops.all().flat_map(|this| shapes.loops.insts(&function, this));
        repeated.any(|value| function.op(value).reads_only() && !differs[value] && !shapes.is_uniform(value))
    }

    fn rows(&self, count: u16) -> Rows {
        let row_length = self.context.plan.extents[usize::from(self.context.axis)].filter(|_| !self.privatises);
        Rows {
            dimension: self.context.across()[0] as u8,
            count,
            item: (self.context.item_param, row_length.map_or(0, i64::from)),
        }
    }

    /// The function that runs `gang`, which is `prepared` at this `width`, in several rows at once, if those would have
    /// something to share.
    fn in_rows(&self, prepared: &Function, gang: &Function, width: u16, rows: u16) -> Option<Function> {
        let is_numbered = self.privatises || self.context.plan.extents[usize::from(self.context.axis)].is_some();
        if !is_numbered || gang.size() >= JAM_SIZE_LIMIT * usize::from(width.div_ceil(8)) {
            return None;
        }
        let has_loops = !Loops::new(gang).is_empty();
        if !has_loops && self.walks_columns(prepared) {
            // The rows' accesses to a column are neighbours, which vectorising then joins and transposes.
            let mut jammed = jam(prepared, self.rows(rows))?;
            peel_index_constants(&mut jammed);
            tidy(&mut jammed);
            return Some(self.vectorised(&jammed, width, &mut Vec::new()));
        }
        let has_chains = has_loops || gang.insts().filter(|&value| gang.op(value) == Op::Fma).count() >= 8;
        has_chains.then(|| jam(gang, self.rows(rows)))?
    }

    /// Whether an access lies far from its neighbour's, and next to the one in the row below.
    fn walks_columns(&self, function: &Function) -> bool {
        let (mut function, context) = (function.clone(), self.context);
        let along = context.shapes(&mut function, Some(context.axis), 8);
        let is_far = |&value: &Value| {
            matches!(function.op(value), Op::Load(_) | Op::Store(_))
                && along.of(function.args(value)[0]).stride().is_some_and(|stride| stride.unsigned_abs() > 16)
        };
        let far: Vec<Value> = function.insts().filter(is_far).collect();
        let down = (!far.is_empty()).then(|| context.shapes(&mut function, Some(context.across()[0] as u8), 8));
        down.is_some_and(|down| {
            far.iter().any(|&access| {
                let args = function.args(access);
                down.of(args[0]).stride() == Some(function.ty(*args.get(1).unwrap_or(&access)).bytes().into())
            })
        })
    }

    /// Finds how many work-items keep the machine busy, and fit in its registers and in a row.
    /// `None` if there is no array for the style to dissolve.
    fn form(&self, body: &Function, narrow: u16, style: Style, target: &Target) -> Option<Form> {
        let (typical, (mut function, has_dissolved)) = (self.context.plan.typical, self.prepare(body, narrow, style));
        (has_dissolved == style.dissolves_arrays).then_some(())?;
        let shapes = self.context.shapes(&mut function, Some(self.context.axis), narrow);
        let diverges = shapes.divergence.loops.values().any(|&diverges| diverges);
        let filled = u32::from(filling_width(&function, &shapes, target)).min(typical[usize::from(self.context.axis)]);
        let filled = (filled as u16).max(narrow);
        let filled = 1 << filled.ilog2();
        let gang = self.vectorised(&function, filled, &mut Vec::new());
        let depths = [2, 4].into_iter().filter(|&rows| u32::from(rows) <= typical[self.context.across()[0]]);
        let jammed = depths
            .filter_map(|rows| Some((rows, Estimate::of(&self.in_rows(&function, &gang, filled, rows)?, target))));
        let estimates: Vec<_> = [(1, Estimate::of(&gang, target))].into_iter().chain(jammed).collect();
        // Work-items that walk rows of their own each keep a line in the cache, and rows a page apart share few places.
        let streams = match self.longest_stride(&function, |stride| stride >= 4 * CACHE_LINE) {
            0 => WIDTH_LIMIT,
            stride if stride.is_multiple_of(4096) => 8,
            _ => 16,
        };
        let regular = streams.min(self.widest_regular(&function, &shapes));
        let (length, missing) = (typical[usize::from(self.context.axis)], missing_cycles(body));
        let affordable = (WIDENED_SIZE_LIMIT / function.size()).clamp(1, 16) as u16
            * narrow
            * (target.vector_bytes / target.narrow_bytes()) as u16;
        let widest = length.min(WIDTH_LIMIT.min(affordable).into()) as u16;
        let in_gangs = |estimate: &Estimate, rows: u16, width: u16| {
            // A gang runs a loop for as long as its slowest lane does.
            let idling = if diverges { 1.0 + 0.1 * f32::from(width).log2() } else { 1.0 };
            (estimate.cycles((width / filled).max(1)) * idling + missing) / f32::from(width * rows)
        };
        let mut best =
            Form { function, style, narrow, wide: narrow, near_best: Vec::new(), rows: 1, cycles_each: f32::INFINITY };
        let mut costs = Vec::new();
        for (rows, estimate) in &estimates {
            let narrow_each = in_gangs(estimate, *rows, narrow);
            for width in std::iter::successors(Some(narrow), |width| Some(2 * width).filter(|&next| next <= widest)) {
                let is_ragged = self.bounds.is_some() && length > WIDTH_LIMIT.into();
                let rest = if is_ragged { u32::from(width - narrow) / 2 } else { length % u32::from(width) } as f32
                    / length as f32;
                let each = in_gangs(estimate, *rows, width) * (1.0 - rest) + narrow_each * rest;
                costs.push((width, *rows, each));
                let gain = if *rows > best.rows { JAMMING_GAIN } else { WIDENING_GAIN };
                if (width == narrow || width <= regular) && each * gain < best.cycles_each {
                    (best.wide, best.rows, best.cycles_each) = (width, *rows, each);
                }
            }
        }
        // How long lanes idle depends on the data alone.
        let doubt = if diverges { f32::INFINITY } else { WIDTH_DOUBT };
        costs.retain(|&(width, rows, each)| width > 1 && rows == best.rows && each < doubt * best.cycles_each);
        best.near_best = costs.into_iter().map(|(width, ..)| width).collect();
        Some(best)
    }

    /// Also says whether an array was dissolved.
    fn prepare(&self, body: &Function, width: u16, style: Style) -> (Function, bool) {
        let mut function = body.clone();
        let has_dissolved = style.dissolves_arrays && {
            let shapes = self.context.shapes(&mut function, Some(self.context.axis), width);
            dissolve(&mut function, MANY_ELEMENTS, |value| !shapes.is_uniform(value))
        };
        if style.splits_vectors {
            function = scalarise(&function);
        }
        let shapes = self.context.shapes(&mut function, Some(self.context.axis), width);
        narrow(&mut function, &shapes);
        tidy(&mut function);
        (function, has_dissolved)
    }

    fn vectorised(&self, prepared: &Function, width: u16, remarks: &mut Vec<Remark>) -> Function {
        let (mut function, context) = (prepared.clone(), self.context);
        let Some(target) = context.plan.target.filter(|_| width > 1) else { return function };
        if self.privatises && !function.slots.is_empty() {
            let item = function.params()[context.item_param];
            privatise(&mut function, item, width.into());
            tidy(&mut function);
        }
        let mut shapes = context.shapes(&mut function, Some(context.axis), width);
        for pass in [add_lead_loops, combine_accesses] {
            if pass(&mut function, &shapes) {
                tidy(&mut function);
                peel_index_constants(&mut function);
                tidy(&mut function);
                shapes = context.shapes(&mut function, Some(context.axis), width);
            }
        }
        vectorise(&function, &shapes, &target, remarks)
    }

    fn alone(&self, body: &Function, remarks: &mut Vec<Remark>) -> Function {
        let target = self.context.plan.target.filter(|_| self.vectorises_loops);
        let Some(mut along) = target.and_then(|target| along_loops(body, self.context.module, &target)) else {
            return body.clone();
        };
        remarks.append(&mut along.remarks);
        along.function
    }

    /// The function for a gang in several rows at once, if there is one.
    pub fn jammed(&mut self, part: Part, width: u16, rows: u16) -> Option<Function> {
        let gang = (rows > 1 && width > 1 && part == Part::Interior).then(|| self.get(part, width))?;
        self.in_rows(self.prepared.as_ref()?, &gang, width, rows)
    }

    pub fn get(&mut self, part: Part, width: u16) -> Rc<Function> {
        if let Some(made) = self.made.get(&(part, width)) {
            return made.clone();
        }
        let (is_main, mut remarks) = (part == Part::Interior || self.interior.is_none(), Vec::new());
        let made = Rc::new(match &self.prepared {
            Some(prepared) if width > 1 && is_main => self.vectorised(prepared, width, &mut remarks),
            Some(_) if width > 1 => {
                self.vectorised(&self.prepare(&self.anywhere, width, self.style).0, width, &mut Vec::new())
            }
            _ => self.alone(self.interior.as_ref().filter(|_| is_main).unwrap_or(&self.anywhere), &mut remarks),
        });
        self.remarks.append(&mut remarks);
        self.made.insert((part, width), made.clone());
        made
    }
}
