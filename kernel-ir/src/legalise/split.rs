//! Cuts every vector into registers, and gives every mask a width.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::registers::{self, Narrowing, Registers, register_type};
use super::shuffles::Source;
use super::{Target, memory};
use crate::analysis::Flow;
use crate::fold::{lane_starts, pick};
use crate::{
    Access, BinaryOp, Builder, CastOp, Comparison, Edge, Function, Op, Range, Scalar, Space, Terminator, Type, Value,
    Values,
};

pub(super) fn split(source: &Function, target: &Target) -> Function {
    let mut splitter = Splitter {
        b: Builder::new(source.successor(&[], Type::VOID)),
        source,
        target,
        mask_lane: commonest_mask_lane(source),
        unwritten_since: Value::new(0),
        widest_use: widest_uses(source),
        scalars: SecondaryMap::with_capacity(source.values.len()),
        vectors: SecondaryMap::new(),
    };
    splitter.run();
    splitter.b.finish()
}

/// The width for masks that no comparison gives one.
fn commonest_mask_lane(function: &Function) -> Scalar {
    let mut votes = [0usize; 4];
    for value in function.insts().filter(|&value| function.ty(value).is_vector()) {
        if let Op::Compare(_) = function.op(value) {
            votes[function.ty(function.args(value)[0]).scalar.bytes().ilog2() as usize] += 1;
        }
    }
    [0, 1, 3, 2].into_iter().max_by_key(|&log2| votes[log2]).map_or(Scalar::I32, |log2| Scalar::int(8 << log2))
}

/// For each vector, the lane that every use converts it to, or `Void` if they differ. Loading it in pieces to suit
/// saves the shuffles.
fn widest_uses(function: &Function) -> SecondaryMap<Value, Option<Scalar>> {
    let mut uses: SecondaryMap<Value, Option<Scalar>> = SecondaryMap::new();
    for value in function.insts() {
        let converts = matches!(function.op(value), Op::Cast(op) if op != CastOp::Bitcast);
        let lane = if converts { function.ty(value).scalar } else { Scalar::Void };
        for &arg in function.args(value).iter().filter(|&&arg| function.ty(arg).is_vector()) {
            uses[arg] = Some(if uses[arg].is_none_or(|known| known == lane) { lane } else { Scalar::Void });
        }
    }
    uses
}

struct Splitter<'a> {
    b: Builder,
    source: &'a Function,
    target: &'a Target,
    mask_lane: Scalar,
    /// The first value made since the last effect or the start of the block.
    unwritten_since: Value,
    widest_use: SecondaryMap<Value, Option<Scalar>>,
    scalars: SecondaryMap<Value, Option<Value>>,
    vectors: SecondaryMap<Value, Option<Registers>>,
}

