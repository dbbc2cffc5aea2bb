//! Writes a description as DWARF.
//!
//! The unit is marked C99, since lldb shows no variables for OpenCL, and a vector is a struct, so that `v.y` works.

use std::mem::offset_of;

use builtins::predefined;
use cranelift_codegen::gimli::write::{
    Address, AttributeValue as Value, DwarfUnit, EndianVec, Expression, FileId, FrameTable, LineProgram, LineString,
    Range, RangeList, Result, Sections, UnitEntryId as Entry,
};
use cranelift_codegen::gimli::{self, *};
use cranelift_codegen::isa::unwind::UnwindInfo;
use kernel_ir::abi::{ImageDescriptor, ItemContext};
use kernel_ir::debug::{File, Position, Scope, SourceType, SourceTypeData, Variable};
use kernel_ir::{Loc, Query, Scalar, SecondaryMap};
use rustc_hash::FxHashMap;

use super::description::{Description, FunctionDescription, Place, Role};
use super::prepare::QUERIES;
use super::results::size_of_type;
use crate::backend::cranelift::debug_isa;

/// The frame pointer, and the register that Cranelift pins.
const REGISTERS: [Register; 2] =
    if cfg!(target_arch = "aarch64") { [AArch64::X29, AArch64::X21] } else { [X86_64::RBP, X86_64::R15] };
const PINNED_NAME: &str = if cfg!(target_arch = "aarch64") { "x21" } else { "r15" };
const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
/// The values of `cl_channel_order` and `cl_channel_type`.
const IMAGE_FORMATS: std::ops::Range<i64> = 0x10b0..0x10f0;

