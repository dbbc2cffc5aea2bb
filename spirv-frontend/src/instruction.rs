//! One instruction, seen in place among a module's words.

use std::fmt;
use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::Op;

use crate::error::{Result, error};

pub(crate) type Id = u32;

/// By opcode, whether there is a result type and whether there is a result.
static RESULTS: LazyLock<Vec<[bool; 2]>> = LazyLock::new(|| {
    let mut results = Vec::new();
    for grammar in INSTRUCTION_TABLE.iter() {
        let has = |kind| grammar.operands.iter().any(|operand| operand.kind == kind);
        results.resize(results.len().max(grammar.opcode as usize + 1), [false; 2]);
        results[grammar.opcode as usize] = [has(OperandKind::IdResultType), has(OperandKind::IdResult)];
    }
    results
});

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    /// The result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    /// The words after those.
    pub operands: &'a [u32],
    /// Where it starts in the module, and where the next one does.
    pub at: usize,
    pub end: usize,
}

impl<'a> Instruction<'a> {
    /// An opcode that has no name reads as `OpNop`.
    pub fn decode(words: &'a [u32], at: usize) -> Result<Self> {
        let (op, end) = (Op::from_u32(words[at] & 0xffff).unwrap_or(Op::Nop), at + (words[at] >> 16) as usize);
        let cut_short = || error!("Op{op:?} at word {at} is cut short");
        let mut operands = words.get(at + 1..end).ok_or_else(cut_short)?;
        let [ty, id] =
            RESULTS.get(op as usize).copied().unwrap_or_default().map(|is_there| {
                if is_there { operands.split_off_first().copied().ok_or_else(cut_short) } else { Ok(0) }
            });
        Ok(Self { op, ty: ty?, id: id?, operands, at, end })
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| error!("{self} has too few operands"))
    }

    pub fn words<const N: usize>(&self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(|| error!("{self} has too few operands"))
    }

    /// The operands from `index` on, which may be none.
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The same instruction without its first operands.
    pub fn skip(self, count: usize) -> Self {
        Self { operands: self.rest(count), ..self }
    }

    /// The string that starts at operand `index`.
    pub fn string(&self, index: usize) -> String {
        String::from_utf8_lossy(&self.bytes(index)).into_owned()
    }

    pub fn bytes(&self, index: usize) -> Vec<u8> {
        self.rest(index).iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
    }

    /// An operand that is a member of one of SPIR-V's enumerations.
    pub fn named<T>(&self, index: usize, from_u32: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        let kind = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        from_u32(word).ok_or_else(|| error!("{self} has the unknown {kind} {word}"))
    }

    pub fn unsupported(&self) -> crate::Error {
        error!("{self} is not supported here")
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.id {
            0 => write!(f, "Op{:?} (at word {})", self.op, self.at),
            id => write!(f, "Op{:?} (%{id})", self.op),
        }
    }
}

/// A literal number of one word or two.
pub(crate) fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |high, &word| high << 32 | u64::from(word))
}
