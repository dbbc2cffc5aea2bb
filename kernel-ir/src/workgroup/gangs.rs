//! Chooses how to vectorise a region: along which axis, how wide, and with short vectors split or packed.

use cranelift_entity::SecondaryMap;

use super::Context;
use super::interior::interior;
use super::privatise::privatise;
use crate::analysis::Loops;
use crate::legalise::{Target, legalise};
use crate::passes::{peel_index_constants, scalarise, tidy};
use crate::vectorise::{Remark, Shape, Shapes, add_lead_loops, combine_accesses, narrow, vectorise};
use crate::{AtomicOp, BinaryOp, Block, Function, Loc, Op, UnaryOp, Value};

/// Past this size, a region takes longer to vectorise than it is likely to repay.
const SIZE_LIMIT: usize = 40_000;
/// The most registers of 32-bit lanes in a gang.
const MOST_IN_FLIGHT: u32 = 8;

/// A region's function for `width` neighbours at once.
pub(super) struct Version {
    pub function: Function,
    pub width: u16,
}

/// The ways to run a row of a region. Work-items that neither version covers run one at a time.
#[derive(Default)]
pub(super) struct Versions {
    /// For the interior, whose ends `bounds` gives if it is not the whole row.
    pub main: Option<Version>,
    pub bounds: Option<Function>,
    /// For any gang.
    pub general: Option<Version>,
}

/// How often a block runs, as a guess from its loops.
fn frequency(function: &Function, loops: &Loops, block: Block) -> f64 {
    if function.blocks[block].cold { 0.0 } else { 12f64.powi(loops.depth(block).min(6) as i32) }
}

/// The dimension along which the kernel's accesses lie closest together.
pub(super) fn best_axis(kernel: &Function, context: &Context<'_>) -> u8 {
    let typical = context.plan.typical;
    if typical[1] * typical[2] == 1 {
        return 0;
    }
    let cost = |axis: u8| {
        let mut kernel = kernel.clone();
        let shapes = context.shapes(&mut kernel, Some(axis), 8);
        let cost_of = |&value: &Value| match (kernel.op(value), kernel.args(value)) {
            (Op::Load(_) | Op::Store(_), args) => match shapes.of(args[0]).stride().map(i64::unsigned_abs) {
                Some(0) => 0.5,
                Some(stride) if stride <= kernel.ty(*args.get(1).unwrap_or(&value)).bytes().into() => 1.0,
                Some(..=64) => 3.0,
                _ => 8.0,
            },
            _ => 0.2,
        };
        let in_block = |&block: &Block| {
            frequency(&kernel, &shapes.loops, block) * kernel.blocks[block].insts.iter().map(cost_of).sum::<f64>()
        };
        shapes.loops.order.iter().map(in_block).sum::<f64>() * (1.0 + 0.05 * f64::from(axis))
            / f64::from(typical[usize::from(axis)].min(8))
    };
    let costs = (0..3).filter(|&axis| axis == 0 || typical[usize::from(axis)] > 1).map(|axis| (axis, cost(axis)));
    costs.min_by(|x, y| x.1.total_cmp(&y.1)).map_or(0, |(axis, _)| axis)
}

/// Why a region must run one work-item at a time, and where.
fn obstacle(region: &Function, context: &Context<'_>) -> Option<(Loc, &'static str)> {
    if region.size() > SIZE_LIMIT {
        return Some((Loc::NONE, "the kernel is too large"));
    }
    let (loops, uses) = (Loops::new(region), region.use_counts());
    let obstacle_at = |block: Block, value: Value| match region.op(value) {
        Op::CallHost(host) if !context.module.host_functions[host].pure => {
            Some("output keeps the order of the work-items")
        }
        Op::Atomic(op, _) if loops.depth(block) > 0 && uses[value] > 0 && op != AtomicOp::Add => {
            Some("this loop may wait for another work-item")
        }
        Op::Atomic(..)
            if uses[value] > 0 && loops.innermost(block).is_some_and(|this| loops.insts(region, this).count() < 12) =>
        {
            Some("this loop may wait for another work-item")
        }
        Op::Load(access) if access.volatile && loops.depth(block) > 0 => {
            Some("this loop may wait for another work-item")
        }
        _ => None,
    };
    let mut insts =
        loops.order.iter().flat_map(|&block| region.blocks[block].insts.iter().map(move |&value| (block, value)));
    insts.find_map(|(block, value)| Some((region.values[value].loc, obstacle_at(block, value)?)))
}

