//! Machine instructions on virtual registers, in the form that the register allocator reads.

use std::ops::Range;

use iced_x86::{Code, Mnemonic};
use kernel_ir::{Func, Loc};
use regalloc2::{Block, InstRange, Operand, OperandKind, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::Level;

pub(super) const RAX: PReg = integer(0);
pub(super) const RDX: PReg = integer(2);
pub(super) const INTEGER_ARGUMENTS: [PReg; 6] = [integer(7), integer(6), RDX, integer(1), integer(8), integer(9)];

pub(super) const fn integer(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

pub(super) const fn vector(number: usize) -> PReg {
    PReg::new(number, RegClass::Float)
}

/// The allocator's third class holds the mask registers.
pub(super) const fn mask(number: usize) -> PReg {
    PReg::new(number, RegClass::Vector)
}

/// The bytes of the smallest spill slot.
pub(super) const SPILL_UNIT: usize = 8;

impl Level {
    pub(super) fn vector_bytes(self) -> usize {
        self.target().vector_bytes as usize
    }

    /// The instruction that copies a whole register, to or from another or memory.
    pub(super) fn copy(self, class: RegClass) -> (Mnemonic, Width) {
        match class {
            RegClass::Int => (Mnemonic::Mov, Width::Qword),
            RegClass::Float => (Mnemonic::Vmovups, if self == Self::Avx512 { Width::Zmm } else { Width::Ymm }),
            RegClass::Vector => (Mnemonic::Kmovq, Width::Mask),
        }
    }
}

/// How much of a register an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
    Zmm,
    Mask,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Base {
    Register(VReg),
    /// The function's slots.
    Frame,
    /// The arguments that it passes on the stack.
    Outgoing,
    /// Its constants.
    Pool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub base: Base,
    pub index: Option<(VReg, u8)>,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Arg {
    Use(VReg, Width),
    /// A register, or its spill slot if that is where the value is.
    Either(VReg, Width),
    Def(VReg, Width),
    /// One register that holds the first value before and the second after.
    Update(VReg, VReg, Width),
    /// The register of the first argument, whatever it holds.
    Same(Width),
    /// A fixed register that the instruction does not name.
    Implicit(Operand),
    /// A shift count in `cl`.
    Count(VReg),
    Memory(Address),
    /// One lane in memory, for every lane.
    Repeated(Address),
    /// The mask register that says which lanes the instruction works on.
    Where(VReg),
    /// Likewise, and the others become zero.
    ZeroedBut(VReg),
    Imm8(u8),
    /// Sign-extended to the width.
    Imm(i64, Width),
    Imm64(u64),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    Address(u64),
    Function(Func),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Plain(Code),
    /// Whichever form of it takes the operands.
    Named(Mnemonic),
    Locked(Code),
    /// Defines the parameters.
    Entry,
    /// Keeps every register but the result's, so that a rare call costs the code around it nothing.
    Call(Callee),
    Jump,
    /// Goes to the first successor by the first jump, or to the second by its opposite.
    Branch([Code; 2]),
    Return,
}

impl From<Code> for Kind {
    fn from(code: Code) -> Self {
        Self::Plain(code)
    }
}

impl From<Mnemonic> for Kind {
    fn from(name: Mnemonic) -> Self {
        Self::Named(name)
    }
}

pub(super) struct Inst {
    pub kind: Kind,
    pub loc: Loc,
    pub args: SmallVec<[Arg; 4]>,
    operands: SmallVec<[Operand; 4]>,
}

impl Inst {
    pub fn new(kind: Kind, args: &[Arg]) -> Self {
        let mut operands = SmallVec::new();
        for &arg in args {
            match arg {
                Arg::Use(register, _) | Arg::Where(register) | Arg::ZeroedBut(register) => {
                    operands.push(Operand::reg_use(register))
                }
                Arg::Either(register, _) => operands.push(Operand::any_use(register)),
                Arg::Def(register, _) => operands.push(Operand::reg_def(register)),
                Arg::Update(old, new, _) => {
                    operands.extend([Operand::reg_use(old), Operand::reg_reuse_def(new, operands.len())])
                }
                Arg::Count(register) => operands.push(Operand::reg_fixed_use(register, integer(1))),
                Arg::Implicit(operand) => operands.push(operand),
                Arg::Memory(Address { base, index, .. }) | Arg::Repeated(Address { base, index, .. }) => {
                    let base = if let Base::Register(base) = base { Some(base) } else { None };
                    operands.extend(base.into_iter().chain(index.map(|(index, _)| index)).map(Operand::reg_use));
                }
                Arg::Same(_) | Arg::Imm8(_) | Arg::Imm(..) | Arg::Imm64(_) => {}
            }
        }
        Self { kind, loc: Loc::NONE, args: args.into(), operands }
    }

    /// Uses or defines `to` in place of `from`, and says whether it did so with that.
    pub fn rename(&mut self, from: VReg, to: VReg, kind: OperandKind) -> bool {
        let named = self.operands.iter_mut().filter(|operand| operand.vreg() == from && operand.kind() == kind);
        named.map(|operand| *operand = Operand::new(to, operand.constraint(), kind, operand.pos())).count() > 0
    }

    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }
}

#[derive(Default)]
pub(super) struct BlockData {
    pub insts: Range<usize>,
    pub params: Vec<VReg>,
    pub predecessors: Vec<Block>,
    pub successors: Vec<Block>,
    /// What its jump passes.
    pub args: Vec<VReg>,
    pub cold: bool,
    /// It heads an innermost loop.
    pub aligned: bool,
}

#[derive(Default)]
pub(super) struct Selected {
    pub level: Level,
    pub insts: Vec<Inst>,
    pub blocks: Vec<BlockData>,
    pub registers: usize,
    pub pool: Vec<u8>,
    pub outgoing_bytes: usize,
    pub slot_bytes: usize,
    pub slot_align: usize,
}

impl Selected {
    pub fn fresh(&mut self, class: RegClass) -> VReg {
        self.registers += 1;
        VReg::new(self.registers - 1, class)
    }
}

impl regalloc2::Function for Selected {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Return)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Jump | Kind::Branch(_))
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        self.insts[inst.index()].operands()
    }

    fn inst_clobbers(&self, _: regalloc2::Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float { self.level.vector_bytes() / SPILL_UNIT } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
