//! The walk that selects instructions, and what its tables share: registers, constants and addresses.
//!
//! It goes backward, so an instruction that every user has absorbed, such as a load that became an operand, is never
//! asked for its register and is left out.

use iced_x86::Code;
use iced_x86::Mnemonic::{self, Mov, Vmovntps, Vmovsd, Vmovss, Vmovups, Vxorps};
use kernel_ir::analysis::Loops;
use kernel_ir::{BinaryOp, Block, CastOp, Function, Op, SecondaryMap, Slot, Terminator, Type, Value};
use regalloc2::{Operand, OperandKind, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::instructions::{
    self, Address, Arg, Base, BlockData, Callee, INTEGER_ARGUMENTS, Inst, Kind, RAX, Selected, Width,
};
use super::reloads::share_reloads;
use super::{Level, Unsupported};
use crate::program::Linked;

pub(super) fn select(source: &Function, linked: &Linked, level: Level) -> Result<Selected, Unsupported> {
    let loops = Loops::new(source);
    let (registers, uses, epochs, slots, pool_offsets, pending, is_mask, last_users) = Default::default();
    let (homes, block, epoch, out) = (source.homes(), Function::ENTRY, 0, Selected { level, ..Selected::default() });
    let mut selector = Selector {
        source,
        linked,
        homes,
        registers,
        is_mask,
        uses,
        last_users,
        in_hand: None,
        epochs,
        slots,
        pool_offsets,
        pending,
        out,
        block,
        epoch,
    };
    selector.survey(&loops);
    if selector.has_avx512() {
        selector.find_masks(&loops);
    }
    let mut blocks: Vec<_> =
        loops.order.iter().rev().map(|&block| selector.block(&loops, block)).collect::<Result<_, _>>()?;
    let mut selected = selector.out;
    while let Some((mut data, backward)) = blocks.pop() {
        let insts = share_reloads(&mut selected, backward.into_iter().rev().collect());
        data.insts = selected.insts.len()..selected.insts.len() + insts.len();
        selected.insts.extend(insts);
        selected.blocks.push(data);
    }
    Ok(selected)
}

pub(super) fn in_vector_register(ty: Type) -> bool {
    ty.is_vector() || ty.is_float()
}

/// Narrow integers live in 32-bit registers whose upper bits mean nothing.
pub(super) fn width(ty: Type) -> Width {
    match ty.bytes() {
        64 => Width::Zmm,
        32 => Width::Ymm,
        _ if in_vector_register(ty) => Width::Xmm,
        8 => Width::Qword,
        _ => Width::Dword,
    }
}

/// The one of an instruction's names that is for lanes of 1, 2, 4 or 8 bytes, as `ty` has.
pub(super) fn by_lane(ty: Type, names: [Mnemonic; 4]) -> Mnemonic {
    names[ty.scalar.bytes().ilog2() as usize]
}

pub(super) struct Selector<'a> {
    pub source: &'a Function,
    linked: &'a Linked,
    homes: SecondaryMap<Value, Option<Block>>,
    registers: SecondaryMap<Value, Option<VReg>>,
    /// The values that live in mask registers.
    pub is_mask: SecondaryMap<Value, bool>,
    uses: SecondaryMap<Value, u32>,
    /// The last instruction to use each value. A value that is used beyond its block is its own.
    last_users: SecondaryMap<Value, Option<Value>>,
    /// How many blocks and effects come before each instruction. A load may move within one epoch.
    epochs: SecondaryMap<Value, u32>,
    slots: SecondaryMap<Slot, i32>,
    pool_offsets: FxHashMap<Vec<u8>, i32>,
    /// The instructions for the value in hand, in order.
    pending: Vec<Inst>,
    out: Selected,
    block: Block,
    epoch: u32,
    in_hand: Option<Value>,
}