/// Each section's name and contents, for text that is linked at `text_address`.
pub(super) fn sections(description: &Description<'_>, text_address: u64) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut writer = Writer::new(description, text_address);
    let root = writer.dwarf.unit.root();
    for &(variable, place) in description.statics.iter().filter(|(variable, _)| variable.scope.is_none()) {
        writer.variable(root, variable, place);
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
        section.extend(format!("{name}({parameter}) (((unsigned long *)({address}))[{dimension}])\0").bytes());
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
    own_types: FxHashMap<&'static str, Entry>,
}

fn text(text: &str) -> Value {
    Value::String(text.replace('\0', "").into())
}

/// The language's `CLK_` macros that are plain numbers.
fn constants() -> impl Iterator<Item = (&'static str, i64)> {
    predefined::names().filter(|name| name.starts_with("CLK_")).filter_map(|name| {
        let body = predefined::macro_named(name)?.replacement;
        let value = body.strip_prefix("0x").map_or_else(|| body.parse(), |digits| i64::from_str_radix(digits, 16));
        Some((name, value.ok()?))
    })
}

impl<'a> Writer<'a> {
    fn new(description: &'a Description<'a>, text_address: u64) -> Self {
        let line_string = |path: &std::path::Path| LineString::String(path.as_os_str().as_encoded_bytes().to_vec());
        let sources = description.functions.iter().filter_map(|function| match &function.role {
            Role::Source { subprogram, .. } if subprogram.is_kernel => description.debug.position(subprogram.declared),
            _ => None,
        });
        let main =
            sources.map(|position| description.paths[position.file].as_path()).next().unwrap_or("/kernel.cl".as_ref());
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
        unit.set(DW_AT_producer, text(concat!("Clift ", env!("CARGO_PKG_VERSION"))));
        unit.set(DW_AT_language, Value::Language(DW_LANG_C99));
        unit.set(DW_AT_name, Value::String(main.as_os_str().as_encoded_bytes().to_vec()));
        unit.set(DW_AT_comp_dir, text("/"));
        unit.set(DW_AT_low_pc, Value::Address(Address::Constant(text_address)));
        unit.set(DW_AT_high_pc, Value::Udata(description.text.len() as u64));
        Self { description, text_address, dwarf, files, types: SecondaryMap::new(), own_types: FxHashMap::default() }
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
        if let Role::Optimised { lines } = &function.role {
            return self.lines(function, None, lines);
        }
        let Role::Source { subprogram, lines, variables } = &function.role else {
            let (result, dimension) = (self.unsigned("unsigned long", 8), self.unsigned("unsigned int", 4));
            self.set(entry, DW_AT_type, Value::UnitRef(result));
            if matches!(function.role, Role::Query { takes_dimension: true }) {
                self.add(entry, DW_TAG_formal_parameter, [(DW_AT_type, Value::UnitRef(dimension))]);
            }
            return;
        };
        self.set_type(entry, subprogram.result);
        self.set_declared(entry, subprogram.declared);
        if self.description.takes_breakpoints {
            self.lines(function, self.description.debug.position(subprogram.declared), lines);
        }

        let statics = self.description.statics.iter().copied();
        let mut variables: Vec<(&Variable, Place)> =
            variables.iter().map(|(variable, place)| (&**variable, *place)).chain(statics).collect();
        variables.sort_by_key(|(variable, _)| (variable.parameter.is_none(), variable.parameter, variable.declared));
        let mut scopes = Scopes {
            entries: FxHashMap::from_iter([(subprogram.scope, entry)]),
            ranges: self.scope_ranges(function, lines),
        };
        for &(variable, place) in &variables {
            if let Some(parent) = variable.scope.and_then(|scope| self.scope(&mut scopes, scope)) {
                self.variable(parent, variable, place);
            }
        }
        self.ids(entry, |name| {
            !variables.iter().any(|(variable, _)| variable.name == name && variable.scope == Some(subprogram.scope))
        });
    }

    fn lines(&mut self, function: &FunctionDescription, declared: Option<Position>, lines: &[(u32, Position)]) {
        let start = self.address(function.code.start);
        let program = &mut self.dwarf.unit.line_program;
        program.begin_sequence(Some(start));
        let rows = declared.map(|position| (0, position)).into_iter().chain(lines.iter().copied());
        let mut previous = None;
        for (number, (offset, position)) in rows.enumerate() {
            // A second row for the same line would make a second stop on it.
            if previous.replace((position.file, position.line)) == previous && number != 1 {
                continue;
            }
            let row = program.row();
            (row.address_offset, row.line, row.column, row.prologue_end) =
                (offset.into(), position.line.into(), position.column.into(), number == 1);
            row.file = self.files[position.file].unwrap_or(row.file);
            program.generate_row();
        }
        program.end_sequence(function.code.len() as u64);
    }

    /// The code that each scope covers, as offsets in the text.
    fn scope_ranges(
        &self,
        function: &FunctionDescription,
        lines: &[(u32, Position)],
    ) -> FxHashMap<Scope, Vec<(u32, u32)>> {
        let mut ranges: FxHashMap<Scope, Vec<(u32, u32)>> = FxHashMap::default();
        let ends = lines.iter().skip(1).map(|&(offset, _)| function.code.start + offset).chain([function.code.end]);
        for (&(offset, position), end) in lines.iter().zip(ends) {
            for scope in std::iter::successors(position.scope, |&scope| self.description.debug.scopes[scope]) {
                let (ranges, start) = (ranges.entry(scope).or_default(), function.code.start + offset);
                match ranges.last_mut() {
                    Some(last) if last.1 == start => last.1 = end,
                    _ => ranges.push((start, end)),
                }
            }
        }
        ranges
    }

    /// `None` for a scope that has no code in this function.
    fn scope(&mut self, scopes: &mut Scopes, scope: Scope) -> Option<Entry> {
        if let Some(&entry) = scopes.entries.get(&scope) {
            return Some(entry);
        }
        let ranges = scopes
            .ranges
            .get(&scope)?
            .iter()
            .map(|&(begin, end)| Range::OffsetPair { begin: begin.into(), end: end.into() });
        let ranges = self.dwarf.unit.ranges.add(RangeList(ranges.collect()));
        let parent = self.scope(scopes, self.description.debug.scopes[scope]?)?;
        let entry = self.add(parent, DW_TAG_lexical_block, [(DW_AT_ranges, Value::RangeListRef(ranges))]);
        scopes.entries.insert(scope, entry);
        Some(entry)
    }

    fn variable(&mut self, parent: Entry, variable: &Variable, place: Place) {
        let mut location = Expression::new();
        match place {
            Place::Frame { offset, align } => {
                location.op_fbreg(offset);
                if let Some(align) = align {
                    location.op_consts(-i64::from(align));
                    location.op(DW_OP_and);
                }
            }
            Place::Local(offset) => {
                location.op_breg(REGISTERS[1], ItemContext::offset(Query::LocalBound, 0) as i64);
                location.op_deref();
                location.op_plus_uconst(offset);
            }
            // Not `DW_OP_addr`, to which a debugger would add where the image was loaded.
            Place::Address(address) => location.op_constu(address),
        }
        let tag = if variable.parameter.is_some() { DW_TAG_formal_parameter } else { DW_TAG_variable };
        let entry =
            self.add(parent, tag, [(DW_AT_name, text(&variable.name)), (DW_AT_location, Value::Exprloc(location))]);
        self.set_type(entry, Some(variable.ty));
        self.set_declared(entry, variable.declared);
    }

    /// The work-item's ids, under our names and under those that Intel's runtime uses.
    fn ids(&mut self, function: Entry, is_free: impl Fn(&str) -> bool) {
        let one = self.unsigned("unsigned long", 8);
        let three = self.own_type("ids", |this| {
            let array = this.array(3);
            this.set(array, DW_AT_type, Value::UnitRef(one));
            array
        });
        let ours = [("global_id", Query::GlobalId), ("local_id", Query::LocalId), ("group_id", Query::GroupId)]
            .map(|(name, query)| (name, query, 0, three));
        let intels = [("__ocl_dbg_gid0", 0), ("__ocl_dbg_gid1", 1), ("__ocl_dbg_gid2", 2)]
            .map(|(name, dimension)| (name, Query::GlobalId, dimension, one));
        for (name, query, dimension, ty) in ours.into_iter().chain(intels).filter(|(name, ..)| is_free(name)) {
            let mut location = Expression::new();
            location.op_breg(REGISTERS[1], ItemContext::offset(query, dimension) as i64);
            self.add(
                function,
                DW_TAG_variable,
                [
                    (DW_AT_name, text(name)),
                    (DW_AT_type, Value::UnitRef(ty)),
                    (DW_AT_location, Value::Exprloc(location)),
                ],
            );
        }
    }

    fn own_type(&mut self, name: &'static str, make: impl FnOnce(&mut Self) -> Entry) -> Entry {
        let entry = self.own_types.get(name).copied().unwrap_or_else(|| make(self));
        *self.own_types.entry(name).or_insert(entry)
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

    fn unsigned(&mut self, name: &'static str, bytes: u64) -> Entry {
        self.own_type(name, |this| this.base(name, bytes, DW_ATE_unsigned))
    }

    fn array(&mut self, length: u64) -> Entry {
        let array = self.named(DW_TAG_array_type, None, None);
        self.add(array, DW_TAG_subrange_type, [(DW_AT_count, Value::Udata(length))]);
        array
    }

    fn wrapper(&mut self, tag: DwTag, name: Option<&str>, of: Entry) -> Entry {
        let entry = self.named(tag, name, (tag == DW_TAG_pointer_type).then_some(8));
        self.set(entry, DW_AT_type, Value::UnitRef(of));
        entry
    }

    fn member(&mut self, record: Entry, name: Option<&str>, ty: Entry, offset: u64) {
        let place = [(DW_AT_type, Value::UnitRef(ty)), (DW_AT_data_member_location, Value::Udata(offset))];
        self.add(record, DW_TAG_member, name.map(|name| (DW_AT_name, text(name))).into_iter().chain(place));
    }

    fn enumeration<'n>(
        &mut self,
        name: Option<&str>,
        base: Entry,
        bytes: u64,
        values: impl IntoIterator<Item = (&'n str, i64)>,
    ) -> Entry {
        let entry = self.named(DW_TAG_enumeration_type, name, Some(bytes));
        self.set(entry, DW_AT_type, Value::UnitRef(base));
        for (name, value) in values {
            self.add(entry, DW_TAG_enumerator, [(DW_AT_name, text(name)), (DW_AT_const_value, Value::Sdata(value))]);
        }
        entry
    }

    fn source_type(&mut self, ty: SourceType) -> Entry {
        if let Some(entry) = self.types[ty] {
            return entry;
        }
        let debug = self.description.debug;
        let bytes = size_of_type(debug, ty);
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
        let entry = match debug.types[ty] {
            SourceTypeData::Scalar { ref name, scalar, signed } => match scalar {
                Scalar::Bool => self.base(name, bytes, DW_ATE_boolean),
                // The name by which debuggers know the format.
                Scalar::F16 => {
                    let format = self.base("_Float16", bytes, DW_ATE_float);
                    self.wrapper(DW_TAG_typedef, Some(name), format)
                }
                Scalar::F32 | Scalar::F64 => self.base(name, bytes, DW_ATE_float),
                Scalar::I8 => self.base(name, bytes, if signed { DW_ATE_signed_char } else { DW_ATE_unsigned_char }),
                _ => self.base(name, bytes, if signed { DW_ATE_signed } else { DW_ATE_unsigned }),
            },
            SourceTypeData::Vector { ref name, lane, lanes } => self.vector(name, lane, lanes, bytes),
            SourceTypeData::Pointer { to, .. } => derived(self, DW_TAG_pointer_type, None, Some(bytes), to),
            SourceTypeData::Typedef { ref name, of } => derived(self, DW_TAG_typedef, Some(name), None, of),
            SourceTypeData::Const(of) => derived(self, DW_TAG_const_type, None, None, of),
            SourceTypeData::Volatile(of) => derived(self, DW_TAG_volatile_type, None, None, of),
            SourceTypeData::Array { of, length } => {
                let array = self.array(length);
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
                for member in members {
                    let ty = self.source_type(member.ty);
                    self.member(record, member.name.as_deref(), ty, member.offset);
                }
                record
            }
            SourceTypeData::Enum { ref name, base, ref values } => {
                let base = self.source_type(base);
                self.enumeration(
                    name.as_deref(),
                    base,
                    bytes,
                    values.iter().map(|(name, value)| (name.as_str(), *value)),
                )
            }
            SourceTypeData::Image { ref name } => {
                let descriptor = self.own_type("image", Self::image_descriptor);
                let pointer = self.wrapper(DW_TAG_pointer_type, None, descriptor);
                self.wrapper(DW_TAG_typedef, Some(name), pointer)
            }
            SourceTypeData::Sampler => self.own_type("sampler_t", Self::sampler),
        };
        *self.types[ty].insert(entry)
    }

    fn vector(&mut self, name: &str, lane: SourceType, lanes: u32, bytes: u64) -> Entry {
        let (debug, record) = (self.description.debug, self.named(DW_TAG_structure_type, None, Some(bytes)));
        for at in 0..lanes as usize {
            let (name, at) = (if lanes <= 4 { "xyzw"[at..=at].into() } else { format!("s{at:x}") }, at as u64);
            // Debuggers print a byte as a character, but a bit-field as a number.
            if let SourceTypeData::Scalar { scalar: Scalar::I8, signed, .. } = debug.types[lane] {
                let wider = match signed {
                    true => self.own_type("short", |this| this.base("short", 2, DW_ATE_signed)),
                    false => self.unsigned("unsigned short", 2),
                };
                let bits = [(DW_AT_bit_size, Value::Udata(8)), (DW_AT_data_bit_offset, Value::Udata(8 * at))];
                let named = [(DW_AT_name, text(&name)), (DW_AT_type, Value::UnitRef(wider))];
                self.add(record, DW_TAG_member, named.into_iter().chain(bits));
            } else {
                let ty = self.source_type(lane);
                self.member(record, Some(&name), ty, at * size_of_type(debug, lane));
            }
        }
        self.wrapper(DW_TAG_typedef, Some(name), record)
    }

    /// An enumeration of every sampler, each named by the expression that makes it.
    fn sampler(&mut self) -> Entry {
        let mut samplers = vec![(String::new(), 0)];
        for part in ["CLK_NORMALIZED_COORDS_", "CLK_ADDRESS_", "CLK_FILTER_"] {
            let choices: Vec<_> = constants().filter(|(name, _)| name.starts_with(part)).collect();
            let pairs = samplers.iter().flat_map(|sampler| choices.iter().map(move |choice| (sampler, choice)));
            samplers = pairs.map(|((names, bits), (name, bit))| (format!("{names} | {name}"), bits | bit)).collect();
        }
        let values = samplers.iter().map(|(names, bits)| (&names[" | ".len()..], *bits));
        let base = self.unsigned("unsigned int", 4);
        let enumeration = self.enumeration(None, base, 4, values);
        self.wrapper(DW_TAG_typedef, Some("sampler_t"), enumeration)
    }

    fn image_descriptor(&mut self) -> Entry {
        let record = self.named(DW_TAG_structure_type, Some("clift_image"), Some(size_of::<ImageDescriptor>() as u64));
        let (long, int, pointer) = (
            self.unsigned("unsigned long", 8),
            self.unsigned("unsigned int", 4),
            self.named(DW_TAG_pointer_type, None, Some(8)),
        );
        let format = self.enumeration(None, int, 4, constants().filter(|(_, value)| IMAGE_FORMATS.contains(value)));
        macro_rules! members {
            ($($name:ident: $ty:ident),*) => {
                $(self.member(record, Some(stringify!($name)), $ty, offset_of!(ImageDescriptor, $name) as u64);)*
            };
        }
        members!(width: int, height: int, depth: int, array_size: int, channel_order: format, channel_type: format, data: pointer, row_pitch: long, slice_pitch: long);
        record
    }
}

struct Scopes {
    entries: FxHashMap<Scope, Entry>,
    ranges: FxHashMap<Scope, Vec<(u32, u32)>>,
}
