//! Writes a description as DWARF.
//!
//! Unless it holds C++, the unit is marked C99, since lldb shows no variables for OpenCL, and a vector is a struct, so that `v.y` works.

use std::path::Path;

use cranelift_codegen::gimli::write::{
    Address, AttributeValue as Value, DwarfUnit, EndianVec, Expression, FileId, FrameTable, LineProgram, LineString,
    Range, RangeList, Result, Sections, UnitEntryId as Entry,
};
use cranelift_codegen::gimli::{self, *};
use cranelift_codegen::isa::unwind::UnwindInfo;
use kernel_ir::abi::ItemContext;
use kernel_ir::debug::{BitField, File, InlinedCall, Member, SourceType, SourceTypeData, TemplateArgument, Variable};
use kernel_ir::{Loc, Query, Scalar, SecondaryMap};

use super::blocks::{Block, Place};
use super::description::{Description, FunctionDescription, PRODUCER, Role};
use super::prepare::QUERIES;
use crate::backend::cranelift::debug_isa;

/// The frame pointer, and the register that Cranelift pins.
const REGISTERS: [Register; 2] =
    if cfg!(target_arch = "aarch64") { [AArch64::X29, AArch64::X21] } else { [X86_64::RBP, X86_64::R15] };
const PINNED_NAME: &str = if cfg!(target_arch = "aarch64") { "x21" } else { "r15" };
const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// Each section's name and contents, for text that is linked at `text_address`.
pub(super) fn sections(description: &Description<'_>, text_address: u64) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut writer = Writer::new(description, text_address);
    let root = writer.dwarf.unit.root();
    for &(variable, address) in &description.globals {
        let mut location = Expression::new();
        // Not `DW_OP_addr`, to which a debugger would add where the image was loaded.
        location.op_constu(address);
        writer.variable(root, variable, location);
    }
    description.functions.iter().for_each(|function| writer.function(function));
    writer.set(root, DW_AT_macro_info, Value::DebugMacinfoRef(DebugMacinfoOffset(0)));
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    writer.dwarf.write(&mut sections)?;
    let mut frames = FrameTable::default();
    if let Some(common) = debug_isa().create_systemv_cie().map(|common| frames.add_cie(common)) {
        for function in &description.functions {
            if let Some(UnwindInfo::SystemV(unwind)) = &function.unwind {
                frames.add_fde(common, unwind.to_fde(writer.address(function.code.start)));
            }
        }
    }
    frames.write_debug_frame(&mut sections.debug_frame)?;
    let mut all = vec![(SectionId::DebugMacinfo.name(), query_macros())];
    sections.for_each(|id, data| {
        all.extend((!data.slice().is_empty()).then(|| (id.name(), data.slice().to_vec())));
        Result::Ok(())
    })?;
    Ok(all)
}

/// The work-item functions as macros that read the pinned register, for gdb. Before version 15 it cannot call a function
/// in a condition while there are several threads, and no version can in a core file.
fn query_macros() -> Vec<u8> {
    let mut section = Vec::new();
    for (name, query) in QUERIES {
        let (parameter, dimension) = if query == Query::WorkDim { ("", "0") } else { ("d", "d") };
        let address = format!("${PINNED_NAME} + {}", ItemContext::offset(query, 0));
        section.extend([DW_MACINFO_define.0, 0]);
        section.extend(format!("{name}({parameter}) (((unsigned long long *)({address}))[{dimension}])\0").bytes());
    }
    // Macros from line 0 hold everywhere, but the unit must still enter its first file.
    section.extend([DW_MACINFO_start_file.0, 0, 1, DW_MACINFO_end_file.0, 0]);
    section
}

struct Writer<'a> {
    description: &'a Description<'a>,
    text_address: u64,
    dwarf: DwarfUnit,
    files: SecondaryMap<File, Option<FileId>>,
    types: SecondaryMap<SourceType, Option<Entry>>,
    /// `unsigned short` and `short`.
    shorts: [Option<Entry>; 2],
}

fn text(text: &str) -> Value {
    Value::String(text.replace('\0', "").into())
}

/// With forward slashes, which a gdb on any system understands.
fn path_bytes(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    bytes.map(|&byte| if std::path::is_separator(byte.into()) { b'/' } else { byte }).collect()
}

