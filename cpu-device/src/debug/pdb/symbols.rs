//! Functions, blocks and variables as CodeView records.

use kernel_ir::debug::Variable;

use super::types::{Records, TypeTable};
use super::{Bytes, DATA_SECTION, TEXT_SECTION};
use crate::debug::blocks::{Block, Place};
use crate::debug::description::{Description, FunctionDescription, PRODUCER, Role};

const S_END: u16 = 0x0006;
const S_FRAMEPROC: u16 = 0x1012;
const S_OBJNAME: u16 = 0x1101;
const S_BLOCK32: u16 = 0x1103;
const S_UDT: u16 = 0x1108;
const S_GDATA32: u16 = 0x110d;
const S_PUB32: u16 = 0x110e;
const S_GPROC32: u16 = 0x1110;
const S_PROCREF: u16 = 0x1125;
const S_COMPILE3: u16 = 0x113c;
const S_LOCAL: u16 = 0x113e;
const S_DEFRANGE_REGISTER_REL: u16 = 0x1145;
const S_BUILDINFO: u16 = 0x114c;

const FORMAT_C13: u32 = 4;
/// C has no references, which stand for variables of which only the address is at hand.
const LANGUAGE_CPP: u32 = 1;
const MACHINE_X64: u16 = 0xd0;
/// Debuggers turn features off for a compiler that seems older than this.
const COMPILER_VERSION: [u16; 4] = [19, 30, 0, 0];
const RBP: u16 = 334;
const R15: u16 = 343;
/// Both locals and parameters are found from the frame pointer.
const BASED_ON_RBP: u32 = 2 << 14 | 2 << 16;
const HAS_FRAME_POINTER: u8 = 1;
const IS_FUNCTION: u32 = 2;
/// The most code over which one record gives a variable's place.
const RANGE_BYTES: u32 = 0xf000;
/// Where the record of a function or a block holds the offset of its `S_END`.
const END_FIELD: usize = 8;

pub(super) struct Symbols<'a> {
    pub types: TypeTable<'a>,
    /// Records like those of types, which have a stream of their own.
    pub ids: Records,
    /// The records of the one module.
    pub module: Bytes,
    /// The records that the two indexes lead to, each by a name and an offset.
    pub shared: Bytes,
    pub globals: Vec<(&'a str, usize)>,
    pub publics: Vec<(&'a str, usize)>,
}

impl<'a> Symbols<'a> {
    pub fn new(description: &'a Description<'_>, module_name: &str) -> Self {
        let (ids, module, shared, globals, publics) = Default::default();
        let mut this = Self { types: TypeTable::new(&description.types), ids, module, shared, globals, publics };
        this.module.u32(FORMAT_C13).record(S_OBJNAME, &Bytes::of(|b| b.u32(0).text(module_name)));
        let versions = COMPILER_VERSION.repeat(2);
        let compiler = Bytes::of(|b| b.u32(LANGUAGE_CPP).u16(MACHINE_X64).u16s(versions).text(PRODUCER));
        this.module.record(S_COMPILE3, &compiler);
        this.module.record(S_BUILDINFO, &this.ids.build(module_name).to_le_bytes());
        for function in &description.functions {
            let fields =
                Bytes::of(|b| b.u32s([IS_FUNCTION, function.code.start]).u16(TEXT_SECTION).text(&function.name));
            this.publics.push((&function.name, this.shared.record(S_PUB32, &fields)));
            this.function(description, function);
        }
        for (at, (variable, _)) in (0..).zip(&description.globals) {
            let ty = this.types.reference(variable.ty);
            this.global(S_GDATA32, Bytes::of(|b| b.u32s([ty, 8 * at]).u16(DATA_SECTION)), &variable.name);
        }
        for (name, ty) in this.types.named() {
            this.global(S_UDT, Bytes::of(|b| b.u32(ty)), name);
        }
        this
    }

    fn global(&mut self, kind: u16, mut fields: Bytes, name: &'a str) {
        self.globals.push((name, self.shared.record(kind, fields.text(name))));
    }

    fn function(&mut self, description: &Description<'_>, function: &'a FunctionDescription) {
        let (types, code) = (&description.types, &function.code);
        let (ty, prologue_bytes, body) = match &function.role {
            Role::Hidden => return,
            Role::Optimised { .. } => (self.types.function(None, &[]), 0, None),
            Role::Query { takes_dimension } => {
                (self.types.function(Some(types.ulong), takes_dimension.then_some(types.uint).as_slice()), 0, None)
            }
            Role::Source { subprogram, lines, body } => {
                let parameters =
                    body.variables.iter().filter_map(|(variable, _)| variable.parameter.and(Some(variable.ty)));
                let ty = self.types.function(subprogram.result, &parameters.collect::<Vec<_>>());
                (ty, lines.first().map_or(0, |&(offset, _)| offset), Some(body))
            }
        };
        let (length, mut fields) = (code.len() as u32, Bytes::default());
        fields.u32s([0, 0, 0, length, prologue_bytes, length - 1, ty, code.start]).u16(TEXT_SECTION);
        let start = self.module.record(S_GPROC32, fields.raw(&[HAS_FRAME_POINTER]).text(&function.name));
        self.global(S_PROCREF, Bytes::of(|b| b.u32s([0, start as u32]).u16(1)), &function.name);
        self.module.record(S_FRAMEPROC, &Bytes::of(|b| b.u32s([0; 5]).u16(0).u32(BASED_ON_RBP)));
        self.close(start, body.unwrap_or(&Block::default()), code.start);
    }

    /// Writes the contents and the end of the record at `start`, which is a block of the function at `code`.
    fn close(&mut self, start: usize, block: &Block, code: u32) {
        for (variable, place) in &block.variables {
            self.variable(variable, *place, block, code);
        }
        for child in &block.children {
            // A block has one range, so it takes in any gaps. The ranges of its variables do not.
            let (first, end) = (child.ranges[0].start, child.ranges[child.ranges.len() - 1].end);
            let fields = Bytes::of(|b| b.u32s([start as u32, 0, end - first, code + first]).u16(TEXT_SECTION).text(""));
            let inner = self.module.record(S_BLOCK32, &fields);
            self.close(inner, child, code);
        }
        let end = self.module.record(S_END, &[]);
        self.module.set_u32(start + END_FIELD, end as u32);
    }

    fn variable(&mut self, variable: &Variable, place: Place, block: &Block, code: u32) {
        let (ty, register, offset) = match place {
            Place::Frame(offset) => (self.types.index(Some(variable.ty)), RBP, offset),
            Place::Pointed(offset) => (self.types.reference(variable.ty), RBP, offset),
            Place::Item(offset) => (self.types.index(Some(variable.ty)), R15, offset),
        };
        self.module
            .record(S_LOCAL, &Bytes::of(|b| b.u32(ty).u16(variable.parameter.is_some().into()).text(&variable.name)));
        for range in &block.ranges {
            for start in range.clone().step_by(RANGE_BYTES as usize) {
                let length = RANGE_BYTES.min(range.end - start) as u16;
                let fields = Bytes::of(|b| {
                    b.u16s([register, 0]).u32s([offset as u32, code + start]).u16s([TEXT_SECTION, length])
                });
                self.module.record(S_DEFRANGE_REGISTER_REL, &fields);
            }
        }
    }
}
