//! A module as the host gave it, with an index of what each id is.
//!
//! `rspirv` supplies the grammar but not the reader: its own panics on some malformed modules, refuses integers of
//! odd widths, and copies every instruction, when most of a C++ module is debug information that nothing asks for.

use rspirv::spirv::{Decoration, LinkageType, MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::debug::Dialect;
use crate::error::{Result, bail, ensure, error};
use crate::instruction::{Id, Instruction};
use crate::limits;

const HEADER_WORDS: usize = 5;
/// The number by which DPC++ still writes `HostAccessINTEL`.
const DRAFT_HOST_ACCESS: u32 = 6147;

/// Whether `bytes` start as a module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// What an `OpExtInstImport` names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    OpenCl,
    Debug(Dialect),
    Ignored,
    Unknown,
}

/// Places are indexes into `words`.
#[derive(Default)]
pub struct Il {
    words: Vec<u32>,
    is_big_endian: bool,
    /// By id, the place of its definition, or 0.
    definitions: Vec<u32>,
    names: FxHashMap<Id, u32>,
    /// For each id, the first decoration of each kind and its place.
    decorations: FxHashMap<Id, SmallVec<[(Decoration, u32); 2]>>,
    /// For each parameter, a bit for each `FuncParamAttr`.
    attributes: FxHashMap<Id, u32>,
    pub(crate) sets: FxHashMap<Id, InstructionSet>,
    /// The capabilities, imports, memory model, entry points and execution modes.
    preamble: Vec<u32>,
    /// Those at program scope.
    pub(crate) variables: Vec<Id>,
    pub(crate) functions: Vec<Id>,
    /// The size of the value of each specialisation constant, by its `SpecId`.
    constant_sizes: FxHashMap<u32, usize>,
    pub(crate) unknown_opcode: Option<u32>,
}

impl Il {
    pub fn read(bytes: &[u8]) -> std::result::Result<Self, crate::Error> {
        ensure!(is_spirv(bytes), "this is not SPIR-V: it does not start with the magic number");
        ensure!(bytes.len() <= limits::MODULE_BYTES, "the module is larger than {} bytes", limits::MODULE_BYTES);
        let (words, rest) = bytes.as_chunks();
        ensure!(rest.is_empty() && words.len() >= HEADER_WORDS, "the module is cut short");
        let is_big_endian = words[0] == MAGIC_NUMBER.to_be_bytes();
        let from_bytes = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let words: Vec<u32> = words.iter().copied().map(from_bytes).collect();
        let bound = words[3];
        ensure!(bound <= limits::ID_BOUND, "the module has {bound} ids, and the limit is {}", limits::ID_BOUND);
        let mut il = Self { is_big_endian, definitions: vec![0; bound as usize], ..Self::default() };
        let (mut at, mut is_in_function) = (HEADER_WORDS, false);
        while at < words.len() {
            let instruction = Instruction::decode(&words, at)?;
            if instruction.op as u32 != words[at] & 0xffff {
                il.unknown_opcode.get_or_insert(words[at] & 0xffff);
            }
            il.index(instruction, &mut is_in_function)?;
            at = instruction.end;
        }
        ensure!(!is_in_function, "the module is cut short: its last function has no OpFunctionEnd");
        il.words = words;
        il.constant_sizes = il.decorations.keys().filter_map(|&id| il.specialisation_constant(id)).collect();
        Ok(il)
    }