impl<'a> Writer<'a> {
    fn new(description: &'a Description<'a>, text_address: u64) -> Self {
        let (line_string, main) = (|path: &Path| LineString::String(path_bytes(path)), description.main_path());
        let mut dwarf = DwarfUnit::new(ENCODING);
        dwarf.unit.line_program = LineProgram::new(
            ENCODING,
            LineEncoding::default(),
            line_string("/".as_ref()),
            None,
            line_string(main),
            None,
        );
        let mut files = SecondaryMap::new();
        for file in description.debug.files.keys() {
            let directory = dwarf.unit.line_program.default_directory();
            files[file] =
                Some(dwarf.unit.line_program.add_file(line_string(&description.paths[file]), directory, None));
        }
        let root = dwarf.unit.root();
        let unit = dwarf.unit.get_mut(root);
        unit.set(DW_AT_producer, text(PRODUCER));
        unit.set(
            DW_AT_language,
            Value::Language(if description.debug.is_cpp { DW_LANG_C_plus_plus_14 } else { DW_LANG_C99 }),
        );
        unit.set(DW_AT_name, Value::String(path_bytes(main)));
        unit.set(DW_AT_comp_dir, text("/"));
        unit.set(DW_AT_low_pc, Value::Address(Address::Constant(text_address)));
        unit.set(DW_AT_high_pc, Value::Udata(description.text.len() as u64));
        Self { description, text_address, dwarf, files, types: SecondaryMap::new(), shorts: [None; 2] }
    }

    fn address(&self, offset: u32) -> Address {
        Address::Constant(self.text_address + u64::from(offset))
    }

    fn add(&mut self, parent: Entry, tag: DwTag, attributes: impl IntoIterator<Item = (DwAt, Value)>) -> Entry {
        let entry = self.dwarf.unit.add(parent, tag);
        attributes.into_iter().for_each(|(name, value)| self.set(entry, name, value));
        entry
    }

    fn set(&mut self, entry: Entry, name: DwAt, value: Value) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    fn set_type(&mut self, entry: Entry, ty: Option<SourceType>) {
        if let Some(ty) = ty.map(|ty| self.source_type(ty)) {
            self.set(entry, DW_AT_type, Value::UnitRef(ty));
        }
    }

    fn set_declared(&mut self, entry: Entry, loc: Loc) {
        if let Some(position) = self.description.debug.position(loc) {
            self.set(entry, DW_AT_decl_file, Value::FileIndex(self.files[position.file]));
            self.set(entry, DW_AT_decl_line, Value::Udata(position.line.into()));
        }
    }

    fn function(&mut self, function: &FunctionDescription) {
        if matches!(function.role, Role::Hidden) {
            return;
        }
        let mut frame_base = Expression::new();
        frame_base.op_reg(REGISTERS[0]);
        let attributes = [
            (DW_AT_name, text(&function.name)),
            (DW_AT_external, Value::Flag(true)),
            (DW_AT_prototyped, Value::Flag(true)),
            (DW_AT_low_pc, Value::Address(self.address(function.code.start))),
            (DW_AT_high_pc, Value::Udata(function.code.len() as u64)),
            (DW_AT_frame_base, Value::Exprloc(frame_base)),
        ];
        let entry = self.add(self.dwarf.unit.root(), DW_TAG_subprogram, attributes);
        if let Some(name) = self.description.linkage_name(function) {
            self.set(entry, DW_AT_linkage_name, text(name));
        }
        self.lines(function);
        match &function.role {
            Role::Hidden | Role::Optimised { .. } => {}
            Role::Query { takes_dimension } => {
                self.set_type(entry, Some(self.description.types.ulong));
                if *takes_dimension {
                    let parameter = self.add(entry, DW_TAG_formal_parameter, []);
                    self.set_type(parameter, Some(self.description.types.uint));
                }
            }
            Role::Source { subprogram, body, .. } => {
                self.set_type(entry, subprogram.result);
                self.set_declared(entry, subprogram.declared);
                self.block(entry, body, function.code.start);
            }
        }
    }

    fn lines(&mut self, function: &FunctionDescription) {
        let (start, rows) = (self.address(function.code.start), self.description.rows(function));
        if rows.is_empty() {
            return;
        }
        let program = &mut self.dwarf.unit.line_program;
        program.begin_sequence(Some(start));
        for (number, (offset, position)) in rows.into_iter().enumerate() {
            let row = program.row();
            (row.address_offset, row.line, row.column, row.prologue_end) =
                (offset.into(), position.line.into(), position.column.into(), number == 1);
            row.file = self.files[position.file].unwrap_or(row.file);
            program.generate_row();
        }
        program.end_sequence(function.code.len() as u64);
    }

