//! Appends instructions to a function, folding them as they are made.

use std::cmp::Ordering;

use crate::fold::{self, float_bits};
use crate::numbering::Numbering;
use crate::range;
use crate::{
    Access, AtomicOp, BinaryOp, Block, CastOp, Comparison, Edge, Function, Global, Inst, Loc, Op, Query, Scalar, Slot,
    Space, Terminator, Type, UnaryOp, Value, Values,
};

/// A function being written, and the block being appended to. It dereferences to the function.
///
/// Any method may return an existing value or a constant instead of a new instruction. Ending a block does not leave
/// it: call [`Builder::switch_to`] next.
pub struct Builder {
    function: Function,
    block: Block,
    /// The location given to new instructions.
    pub loc: Loc,
    numbering: Option<Numbering>,
}

impl std::ops::Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl std::ops::DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.function
    }
}

macro_rules! binary_shorthands {
    ($($method:ident => $op:ident,)*) => {
        $(pub fn $method(&mut self, left: Value, right: Value) -> Value {
            self.binary(BinaryOp::$op, left, right)
        })*
    };
}

impl Builder {
    /// Starts at the end of the entry block.
    pub fn new(function: Function) -> Self {
        Self { function, block: Function::ENTRY, loc: Loc::NONE, numbering: None }
    }

    /// A builder for an empty function that also reuses equal instructions. The flow must be reducible, and every
    /// forward edge to a block must be made before the block is started.
    pub fn numbered(function: Function) -> Self {
        Self { numbering: Some(Numbering::default()), ..Self::new(function) }
    }

    pub(crate) fn simplifies(&self) -> bool {
        !self.facts.legalised
    }

    /// `condition`, or its value if the way to this block has decided it.
    pub(crate) fn decided(&mut self, condition: Value) -> Value {
        let known = self.numbering.as_ref().and_then(|numbering| numbering.decided(condition));
        known.map_or(condition, |truth| self.boolean(truth))
    }

    /// Ends the block with a branch to two new blocks.
    pub fn fork(&mut self, condition: Value) -> [Block; 2] {
        let arms = [self.add_block(), self.add_block()];
        let cold = self.blocks[self.block].cold;
        for arm in arms {
            self.blocks[arm].cold = cold;
        }
        self.terminate(Terminator::Branch(condition, arms.map(Edge::from)));
        if let Some(numbering) = &mut self.numbering {
            numbering.decide(condition, arms);
        }
        arms
    }

    /// Puts an existing instruction at the end of the block.
    pub(crate) fn keep(&mut self, value: Value) {
        self.function.blocks[self.block].insts.push(value);
    }

