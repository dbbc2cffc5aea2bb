//! Guesses how fast legalised code runs, and how fast it would with several copies of its vectors in flight.
//!
//! Each loop is played through a crude out-of-order core: instructions enter at a fixed rate, wait for their operands,
//! and hold up those a window behind them.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Loop, Loops};
use crate::legalise::{Target, legalise};
use crate::passes::{counters, expand_atomics, hoist, sink, tidy};
use crate::vectorise::{Shape, Shapes};
use crate::{AtomicOp, BinaryOp, Block, CastOp, Function, Op, Scalar, Space, Terminator, Type, UnaryOp, Value};

/// How many instructions may wait for their operands at once.
const WINDOW: f32 = 72.0;
/// The cycles between two instructions as they enter.
const ENTRY_CYCLES: f32 = 0.2;
/// A loop's body, as against the code around it.
const TURNS: f32 = 12.0;
const MASK_REGISTERS: f32 = 7.0;
const MISS_CYCLES: f32 = 100.0;
const MISPREDICTION_CYCLES: f32 = 16.0;

/// How often a block runs, as a guess from its loops.
pub(super) fn frequency(function: &Function, loops: &Loops, block: Block) -> f32 {
    if function.blocks[block].cold { 0.0 } else { TURNS.powi(loops.depth(block).min(6) as i32) }
}

/// The narrowest gang that fills the registers that it computes in. Bytes take one four times as wide as words do.
pub(super) fn filling_width(function: &Function, shapes: &Shapes, target: &Target) -> u16 {
    let varies = |value: Value| shapes.of(value) == Shape::Varying;
    let looks_up_bytes = |value: Value| match (function.op(value), function.args(value)) {
        (Op::Load(access), &[address]) if function.ty(value) == Type::I8 && access.space != Space::Private => {
            matches!(*function.args(function.split_address(address).0), [table, index]
                if shapes.is_uniform(table) && varies(index) && function.range(index).is_within(0, 255))
        }
        _ => false,
    };
    if target.table_lanes(Scalar::I8).is_some() && function.insts().any(looks_up_bytes) {
        return target.vector_bytes as u16;
    }
    let computes =
        |&value: &Value| varies(value) && matches!(function.op(value), Op::Binary(_) | Op::Unary(_) | Op::Fma);
    let bytes = function.insts().filter(computes).map(|value| function.ty(value).bytes()).max().unwrap_or(4);
    1 << (target.vector_bytes / bytes).max(1).ilog2()
}

/// What a gang of any width pays in cache misses, if it leaps through memory as a grid-stride loop does.
pub(super) fn missing_cycles(body: &Function) -> f32 {
    let (loops, homes) = (Loops::new(body), body.homes());
    let leaping =
        loops.all().filter(|&this| counters(body, &loops, &homes, this).iter().any(|counter| counter.leaps(body)));
    leaping.map(|this| MISS_CYCLES * frequency(body, &loops, loops.header(this))).sum()
}

/// What a single work-item pays for the branches that differ from its neighbour's, and so are guessed wrong. That is
/// a loop's last turn, and a fifth of the others.
pub(super) fn mispredicting_cycles(region: &Function, Shapes { loops, divergence, .. }: &Shapes) -> f32 {
    let leaves = |block: Block| region.edges(block).iter().any(|edge| loops.depth(edge.block) < loops.depth(block));
    let branches = loops.order.iter().filter(|&&block| divergence.visits[block].diverges && !leaves(block));
    let ends = loops.all().filter(|&this| divergence.loops[this]).map(|this| loops.preheader(this));
    let often = |block| frequency(region, loops, block);
    MISPREDICTION_CYCLES * (branches.copied().map(often).sum::<f32>() / 5.0 + ends.map(often).sum::<f32>())
}

/// The parts of a core that instructions queue for.
#[derive(Clone, Copy)]
enum Unit {
    Integer,
    Vector,
    Memory,
}