    /// Fills `entry` with what is in a block of the function at `start`.
    fn block(&mut self, entry: Entry, block: &Block, start: u32) {
        for (variable, place) in &block.variables {
            let mut location = Expression::new();
            match *place {
                Place::Frame(offset) => location.op_fbreg(offset.into()),
                Place::Pointed(offset) => {
                    location.op_fbreg(offset.into());
                    location.op_deref();
                }
                Place::Item(offset) => location.op_breg(REGISTERS[1], offset.into()),
            }
            self.variable(entry, variable, location);
        }
        for child in &block.children {
            let ranges = child.ranges.iter().map(|code| [code.start, code.end].map(|at| u64::from(start + at)));
            let ranges = RangeList(ranges.map(|[begin, end]| Range::OffsetPair { begin, end }).collect());
            let ranges = self.dwarf.unit.ranges.add(ranges);
            let inner = match child.inlined.as_ref().filter(|_| self.description.takes_breakpoints) {
                Some(call) => self.inlined_call(entry, call),
                None => self.add(entry, DW_TAG_lexical_block, []),
            };
            self.set(inner, DW_AT_ranges, Value::RangeListRef(ranges));
            self.block(inner, child, start);
        }
    }

    fn inlined_call(&mut self, parent: Entry, InlinedCall { name, call }: &InlinedCall) -> Entry {
        let function = [(DW_AT_name, text(name)), (DW_AT_inline, Value::Inline(DW_INL_inlined))];
        let function = self.add(self.dwarf.unit.root(), DW_TAG_subprogram, function);
        let entry = self.add(parent, DW_TAG_inlined_subroutine, [(DW_AT_abstract_origin, Value::UnitRef(function))]);
        if let Some(position) = self.description.debug.position(*call) {
            self.set(entry, DW_AT_call_file, Value::FileIndex(self.files[position.file]));
            self.set(entry, DW_AT_call_line, Value::Udata(position.line.into()));
        }
        entry
    }

    fn variable(&mut self, parent: Entry, variable: &Variable, location: Expression) {
        let tag = if variable.parameter.is_some() { DW_TAG_formal_parameter } else { DW_TAG_variable };
        let entry =
            self.add(parent, tag, [(DW_AT_name, text(&variable.name)), (DW_AT_location, Value::Exprloc(location))]);
        if self.description.debug.is_cpp && variable.name == "this" {
            self.set(entry, DW_AT_artificial, Value::Flag(true));
            self.set(parent, DW_AT_object_pointer, Value::UnitRef(entry));
        }
        self.set_type(entry, Some(variable.ty));
        self.set_declared(entry, variable.declared);
    }

    fn named(&mut self, tag: DwTag, name: Option<&str>, bytes: Option<u64>) -> Entry {
        let attributes = name
            .map(|name| (DW_AT_name, text(name)))
            .into_iter()
            .chain(bytes.map(|bytes| (DW_AT_byte_size, Value::Udata(bytes))));
        self.add(self.dwarf.unit.root(), tag, attributes)
    }

    fn base(&mut self, name: &str, bytes: u64, encoding: gimli::DwAte) -> Entry {
        let entry = self.named(DW_TAG_base_type, Some(name), Some(bytes));
        self.set(entry, DW_AT_encoding, Value::Encoding(encoding));
        entry
    }

    fn typedef(&mut self, name: &str, of: Entry) -> Entry {
        let entry = self.named(DW_TAG_typedef, Some(name), None);
        self.set(entry, DW_AT_type, Value::UnitRef(of));
        entry
    }

    fn member(&mut self, record: Entry, member: &Member) {
        let name = member.name.as_deref().map(|name| (DW_AT_name, text(name)));
        let entry = self.add(record, if member.is_base { DW_TAG_inheritance } else { DW_TAG_member }, name);
        if let Some(BitField { start, width }) = member.bits {
            self.set(entry, DW_AT_bit_size, Value::Udata(width.into()));
            self.set(entry, DW_AT_data_bit_offset, Value::Udata(8 * member.offset + u64::from(start)));
        } else {
            self.set(entry, DW_AT_data_member_location, Value::Udata(member.offset));
        }
        self.set_type(entry, Some(member.ty));
    }

    fn template_argument(&mut self, record: Entry, TemplateArgument { name, ty, value }: &TemplateArgument) {
        let tag = if value.is_some() { DW_TAG_template_value_parameter } else { DW_TAG_template_type_parameter };
        let value = value.map(|bits| (DW_AT_const_value, Value::Udata(bits)));
        let entry = self.add(record, tag, value.into_iter().chain([(DW_AT_name, text(name))]));
        self.set_type(entry, Some(*ty));
    }