impl Splitter<'_> {
    /// The type that stands for `ty`.
    fn physical(&self, ty: Type) -> Type {
        match ty.scalar {
            Scalar::F16 => ty.as_int(),
            Scalar::Ptr if ty.is_vector() => ty.as_int(),
            Scalar::Bool if ty.is_vector() => ty.with_scalar(self.mask_lane),
            _ => ty,
        }
    }

    /// The types of the values that carry `ty` along an edge or into a call.
    fn carriers(&self, ty: Type) -> Vec<Type> {
        let ty = self.physical(ty);
        if !ty.is_vector() {
            return vec![ty];
        }
        let per = self.target.lanes_per_register(ty);
        vec![register_type(ty.scalar, per); ty.lanes.div_ceil(per).into()]
    }

    fn carry(&mut self, values: &[Value]) -> Values {
        let mut carried = Values::new();
        for &value in values {
            match self.source.ty(value) {
                ty if ty.is_vector() => carried.extend(self.plain(value, self.physical(ty).scalar).values),
                _ => carried.push(self.scalar(value)),
            }
        }
        carried
    }

    fn receive(&mut self, value: Value, carriers: Values) {
        let ty = self.physical(self.source.ty(value));
        if ty.is_vector() {
            self.vectors[value] = Some(Registers::new(carriers, ty, self.target.lanes_per_register(ty)));
        } else {
            self.scalars[value] = Some(carriers[0]);
        }
    }

    fn run(&mut self) {
        let source = self.source;
        self.b.slots = source.slots.clone();
        for _ in 1..source.blocks.len() {
            self.b.add_block();
        }
        let mut result_address = None;
        for block in Flow::new(source).order {
            let data = &source.blocks[block];
            self.b.switch_to(block);
            self.b.blocks[block].cold = data.cold;
            for &param in &data.params {
                let carriers =
                    self.carriers(source.ty(param)).into_iter().map(|ty| self.b.add_param(block, ty)).collect();
                self.receive(param, carriers);
            }
            if block == Function::ENTRY {
                match self.carriers(source.result)[..] {
                    [only] => self.b.result = only,
                    _ => result_address = Some(self.b.add_param(block, Type::PTR)),
                }
            }
            self.unwritten_since = self.b.values.next_key();
            for &value in &data.insts {
                self.b.loc = source.values[value].loc;
                self.inst(value);
                if source.op(value).has_effect() {
                    self.unwritten_since = self.b.values.next_key();
                }
            }
            self.b.loc = data.terminator_loc;
            let mut edge = |edge: &Edge| Edge { block: edge.block, args: self.carry(&edge.args) };
            let terminator = match (&data.terminator, result_address) {
                (Terminator::Jump(to), _) => Terminator::Jump(edge(to)),
                (Terminator::Branch(condition, [x, y]), _) => {
                    let edges = [edge(x), edge(y)];
                    Terminator::Branch(self.scalar(*condition), edges)
                }
                (&Terminator::Return(Some(value)), Some(address)) => {
                    let vector = self.plain(value, self.physical(self.source.ty(value)).scalar);
                    memory::store(&mut self.b, &vector, address, Access::to(Space::Private));
                    Terminator::Return(None)
                }
                (Terminator::Return(value), _) => Terminator::Return(self.carry(value.as_slice()).first().copied()),
            };
            self.b.terminate(terminator);
        }
    }

    /// A mask's bits are made where they are used, which is mostly off the usual path.
    fn scalar(&mut self, value: Value) -> Value {
        if let (Op::MaskBits, &[mask]) = (self.source.op(value), self.source.args(value)) {
            let mask = self.vector(mask);
            return self.mask_bits(mask);
        }
        let (op, ty) = (self.source.op(value), self.physical(self.source.ty(value)));
        self.scalars[value].unwrap_or_else(|| self.b.floating(op, ty, &[]))
    }

    /// A vector as it was made, or a constant with lanes of type `lane`.
    fn as_made(&mut self, value: Value, lane: Scalar) -> Registers {
        if let Some(vector) = &self.vectors[value] {
            return vector.clone();
        }
        let (source, ty) = (self.source, self.source.ty(value).with_scalar(lane));
        let per = self.target.lanes_per_register(ty);
        let register = register_type(lane, per);
        let bits = |at: u16| source.constant_lane(value, at.min(ty.lanes - 1).into());
        let widen = |bits: u64| source.ty(value).scalar.signed(bits) as u64;
        let constant = |first: u16| match source.op(value) {
            Op::Undef => self.b.undef(register),
            _ => self.b.lane_bits(lane, (first..first + register.lanes).filter_map(bits).map(widen)),
        };
        Registers::new((0..ty.lanes).step_by(per.into()).map(constant).collect(), ty, per)
    }

    /// A vector in full registers. A mask keeps its width, and may be inverted.
    fn vector(&mut self, value: Value) -> Registers {
        let made = self.as_made(value, self.physical(self.source.ty(value)).scalar);
        registers::normalise(&mut self.b, self.target, made)
    }

    fn mask(&mut self, value: Value, lane: Scalar) -> Registers {
        let made = self.as_made(value, lane);
        registers::resize_mask(&mut self.b, self.target, made, lane)
    }

    /// A vector, or a mask that is not inverted, in full registers with lanes of type `lane`.
    fn plain(&mut self, value: Value, lane: Scalar) -> Registers {
        let vector = if self.source.ty(value).is_bool() { self.mask(value, lane) } else { self.vector(value) };
        registers::uninvert(&mut self.b, vector)
    }

    /// The lane type in which an instruction on `operands` gives a result of type `ty`.
    fn working_lane(&self, ty: Type, operands: &[Value]) -> Scalar {
        let masks = operands.iter().filter(|_| ty.is_bool()).filter_map(|&operand| self.vectors[operand].as_ref());
        masks.map(|mask| mask.ty.scalar).min().unwrap_or(self.physical(ty).scalar)
    }

    fn inst(&mut self, value: Value) {
        let source = self.source;
        let (op, ty, args) = (source.op(value), source.ty(value), source.args(value));
        if let Op::Call(_) = op {
            return self.call(value);
        }
        if ty.is_vector() {
            self.vectors[value] = Some(self.vector_inst(value));
        } else if args.iter().any(|&arg| source.ty(arg).is_vector()) {
            self.scalars[value] = self.vector_user(op, self.physical(ty), args);
        } else if let Some(answer) = self.all_or_none(op, args) {
            self.scalars[value] = Some(answer);
        } else {
            // Machines extend most 32-bit results with zeros for nothing.
            let is_natural = |x: Value| source.ty(x) == Type::I32 && source.range(x).is_non_negative();
            let op = if op == Op::Cast(CastOp::SExt) && is_natural(args[0]) { Op::Cast(CastOp::ZExt) } else { op };
            let args: Values = args.iter().map(|&arg| self.scalar(arg)).collect();
            let ty = self.physical(ty);
            self.scalars[value] = Some(self.b.emit(op, ty, &args));
        }
    }

    fn call(&mut self, value: Value) {
        let (op, ty) = (self.source.op(value), self.source.ty(value));
        let mut args = self.carry(self.source.args(value));
        if let [only] = self.carriers(ty)[..] {
            let result = self.b.emit(op, only, &args);
            return self.receive(value, [result][..].into());
        }
        let ty = self.physical(ty);
        let address = self.b.temporary(ty.bytes(), 16);
        args.push(address);
        self.b.emit(op, Type::VOID, &args);
        let per = self.target.lanes_per_register(ty);
        self.vectors[value] = Some(memory::load(&mut self.b, ty, per, address, Access::to(Space::Private)));
    }

    /// An instruction that takes a vector and gives none.
    fn vector_user(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::Extract(lane), &[vector]) => {
                let vector = self.as_made(vector, self.physical(self.source.ty(vector)).scalar);
                if let Some(loaded) = self.reload(vector.lane(lane)) {
                    return Some(self.b.bitcast(ty, loaded));
                }
                let bits = registers::extract(&mut self.b, &vector, lane);
                let test = if vector.inverted { Comparison::Eq } else { Comparison::Ne };
                Some(if ty.is_bool() { self.b.compare_imm(test, bits, 0) } else { self.b.bitcast(ty, bits) })
            }
            (Op::Cast(CastOp::Bitcast), &[vector]) => {
                let (vector, lane) = (self.vector(vector), self.physical(ty.with_lanes(2)).scalar);
                let whole = registers::reinterpret(&mut self.b, self.target, vector, lane);
                let bits = registers::extract(&mut self.b, &whole, 0);
                Some(self.b.bitcast(ty, bits))
            }
            (Op::MaskBits, _) => None,
            (Op::Store(access), &[address, vector]) => {
                let (address, vector) =
                    (self.scalar(address), self.as_made(vector, self.physical(self.source.ty(vector)).scalar));
                memory::store(&mut self.b, &vector, address, access);
                None
            }
            (Op::Stream, &[address, vector]) => {
                let (address, vector) = (self.scalar(address), self.vector(vector));
                for ((offset, _), &register) in memory::extents(vector.ty, vector.per).zip(&vector.values) {
                    let address = self.b.ptr_add_imm(address, offset);
                    self.b.emit(op, ty, &[address, register]);
                }
                None
            }
            (Op::MaskedStore(_), &[address, vector, mask]) => {
                let vector = self.vector(vector);
                for ((address, mask), register) in
                    self.masked_places(address, mask, vector.ty).into_iter().zip(vector.values)
                {
                    self.b.emit(op, ty, &[address, register, mask]);
                }
                None
            }
            _ => unreachable!("{op:?} takes no vector"),
        }
    }

    /// The address and mask for each register of a masked access, which fills its registers.
    fn masked_places(&mut self, address: Value, mask: Value, ty: Type) -> Vec<(Value, Value)> {
        let (address, mask) = (self.scalar(address), self.plain(mask, ty.as_int().scalar));
        let offsets = memory::extents(ty, mask.per).map(|(offset, _)| self.b.ptr_add_imm(address, offset));
        offsets.zip(mask.values).collect()
    }

    /// A test for all or none of a mask's lanes needs the bits of one register only, once they are combined.
    fn all_or_none(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let (Op::Compare(comparison @ (Comparison::Eq | Comparison::Ne)), &[bits, expected]) = (op, args) else {
            return None;
        };
        let (Op::MaskBits, &[mask]) = (self.source.op(bits), self.source.args(bits)) else { return None };
        let (expected, lanes) = (self.source.constant(expected)?, self.source.ty(mask).lanes);
        let mask = Some(self.vector(mask)).filter(|mask| lanes.is_multiple_of(mask.per))?;
        let wants_set = match expected {
            0 => mask.inverted,
            _ if expected == u64::MAX >> (64 - lanes) => !mask.inverted,
            _ => return None,
        };
        let combine = if wants_set { BinaryOp::And } else { BinaryOp::Or };
        let combined = mask.values.iter().copied().reduce(|x, y| self.b.binary(combine, x, y))?;
        let bits = self.mask_bits(Registers::new([combined][..].into(), mask.ty.with_lanes(mask.per), mask.per));
        Some(self.b.compare_imm(comparison, bits, if wants_set { (u64::MAX >> (64 - mask.per)) as i64 } else { 0 }))
    }

    fn mask_bits(&mut self, mut mask: Registers) -> Value {
        if (mask.ty.scalar == Scalar::I16 && !self.target.mask_registers)
            || (mask.values.len() > 2 && self.target.vector_bytes == 16)
        {
            mask = registers::resize_mask(&mut self.b, self.target, mask, Scalar::I8);
        }
        let mut bits = self.b.int(Type::I64, 0);
        for (number, &register) in (0..).zip(&mask.values) {
            let part = self.b.emit(Op::MaskBits, Type::I64, &[register]);
            let part = self.b.binary_imm(BinaryOp::Shl, part, number * i64::from(mask.per));
            bits = self.b.or(bits, part);
        }
        let all = (u64::MAX >> (64 - mask.ty.lanes)) as i64;
        if usize::from(self.b.ty(mask.values[0]).lanes) * mask.values.len() > mask.ty.lanes.into() {
            bits = self.b.binary_imm(BinaryOp::And, bits, all);
        }
        self.b.binary_imm(BinaryOp::Xor, bits, if mask.inverted { all } else { 0 })
    }

    /// A scalar as a lane of type `lane`.
    fn as_lane(&mut self, scalar: Value, lane: Scalar) -> Value {
        let scalar = self.scalar(scalar);
        let op = if self.b.ty(scalar).is_bool() { CastOp::SExt } else { CastOp::Bitcast };
        self.b.cast(op, lane.into(), scalar)
    }

    fn splat(&mut self, scalar: Value, ty: Type) -> Registers {
        let scalar = self.as_lane(scalar, ty.scalar);
        self.repeated(scalar, ty)
    }

    fn repeated(&mut self, lane: Value, ty: Type) -> Registers {
        let per = self.target.lanes_per_register(ty);
        let register = self.b.splat(lane, register_type(ty.scalar, per).lanes);
        Registers::new(std::iter::repeat_n(register, ty.lanes.div_ceil(per).into()).collect(), ty, per)
    }

    /// One lane of a register, loaded again from where the register was, if that cannot have changed. Loading is
    /// cheaper than shuffling.
    fn reload(&mut self, lane: Source) -> Option<Value> {
        let (register, lane) = lane?;
        let Op::Load(access @ Access { volatile: false, .. }) = self.b.op(register) else { return None };
        let ty = self.b.ty(register).lane();
        (access.space == Space::Constant || register >= self.unwritten_since).then(|| {
            let loaded_from = self.b.args(register)[0];
            let address = self.b.ptr_add_imm(loaded_from, (u32::from(lane) * ty.bytes()).into());
            self.b.load(ty, address, access)
        })
    }

    fn vector_inst(&mut self, value: Value) -> Registers {
        let source = self.source;
        let (op, args) = (source.op(value), source.args(value));
        let ty = source.ty(value).with_scalar(self.working_lane(source.ty(value), args));
        let per = self.target.lanes_per_register(ty);
        match (op, args) {
            (Op::Splat, &[scalar]) => self.splat(scalar, ty),
            (Op::Build, _) => {
                let scalars: Vec<Value> = args.iter().map(|&scalar| self.as_lane(scalar, ty.scalar)).collect();
                registers::build(&mut self.b, self.target, &scalars)
            }
            (Op::Insert(at), &[vector, scalar]) => {
                let (old, new) = (self.plain(vector, ty.scalar), self.splat(scalar, ty));
                let lanes: Vec<Source> =
                    (0..ty.lanes).map(|lane| if lane == at { &new } else { &old }.lane(lane)).collect();
                registers::collect(&mut self.b, ty.scalar, per, &lanes)
            }
            (Op::Shuffle(pattern), _) => {
                let (starts, mut sources) = (lane_starts(source, args), rustc_hash::FxHashMap::default());
                sources.extend(args.iter().map(|&arg| (arg, self.plain(arg, ty.scalar))));
                let picks = source.patterns[pattern].iter().map(|&lane| pick(args, &starts, lane));
                let lanes: Vec<Source> = picks.map(|(arg, lane)| sources[&arg].lane(lane)).collect();
                let broadcasts = self.target.loads_in_place && lanes.iter().all(|&lane| lane == lanes[0]);
                if let Some(loaded) = broadcasts.then(|| self.reload(lanes[0])).flatten() {
                    return self.repeated(loaded, ty);
                }
                registers::collect(&mut self.b, ty.scalar, per, &lanes)
            }
            (Op::Load(access), &[address]) => {
                let wanted = self.widest_use[value]
                    .filter(|lane| self.target.loads_in_place && lane.bytes() > ty.scalar.bytes());
                let per = wanted.map_or(per, |lane| self.target.lanes_per_register(ty.with_scalar(lane)));
                let address = self.scalar(address);
                memory::load(&mut self.b, ty, per, address, access)
            }
            (Op::MaskedLoad(_), &[address, mask]) => {
                let places = self.masked_places(address, mask, ty).into_iter();
                let loads =
                    places.map(|(address, mask)| self.b.emit(op, register_type(ty.scalar, per), &[address, mask]));
                Registers::new(loads.collect(), ty, per)
            }
            (Op::LookUp, &[table, indexes]) => {
                let (table, indexes) = (self.vector(table), self.vector(indexes));
                // A table of half a register is in both halves.
                let lanes = (0..table.per.max(per)).map(|lane| table.lane(lane % table.per));
                let lanes: Vec<Source> = lanes.collect();
                let whole = registers::collect(&mut self.b, ty.scalar, lanes.len() as u16, &lanes).values[0];
                let tables = Registers::new(std::iter::repeat_n(whole, indexes.values.len()).collect(), ty, per);
                self.each_register(op, ty, &[tables, indexes])
            }
            (Op::Cast(cast), &[operand]) => self.cast(cast, value, operand),
            (Op::Compare(comparison), &[x, y]) => self.compare(comparison, x, y),
            (Op::Select, &[condition, x, y]) => self.select(ty, condition, [x, y]),
            (Op::Binary(BinaryOp::Xor), &[mask, ones])
                if source.ty(mask).is_bool() && source.constant(ones) == Some(1) =>
            {
                let mask = self.vector(mask);
                Registers { inverted: !mask.inverted, ..mask }
            }
            _ => {
                let operands: Vec<Registers> = args.iter().map(|&arg| self.plain(arg, ty.scalar)).collect();
                self.each_register(if op == Op::PtrAdd { Op::Binary(BinaryOp::Add) } else { op }, ty, &operands)
            }
        }
    }

    fn each_register(&mut self, op: Op, ty: Type, operands: &[Registers]) -> Registers {
        let per = operands[0].per;
        let results = (0..operands[0].values.len()).map(|number| {
            let args: Values = operands.iter().map(|operand| operand.values[number]).collect();
            self.b.emit(op, register_type(ty.scalar, per), &args)
        });
        Registers::new(results.collect(), ty, per)
    }

    fn select(&mut self, ty: Type, condition: Value, choices: [Value; 2]) -> Registers {
        let [mut x, mut y] = choices.map(|choice| self.plain(choice, ty.scalar));
        let mask = if self.source.ty(condition).is_vector() {
            self.mask(condition, ty.as_int().scalar)
        } else {
            Registers::new(std::iter::repeat_n(self.scalar(condition), x.values.len()).collect(), ty, x.per)
        };
        if mask.inverted {
            std::mem::swap(&mut x, &mut y);
        }
        self.each_register(Op::Select, ty, &[mask, x, y])
    }

    fn compare(&mut self, comparison: Comparison, x: Value, y: Value) -> Registers {
        use Comparison::*;
        let [x, y] = [x, y].map(|operand| self.vector(operand));
        let ty = x.ty.as_int();
        if self.target.full_integers {
            return self.each_register(Op::Compare(comparison), ty, &[x, y]);
        }
        let (comparison, inverted, mut operands) = match comparison {
            Ne => (Eq, true, [x, y]),
            SLe => (SLt, true, [y, x]),
            ULe => (ULt, true, [y, x]),
            _ => (comparison, false, [x, y]),
        };
        for register in operands.iter_mut().filter(|_| comparison == ULt).flat_map(|operand| &mut operand.values) {
            *register = self.b.binary_imm(BinaryOp::Xor, *register, ty.scalar.sign_bit() as i64);
        }
        let op = Op::Compare(if comparison == ULt { SLt } else { comparison });
        Registers { inverted, ..self.each_register(op, ty, &operands) }
    }

    fn cast(&mut self, op: CastOp, value: Value, operand: Value) -> Registers {
        let (from, to) = (self.source.ty(operand), self.source.ty(value));
        let (target, lane) = (self.target, self.physical(to).scalar);
        match op {
            CastOp::Bitcast if !from.is_vector() => {
                let scalar = self.as_lane(operand, self.physical(from.with_lanes(2)).scalar);
                let whole = registers::build(&mut self.b, target, &[scalar]);
                registers::reinterpret(&mut self.b, target, whole, lane)
            }
            CastOp::Bitcast => {
                let vector = self.vector(operand);
                registers::reinterpret(&mut self.b, target, vector, lane)
            }
            CastOp::SExt | CastOp::ZExt if from.is_bool() => {
                let mut mask = self.plain(operand, lane);
                for register in mask.values.iter_mut().filter(|_| op == CastOp::ZExt) {
                    *register = self.b.binary_imm(BinaryOp::And, *register, 1);
                }
                mask
            }
            CastOp::Trunc => {
                let (operand, how) = self.narrowing(operand, lane);
                let vector = self.vector(operand);
                registers::narrow(&mut self.b, target, vector, lane, how)
            }
            _ => {
                // Only here does a register have the type `F16`.
                let as_type = |b: &mut Builder, mut vector: Registers, scalar| {
                    let ty = register_type(scalar, vector.per);
                    vector.values.iter_mut().for_each(|register| *register = b.bitcast(ty, *register));
                    Registers { ty: vector.ty.with_scalar(scalar), ..vector }
                };
                let vector = self.as_made(operand, self.physical(from).scalar);
                let vector = as_type(&mut self.b, vector, from.scalar);
                let converted = registers::convert(&mut self.b, target, op, vector, to.scalar);
                as_type(&mut self.b, converted, lane)
            }
        }
    }

    /// How to narrow `operand` to `lane`. A clamp to the range of the result is left to the saturation.
    fn narrowing(&self, operand: Value, lane: Scalar) -> (Value, Narrowing) {
        let source = self.source;
        let ranges = [(false, Range { min: 0, max: lane.ones() as i64 }), (true, Range::of_type(lane))];
        let fitting = ranges.into_iter().find(|(_, all)| source.range(operand).is_within(all.min, all.max));
        let Some((signed, all)) = fitting else { return (operand, Narrowing::Truncate) };
        let unclamp = |&value: &Value| {
            let bounds = [(BinaryOp::SMin, all.max), (BinaryOp::SMax, all.min)];
            bounds
                .into_iter()
                .find_map(|(op, bound)| source.as_binary_imm(op, value).filter(|&(_, limit)| limit == bound))
        };
        let unclamped = std::iter::successors(Some(operand), |value| unclamp(value).map(|(inner, _)| inner)).last();
        // A machine that permutes bytes takes a lane's low ones in one step.
        if unclamped == Some(operand) && source.ty(operand).bytes().min(self.target.vector_bytes) == 64 {
            return (operand, Narrowing::Truncate);
        }
        (
            unclamped.filter(|_| source.ty(operand).scalar != Scalar::I64).unwrap_or(operand),
            Narrowing::Saturate { signed },
        )
    }
}