/// The unit, the cycles for which the instruction holds it, and the cycles until its result.
fn timing(function: &Function, value: Value, is_in_loop: bool) -> (Unit, f32, f32) {
    let ty = function.ty(value);
    match function.op(value) {
        Op::Cast(CastOp::Bitcast | CastOp::Trunc) | Op::PtrAdd => (Unit::Integer, 0.0, 0.0),
        Op::Binary(op) if op.is_division() => (Unit::Integer, 8.0, 14.0),
        Op::Call(_) | Op::CallHost(_) => (Unit::Integer, 30.0, 30.0),
        Op::Atomic(_, space) if space != Space::Local => (Unit::Memory, 12.0, 12.0),
        // What a loop streams through seldom fits in the first cache.
        Op::Load(access) if is_in_loop && ty.is_vector() && !matches!(access.space, Space::Local | Space::Private) => {
            (Unit::Memory, 1.2, 6.0)
        }
        Op::Load(_) | Op::MaskedLoad(_) => (Unit::Memory, if ty.is_vector() || ty.is_float() { 0.5 } else { 0.4 }, 6.0),
        Op::Store(_) | Op::Stream | Op::Atomic(..) => (Unit::Memory, 0.8, 1.0),
        Op::MaskedStore(_) => (Unit::Vector, 6.0, 1.0),
        Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => (Unit::Vector, 3.5, 14.0),
        Op::Extract(_) if ty.is_int() => (Unit::Vector, 0.7, 6.0),
        Op::Shuffle(_) | Op::Pack { .. } | Op::Insert(_) | Op::Extract(_) | Op::MaskBits => (Unit::Vector, 0.5, 2.0),
        Op::LookUp => (Unit::Vector, 1.0, 6.0),
        Op::Splat if function.op(function.args(value)[0]).reads_only() => (Unit::Vector, 0.0, 1.0),
        Op::Splat => (Unit::Vector, 1.0, 4.0),
        Op::Fma => (Unit::Vector, 0.5, 4.0),
        Op::Binary(BinaryOp::Mul | BinaryOp::SMulHalves | BinaryOp::UMulHalves) | Op::Cast(_) if ty.is_vector() => {
            (Unit::Vector, 0.5, 3.0)
        }
        Op::Binary(BinaryOp::Mul) => (Unit::Integer, 1.0, 3.0),
        Op::Binary(BinaryOp::SMulHigh | BinaryOp::UMulHigh) => (Unit::Integer, 1.0, 4.0),
        _ if ty.is_float() => (Unit::Vector, 0.33, 3.0),
        _ if ty.is_vector() => (Unit::Vector, 0.3, 1.8),
        _ => (Unit::Integer, 0.25, 1.0),
    }
}

/// What the branch that ends a block costs. One that asks whether any lane is left is often guessed wrong, unless one
/// way is known to be rare.
fn branch_cycles(function: &Function, block: Block) -> f32 {
    let Terminator::Branch(condition, edges) = &function.blocks[block].terminator else { return 0.0 };
    let asks_lanes = function.args(*condition).iter().any(|&arg| function.op(arg) == Op::MaskBits);
    if asks_lanes && edges.iter().all(|edge| !function.blocks[edge.block].cold) { 3.0 } else { 0.7 }
}

/// The results of comparisons, and what logic and loops make of them.
fn masks(function: &Function, loops: &Loops) -> SecondaryMap<Value, bool> {
    let mut masks = SecondaryMap::new();
    for &block in loops.order.iter().chain(&loops.order) {
        for &value in &function.blocks[block].insts {
            masks[value] = match function.op(value) {
                Op::Binary(op) if op.is_bitwise() => function.args(value).iter().any(|&arg| masks[arg]),
                op => matches!(op, Op::Compare(_)),
            };
        }
        for edge in function.edges(block) {
            edge.args
                .iter()
                .zip(&function.blocks[edge.block].params)
                .for_each(|(&arg, &param)| masks[param] |= masks[arg]);
        }
    }
    masks
}

pub(super) struct Estimate {
    function: Function,
    loops: Loops,
    /// The instructions that a wider gang has more of: those on vectors, and those that feed or drain single lanes.
    scales: SecondaryMap<Value, bool>,
    /// The values that live in mask registers.
    masks: SecondaryMap<Value, bool>,
    uses: SecondaryMap<Value, u32>,
    registers: f32,
}

impl Estimate {
    /// Of a tidy function as it would be legalised.
    pub fn of(function: &Function, target: &Target) -> Self {
        let mut function = function.clone();
        expand_atomics(&mut function, |op, _| op != AtomicOp::FAdd);
        let mut function = legalise(function, target);
        tidy(&mut function);
        hoist(&mut function);
        sink(&mut function);
        let loops = Loops::new(&function);
        let mut scales: SecondaryMap<Value, bool> = SecondaryMap::new();
        for value in loops
            .order
            .iter()
            .flat_map(|&block| function.blocks[block].params.iter().chain(&function.blocks[block].insts))
            .copied()
        {
            let (op, args) = (function.op(value), function.args(value));
            let is_spilled_lane = matches!(op, Op::Load(access) if access.space == Space::Private);
            scales[value] = match op {
                Op::Splat | Op::MaskBits => false,
                _ => function.ty(value).is_vector() || is_spilled_lane || args.iter().any(|&arg| scales[arg]),
            };
            if let (Op::Insert(_), &[_, lane]) = (op, args) {
                scales[lane] = true;
            }
        }
        let masks = if target.mask_registers { masks(&function, &loops) } else { SecondaryMap::new() };
        Self { uses: function.use_counts(), function, loops, scales, masks, registers: target.vector_registers as f32 }
    }