    fn source_type(&mut self, ty: SourceType) -> Entry {
        if let Some(entry) = self.types[ty] {
            return entry;
        }
        let types = &self.description.types;
        let bytes = types.size_of(ty);
        // Those that refer to other types are recorded first, since a struct may point to itself.
        let refer = |this: &mut Self, entry: Entry, to: Option<SourceType>| {
            this.types[ty] = Some(entry);
            this.set_type(entry, to);
            entry
        };
        let derived = |this: &mut Self, tag, name, bytes, to| {
            let entry = this.named(tag, name, bytes);
            refer(this, entry, to)
        };
        let entry = match types.all[ty] {
            SourceTypeData::Scalar { ref name, scalar, signed } => match scalar {
                Scalar::Bool => self.base(name, bytes, DW_ATE_boolean),
                // The name by which debuggers know the format.
                Scalar::F16 => {
                    let format = self.base("_Float16", bytes, DW_ATE_float);
                    self.typedef(name, format)
                }
                Scalar::F32 | Scalar::F64 => self.base(name, bytes, DW_ATE_float),
                Scalar::I8 => self.base(name, bytes, if signed { DW_ATE_signed_char } else { DW_ATE_unsigned_char }),
                _ => self.base(name, bytes, if signed { DW_ATE_signed } else { DW_ATE_unsigned }),
            },
            SourceTypeData::Vector { ref name, lane, lanes } => self.vector(name, lane, lanes, bytes),
            SourceTypeData::Pointer { to, .. } => derived(self, DW_TAG_pointer_type, None, Some(bytes), to),
            SourceTypeData::Reference { to } => derived(self, DW_TAG_reference_type, None, Some(bytes), Some(to)),
            SourceTypeData::Typedef { ref name, of } => derived(self, DW_TAG_typedef, Some(name), None, of),
            SourceTypeData::Const(of) => derived(self, DW_TAG_const_type, None, None, of),
            SourceTypeData::Volatile(of) => derived(self, DW_TAG_volatile_type, None, None, of),
            SourceTypeData::Array { of, length } => {
                let array = self.named(DW_TAG_array_type, None, None);
                self.add(array, DW_TAG_subrange_type, [(DW_AT_count, Value::Udata(length))]);
                refer(self, array, Some(of))
            }
            SourceTypeData::Record { ref name, is_union, bytes, ref members } => {
                let record = derived(
                    self,
                    if is_union { DW_TAG_union_type } else { DW_TAG_structure_type },
                    name.as_deref(),
                    bytes,
                    None,
                );
                if bytes.is_none() {
                    self.set(record, DW_AT_declaration, Value::Flag(true));
                }
                members.iter().for_each(|member| self.member(record, member));
                self.description.debug.template_arguments[ty].iter().for_each(|it| self.template_argument(record, it));
                record
            }
            SourceTypeData::Enum { ref name, base, ref values } => {
                let entry = derived(self, DW_TAG_enumeration_type, name.as_deref(), Some(bytes), Some(base));
                for (name, value) in values {
                    let attributes = [(DW_AT_name, text(name)), (DW_AT_const_value, Value::Sdata(*value))];
                    self.add(entry, DW_TAG_enumerator, attributes);
                }
                entry
            }
            SourceTypeData::Image { .. } | SourceTypeData::Sampler => unreachable!("`Types` spells these out"),
        };
        *self.types[ty].insert(entry)
    }

    fn vector(&mut self, name: &str, lane: SourceType, lanes: u32, bytes: u64) -> Entry {
        let (types, record) = (&self.description.types, self.named(DW_TAG_structure_type, None, Some(bytes)));
        for member in types.lanes(lane, lanes) {
            // Debuggers print a byte as a character, but a bit-field as a number.
            if let SourceTypeData::Scalar { scalar: Scalar::I8, signed, .. } = types.all[lane] {
                let bits =
                    [(DW_AT_bit_size, Value::Udata(8)), (DW_AT_data_bit_offset, Value::Udata(8 * member.offset))];
                let named = [(DW_AT_name, text(&member.name.unwrap_or_default())), (DW_AT_type, self.short(signed))];
                self.add(record, DW_TAG_member, named.into_iter().chain(bits));
            } else {
                self.member(record, &member);
            }
        }
        self.typedef(name, record)
    }

    fn short(&mut self, signed: bool) -> Value {
        let (name, encoding) = if signed { ("short", DW_ATE_signed) } else { ("unsigned short", DW_ATE_unsigned) };
        let entry = self.shorts[usize::from(signed)].unwrap_or_else(|| self.base(name, 2, encoding));
        Value::UnitRef(*self.shorts[usize::from(signed)].insert(entry))
    }
}
