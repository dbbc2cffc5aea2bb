//! Writes the gang's function: its flow, masks and arithmetic.
//!
//! Masks and block parameters live in cells while the flow is being rebuilt. A block that takes what was sent to it
//! also empties its cells, so that they are fresh if a loop brings the gang back.

use cranelift_entity::SecondaryMap;

use super::Remark;
use super::divergence::Lanes;
use super::shapes::{Shape, Shapes};
use crate::legalise::Target;
use crate::passes::{Cell, checked, promote, tidy};
use crate::{
    BinaryOp, Block, Builder, CastOp, Comparison, Edge, Function, Op, Scalar, Terminator, Type, Value, Values,
};

/// The most pure instructions that run with an empty mask rather than be branched around.
const UNGUARDED_LIMIT: usize = 6;

/// The function that runs a gang. Its parameters and ids are those of the first work-item. `source` returns nothing.
pub fn vectorise(source: &Function, shapes: &Shapes, target: &Target, remarks: &mut Vec<Remark>) -> Function {
    let mut b = Builder::numbered(source.successor(&source.param_types(), Type::VOID));
    b.slots = source.slots.clone();
    let (firsts, vectors, cells, mask_cells, masks, starts) = Default::default();
    let (width, uses) = (shapes.gang.width, source.use_counts());
    let mut vectoriser = Vectoriser {
        b,
        source,
        shapes,
        target,
        width,
        remarks,
        uses,
        firsts,
        vectors,
        cells,
        mask_cells,
        masks,
        starts,
        mask: None,
    };
    vectoriser.run();
    let mut gang = vectoriser.b.finish();
    promote(&mut gang);
    checked(&gang, "vectorise");
    tidy(&mut gang);
    gang
}

pub(super) struct Vectoriser<'a> {
    pub b: Builder,
    pub source: &'a Function,
    pub shapes: &'a Shapes,
    pub target: &'a Target,
    pub width: u16,
    pub uses: SecondaryMap<Value, u32>,
    /// The lanes that run the current block, unless all do. At least one does wherever memory is touched.
    pub mask: Option<Value>,
    remarks: &'a mut Vec<Remark>,
    firsts: SecondaryMap<Value, Option<Value>>,
    vectors: SecondaryMap<Value, Option<Value>>,
    cells: SecondaryMap<Value, Option<Cell>>,
    mask_cells: SecondaryMap<Block, Option<Cell>>,
    /// Each block's mask, and whether it is known to have a lane.
    masks: SecondaryMap<Block, (Option<Value>, bool)>,
    starts: SecondaryMap<Block, Option<Block>>,
}