    /// The cycles for one call, were the gang `copies` times as wide.
    pub fn cycles(&self, copies: u16) -> f32 {
        let mut bodies: SecondaryMap<Loop, Vec<Block>> = SecondaryMap::new();
        let mut outside = Vec::new();
        for &block in self.loops.order.iter().filter(|&&block| !self.function.blocks[block].cold) {
            self.loops.innermost(block).map_or(&mut outside, |this| &mut bodies[this]).push(block);
        }
        let mut ready = SecondaryMap::with_capacity(self.function.values.len());
        let parts = self.loops.all().map(|this| (Some(this), &bodies[this])).chain([(None, &outside)]);
        let weighted = parts.filter(|(_, blocks)| !blocks.is_empty()).map(|(this, blocks)| {
            frequency(&self.function, &self.loops, blocks[0]) * self.turn(this, blocks, copies.into(), &mut ready)
        });
        // An unrolled loop makes fewer turns, and the loop that it leads hardly any.
        let turns = f32::from(self.function.facts.unrolled_turns);
        weighted.sum::<f32>() / if turns > 0.0 { 2.0 * turns } else { 1.0 } + 1.0
    }

    /// The cycles for one turn of a loop, or for one gang outside all loops, once it is under way.
    fn turn(&self, this: Option<Loop>, blocks: &[Block], copies: f32, ready: &mut SecondaryMap<Value, f32>) -> f32 {
        let function = &self.function;
        let insts = || blocks.iter().flat_map(|&block| function.blocks[block].insts.iter().copied());
        let in_tight_loop = this.is_some() && insts().count() < 100;
        let [vectors, masks] = [false, true].map(|masks| self.most_held(in_tight_loop, blocks, masks) * copies);
        let spilled = (vectors - self.registers).max(0.0) + (masks - MASK_REGISTERS).max(0.0);
        let spilling = 1.0 + if in_tight_loop { 2.5 } else { 1.1 } * spilled / (vectors + masks).max(1.0);
        let branching: f32 = blocks.iter().map(|&block| branch_cycles(function, block)).sum();
        let (mut clock, mut entered, mut turn_started, mut chain) = (0f32, 0f32, 0f32, 0f32);
        let mut loads = [0f32; 3];
        let mut waiting = std::collections::VecDeque::new();
        for _ in 0..3 {
            (turn_started, loads) = (clock, [0.0; 3]);
            for value in insts() {
                let (unit, busy, latency) = timing(function, value, this.is_some());
                let count = if self.scales[value] { copies } else { 1.0 };
                entered += count;
                while let Some((_, start)) = waiting.pop_front_if(|&mut (number, _)| number + WINDOW <= entered) {
                    clock = clock.max(start);
                }
                let count = if self.scales[value] { copies * spilling } else { 1.0 };
                clock += count * busy.min(ENTRY_CYCLES);
                loads[unit as usize] += count * busy;
                let start = function.args(value).iter().map(|&arg| ready[arg]).fold(clock, f32::max);
                ready[value] = start + latency;
                waiting.push_back((entered, start));
            }
            clock += branching;
            // What one turn hands to the next can come no faster than its chain of latencies.
            let carried = this.into_iter().flat_map(|this| self.loops.carried(function, this));
            let handed: Vec<_> = carried.map(|[param, _, next]| (param, ready[next])).collect();
            chain = handed
                .into_iter()
                .map(|(param, time)| time - std::mem::replace(&mut ready[param], time))
                .fold(0.0, f32::max);
        }
        insts()
            .chain(blocks.iter().flat_map(|&block| function.blocks[block].params.iter().copied()))
            .for_each(|value| ready[value] = 0.0);
        // The units overlap well, but not perfectly.
        let (busiest, all) = (loads.into_iter().fold(0.0, f32::max), loads.iter().sum::<f32>());
        chain.max(clock - turn_started).max(0.8 * busiest + 0.2 * all)
    }

    /// The most vectors, or else `masks`, that these blocks make and hold at once. Those from outside can stay in memory, and so can
    /// those that are loaded for one use.
    fn most_held(&self, in_tight_loop: bool, blocks: &[Block], masks: bool) -> f32 {
        let function = &self.function;
        let counts = |value: Value| {
            self.scales[value]
                && self.masks[value] == masks
                && function.ty(value).is_vector()
                && (self.uses[value] > 1 || !matches!(function.op(value), Op::Load(_)))
        };
        let mut live = rustc_hash::FxHashSet::default();
        let made: rustc_hash::FxHashSet<Value> = blocks
            .iter()
            .flat_map(|&block| function.blocks[block].params.iter().chain(&function.blocks[block].insts))
            .copied()
            .filter(|&value| counts(value))
            .collect();
        if made.is_empty() {
            return 0.0;
        }
        let (mut total, mut points, mut most) = (0, 0, 0);
        for &block in blocks.iter().rev() {
            let data = &function.blocks[block];
            live.extend(data.terminator.uses().filter(|value| made.contains(value)));
            for &value in data.insts.iter().rev() {
                (total, points, most) = (total + live.len(), points + 1, most.max(live.len()));
                live.remove(&value);
                live.extend(function.args(value).iter().filter(|arg| made.contains(arg)));
            }
            data.params.iter().for_each(|param| _ = live.remove(param));
        }
        // In a long run of code, a brief peak costs little.
        if in_tight_loop { most as f32 } else { (most as f32 + total as f32 / points.max(1) as f32) / 2.0 }
    }
}
