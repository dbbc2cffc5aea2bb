//! Vectorises the loops of one work-item, for kernels that give each of a few work-items a long run of elements.
//!
//! A loop's body becomes a function whose "work-items" are its turns, and goes through the same vectoriser. Loops of such
//! gangs run in front of the original, which takes the turns that are left.

mod independence;

use independence::{Carried, Independent, Survey};
use rustc_hash::FxHashMap;

use super::estimate::{Estimate, filling_width, frequency};
use crate::analysis::Loops;
use crate::legalise::Target;
use crate::passes::{close_loops, edit_uses, inline, peel_index_constants, promote, tidy, with_builder};
use crate::vectorise::{Gang, Remark, Shapes, combine_accesses, narrow, vectorise};
use crate::{Access, BinaryOp, Block, Builder, Comparison, Edge, Function, Module, Op, Space, Type, Value, Values};

/// The most loops of a function that are vectorised.
const LOOP_LIMIT: usize = 8;
/// A mask has one bit for each turn.
const WIDTH_LIMIT: u16 = 64;
/// How much better a gang must promise to be than single turns, and a wider gang than a narrower.
const GAIN: f32 = 1.2;
const TOTALS: Access = Access::to(Space::Private);

/// A work-item's function with its loops vectorised.
pub(super) struct AlongLoops {
    pub function: Function,
    /// Those loops' part in its estimate, as they were and as they are.
    pub cycles_before: f32,
    pub cycles_after: f32,
    pub remarks: Vec<Remark>,
}

/// `None` if no loop gains. The flow must be tidy.
pub(super) fn along_loops(source: &Function, module: &Module, target: &Target) -> Option<AlongLoops> {
    let mut closed = (!Loops::new(source).is_empty()).then(|| source.clone())?;
    close_loops(&mut closed);
    let survey = Survey::new(&closed, module);
    let mut result: Option<AlongLoops> = None;
    for turns in survey.loops.all().filter_map(|this| survey.independent(this)).take(LOOP_LIMIT) {
        let (body, inputs) = outline(&survey, &turns);
        let mut remarks = Vec::new();
        let Some(gangs) = gangs(body, &turns, module, target, &mut remarks) else { continue };
        let along = result.get_or_insert_with(|| AlongLoops {
            function: closed.clone(),
            cycles_before: 0.0,
            cycles_after: 0.0,
            remarks: Vec::new(),
        });
        let often = frequency(&closed, &survey.loops, turns.test);
        along.cycles_before += often * gangs.alone;
        along.cycles_after += often * gangs.together;
        let text = format!("this loop is vectorised {} turns wide", gangs.functions[0].0);
        along
            .remarks
            .extend(remarks.into_iter().chain([Remark { loc: closed.blocks[turns.test].terminator_loc, text }]));
        with_builder(&mut along.function, |b| {
            let mut before = survey.loops.preheader(turns.this);
            for (width, gang) in &gangs.functions {
                before = Lead { survey: &survey, turns: &turns, inputs: &inputs, gang, width: *width }.build(b, before);
            }
        });
    }
    let along = result.as_mut()?;
    promote(&mut along.function);
    tidy(&mut along.function);
    result
}