/// An estimate of the cycles that a call of `function` takes on `target`.
fn cost(function: &Function, target: &Target) -> f64 {
    let mut legal = legalise(function.clone(), target);
    tidy(&mut legal);
    let loops = Loops::new(&legal);
    let cycles = |&value: &Value| match legal.op(value) {
        Op::Cast(crate::CastOp::Bitcast) | Op::PtrAdd => 0.05,
        Op::Binary(op) if op.is_division() => 8.0,
        Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => 4.0,
        Op::Call(_) | Op::CallHost(_) => 20.0,
        Op::Atomic(..) => 5.0,
        Op::Shuffle(_) | Op::Store(_) | Op::Pack { .. } => 0.6,
        _ if legal.ty(value).is_vector() || legal.ty(value).is_float() => 0.4,
        _ => 0.3,
    };
    let in_block = |&block: &Block| {
        let branches = if legal.edges(block).len() > 1 { 0.7 } else { 0.0 };
        frequency(&legal, &loops, block) * (legal.blocks[block].insts.iter().map(cycles).sum::<f64>() + branches)
    };
    loops.order.iter().map(in_block).sum::<f64>() + 1.0
}

/// The most bytes of varying values that one work-item holds at once, where it spends its time.
fn pressure(function: &Function, shapes: &Shapes) -> u32 {
    let loops = &shapes.loops;
    let deepest = loops.order.iter().map(|&block| loops.depth(block)).max().unwrap_or(0);
    let (homes, mut last_use) = (function.homes(), SecondaryMap::<Value, usize>::new());
    let mut points: Vec<(Value, Block)> = Vec::new();
    let mut block_ends: SecondaryMap<Block, usize> = SecondaryMap::new();
    for &block in &loops.order {
        points.extend(
            function.blocks[block].params.iter().chain(&function.blocks[block].insts).map(|&value| (value, block)),
        );
        block_ends[block] = points.len();
    }
    let users = points
        .iter()
        .enumerate()
        .flat_map(|(at, &(user, block))| function.args(user).iter().map(move |&arg| (arg, at, block)));
    let edges =
        loops.order.iter().flat_map(|&block| function.blocks[block].terminator.uses().map(move |arg| (arg, block)));
    let mut is_used_deep: SecondaryMap<Value, bool> = SecondaryMap::new();
    for (value, at, block) in users.chain(edges.map(|(arg, block)| (arg, block_ends[block], block))) {
        let entered =
            loops.enclosing(block).take_while(|&this| !homes[value].is_some_and(|home| loops.contains(this, home)));
        last_use[value] = last_use[value].max(entered.last().map_or(at, |this| block_ends[loops.latch(this)]));
        is_used_deep[value] |= loops.depth(block) == deepest;
    }
    let mut changes = vec![0i64; points.len() + 1];
    for (at, &(value, _)) in points.iter().enumerate() {
        let ty = function.ty(value);
        if shapes.of(value) == Shape::Varying && is_used_deep[value] && last_use[value] > at {
            let bytes =
                i64::from(if ty.is_bool() || ty == crate::Type::PTR { 4 * u32::from(ty.lanes) } else { ty.bytes() });
            changes[at] += bytes;
            changes[last_use[value]] -= bytes;
        }
    }
    let held = changes.iter().scan(0, |held, change| Some(*held + change).inspect(|&now| *held = now));
    held.zip(&points)
        .filter(|(_, (_, block))| loops.depth(*block) == deepest)
        .map(|(held, _)| held as u32)
        .max()
        .unwrap_or(0)
}

struct Chooser<'a> {
    context: &'a Context<'a>,
    target: Target,
    /// Whether private objects are still to be given to each lane.
    privatises: bool,
}