impl Vectoriser<'_> {
    pub fn remark(&mut self, text: &str) {
        self.remarks.push(Remark { loc: self.b.loc, text: text.into() });
    }

    /// The type that holds `ty` for the whole gang.
    pub fn wide(&self, ty: Type) -> Type {
        ty.with_lanes(ty.lanes * self.width)
    }

    /// The first work-item's value of something that is computed from linear values alone.
    pub fn first(&mut self, value: Value) -> Value {
        self.firsts[value].unwrap_or_else(|| {
            let inst = &self.source.values[value];
            // Only a gang that is a sub-group still asks this. Whatever follows from it alone folds to constants.
            if inst.op == Op::Query(crate::Query::SubGroup, crate::sub_group::LANE) {
                return self.b.int(Type::I64, 0);
            }
            let args: Values = inst.args.iter().map(|&arg| self.first(arg)).collect();
            self.b.emit(inst.op, inst.ty, &args)
        })
    }

    /// Every work-item's value.
    pub fn vector(&mut self, value: Value) -> Value {
        let (ty, stride) = match self.shapes.of(value) {
            Shape::Varying => return self.vectors[value].expect("a definition dominates its uses"),
            Shape::Linear { guess: 1.., .. } => return self.widen(value),
            Shape::Linear { stride, .. } => (self.source.ty(value), stride),
        };
        let first = self.first(value);
        if ty.is_vector() {
            return self
                .b
                .shuffle(&[first], &(0..ty.lanes).cycle().take(self.wide(ty).lanes.into()).collect::<Vec<_>>());
        }
        let firsts = self.b.splat(first, self.width);
        if stride == 0 {
            return firsts;
        }
        let steps =
            self.b.lane_bits(ty.as_int().scalar, (0..self.width).map(|lane| stride.wrapping_mul(lane.into()) as u64));
        let vector = if ty.scalar == Scalar::Ptr { self.b.ptr_add(firsts, steps) } else { self.b.add(firsts, steps) };
        if ty.is_int() && self.b.ranges[vector].is_none() {
            self.b.ranges[vector] = Some(self.source.range(value));
        }
        vector
    }

    /// Repeats each work-item's one lane `times` times.
    pub fn repeat(&mut self, vector: Value, times: u16) -> Value {
        self.b.shuffle(&[vector], &(0..self.width * times).map(|lane| lane / times).collect::<Vec<_>>())
    }

    /// Gives each work-item the given lanes of its own `operands`, laid end to end.
    fn shuffle_each(&mut self, operands: &[Value], lanes: &[u16]) -> Value {
        let vectors: Values = operands.iter().map(|&operand| self.vector(operand)).collect();
        let (source, starts) = (self.source, crate::fold::lane_starts(self.source, operands));
        let wide_lane = |item: u16, lane: u16| {
            let (operand, within) = crate::fold::pick(operands, &starts, lane);
            (lane - within) * self.width + item * source.ty(operand).lanes + within
        };
        let pattern: Vec<u16> = (0..self.width)
            .flat_map(|item| lanes.iter().map(move |&lane| (item, lane)))
            .map(|(item, lane)| wide_lane(item, lane))
            .collect();
        self.b.shuffle(&vectors, &pattern)
    }

    /// A pure instruction for the whole gang.
    fn widen(&mut self, value: Value) -> Value {
        let source = self.source;
        let (op, ty, args) = (source.op(value), source.ty(value), source.args(value));
        match (op, args) {
            (Op::Splat, _) => self.shuffle_each(args, &vec![0; ty.lanes.into()]),
            (Op::Build, _) => self.shuffle_each(args, &(0..ty.lanes).collect::<Vec<_>>()),
            (Op::Extract(lane), _) => self.shuffle_each(args, &[lane]),
            (Op::Insert(at), _) => self.shuffle_each(
                args,
                &(0..ty.lanes).map(|lane| if lane == at { ty.lanes } else { lane }).collect::<Vec<_>>(),
            ),
            (Op::Shuffle(pattern), _) => self.shuffle_each(args, &source.patterns[pattern]),
            (Op::MaskBits, &[mask]) => {
                let mut bits = self.b.int(Type::new(Scalar::I64, self.width), 0);
                for lane in 0..source.ty(mask).lanes {
                    let bit = self.shuffle_each(args, &[lane]);
                    let bit = self.b.resize_int(bit, Scalar::I64, false);
                    let bit = self.b.binary_imm(BinaryOp::Shl, bit, lane.into());
                    bits = self.b.or(bits, bit);
                }
                bits
            }
            (Op::Select, &[condition, x, y]) if !source.ty(condition).is_vector() => {
                let condition = match self.shapes.is_uniform(condition) {
                    true => self.first(condition),
                    false => self.shuffle_each(&[condition], &vec![0; ty.lanes.into()]),
                };
                let [x, y] = [x, y].map(|choice| self.vector(choice));
                self.b.select(condition, x, y)
            }
            _ => {
                debug_assert!(op.is_lanewise() || op == Op::Cast(CastOp::Bitcast));
                let args: Values = args.iter().map(|&arg| self.vector(arg)).collect();
                self.b.emit(op, self.wide(ty), &args)
            }
        }
    }

    fn all_lanes(&mut self, condition: Value) -> Value {
        if self.shapes.of(condition) != Shape::Varying {
            let (agree, first) = (self.guard(condition), self.first(condition));
            return self.b.and(agree, first);
        }
        if let Some((x, y)) = self
            .source
            .as_binary(BinaryOp::And, condition)
            .filter(|&(x, y)| [x, y].iter().any(|&part| self.shapes.of(part) != Shape::Varying))
        {
            let (x, y) = (self.all_lanes(x), self.all_lanes(y));
            return self.b.and(x, y);
        }
        let holds = self.vector(condition);
        let fails = self.b.not(holds);
        let fails = self.b.and(fails, self.mask.unwrap_or(fails));
        let bits = self.b.emit(Op::MaskBits, Type::I64, &[fails]);
        self.b.compare_imm(Comparison::Eq, bits, 0)
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.source.values[value];
        self.b.loc = inst.loc;
        if let Op::SubGroup(op) = inst.op {
            let result = self.across_lanes(value, op);
            *if self.shapes.is_uniform(value) { &mut self.firsts[value] } else { &mut self.vectors[value] } = result;
            return;
        }
        if self.shapes.of(value) != Shape::Varying {
            self.firsts[value] = Some(match inst.op {
                Op::AllLanes => self.all_lanes(inst.args[0]),
                Op::Agreed => self.first(inst.args[0]),
                op => {
                    let args: Values = inst.args.iter().map(|&arg| self.first(arg)).collect();
                    let op = self.b.import(self.source, op);
                    self.b.emit(op, inst.ty, &args)
                }
            });
            return;
        }
        self.vectors[value] = match inst.op {
            op if op.is_pure() => Some(self.widen(value)),
            Op::Load(access) if !access.volatile => Some(self.load(value, access)),
            Op::Store(access) if !access.volatile => self.store(value, access),
            _ => self.serialise(value),
        };
    }

    fn run(&mut self) {
        let (source, shapes) = (self.source, self.shapes);
        for (&param, &copy) in source.params().iter().zip(self.b.params()) {
            self.firsts[param] = Some(copy);
        }
        for &block in &shapes.loops.order[1..] {
            self.starts[block] = Some(self.b.add_block());
            if shapes.divergence.visits[block].lanes == Lanes::Sent {
                let cell = Cell::new(&mut self.b, Type::new(Scalar::Bool, self.width));
                self.mask_cells[block] = Some(cell);
                self.take(cell, Op::Const(0));
            }
            for &param in &source.blocks[block].params {
                let ty =
                    if shapes.of(param) == Shape::Varying { self.wide(source.ty(param)) } else { source.ty(param) };
                self.cells[param] = Some(Cell::new(&mut self.b, ty));
            }
        }
        for &block in &shapes.loops.order {
            if let Some(start) = self.starts[block] {
                self.b.switch_to(start);
                self.enter(block);
            }
            source.blocks[block].insts.iter().for_each(|&value| self.inst(value));
            self.leave(block);
        }
    }

    /// Reads a cell, and leaves `empty` in it.
    fn take(&mut self, cell: Cell, empty: Op) -> Value {
        let (value, empty) = (cell.get(&mut self.b), self.b.floating(empty, cell.ty, &[]));
        cell.set(&mut self.b, empty);
        value
    }

    fn enter(&mut self, block: Block) {
        let (source, shapes) = (self.source, self.shapes);
        let (data, visit) = (&source.blocks[block], &shapes.divergence.visits[block]);
        for &param in &data.params {
            let value = self.cells[param].map(|cell| self.take(cell, Op::Undef));
            *if shapes.of(param) == Shape::Varying { &mut self.vectors[param] } else { &mut self.firsts[param] } =
                value;
        }
        let (mask, mut has_lane) = match visit.lanes {
            Lanes::All => (None, true),
            Lanes::SameAs(peer) => self.masks[peer],
            Lanes::Sent => (self.mask_cells[block].map(|cell| self.take(cell, Op::Const(0))), false),
        };
        has_lane |= shapes.loops.headed_by(block).is_some();
        let is_harmless = data.insts.len() <= UNGUARDED_LIMIT
            && data.insts.iter().all(|&value| source.op(value).is_pure())
            && !matches!(data.terminator, Terminator::Branch(..))
            && data.terminator.edges().iter().all(|edge| shapes.loops.headed_by(edge.block).is_none());
        if let (Some(mask), false, false) = (mask, has_lane, is_harmless) {
            let bits = self.b.emit(Op::MaskBits, Type::I64, &[mask]);
            let any = self.b.compare_imm(Comparison::Ne, bits, 0);
            let [some, none] = self.b.fork(any);
            self.b.switch_to(none);
            self.go_to(visit.skip);
            self.b.switch_to(some);
            // Built-ins call the host only for rare arguments.
            self.b.blocks[some].cold |= data.insts.iter().any(|&value| matches!(source.op(value), Op::CallHost(_)));
            has_lane = true;
        }
        (self.mask, self.masks[block]) = (mask, (mask, has_lane));
    }

    fn go_to(&mut self, block: Option<Block>) {
        match block.and_then(|block| self.starts[block]) {
            Some(start) => self.b.jump(start),
            None => self.b.ret(None),
        }
    }

    fn leave(&mut self, block: Block) {
        let (data, visit) = (&self.source.blocks[block], &self.shapes.divergence.visits[block]);
        self.b.loc = data.terminator_loc;
        let here = self.mask.unwrap_or_else(|| self.b.bits(Type::new(Scalar::Bool, self.width), 1));
        match &data.terminator {
            Terminator::Return(_) => {}
            Terminator::Jump(edge) => self.send(edge, here, here, visit.joins[0]),
            Terminator::Branch(condition, edges) if visit.diverges => {
                self.remark("this branch differs between work-items, so both ways run under masks");
                let taken = self.vector(*condition);
                for (side, lanes) in [taken, self.b.not(taken)].into_iter().enumerate() {
                    let lanes = self.b.and(here, lanes);
                    self.send(&edges[side], lanes, here, visit.joins[side]);
                }
            }
            Terminator::Branch(condition, edges) => {
                let condition = self.first(*condition);
                for (side, arm) in self.b.fork(condition).into_iter().enumerate() {
                    self.b.switch_to(arm);
                    self.send(&edges[side], here, here, visit.joins[side]);
                    self.go_to(visit.next[side]);
                }
                return;
            }
        }
        self.go_to(visit.next[0]);
    }

    /// Sends `lanes` along an edge. If it `joins`, other lanes may be at its end already. All that are `here` leave their
    /// arguments there, so that those need not wait for the branch: one that comes later replaces them.
    fn send(&mut self, edge: &Edge, lanes: Value, here: Value, joins: bool) {
        if let Some(cell) = self.mask_cells[edge.block] {
            let waiting = if joins { cell.get(&mut self.b) } else { lanes };
            let all = self.b.or(waiting, lanes);
            cell.set(&mut self.b, all);
        }
        for (&param, &arg) in self.source.blocks[edge.block].params.iter().zip(&edge.args) {
            let Some(cell) = self.cells[param] else { continue };
            let mut value = if self.shapes.of(param) == Shape::Varying { self.vector(arg) } else { self.first(arg) };
            if joins {
                let (lanes, others) = (self.repeat(here, self.source.ty(arg).lanes), cell.get(&mut self.b));
                value = self.b.select(lanes, value, others);
            }
            cell.set(&mut self.b, value);
        }
    }
}