impl Selector<'_> {
    pub fn has_avx512(&self) -> bool {
        self.out.level == Level::Avx512
    }

    fn survey(&mut self, loops: &Loops) {
        let (source, mut epoch) = (self.source, 0);
        for &block in &loops.order {
            let data = &source.blocks[block];
            epoch += 1;
            for &value in &data.insts {
                self.epochs[value] = epoch;
                epoch += u32::from(source.op(value).has_effect());
            }
            let users = data.insts.iter().copied().filter(|&value| self.alias_of(value).is_none());
            let own_uses = users.flat_map(|user| source.args(user).iter().map(move |&arg| (Some(user), arg)));
            for (user, value) in own_uses.chain(data.terminator.uses().map(|value| (None, value))).collect::<Vec<_>>() {
                let value = self.resolve(value);
                self.uses[value] += 1;
                self.last_users[value] = user.filter(|_| self.homes[value] == Some(block)).or(Some(value));
            }
        }
        // Small slots come first, where their offsets are short.
        let mut slots: Vec<_> = source.slots.iter().collect();
        slots.sort_by_key(|(_, data)| data.bytes);
        for (slot, data) in slots {
            let offset = self.out.slot_bytes.next_multiple_of(data.align as usize);
            (self.slots[slot], self.out.slot_bytes) = (offset as i32, offset + data.bytes as usize);
            self.out.slot_align = self.out.slot_align.max(data.align as usize);
        }
    }

    /// The operand that an instruction's result shares a register with, needing no code.
    fn alias_of(&self, value: Value) -> Option<Value> {
        let source = self.source;
        let (ty, operand) = (source.ty(value), *source.args(value).first()?);
        match source.op(value) {
            Op::Cast(CastOp::Bitcast) if in_vector_register(ty) == in_vector_register(source.ty(operand)) => {
                Some(operand)
            }
            Op::Cast(CastOp::Trunc) => Some(operand),
            // An instruction on 32 bits clears the rest of its register.
            Op::Cast(CastOp::ZExt) if source.ty(operand) == Type::I32 => match source.op(operand) {
                Op::Binary(op) if !op.is_min_max() => Some(operand),
                _ => None,
            },
            Op::Extract(0) if ty.is_float() => Some(operand),
            Op::Insert(0) if ty.is_float() && source.op(operand) == Op::Undef => Some(source.args(value)[1]),
            Op::Shuffle(_) => super::shuffles::moves_nothing(source, value).then_some(operand),
            _ => None,
        }
    }

    pub fn resolve(&self, value: Value) -> Value {
        std::iter::successors(Some(value), |&value| self.alias_of(value)).last().unwrap_or(value)
    }

    /// Whether the instruction in hand is the only user of `value`, which is computed in the same block.
    pub fn is_only_use(&self, value: Value) -> bool {
        let value = self.resolve(value);
        self.uses[value] == 1 && self.homes[value] == Some(self.block)
    }

    /// Whether the instruction in hand may overwrite `value` at no cost.
    pub fn is_last_use(&self, value: Value) -> bool {
        self.last_users[self.resolve(value)] == self.in_hand
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.uses[value] > 0
    }

    /// Whether `value` is computed in this block, so that computing it again lifts nothing out of a loop.
    pub fn is_local(&self, value: Value) -> bool {
        self.homes[value] == Some(self.block)
    }

    pub fn fresh(&mut self, ty: Type) -> VReg {
        self.fresh_of(if in_vector_register(ty) { RegClass::Float } else { RegClass::Int })
    }

    pub fn fresh_of(&mut self, class: RegClass) -> VReg {
        self.out.fresh(class)
    }

    pub fn push(&mut self, kind: Kind, args: &[Arg]) {
        self.pending.push(Inst::new(kind, args));
    }

    pub fn emit(&mut self, code: impl Into<Kind>, args: &[Arg]) {
        self.push(code.into(), args);
    }

    /// Emits an instruction that defines its first operand, and gives that.
    pub fn compute(&mut self, code: impl Into<Kind>, ty: Type, args: &[Arg]) -> VReg {
        let result = self.fresh(ty);
        self.emit(code, &[&[Arg::Def(result, width(ty))], args].concat());
        result
    }

    /// Emits an instruction that changes its first operand, and gives the new value.
    pub fn update(&mut self, code: impl Into<Kind>, ty: Type, old: VReg, args: &[Arg]) -> VReg {
        let new = self.fresh(ty);
        self.emit(code, &[&[Arg::Update(old, new, width(ty))], args].concat());
        new
    }

    /// The register that an instruction or a parameter defines.
    pub fn home(&mut self, value: Value) -> VReg {
        let register = self.registers[value].unwrap_or_else(|| {
            if self.is_mask[value] { self.fresh_of(RegClass::Vector) } else { self.fresh(self.source.ty(value)) }
        });
        *self.registers[value].insert(register)
    }

    /// A floating value is made anew for each use, and so never holds a register for long.
    pub fn register(&mut self, value: Value) -> VReg {
        let (source, value) = (self.source, self.resolve(value));
        let ty = source.ty(value);
        match source.op(value) {
            _ if self.is_mask[value] => self.mask_as_vector(value),
            _ if !source.is_floating(value) => self.home(value),
            Op::SlotAddress(_) => {
                let address = self.address(value);
                self.compute(Code::Lea_r64_m, ty, &[address])
            }
            Op::GlobalAddress(global) => self.integer(self.linked.globals.address(global)),
            _ if !in_vector_register(ty) => self.integer(source.constant(value).unwrap_or(0)),
            Op::Const(0) | Op::Undef => self.zero(),
            _ => {
                let constant = self.constant(&source.constant_bytes(value));
                self.compute(Vmovups, ty, &[constant])
            }
        }
    }

    /// Leaves the flags alone.
    pub fn integer(&mut self, bits: u64) -> VReg {
        match (u32::try_from(bits), i32::try_from(bits as i64)) {
            (Ok(small), _) => self.compute(Code::Mov_r32_imm32, Type::I32, &[Arg::Imm(small.into(), Width::Dword)]),
            (_, Ok(small)) => self.compute(Code::Mov_rm64_imm32, Type::I64, &[Arg::Imm(small.into(), Width::Qword)]),
            _ => self.compute(Code::Mov_r64_imm64, Type::I64, &[Arg::Imm64(bits)]),
        }
    }

    pub fn zero(&mut self) -> VReg {
        self.compute(Vxorps, Type::F32, &[Arg::Same(Width::Xmm); 2])
    }

    /// `pattern`, repeated to fill a whole register, in the pool.
    pub fn constant(&mut self, pattern: &[u8]) -> Arg {
        let bytes: Vec<u8> = pattern.iter().copied().cycle().take(self.out.level.vector_bytes()).collect();
        let offset = *self.pool_offsets.entry(bytes).or_insert_with_key(|bytes| {
            self.out.pool.extend(bytes);
            (self.out.pool.len() - bytes.len()) as i32
        });
        Arg::Memory(Address { base: Base::Pool, index: None, offset })
    }

    pub fn used(&mut self, value: Value) -> Arg {
        Arg::Use(self.register(value), width(self.source.ty(value)))
    }

    /// The address that `value` is loaded from, if the instruction in hand can read its first `bytes` from there.
    pub fn foldable_load(&self, value: Value, bytes: u32) -> Option<Value> {
        let load = self.resolve(value);
        let can_move = self.source.op(load).reads_only() && self.epochs[load] == self.epoch && self.is_only_use(load);
        (can_move && matches!(self.source.op(load), Op::Load(_)) && self.source.ty(load).bytes() >= bytes)
            .then(|| self.source.args(load)[0])
    }

    /// An operand that may be in memory, of which the instruction reads the first `bytes`.
    pub fn partial_operand(&mut self, value: Value, bytes: u32, width: Width) -> Arg {
        let resolved = self.resolve(value);
        match self.foldable_load(value, bytes) {
            Some(address) => self.address(address),
            None if self.source.is_constant(resolved) => self.constant(&self.source.constant_bytes(resolved)),
            None if matches!(width, Width::Xmm | Width::Ymm | Width::Zmm) => Arg::Either(self.register(value), width),
            None => Arg::Use(self.register(value), width),
        }
    }

    /// An operand that may be in memory.
    pub fn operand(&mut self, value: Value) -> Arg {
        let ty = self.source.ty(value);
        self.partial_operand(value, ty.bytes().max(4), width(ty))
    }

    /// An operand that may also be one lane in memory, for an instruction that works on lanes of that size.
    pub fn lanewise_operand(&mut self, value: Value) -> Arg {
        match self.repeated_load(value).map(|address| self.address(address)) {
            Some(Arg::Memory(address)) => Arg::Repeated(address),
            _ => self.operand(value),
        }
    }

    /// The address of the lane that `value` repeats, if the instruction in hand can do the repeating.
    fn repeated_load(&self, value: Value) -> Option<Value> {
        let (source, bytes) = (self.source, self.source.ty(value).scalar.bytes());
        let can_repeat = self.has_avx512() && bytes >= 4 && source.op(value) == Op::Splat && self.is_only_use(value);
        can_repeat.then(|| self.foldable_load(source.args(value)[0], bytes))?
    }

    /// Whether an operand is better placed where memory is allowed.
    pub fn prefers_memory(&self, value: Value) -> bool {
        self.source.is_constant(self.resolve(value))
            || self.foldable_load(value, self.source.ty(value).bytes()).is_some()
            || self.repeated_load(value).is_some()
    }

    pub fn address(&mut self, pointer: Value) -> Arg {
        let source = self.source;
        let (base, offset) = source.split_address(pointer);
        let (mut base, offset) = i32::try_from(offset)
            .ok()
            .filter(|offset| offset.unsigned_abs() < 1 << 29)
            .map_or((pointer, 0), |offset| (base, offset));
        let mut index = None;
        if let (Op::PtrAdd, &[start, bytes]) = (source.op(base), source.args(base))
            && self.is_local(base)
            && !source.is_floating(bytes)
        {
            let scaled =
                source.as_binary_imm(BinaryOp::Shl, bytes).filter(|&(_, count)| count <= 3 && self.is_local(bytes));
            let (number, count) = scaled.unwrap_or((bytes, 0));
            (base, index) = (start, Some((self.register(number), 1 << count)));
        }
        Arg::Memory(match source.op(base) {
            Op::SlotAddress(slot) => Address { base: Base::Frame, index, offset: offset + self.slots[slot] },
            _ => Address { base: Base::Register(self.register(base)), index, offset },
        })
    }

    /// Gives the block's instructions last first.
    fn block(&mut self, loops: &Loops, block: Block) -> Result<(BlockData, Vec<Inst>), Unsupported> {
        let (source, data) = (self.source, &self.source.blocks[block]);
        let number = |block| regalloc2::Block::new(loops.position(block));
        (self.block, self.epoch) = (block, u32::MAX);
        let mut selected = BlockData {
            predecessors: loops.flow.predecessors(block).iter().copied().map(number).collect(),
            successors: data.terminator.edges().iter().map(|edge| number(edge.block)).collect(),
            cold: data.cold,
            aligned: !data.cold && loops.headed_by(block).is_some_and(|this| loops.blocks(this).len() < 8),
            ..BlockData::default()
        };
        match &data.terminator {
            Terminator::Jump(edge) => {
                for (&param, &arg) in source.blocks[edge.block].params.iter().zip(&edge.args) {
                    selected.args.push(if self.is_mask[param] { self.mask_register(arg) } else { self.register(arg) });
                }
                self.push(Kind::Jump, &[]);
            }
            Terminator::Branch(condition, _) => {
                let condition = self.flags(*condition);
                self.push(Kind::Branch([condition, condition.opposite()].map(|condition| condition.jump())), &[]);
            }
            Terminator::Return(_) => {
                if source.facts.streamed_params != 0 {
                    self.emit(Code::Sfence, &[]);
                }
                self.push(Kind::Return, &[]);
            }
        }
        let mut backward: Vec<Inst> = self.pending.drain(..).rev().collect();
        for &value in data.insts.iter().rev() {
            if self.registers[value].is_some() || source.op(value).has_effect() {
                (self.epoch, self.in_hand) = (self.epochs[value], Some(value));
                let result = self.inst(value)?;
                self.rename(result, self.registers[value]);
                self.pending.iter_mut().for_each(|inst| inst.loc = source.values[value].loc);
                backward.extend(self.pending.drain(..).rev());
            }
        }
        selected.params = data.params.iter().map(|&param| self.home(param)).collect();
        if block == Function::ENTRY {
            let params = selected.params.drain(..).zip(INTEGER_ARGUMENTS);
            backward.push(Inst::new(
                Kind::Entry,
                &params.map(|(param, at)| Arg::Implicit(Operand::reg_fixed_def(param, at))).collect::<Vec<_>>(),
            ));
        }
        Ok((selected, backward))
    }

    /// Makes the pending instruction that defines `made` define the register that the users have `wanted`.
    fn rename(&mut self, made: Option<VReg>, wanted: Option<VReg>) {
        let (Some(made), Some(wanted)) = (made, wanted) else { return };
        let defined = self.pending.iter_mut().rev().any(|inst| inst.rename(made, wanted, OperandKind::Def));
        if !defined {
            let (kind, width) = self.out.level.copy(made.class());
            self.emit(kind, &[Arg::Def(wanted, width), Arg::Use(made, width)]);
        }
    }

    /// Gives the register of the result, which nothing else that it emits may use.
    fn inst(&mut self, value: Value) -> Result<Option<VReg>, Unsupported> {
        let source = self.source;
        let (op, ty, args) = (source.op(value), source.ty(value), source.args(value));
        let unsupported =
            || Unsupported(format!("it has no code for `{}`", source.display_inst(value).to_string().trim()));
        Ok(match op {
            _ if self.is_mask[value] => Some(self.mask_inst(value).ok_or_else(unsupported)?),
            Op::Load(_) => Some(self.load(ty, args[0])),
            Op::Store(_) => {
                self.store(args[0], args[1]);
                None
            }
            Op::Stream => {
                let args = [self.address(args[0]), self.used(args[1])];
                self.emit(Vmovntps, &args);
                None
            }
            Op::MaskedLoad(_) => Some(self.masked_load(ty, args[0], args[1])),
            Op::MaskedStore(_) => {
                self.masked_store(args[0], args[1], args[2]);
                None
            }
            Op::Atomic(op, _) => self.atomic(op, value).ok_or_else(unsupported)?,
            Op::Prefetch => {
                let address = self.address(args[0]);
                self.emit(Code::Prefetcht1_m8, &[address]);
                None
            }
            Op::Fence => {
                // Any locked instruction orders ordinary accesses, and is quicker than `mfence`.
                let top = Arg::Memory(Address { base: Base::Outgoing, index: None, offset: 0 });
                self.push(Kind::Locked(Code::Or_rm32_imm32), &[top, Arg::Imm(0, Width::Dword)]);
                None
            }
            Op::Call(_) | Op::CallHost(_) | Op::Copy { .. } | Op::Zero { .. } => {
                self.call(value).ok_or_else(unsupported)?
            }
            Op::Shuffle(_) => Some(self.shuffle(value)),
            _ if in_vector_register(ty) || in_vector_register(source.ty(args[0])) => {
                Some(self.vector_inst(value).ok_or_else(unsupported)?)
            }
            _ => Some(self.scalar_inst(value).ok_or_else(unsupported)?),
        })
    }

    fn load(&mut self, ty: Type, address: Value) -> VReg {
        let code: Kind = match (ty.bytes(), ty.is_float()) {
            (16.., _) => Vmovups.into(),
            (8, true) => Vmovsd.into(),
            (4, true) => Vmovss.into(),
            (8, _) => Code::Mov_r64_rm64.into(),
            (4, _) => Code::Mov_r32_rm32.into(),
            (2, _) => Code::Movzx_r32_rm16.into(),
            _ => Code::Movzx_r32_rm8.into(),
        };
        let address = self.address(address);
        self.compute(code, ty, &[address])
    }

    fn store(&mut self, address: Value, stored: Value) {
        let (source, address) = (self.source, self.address(address));
        let ty = source.ty(stored);
        if let (Op::Extract(lane), &[vector]) = (source.op(stored), source.args(stored))
            && (lane > 0 || !ty.is_float())
            && self.is_only_use(stored)
        {
            let vector = self.used(vector);
            return self.emit(super::vectors::extraction(ty), &[address, vector, Arg::Imm8(lane as u8)]);
        }
        let (code, width): (Kind, _) = match (ty.bytes(), ty.is_float()) {
            (16.., _) => (Vmovups.into(), width(ty)),
            (8, true) => (Vmovsd.into(), Width::Xmm),
            (4, true) => (Vmovss.into(), Width::Xmm),
            (8, _) => (Code::Mov_rm64_r64.into(), Width::Qword),
            (4, _) => (Code::Mov_rm32_r32.into(), Width::Dword),
            (2, _) => (Code::Mov_rm16_r16.into(), Width::Word),
            _ => (Code::Mov_rm8_r8.into(), Width::Byte),
        };
        let stored = Arg::Use(self.register(stored), width);
        self.emit(code, &[address, stored]);
    }

    /// `None` if an argument is a vector, which Cranelift's callees take in smaller pieces.
    fn call(&mut self, value: Value) -> Option<Option<VReg>> {
        let (source, ty) = (self.source, self.source.ty(value));
        if ty.is_vector() || source.args(value).iter().any(|&arg| source.ty(arg).is_vector()) {
            return None;
        }
        let mut args: Vec<VReg> = source.args(value).iter().map(|&arg| self.register(arg)).collect();
        let callee = match source.op(value) {
            Op::Copy { bytes, .. } => {
                args.push(self.integer(bytes.into()));
                Callee::Address(crate::support::copy as *const () as u64)
            }
            Op::Zero { bytes, .. } => {
                args.extend([self.integer(0), self.integer(bytes.into())]);
                Callee::Address(crate::support::fill as *const () as u64)
            }
            Op::CallHost(host) => Callee::Address(self.linked.host_addresses[host]),
            Op::Call(callee) => Callee::Function(callee),
            _ => return None,
        };
        let (mut integers, mut floats) = (INTEGER_ARGUMENTS.into_iter(), (0..8).map(instructions::vector));
        let mut place = |arg: VReg| if arg.class() == RegClass::Int { integers.next() } else { floats.next() };
        let (mut operands, mut offset) = (Vec::new(), 0);
        for arg in args {
            if let Some(register) = place(arg) {
                operands.push(Arg::Implicit(Operand::reg_fixed_use(arg, register)));
                continue;
            }
            let (name, width) = if arg.class() == RegClass::Int { (Mov, Width::Qword) } else { (Vmovsd, Width::Xmm) };
            self.emit(
                name,
                &[Arg::Memory(Address { base: Base::Outgoing, index: None, offset }), Arg::Use(arg, width)],
            );
            offset += 8;
        }
        self.out.outgoing_bytes = self.out.outgoing_bytes.max(offset as usize);
        let result = (ty != Type::VOID).then(|| self.fresh(ty));
        let at = if ty.is_float() { instructions::vector(0) } else { RAX };
        operands.extend(result.map(|result| Arg::Implicit(Operand::reg_fixed_def(result, at))));
        self.push(Kind::Call(callee), &operands);
        Some(result)
    }
}