    fn index(&mut self, instruction: Instruction<'_>, is_in_function: &mut bool) -> Result<()> {
        let Instruction { op, id, .. } = instruction;
        let at = instruction.at as u32;
        if id != 0 {
            let place = self.definitions.get_mut(id as usize);
            let place = place.ok_or_else(|| error!("the id of {instruction} is past the module's bound"))?;
            ensure!(std::mem::replace(place, at) == 0, "the id of {instruction} is defined twice");
        }
        match op {
            Op::Capability | Op::MemoryModel | Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId => {
                self.preamble.push(at)
            }
            Op::ExtInstImport => {
                self.preamble.push(at);
                self.sets.insert(id, crate::support::instruction_set(&instruction.string(0)));
            }
            Op::Name => _ = self.names.insert(instruction.word(0)?, at),
            Op::Decorate | Op::DecorateId => {
                let [target, kind] = instruction.words()?;
                match Decoration::from_u32(kind).or((kind == DRAFT_HOST_ACCESS).then_some(Decoration::HostAccessINTEL))
                {
                    Some(Decoration::FuncParamAttr) => {
                        *self.attributes.entry(target).or_default() |=
                            1u32.checked_shl(instruction.word(2)?).unwrap_or(0)
                    }
                    Some(kind) => self.decorate(target, kind, at),
                    None => {}
                }
            }
            Op::GroupDecorate => {
                let group = instruction.word(0)?;
                let decorations = self.decorations.get(&group).cloned().unwrap_or_default();
                let attributes = self.attributes.get(&group).copied().unwrap_or(0);
                for &target in instruction.rest(1) {
                    decorations.iter().for_each(|&(kind, at)| self.decorate(target, kind, at));
                    *self.attributes.entry(target).or_default() |= attributes;
                }
            }
            Op::Variable if !*is_in_function => self.variables.push(id),
            Op::Function | Op::FunctionEnd => {
                ensure!(*is_in_function == (op == Op::FunctionEnd), "{instruction} is out of place");
                *is_in_function = !*is_in_function;
                self.functions.extend((op == Op::Function).then_some(id));
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, target: Id, kind: Decoration, at: u32) {
        let decorations = self.decorations.entry(target).or_default();
        if decorations.iter().all(|&(known, _)| known != kind) {
            decorations.push((kind, at));
        }
    }

    fn specialisation_constant(&self, id: Id) -> Option<(u32, usize)> {
        let number = self.decoration(id, Decoration::SpecId)?.word(0).ok()?;
        let ty = self.definition(self.definition(id).ok()?.ty).ok()?;
        let bits = if ty.op == Op::TypeBool { 8 } else { ty.word(0).ok()? };
        Some((number, bits.div_ceil(8) as usize))
    }

    /// The size of the specialisation constant with this `SpecId`, if there is one.
    pub fn constant_size(&self, number: u32) -> Option<usize> {
        self.constant_sizes.get(&number).copied()
    }

    /// The bytes that were read.
    pub fn to_bytes(&self) -> Vec<u8> {
        let to_bytes = if self.is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        self.words.iter().copied().flat_map(to_bytes).collect()
    }

    pub(crate) fn word_count(&self) -> usize {
        self.words.len()
    }

    /// The major and the minor number.
    pub(crate) fn version(&self) -> (u32, u32) {
        (self.words[1] >> 16, self.words[1] >> 8 & 0xff)
    }

    pub(crate) fn at(&self, place: usize) -> Instruction<'_> {
        Instruction::decode(&self.words, place).expect("every instruction was decoded once")
    }

    /// The instructions from `place` to the end of the module.
    pub(crate) fn from(&self, place: usize) -> impl Iterator<Item = Instruction<'_>> {
        let at = |place| (place < self.words.len()).then(|| self.at(place));
        std::iter::successors(at(place), move |instruction| at(instruction.end))
    }

    pub(crate) fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.from(HEADER_WORDS)
    }

    pub(crate) fn preamble(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.preamble.iter().map(|&place| self.at(place as usize))
    }

    /// What lies between an `OpFunction` and its end.
    pub(crate) fn body(&self, function: Instruction<'_>) -> impl Iterator<Item = Instruction<'_>> + use<'_> {
        self.from(function.end).take_while(|instruction| instruction.op != Op::FunctionEnd)
    }

    /// The operands of a struct or a composite constant, with those of the instructions that continue it.
    pub(crate) fn constituents(&self, first: Instruction<'_>) -> Vec<Id> {
        use Op::*;
        let more = self.from(first.end).take_while(|next| {
            matches!(next.op, TypeStructContinuedINTEL | ConstantCompositeContinuedINTEL)
                || next.op == SpecConstantCompositeContinuedINTEL
        });
        first.operands.iter().copied().chain(more.flat_map(|next| next.operands.iter().copied())).collect()
    }

    pub(crate) fn definition(&self, id: Id) -> Result<Instruction<'_>> {
        match self.definitions.get(id as usize) {
            None | Some(0) => bail!("%{id} is not defined"),
            Some(&place) => Ok(self.at(place as usize)),
        }
    }

    /// The definition of `id`, which must be an `op`.
    pub(crate) fn expect(&self, id: Id, op: Op) -> Result<Instruction<'_>> {
        let definition = self.definition(id)?;
        ensure!(definition.op == op, "{definition} stands where an Op{op:?} is needed");
        Ok(definition)
    }

    /// The decoration, with its own operands only.
    pub(crate) fn decoration(&self, id: Id, kind: Decoration) -> Option<Instruction<'_>> {
        let &(_, place) = self.decorations.get(&id)?.iter().find(|&&(known, _)| known == kind)?;
        Some(self.at(place as usize).skip(2))
    }

    pub(crate) fn has_attribute(&self, id: Id, attribute: rspirv::spirv::FunctionParameterAttribute) -> bool {
        self.attributes.get(&id).is_some_and(|bits| bits >> attribute as u32 & 1 != 0)
    }

    pub(crate) fn linkage(&self, id: Id) -> Option<(String, LinkageType)> {
        let decoration = self.decoration(id, Decoration::LinkageAttributes)?;
        Some((decoration.string(0), LinkageType::from_u32(*decoration.operands.last()?)?))
    }

    pub(crate) fn is_named(&self, id: Id, name: &str) -> bool {
        let named = self.names.get(&id).map(|&place| self.at(place as usize).skip(1));
        let string = named.or_else(|| self.decoration(id, Decoration::LinkageAttributes));
        string.is_some_and(|it| {
            it.operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).eq(name.bytes())
        })
    }

    /// What `OpName` or the linkage calls it.
    pub(crate) fn name(&self, id: Id) -> Option<String> {
        let named = self.names.get(&id).map(|&place| self.at(place as usize).string(1));
        named.or_else(|| Some(self.linkage(id)?.0))
    }
}

impl std::fmt::Debug for Il {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Il").field("words", &self.words.len()).finish_non_exhaustive()
    }
}