impl Chooser<'_> {
    /// `function` as it is best vectorised, at about this width.
    fn prepared(&self, function: &Function, width: u16, splits: bool) -> Function {
        let mut function = if splits { scalarise(function) } else { function.clone() };
        let shapes = self.context.shapes(&mut function, Some(self.context.axis), width);
        narrow(&mut function, &shapes);
        tidy(&mut function);
        function
    }

    fn version(&self, function: &Function, width: u16, remarks: &mut Vec<Remark>) -> Version {
        let mut function = function.clone();
        if width > 1 {
            if self.privatises && !function.slots.is_empty() {
                let item = function.params()[self.context.item_param];
                privatise(&mut function, item, width.into());
                tidy(&mut function);
            }
            let mut shapes = self.context.shapes(&mut function, Some(self.context.axis), width);
            for pass in [add_lead_loops, combine_accesses] {
                if pass(&mut function, &shapes) {
                    tidy(&mut function);
                    peel_index_constants(&mut function);
                    tidy(&mut function);
                    shapes = self.context.shapes(&mut function, Some(self.context.axis), width);
                }
            }
            function = vectorise(&function, &shapes, &self.target, remarks);
        }
        Version { function, width }
    }

    /// As many work-items as keep the machine busy, and fit in its registers and in a row.
    fn widest(&self, function: &Function, narrowest: u16) -> u16 {
        let mut function = function.clone();
        let shapes = self.context.shapes(&mut function, Some(self.context.axis), narrowest);
        let register = self.target.vector_bytes;
        let fitting = self.target.vector_registers * register / pressure(&function, &shapes).max(1);
        let in_flight = match () {
            () if shapes.divergence.loops.values().any(|&diverges| diverges) => 2,
            () if shapes.loops.is_empty() || function.size() > 400 => 4,
            () => MOST_IN_FLIGHT,
        };
        let size_allows = (60_000 / function.size().max(1)) as u32 * register / 16;
        let limits = [
            fitting,
            in_flight * register / 4,
            size_allows,
            self.context.plan.typical[usize::from(self.context.axis)],
            64,
        ];
        (1 << limits.into_iter().min().unwrap_or(1).max(1).ilog2()).max(narrowest)
    }

    /// The cheapest form of `function` and the fewest work-items that fill its registers, with the cost of each.
    fn cheapest(&self, function: Function) -> (Function, u16, bool) {
        let row = self.context.plan.typical[usize::from(self.context.axis)];
        let lanes = (1 << (self.target.vector_bytes / 4).min(row).ilog2()) as u16;
        let per_item = |function: &Function, width| {
            cost(&self.version(function, width, &mut Vec::new()).function, &self.target) / f64::from(width)
        };
        let widest_vector =
            function.insts().map(|value| function.ty(value)).filter(|ty| ty.is_vector()).map(|ty| ty.bytes()).max();
        let (single, function) = (per_item(&function, 1), self.prepared(&function, lanes, false));
        let Some(widest_vector) = widest_vector else {
            let is_worthwhile = per_item(&function, lanes) < 1.3 * single;
            return (function, if is_worthwhile { lanes } else { 1 }, false);
        };
        let split = self.prepared(&function, lanes, true);
        let packed_lanes = (self.target.vector_bytes / widest_vector.next_power_of_two()).clamp(1, lanes.into()) as u16;
        let choices = [
            (per_item(&split, lanes), true, lanes),
            (per_item(&function, packed_lanes), false, packed_lanes),
            (per_item(&function, 1) * 1.1, false, 1),
        ];
        let (_, splits, width) = choices.into_iter().min_by(|x, y| x.0.total_cmp(&y.0)).unwrap_or(choices[0]);
        (if splits { split } else { function }, width, splits)
    }
}

/// `state` is the region's parameter for the shared state, if there are barriers.
pub(super) fn versions(
    region: &Function,
    state: Option<usize>,
    context: &Context<'_>,
    remarks: &mut Vec<Remark>,
) -> Versions {
    let Some(target) = context.plan.target else { return Versions::default() };
    if let Some((loc, reason)) = obstacle(region, context) {
        remarks.push(Remark { loc, text: format!("not vectorised: {reason}") });
        return Versions::default();
    }
    let chooser = Chooser { context, target, privatises: state.is_none() };
    let mut general = region.clone();
    let shapes = context.shapes(&mut general, Some(context.axis), 8);
    let (mut main, bounds) = match interior(&general, &shapes, state.map(|at| general.params()[at])) {
        Some(interior) => (interior.function, Some(interior.bounds)),
        None => (region.clone(), None),
    };
    for function in [&mut main, &mut general] {
        peel_index_constants(function);
        tidy(function);
    }
    let loc = region.insts().map(|value| region.values[value].loc).find(|&loc| loc != Loc::NONE).unwrap_or_default();
    let (main, narrowest, splits) = chooser.cheapest(main);
    let has_vectors = main.insts().any(|value| main.ty(value).is_vector());
    let width = if narrowest > 1 || has_vectors { chooser.widest(&main, narrowest) } else { 1 };
    let text = match (width, splits, has_vectors) {
        (1, ..) => "not vectorised: one work-item at a time is cheaper".into(),
        (_, true, _) => {
            format!("vectorised {width} work-items wide along dimension {}, with short vectors split", context.axis)
        }
        (_, _, true) => {
            format!("vectorised {width} work-items wide along dimension {}, with short vectors packed", context.axis)
        }
        _ => format!("vectorised {width} work-items wide along dimension {}", context.axis),
    };
    remarks.push(Remark { loc, text });
    let fills_rows = context.plan.extents[usize::from(context.axis)].is_some_and(|row| row % u32::from(width) == 0);
    let needs_general = narrowest > 1 && (bounds.is_some() || (width > narrowest && !fills_rows));
    let general = needs_general
        .then(|| chooser.version(&chooser.prepared(&general, narrowest, splits), narrowest, &mut Vec::new()));
    Versions { main: (width > 1 || bounds.is_some()).then(|| chooser.version(&main, width, remarks)), bounds, general }
}
