//! One instruction of debug information, in any of its dialects.

use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::il::{Il, InstructionSet};
use crate::instruction::{Id, Instruction, literal};

/// The longest name or path that is kept whole.
const TEXT_WORDS: usize = 1024;
/// The same for an item of a list, which may name one string many times over.
const ITEM_WORDS: usize = 64;

/// They share their opcodes, and all but a few lists of operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Writes lines, flags and the like as literals, where the others name constants.
    OpenCl,
    NonSemantic100,
    NonSemantic200,
}

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    il: &'a Il,
    /// Without the set and the opcode.
    instruction: Instruction<'a>,
    /// `None` for those that only the newest dialect has.
    pub op: Option<DebugOp>,
    pub dialect: Dialect,
}

impl<'a> Entry<'a> {
    pub fn new(il: &'a Il, instruction: Instruction<'a>) -> Option<Self> {
        let (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[set, op, ..]) = (instruction.op, instruction.operands)
        else {
            return None;
        };
        let &InstructionSet::Debug(dialect) = il.sets.get(&set)? else { return None };
        Some(Self { il, instruction: instruction.skip(2), op: DebugOp::from_u32(op), dialect })
    }

    pub fn id(&self) -> Id {
        self.instruction.id
    }

    pub fn len(&self) -> usize {
        self.instruction.operands.len()
    }

    pub fn word(&self, index: usize) -> Option<u32> {
        self.instruction.operands.get(index).copied()
    }

    fn definition(&self, index: usize) -> Option<Instruction<'a>> {
        self.il.definition(self.word(index)?).ok()
    }

    pub fn entry(&self, index: usize) -> Option<Self> {
        Self::new(self.il, self.definition(index)?)
    }

    /// An operand that names a constant in every dialect.
    pub fn constant(&self, index: usize) -> Option<u64> {
        let definition = self.definition(index)?;
        match definition.op {
            Op::Constant => Some(literal(definition.operands)),
            Op::ConstantNull | Op::ConstantFalse => Some(0),
            Op::ConstantTrue => Some(1),
            _ => None,
        }
    }

    /// An operand that is a literal in OpenCL's dialect.
    pub fn number(&self, index: usize) -> Option<u32> {
        if self.dialect == Dialect::OpenCl { self.word(index) } else { self.constant(index).map(|it| it as u32) }
    }

    /// An operand that names a string which is not empty.
    pub fn text(&self, index: usize) -> Option<String> {
        text(self.definition(index)?)
    }

    /// The name of a member, an enumerator or a template's parameter.
    pub fn item_name(&self, index: usize) -> Option<String> {
        first_words(self.definition(index)?, ITEM_WORDS)
    }
}

pub(super) fn text(string: Instruction<'_>) -> Option<String> {
    first_words(string, TEXT_WORDS)
}

fn first_words(string: Instruction<'_>, count: usize) -> Option<String> {
    let operands = &string.operands[..string.operands.len().min(count)];
    Some(Instruction { operands, ..string }.string(0)).filter(|text| string.op == Op::String && !text.is_empty())
}