/// A function that runs one turn, and the values from outside the loop that it takes last. First it takes the turn's
/// number within a gang, and then each counter at the gang's first turn or the address of each lane's totals.
fn outline(survey: &Survey<'_>, turns: &Independent) -> (Function, Vec<Value>) {
    let (source, loops, this) = (survey.function, &survey.loops, turns.this);
    let (mut body, mut inputs, mut params) = (source.clone(), Vec::new(), FxHashMap::default());
    let entry = &mut body.blocks[Function::ENTRY];
    (entry.params, entry.insts) = Default::default();
    body.facts.forget_params();
    body.facts.streamed_params = 0;
    with_builder(&mut body, |b| {
        let (number, mut firsts, mut stores) = (b.add_param(Function::ENTRY, Type::I64), Values::new(), Vec::new());
        for ([param, _, next], carried) in loops.carried(source, this).zip(&turns.carried) {
            let ty = source.ty(param);
            firsts.push(match *carried {
                Carried::Counter { step } => {
                    let first = b.add_param(Function::ENTRY, ty);
                    let turn = b.resize_int(number, ty.as_int().scalar, true);
                    let distance = b.binary_imm(BinaryOp::Mul, turn, step);
                    let own = b.append(source.op(next), ty, &[first, distance]);
                    b.ranges[own] = source.ranges[param];
                    own
                }
                Carried::Total(_) => {
                    let totals = b.add_param(Function::ENTRY, Type::PTR);
                    let offset = b.binary_imm(BinaryOp::Mul, number, ty.bytes().into());
                    let own = b.ptr_add(totals, offset);
                    stores.push((own, next));
                    b.load(ty, own, TOTALS)
                }
            });
        }
        b.jump(Edge::new(loops.header(this), &firsts));
        b.switch_to(turns.test);
        stores.into_iter().for_each(|(own, next)| b.store(own, next, TOTALS));
        b.ret(None);
    });
    edit_uses(&mut body, |b, value| {
        let is_new = !source.values.is_valid(value);
        if is_new || survey.is_inside(this, value) || b.is_constant(value) {
            return value;
        }
        *params.entry(value).or_insert_with(|| {
            let (param, ty) = (b.add_param(Function::ENTRY, source.ty(value)), source.ty(value));
            b.ranges[param] = ty.is_int().then(|| source.range(value));
            inputs.push(value);
            param
        })
    });
    tidy(&mut body);
    (body, inputs)
}

/// The gangs that are worth running.
struct Gangs {
    /// Each with its width, widest first.
    functions: Vec<(u16, Function)>,
    /// The cycles for a turn by itself, and in the widest gang.
    alone: f32,
    together: f32,
}

fn gangs(
    mut body: Function,
    turns: &Independent,
    module: &Module,
    target: &Target,
    remarks: &mut Vec<Remark>,
) -> Option<Gangs> {
    let shapes =
        |body: &Function, width| Shapes::new(body, module, Gang { axis: Some(Gang::LOOP), width, item_param: 0 });
    // The real loop keeps its totals in registers.
    let totals = turns.carried.iter().filter(|carried| matches!(carried, Carried::Total(_))).count();
    let (single, mut found) = ((Estimate::of(&body, target).cycles(1) - totals as f32).max(1.0), shapes(&body, 8));
    narrow(&mut body, &found);
    tidy(&mut body);
    found = shapes(&body, 8);
    if combine_accesses(&mut body, &found) {
        peel_index_constants(&mut body);
        tidy(&mut body);
        found = shapes(&body, 8);
    }
    let widest = turns.most_turns.map_or(WIDTH_LIMIT, |most| most.min(WIDTH_LIMIT.into()) as u16);
    let filled = Some(filling_width(&body, &found, target).max(2)).filter(|&filled| filled <= widest)?;
    let gang = vectorise(&body, &shapes(&body, filled), target, remarks);
    let estimate = Estimate::of(&gang, target);
    let (mut best, mut cycles) = (1, single);
    for width in [filled, 2 * filled, 4 * filled].into_iter().filter(|&width| width <= widest) {
        let each = estimate.cycles(width / filled) / f32::from(width);
        if each * GAIN < cycles {
            (best, cycles) = (width, each);
        }
    }
    let wider = (best > filled).then(|| (best, vectorise(&body, &shapes(&body, best), target, &mut Vec::new())));
    (best > 1).then(|| Gangs {
        functions: wider.into_iter().chain([(filled, gang)]).collect(),
        alone: single,
        together: cycles,
    })
}

/// A loop of gangs.
struct Lead<'a> {
    survey: &'a Survey<'a>,
    turns: &'a Independent,
    inputs: &'a [Value],
    gang: &'a Function,
    width: u16,
}