    /// `op` of another function, as this one numbers it.
    pub(crate) fn import(&mut self, source: &Function, op: Op) -> Op {
        match op {
            Op::Shuffle(pattern) => Op::Shuffle(self.pattern(&source.patterns[pattern])),
            _ => op,
        }
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn block(&self) -> Block {
        self.block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
        if let Some(numbering) = &mut self.numbering {
            numbering.enter(block);
        }
    }

    /// Any operation. The other methods are shorthands for this one.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if self.would_float(op, args) && op != Op::Build {
            return self.floating(op, ty, args);
        }
        fold::fold(self, op, ty, args).unwrap_or_else(|| self.append(op, ty, args))
    }

    /// Makes exactly this instruction.
    pub(crate) fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if self.would_float(op, args) {
            return self.floating(op, ty, args);
        }
        let value = self.function.values.next_key();
        if let Some(known) = self.numbering.as_mut().and_then(|numbering| numbering.number(op, ty, args, value)) {
            return known;
        }
        self.function.ranges[value] = range::of_inst(&self.function, op, ty, args);
        self.function.values.push(Inst { op, ty, args: args.into(), loc: self.loc });
        self.keep(value);
        value
    }

    /// The low bits of `bits` in every lane.
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.scalar.ones()), ty, &[])
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.bits(ty, value as u64)
    }

    /// `value`, rounded to the type, in every lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.bits(ty, float_bits(ty.scalar, value))
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.bits(Type::BOOL, value.into())
    }

    /// A constant with the given bits in each lane.
    pub fn lane_bits(&mut self, scalar: Scalar, lanes: impl IntoIterator<Item = u64>) -> Value {
        let lanes: Values = lanes.into_iter().map(|bits| self.bits(scalar.into(), bits)).collect();
        self.build(&lanes)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty, &[])
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.floating(Op::SlotAddress(slot), Type::PTR, &[])
    }

    /// The address of a new slot.
    pub fn temporary(&mut self, bytes: u32, align: u32) -> Value {
        let slot = self.add_slot(bytes, align);
        self.slot_address(slot)
    }

    pub fn global_address(&mut self, global: Global) -> Value {
        self.floating(Op::GlobalAddress(global), Type::PTR, &[])
    }

    pub fn query(&mut self, query: Query, dimension: u8) -> Value {
        self.floating(Op::Query(query, dimension), Type::I64, &[])
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(operand), &[operand])
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(left), &[left, right])
    }

    binary_shorthands! {
        add => Add,
        sub => Sub,
        mul => Mul,
        and => And,
        or => Or,
        xor => Xor,
    }

    /// An integer operation with a constant on the right.
    pub fn binary_imm(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    /// Flips every bit of an integer or `Bool`.
    pub fn not(&mut self, operand: Value) -> Value {
        self.binary_imm(BinaryOp::Xor, operand, -1)
    }

    /// Negates an integer.
    pub fn neg(&mut self, operand: Value) -> Value {
        let zero = self.int(self.ty(operand), 0);
        self.sub(zero, operand)
    }

    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.emit(Op::Fma, self.ty(a), &[a, b, c])
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(comparison), self.ty(left).with_scalar(Scalar::Bool), &[left, right])
    }

    /// An integer comparison with a constant on the right.
    pub fn compare_imm(&mut self, comparison: Comparison, left: Value, right: i64) -> Value {
        let right = self.int(self.ty(left), right);
        self.compare(comparison, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// A cast to the operand's own type is the operand.
    pub fn cast(&mut self, op: CastOp, to: Type, operand: Value) -> Value {
        if self.ty(operand) == to { operand } else { self.emit(Op::Cast(op), to, &[operand]) }
    }

    pub fn bitcast(&mut self, to: Type, operand: Value) -> Value {
        self.cast(CastOp::Bitcast, to, operand)
    }

    /// Truncates or extends each lane of an integer or `Bool`. `signed` describes the operand.
    pub fn resize_int(&mut self, operand: Value, to: Scalar, signed: bool) -> Value {
        let from = self.ty(operand);
        let op = match to.bits().cmp(&from.scalar.bits()) {
            Ordering::Equal => return operand,
            Ordering::Less => CastOp::Trunc,
            Ordering::Greater if signed => CastOp::SExt,
            Ordering::Greater => CastOp::ZExt,
        };
        self.cast(op, from.with_scalar(to), operand)
    }

    /// Converts each lane of any float to any integer, toward zero. `signed` describes the result.
    pub fn float_to_int(&mut self, mut operand: Value, to: Scalar, signed: bool) -> Value {
        let mut from = self.ty(operand);
        if from.scalar == Scalar::F16 {
            from = from.with_scalar(Scalar::F32);
            operand = self.cast(CastOp::FResize, from, operand);
        }
        let wide = from.with_scalar(if to == Scalar::I64 { to } else { Scalar::I32 });
        let direct = self.cast(CastOp::FToS, wide, operand);
        if signed || to.bits() < 32 {
            return self.resize_int(direct, to, true);
        }
        let half_range = self.float(from, to.sign_bit() as f64);
        let is_high = self.compare(Comparison::FLe, half_range, operand);
        let reduced = self.binary(BinaryOp::FSub, operand, half_range);
        let low_bits = self.cast(CastOp::FToS, wide, reduced);
        let high = self.binary_imm(BinaryOp::Xor, low_bits, to.sign_bit() as i64);
        self.select(is_high, high, direct)
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.emit(Op::PtrAdd, self.ty(pointer), &[pointer, bytes])
    }

    pub fn ptr_add_imm(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.int(self.ty(pointer).as_int(), bytes);
        self.ptr_add(pointer, bytes)
    }

    /// One lane gives the scalar itself.
    pub fn splat(&mut self, scalar: Value, lanes: u16) -> Value {
        if lanes == 1 { scalar } else { self.emit(Op::Splat, self.ty(scalar).with_lanes(lanes), &[scalar]) }
    }

    /// One lane gives the scalar itself.
    pub fn build(&mut self, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => self.emit(Op::Build, self.ty(lanes[0]).with_lanes(lanes.len() as u16), lanes),
        }
    }

    /// Lane 0 of a scalar is the scalar.
    pub fn extract(&mut self, vector: Value, lane: u16) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() { self.emit(Op::Extract(lane), ty.lane(), &[vector]) } else { vector }
    }

    pub fn insert(&mut self, vector: Value, lane: u16, scalar: Value) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() { self.emit(Op::Insert(lane), ty, &[vector, scalar]) } else { scalar }
    }

    /// Picks `lanes` from `sources` laid end to end. Sources and the result may be scalars.
    pub fn shuffle(&mut self, sources: &[Value], lanes: &[u16]) -> Value {
        let starts = fold::lane_starts(self, sources);
        let picks: Vec<_> = lanes.iter().map(|&lane| fold::pick(sources, &starts, lane)).collect();
        fold::gather_lanes(self, &picks)
    }

    /// The lanes of all of `parts`, in order. Parts may be scalars.
    pub fn concat(&mut self, parts: &[Value]) -> Value {
        let lanes: Vec<u16> = (0..parts.iter().map(|&part| self.ty(part).lanes).sum()).collect();
        self.shuffle(parts, &lanes)
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.emit(Op::Load(access), ty, &[address])
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        self.emit(Op::Store(access), Type::VOID, &[address, value]);
    }

    /// `ty` is the type in memory, and `args` start with the address.
    pub fn atomic(&mut self, op: AtomicOp, space: Space, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Atomic(op, space), if op == AtomicOp::Store { Type::VOID } else { ty }, args)
    }

    /// Applies `each` to the lanes of `operands`, one lane at a time. Scalar operands serve every lane.
    pub fn per_lane(&mut self, operands: &[Value], mut each: impl FnMut(&mut Self, &[Value]) -> Value) -> Value {
        let lanes = operands.iter().map(|&operand| self.ty(operand).lanes).max().unwrap_or(1);
        let results: Values = (0..lanes)
            .map(|lane| {
                let scalars: Values = operands.iter().map(|&operand| self.extract(operand, lane)).collect();
                each(self, &scalars)
            })
            .collect();
        self.build(&results)
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        if let Some(numbering) = &mut self.numbering {
            terminator.edges().iter().for_each(|edge| numbering.add_edge_to(edge.block));
        }
        let block = &mut self.function.blocks[self.block];
        block.terminator = terminator;
        block.terminator_loc = self.loc;
    }

    pub fn jump(&mut self, to: impl Into<Edge>) {
        self.terminate(Terminator::Jump(to.into()));
    }

    pub fn branch(&mut self, condition: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        let (if_true, if_false) = (if_true.into(), if_false.into());
        match (self.op(condition), self.args(condition)) {
            (Op::Const(1), _) => self.jump(if_true),
            (Op::Const(_) | Op::Undef, _) => self.jump(if_false),
            _ if if_true == if_false => self.jump(if_true),
            (Op::Binary(BinaryOp::Xor), &[inverse, one]) if self.constant(one) == Some(1) => {
                self.branch(inverse, if_false, if_true);
            }
            _ => self.terminate(Terminator::Branch(condition, [if_true, if_false])),
        }
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.terminate(Terminator::Return(value));
    }

    /// Ends the block with a search for the case whose bits equal the integer `value`. No two cases are equal.
    pub fn switch(&mut self, value: Value, cases: &[(u64, Block)], default: Block) {
        let ones = self.ty(value).scalar.ones();
        let mut cases: Vec<_> = cases.iter().map(|&(bits, block)| (bits & ones, block)).collect();
        cases.sort_unstable();
        self.search(value, &cases, default);
    }

    fn search(&mut self, value: Value, sorted: &[(u64, Block)], default: Block) {
        if sorted.len() > 3 {
            let (low, high) = sorted.split_at(sorted.len() / 2);
            let blocks = [self.add_block(), self.add_block()];
            let is_low = self.compare_imm(Comparison::ULt, value, high[0].0 as i64);
            self.branch(is_low, blocks[0], blocks[1]);
            for (block, half) in blocks.into_iter().zip([low, high]) {
                self.switch_to(block);
                self.search(value, half, default);
            }
            return;
        }
        for &(bits, block) in sorted {
            let next = self.add_block();
            let matches = self.compare_imm(Comparison::Eq, value, bits as i64);
            self.branch(matches, block, next);
            self.switch_to(next);
        }
        self.jump(default);
    }
}
