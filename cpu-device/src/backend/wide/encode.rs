//! Allocates registers and encodes the instructions, with the frame and the jumps around them.
//!
//! The frame, upward from `rsp`: the arguments of a call, the registers kept over it, the spill slots, then the
//! function's own slots.

use iced_x86::{Code, Encoder, Instruction, OpKind, Register};
use regalloc2::{
    Allocation, Block, Edit, InstOrEdit, MachineEnv, OperandKind, PReg, PRegSet, RegClass, RegallocOptions,
};

use super::forms::Forms;
use super::instructions::{Arg, Base, Callee, Inst, Kind, SPILL_UNIT, Selected, Width, integer, mask, vector};
use super::{Level, Unsupported};
use crate::backend::Machine;

const CALLER_SAVED: [usize; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
const CALLEE_SAVED: [usize; 5] = [3, 12, 13, 14, 15];
const LOOP_ALIGN: usize = 32;
/// The long forms of `nop`, by length from 1.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// The registers that a call may change. `k0` cannot mask an instruction.
fn caller_saved(level: Level) -> impl Iterator<Item = PReg> {
    let masks = (1..8).map(mask).filter(move |_| level == Level::Avx512);
    (0..level.target().vector_registers as usize).map(vector).chain(CALLER_SAVED.map(integer)).chain(masks)
}

pub(super) fn encode(selected: &Selected) -> Result<Machine, Unsupported> {
    let level = selected.level;
    let all_of = |class| {
        let registers = caller_saved(level).chain(CALLEE_SAVED.map(integer));
        registers.filter(|register| register.class() == class).fold(PRegSet::empty(), PRegSet::with)
    };
    let environment = MachineEnv {
        preferred_regs_by_class: [RegClass::Int, RegClass::Float, RegClass::Vector].map(all_of),
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
    let output = regalloc2::run(selected, &environment, &options)
        .map_err(|error| Unsupported(format!("register allocation failed: {error}")))?;
    let calls = selected.insts.iter().any(|inst| matches!(inst.kind, Kind::Call(_)));
    let kept = selected.outgoing_bytes.next_multiple_of(level.vector_bytes());
    let spills = kept + if calls { caller_saved(level).count() * level.vector_bytes() } else { 0 };
    let align = selected.slot_align.max(64);
    let slots = (spills + output.num_spillslots * SPILL_UNIT).next_multiple_of(align);
    let frame_bytes = slots + selected.slot_bytes + align + 256;
    let machine = Machine { bytes: Vec::new(), calls: Vec::new(), lines: Vec::new(), frame_bytes };
    let mut writer = Writer {
        level,
        encoder: Encoder::new(64),
        forms: Forms::new(level == Level::Avx512),
        machine,
        kept: kept as i64,
        spills: spills as i64,
        slots: slots as i64,
        jumps: Vec::new(),
        pool_uses: Vec::new(),
    };
    writer.prologue(slots + selected.slot_bytes, align);
    writer.blocks(selected, &output);
    Ok(writer.machine)
}

/// An operand with its registers assigned.
#[derive(Clone, Copy)]
enum Placed {
    Register(Register),
    Memory {
        base: Register,
        index: Register,
        scale: u8,
        offset: i64,
    },
    Immediate(OpKind, i64),
    Distance,
    /// These three are not operands, but change what the instruction does.
    Mask(Register),
    Zeroing,
    Broadcast,
}

impl Placed {
    fn register(self) -> Register {
        if let Self::Register(register) = self { register } else { Register::None }
    }
}

fn named(register: PReg, width: Width) -> Placed {
    let (first, number) = match (width, register.hw_enc()) {
        // The high bytes of the first four registers come in between.
        (Width::Byte, number @ 4..) => (Register::AL, number + 4),
        (Width::Byte, number) => (Register::AL, number),
        (Width::Word, number) => (Register::AX, number),
        (Width::Dword, number) => (Register::EAX, number),
        (Width::Qword, number) => (Register::RAX, number),
        (Width::Xmm, number) => (Register::XMM0, number),
        (Width::Ymm, number) => (Register::YMM0, number),
        (Width::Zmm, number) => (Register::ZMM0, number),
        (Width::Mask, number) => (Register::K0, number),
    };
    Placed::Register(first + number as u32)
}

fn at(base: Register, offset: i64) -> Placed {
    Placed::Memory { base, index: Register::None, scale: 1, offset }
}

struct Writer {
    level: Level,
    encoder: Encoder,
    forms: Forms,
    machine: Machine,
    /// Where the parts of the frame start.
    kept: i64,
    spills: i64,
    slots: i64,
    /// The end of each jump, and its target.
    jumps: Vec<(usize, Block)>,
    /// The place of each displacement to the pool, the end of its instruction, and the offset in the pool.
    pool_uses: Vec<(usize, usize, i64)>,
}

impl Writer {
    fn write(&mut self, kind: impl Into<Kind>, operands: &[Placed]) {
        let (mut instruction, mut pool_offset, mut number) = (Instruction::new(), None, 0);
        for &operand in operands {
            match operand {
                Placed::Mask(register) => instruction.set_op_mask(register),
                Placed::Zeroing => instruction.set_zeroing_masking(true),
                Placed::Broadcast => instruction.set_is_broadcast(true),
                Placed::Register(register) => instruction.set_op_register(number, register),
                Placed::Memory { base, index, scale, offset } => {
                    instruction.set_op_kind(number, OpKind::Memory);
                    instruction.set_memory_base(base);
                    instruction.set_memory_index(index);
                    instruction.set_memory_index_scale(scale.into());
                    instruction.set_memory_displ_size(if base == Register::RIP { 8 } else { (offset != 0).into() });
                    instruction.set_memory_displacement64(offset as u64);
                    pool_offset = Some(offset).filter(|_| base == Register::RIP);
                }
                Placed::Distance => instruction.set_op_kind(number, OpKind::NearBranch64),
                Placed::Immediate(kind, value) => {
                    instruction.set_op_kind(number, kind);
                    instruction.set_immediate_i64(number, value);
                }
            }
            number += u32::from(!matches!(operand, Placed::Mask(_) | Placed::Zeroing | Placed::Broadcast));
        }
        let code = match kind.into() {
            Kind::Plain(code) | Kind::Locked(code) => code,
            Kind::Named(name) => self.forms.find(name, instruction, number),
            kind => unreachable!("{kind:?} is not one instruction"),
        };
        instruction.set_code(code);
        let start = self.machine.bytes.len();
        self.encoder.set_buffer(std::mem::take(&mut self.machine.bytes));
        let length =
            self.encoder.encode(&instruction, 0).unwrap_or_else(|error| panic!("cannot encode {code:?}: {error}"));
        self.machine.bytes = self.encoder.take_buffer();
        if let Some(offset) = pool_offset {
            self.pool_uses.push((
                start + self.encoder.get_constant_offsets().displacement_offset(),
                start + length,
                offset,
            ));
        }
    }

    /// An instruction that ends in a 32-bit distance, which is filled in later.
    fn relative(&mut self, code: Code) -> usize {
        self.write(code, &[Placed::Distance]);
        self.machine.bytes.len()
    }

    fn prologue(&mut self, frame_bytes: usize, align: usize) {
        let (rbp, rsp) = (Placed::Register(Register::RBP), Placed::Register(Register::RSP));
        self.write(Code::Push_r64, &[rbp]);
        self.write(Code::Mov_r64_rm64, &[rbp, rsp]);
        CALLEE_SAVED.into_iter().for_each(|number| self.write(Code::Push_r64, &[named(integer(number), Width::Qword)]));
        self.write(Code::Sub_rm64_imm32, &[rsp, Placed::Immediate(OpKind::Immediate32to64, frame_bytes as i64)]);
        self.write(Code::And_rm64_imm32, &[rsp, Placed::Immediate(OpKind::Immediate32to64, -(align as i64))]);
    }

    fn epilogue(&mut self) {
        self.write(Code::VEX_Vzeroupper, &[]);
        self.write(
            Code::Lea_r64_m,
            &[Placed::Register(Register::RSP), at(Register::RBP, -8 * CALLEE_SAVED.len() as i64)],
        );
        CALLEE_SAVED
            .into_iter()
            .rev()
            .chain([5])
            .for_each(|number| self.write(Code::Pop_r64, &[named(integer(number), Width::Qword)]));
        self.write(Code::Retnq, &[]);
    }

    fn blocks(&mut self, selected: &Selected, output: &regalloc2::Output) {
        let data = |block: Block| &selected.blocks[block.index()];
        let only_jumps = |block: Block| {
            block.index() > 0
                && data(block).successors.len() == 1
                && output.block_insts_and_edits(selected, block).nth(1).is_none()
        };
        // An empty endless loop must keep one of its blocks.
        let is_skipped = |block: Block| {
            only_jumps(block) && (data(block).successors[0] > block || !only_jumps(data(block).successors[0]))
        };
        let destination = |block: Block| {
            std::iter::successors(Some(block), |&at| is_skipped(at).then(|| data(at).successors[0]))
                .last()
                .unwrap_or(block)
        };
        let mut order: Vec<Block> =
            (0..selected.blocks.len()).map(Block::new).filter(|&block| !is_skipped(block)).collect();
        order[1..].sort_by_key(|&block| data(block).cold);
        let mut starts = vec![0; selected.blocks.len()];
        for (at, &block) in order.iter().enumerate() {
            while data(block).aligned && !self.machine.bytes.len().is_multiple_of(LOOP_ALIGN) {
                self.machine
                    .bytes
                    .extend(NOPS[(LOOP_ALIGN - self.machine.bytes.len() % LOOP_ALIGN).min(NOPS.len()) - 1]);
            }
            starts[block.index()] = self.machine.bytes.len();
            let mut targets: Vec<Block> =
                data(block).successors.iter().map(|&successor| destination(successor)).collect();
            for step in output.block_insts_and_edits(selected, block) {
                match step {
                    InstOrEdit::Edit(&Edit::Move { from, to }) => self.copy(from, to),
                    InstOrEdit::Inst(number) if let Kind::Branch(codes) = selected.insts[number.index()].kind => {
                        let side = usize::from(order.get(at + 1) == Some(&targets[0]));
                        let end = self.relative(codes[side]);
                        self.jumps.push((end, targets.remove(side)));
                    }
                    InstOrEdit::Inst(number) => self.inst(&selected.insts[number.index()], output.inst_allocs(number)),
                }
            }
            if let Some(&target) = targets.first().filter(|&target| order.get(at + 1) != Some(target)) {
                let end = self.relative(Code::Jmp_rel32_64);
                self.jumps.push((end, target));
            }
        }
        let bytes = &mut self.machine.bytes;
        bytes.resize(bytes.len().next_multiple_of(self.level.vector_bytes()), 0);
        let pool = bytes.len() as i64;
        bytes.extend(&selected.pool);
        let jumps = self.jumps.iter().map(|&(end, target)| (end - 4, end, starts[target.index()] as i64));
        for (field, end, target) in
            jumps.chain(self.pool_uses.iter().map(|&(field, end, offset)| (field, end, pool + offset)))
        {
            bytes[field..field + 4].copy_from_slice(&((target - end as i64) as i32).to_le_bytes());
        }
    }

    fn place(&self, allocation: Allocation, width: Width) -> Placed {
        match (allocation.as_reg(), allocation.as_stack()) {
            (Some(register), _) => named(register, width),
            (_, slot) => at(Register::RSP, self.spills + slot.map_or(0, |slot| slot.index() * SPILL_UNIT) as i64),
        }
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let class = from.as_reg().or(to.as_reg()).expect("the allocator never copies from memory to memory").class();
        let (name, width) = self.level.copy(class);
        self.write(name, &[self.place(to, width), self.place(from, width)]);
    }

    fn inst(&mut self, inst: &Inst, allocations: &[Allocation]) {
        self.machine.lines.push((self.machine.bytes.len() as u32, inst.loc));
        match inst.kind {
            Kind::Plain(_) | Kind::Named(_) => {}
            Kind::Locked(_) => self.machine.bytes.push(0xf0),
            Kind::Call(callee) => {
                let result =
                    inst.operands().iter().zip(allocations).find(|(operand, _)| operand.kind() == OperandKind::Def);
                return self.call(callee, result.and_then(|(_, allocation)| allocation.as_reg()));
            }
            Kind::Return => return self.epilogue(),
            Kind::Entry | Kind::Jump | Kind::Branch(_) => return,
        }
        let mut rest = allocations.iter().copied();
        let mut next = |width| self.place(rest.next().unwrap_or(Allocation::none()), width);
        let mut operands = smallvec::SmallVec::<[Placed; 6]>::new();
        for &arg in &inst.args {
            operands.extend(match arg {
                Arg::Repeated(_) => Some(Placed::Broadcast),
                Arg::ZeroedBut(_) => Some(Placed::Zeroing),
                _ => None,
            });
            operands.extend(match arg {
                Arg::Where(_) | Arg::ZeroedBut(_) => Some(Placed::Mask(next(Width::Mask).register())),
                Arg::Use(_, width) | Arg::Either(_, width) | Arg::Def(_, width) => Some(next(width)),
                Arg::Update(_, _, width) => Some([next(width), next(width)][1]),
                Arg::Count(_) => Some(next(Width::Byte)),
                Arg::Same(width) => Some(self.place(allocations[0], width)),
                Arg::Implicit(_) => {
                    next(Width::Qword);
                    None
                }
                Arg::Imm8(value) => Some(Placed::Immediate(OpKind::Immediate8, value.into())),
                Arg::Imm(value, Width::Qword) => Some(Placed::Immediate(OpKind::Immediate32to64, value)),
                Arg::Imm(value, _) => Some(Placed::Immediate(OpKind::Immediate32, value)),
                Arg::Imm64(value) => Some(Placed::Immediate(OpKind::Immediate64, value as i64)),
                Arg::Memory(address) | Arg::Repeated(address) => {
                    let mut register = || next(Width::Qword).register();
                    let (base, offset) = match address.base {
                        Base::Register(_) => (register(), 0),
                        Base::Frame => (Register::RSP, self.slots),
                        Base::Outgoing => (Register::RSP, 0),
                        Base::Pool => (Register::RIP, 0),
                    };
                    let (index, scale) = address.index.map_or((Register::None, 1), |(_, scale)| (register(), scale));
                    Some(Placed::Memory { base, index, scale, offset: offset + i64::from(address.offset) })
                }
            });
        }
        self.write(inst.kind, &operands);
    }

    fn call(&mut self, callee: Callee, result: Option<PReg>) {
        let level = self.level;
        let with_home = |(register, offset): (PReg, i64)| {
            let (name, width) = level.copy(register.class());
            (name, named(register, width), at(Register::RSP, offset))
        };
        let registers = caller_saved(level).filter(|&register| Some(register) != result);
        let kept: Vec<_> = registers.zip((self.kept..).step_by(level.vector_bytes())).map(with_home).collect();
        kept.iter().for_each(|&(name, register, home)| self.write(name, &[home, register]));
        self.write(Code::VEX_Vzeroupper, &[]);
        match callee {
            Callee::Address(address) => {
                self.write(
                    Code::Mov_r64_imm64,
                    &[Placed::Register(Register::RAX), Placed::Immediate(OpKind::Immediate64, address as i64)],
                );
                self.write(Code::Call_rm64, &[Placed::Register(Register::RAX)]);
            }
            Callee::Function(function) => {
                let end = self.relative(Code::Call_rel32_64);
                self.machine.calls.push((end - 4, function));
            }
        }
        kept.iter().for_each(|&(name, register, home)| self.write(name, &[register, home]));
    }
}