impl Lead<'_> {
    /// Puts it between the block `before` and the loop that this jumps to, and gives the block that then does.
    fn build(&self, b: &mut Builder, before: Block) -> Block {
        let Edge { block: original, args: firsts } = b.edges(before)[0].clone();
        let (header, rest) = (b.add_block(), b.add_block());
        b.switch_to(before);
        let mut totals = Values::new();
        for (&first, carried) in firsts.iter().zip(&self.turns.carried) {
            totals.push(if let Carried::Total(op) = *carried { self.start_totals(b, op, first) } else { first });
        }
        let fits = self.fits(b, &firsts);
        b.branch(fits, Edge::new(header, &totals), Edge::new(rest, &firsts));

        b.switch_to(header);
        let (mut now, mut next) = (totals.clone(), totals);
        for (at, carried) in self.turns.carried.iter().enumerate() {
            let ty = b.ty(now[at]);
            let param = b.add_param(header, ty);
            if let Carried::Counter { step } = *carried {
                let distance = b.int(ty.as_int(), step * i64::from(self.width));
                let op = if ty == Type::PTR { Op::PtrAdd } else { Op::Binary(BinaryOp::Add) };
                b.ranges[param] = b.ranges[b.blocks[original].params[at]];
                (now[at], next[at]) = (param, b.emit(op, ty, &[param, distance]));
            }
        }
        let args = [&[b.int(Type::I64, 0)], &now[..], self.inputs].concat();
        inline(b, self.gang, &args, &mut ());
        let (fits, after) = (self.fits(b, &next), b.add_block());
        b.branch(fits, Edge::new(header, &next), after);

        b.switch_to(after);
        for (at, carried) in self.turns.carried.iter().enumerate() {
            if let Carried::Total(op) = *carried {
                next[at] = self.finish_totals(b, op, now[at], firsts[at]);
            }
        }
        let (count, (comparison, limit)) = (self.count(b, &next), self.turns.limit);
        let goes_on = b.compare(comparison, count, limit);
        b.branch(goes_on, Edge::new(rest, &next), self.exit(&next));

        b.switch_to(rest);
        let params: Values = firsts
            .iter()
            .map(|&first| b.ty(first))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|ty| b.add_param(rest, ty))
            .collect();
        b.jump(Edge::new(original, &params));
        rest
    }

    /// What the loop compares with its limit.
    fn count(&self, b: &mut Builder, carried: &[Value]) -> Value {
        let counter = carried[self.turns.counter];
        self.turns.start.map_or(counter, |start| b.add(start, counter))
    }

    /// Whether a whole gang of turns is left.
    fn fits(&self, b: &mut Builder, carried: &[Value]) -> Value {
        let (counter, (comparison, limit)) = (self.count(b, carried), self.turns.limit);
        let (is_below, room) = (b.compare(comparison, counter, limit), b.sub(limit, counter));
        let width = b.int(b.ty(room), self.width.into());
        let has_room = b.compare(Comparison::ULe, width, room);
        b.and(is_below, has_room)
    }

    /// The way out of the original loop, for when no turn is left to it.
    fn exit(&self, carried: &[Value]) -> Edge {
        let Survey { function, loops, .. } = self.survey;
        let last = |arg: &Value| loops.carried(function, self.turns.this).position(|[.., next]| next == *arg);
        let args = self.turns.exit.args.iter().filter_map(last).map(|at| carried[at]).collect();
        Edge { block: self.turns.exit.block, args }
    }

    /// The address of a total for each lane, which as yet adds nothing to `first`.
    fn start_totals(&self, b: &mut Builder, op: BinaryOp, first: Value) -> Value {
        let ty = b.ty(first).with_lanes(self.width);
        let nothing =
            if matches!(op, BinaryOp::Add | BinaryOp::Xor) { b.int(ty, 0) } else { b.splat(first, self.width) };
        let totals = b.temporary(ty.bytes(), 16);
        b.store(totals, nothing, TOTALS);
        totals
    }

    fn finish_totals(&self, b: &mut Builder, op: BinaryOp, totals: Value, first: Value) -> Value {
        let mut left = b.load(b.ty(first).with_lanes(self.width), totals, TOTALS);
        while let half @ 1.. = b.ty(left).lanes / 2 {
            let [low, high] = [0, half].map(|start| b.shuffle(&[left], &(start..start + half).collect::<Vec<_>>()));
            left = b.binary(op, low, high);
        }
        b.binary(op, first, left)
    }
}
