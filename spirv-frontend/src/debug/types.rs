//! Types as a debugger sees them.
//!
//! What reads the result follows types without looking for cycles or counting its steps. So a type refers to itself
//! only through a pointer in a record, and none is deeper or more intricate than the limits here.

use builtins::IMAGE_KINDS;
use kernel_ir::debug::{BitField, DebugInfo, Member, SourceType, SourceTypeData, TemplateArgument};
use kernel_ir::{Scalar, Space};
use rspirv::spirv::NonsemanticShaderDebuginfo100Op::*;
use rspirv::spirv::StorageClass;
use rustc_hash::FxHashMap;

use super::entry::Entry;
use super::{DEPTH_LIMIT, Describer, Dialect};
use crate::instruction::Id;
use crate::limits;

const FORWARD_DECLARATION: u32 = 0x10;
const STATIC_MEMBER: u32 = 0x200;
const REFERENCES: u32 = 0x800 | 0x1000;
const UNION: u32 = 2;

/// How many members a record may hold, at any depth, counting at most [`ELEMENTS_COUNTED`] of an array.
const WEIGHT_LIMIT: u64 = 1 << 20;
const ELEMENTS_COUNTED: u64 = 16;
const NAME_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Described {
    pub ty: SourceType,
    pub bytes: u64,
    depth: u32,
    /// The record that it is or holds, and how many things of that or another kind count as in it.
    record: Option<Id>,
    copies: u64,
}

#[derive(Default)]
pub(super) struct Types<'a> {
    /// `None` for `void`, for a type that cannot be described, and for one that is being described.
    known: FxHashMap<Id, Option<Described>>,
    /// Records get their members afterwards, because they may point to themselves or along a chain of any length.
    unfinished: Vec<Id>,
    shells: FxHashMap<Id, (Entry<'a>, SourceType)>,
    /// The arguments of templates wait too.
    templates: Vec<(Entry<'a>, SourceType)>,
    /// Those of the records that have all their members.
    weights: FxHashMap<Id, u64>,
}

impl<'a> Describer<'a> {
    pub(super) fn source_type(&mut self, info: &mut DebugInfo, id: Id) -> Option<Described> {
        let described = self.describe(info, id, 0);
        loop {
            if let Some(record) = self.types.unfinished.pop() {
                self.finish_record(info, record, 0);
            } else if let Some((template, record)) = self.types.templates.pop() {
                let argument = |index| self.template_argument(info, template.entry(index)?);
                info.template_arguments[record] = (1..template.len()).map_while(argument).collect();
            } else {
                return described;
            }
        }
    }

    fn template_argument(&mut self, info: &mut DebugInfo, entry: Entry<'a>) -> Option<TemplateArgument> {
        let ty = self.describe(info, entry.word(1).filter(|_| entry.op == Some(DebugTypeTemplateParameter))?, 0)?.ty;
        Some(TemplateArgument { name: entry.item_name(0).unwrap_or_default(), ty, value: entry.constant(2) })
    }

    fn describe(&mut self, info: &mut DebugInfo, id: Id, below: u32) -> Option<Described> {
        if let Some(&known) = self.types.known.get(&id) {
            return known;
        }
        self.types.known.insert(id, None);
        let described =
            self.entry(id).filter(|_| below < DEPTH_LIMIT).and_then(|it| self.new_type(info, it, below + 1));
        let described = described.filter(|it| it.depth < DEPTH_LIMIT && it.bytes < limits::OBJECT_BYTES);
        self.types.known.insert(id, described);
        described
    }

    fn new_type(&mut self, info: &mut DebugInfo, entry: Entry<'a>, below: u32) -> Option<Described> {
        let mut operand = |index| self.describe(info, entry.word(index)?, below);
        let leaf = |ty, bytes| Described { ty, bytes, depth: 0, record: None, copies: 1 };
        let around = |ty, inner: Option<Described>| {
            inner.map_or(leaf(ty, 0), |inner| Described { ty, depth: inner.depth + 1, ..inner })
        };
        Some(match entry.op? {
            DebugTypeBasic => {
                let (bytes, data) = basic(info, entry)?;
                leaf(info.types.push(data), bytes)
            }
            DebugTypePointer => {
                let to = operand(0);
                let data = pointer(info, entry, to.map(|to| to.ty));
                let bytes = if data == SourceTypeData::Sampler { 4 } else { 8 };
                Described { bytes, record: None, copies: 1, ..around(info.types.push(data), to) }
            }
            DebugTypeQualifier => {
                let of = operand(0);
                match entry.number(1)? {
                    0 => around(info.types.push(SourceTypeData::Const(of.map(|of| of.ty))), of),
                    1 => around(info.types.push(SourceTypeData::Volatile(of.map(|of| of.ty))), of),
                    _ => of?,
                }
            }
            DebugTypedef => {
                let of = operand(1);
                let data = SourceTypeData::Typedef { name: self.qualified_name(entry)?, of: of.map(|of| of.ty) };
                around(info.types.push(data), of)
            }
            DebugTypeVector => {
                let (lane, lanes) = (operand(0)?, entry.number(1).filter(|lanes| (1..=limits::LANES).contains(lanes))?);
                let (ty, name) = plain_scalar(info, lane.ty)?;
                let data = SourceTypeData::Vector { name: format!("{name}{lanes}"), lane: ty, lanes };
                leaf(info.types.push(data), lane.bytes * u64::from(lanes.next_power_of_two()))
            }
            DebugTypeArray => {
                let mut array = operand(0)?;
                for length in lengths(entry).into_iter().rev() {
                    let ty = info.types.push(SourceTypeData::Array { of: array.ty, length });
                    let bytes = array.bytes.checked_mul(length).filter(|&bytes| bytes < limits::OBJECT_BYTES)?;
                    let copies = array.copies.saturating_mul(length.clamp(1, ELEMENTS_COUNTED));
                    array = Described { bytes, copies, ..around(ty, Some(array)) };
                }
                Some(array).filter(|array| array.copies <= WEIGHT_LIMIT)?
            }
            DebugTypeEnum => {
                let underlying = operand(1).and_then(|base| plain_scalar(info, base.ty));
                let int = || SourceTypeData::Scalar { name: "int".into(), scalar: Scalar::I32, signed: true };
                let base = underlying.map_or_else(|| info.types.push(int()), |(base, _)| base);
                let SourceTypeData::Scalar { scalar, signed, .. } = info.types[base] else { return None };
                let value = |at| entry.constant(at).map(|bits| if signed { scalar.signed(bits) } else { bits as i64 });
                let values =
                    (8..entry.len()).step_by(2).filter_map(|at| entry.item_name(at + 1).zip(value(at))).collect();
                let data = SourceTypeData::Enum { name: self.qualified_name(entry), base, values };
                leaf(info.types.push(data), scalar.bytes().into())
            }
            DebugTypeTemplate => {
                let record = operand(0)?;
                self.types.templates.push((entry, record.ty));
                record
            }
            DebugTypeComposite => {
                let bytes = entry.constant(7).filter(|_| entry.number(8).unwrap_or(0) & FORWARD_DECLARATION == 0);
                let (name, is_union) = (self.qualified_name(entry), entry.number(1)? == UNION);
                let bytes = bytes.map(|bits| bits / 8);
                let ty = info.types.push(SourceTypeData::Record { name, is_union, bytes, members: Vec::new() });
                self.types.shells.insert(entry.id(), (entry, ty));
                self.types.unfinished.push(entry.id());
                Described { record: Some(entry.id()), ..leaf(ty, bytes.unwrap_or(0)) }
            }
            _ => return None,
        })
    }

    /// Gives a record its members, after those of the records that it holds.
    fn finish_record(&mut self, info: &mut DebugInfo, id: Id, below: u32) {
        let Some((entry, ty)) = self.types.shells.remove(&id) else { return };
        let (mut found, mut weight) = (Vec::new(), 1u64);
        for member in (9..entry.len()).filter_map(|index| entry.entry(index)) {
            let Some((member, described)) = self.member(info, member) else { continue };
            if let Some(inner) = described.record.filter(|_| below < DEPTH_LIMIT) {
                self.finish_record(info, inner, below + 1);
            }
            let each = described.record.map_or(Some(1), |inner| self.types.weights.get(&inner).copied());
            let total = each.map(|each| weight + each * described.copies).filter(|&total| total <= WEIGHT_LIMIT);
            if let Some(total) = total {
                weight = total;
                found.push(member);
            }
        }
        self.types.weights.insert(id, weight);
        if let SourceTypeData::Record { members, .. } = &mut info.types[ty] {
            *members = found;
        }
    }

    fn member(&mut self, info: &mut DebugInfo, entry: Entry<'a>) -> Option<(Member, Described)> {
        // Only OpenCL's dialect has them name the record that they belong to.
        let skipped = usize::from(entry.dialect == Dialect::OpenCl);
        let (is_base, ty, offset) = match entry.op? {
            DebugTypeMember if entry.number(7 + skipped)? & STATIC_MEMBER == 0 => (false, 1, 5 + skipped),
            DebugTypeInheritance => (true, skipped, 1 + skipped),
            _ => return None,
        };
        let described = self.describe(info, entry.word(ty)?, 0)?;
        let (start, width) = (entry.constant(offset)?, entry.constant(offset + 1).unwrap_or(0));
        let is_narrow = !is_base && described.record.is_none() && (1..8 * described.bytes.min(8)).contains(&width);
        let unit = if is_narrow { 8 * described.bytes } else { 8 };
        let bits = is_narrow.then_some(BitField { start: (start % unit) as u8, width: width as u8 });
        let (name, offset) = (entry.item_name(0).filter(|_| !is_base), start / unit * unit / 8);
        (offset < limits::OBJECT_BYTES).then_some((Member { name, ty: described.ty, offset, is_base, bits }, described))
    }

    /// A type's name, after those of the namespaces and classes around it.
    fn qualified_name(&self, entry: Entry<'a>) -> Option<String> {
        let (mut name, mut outer) = (entry.text(0)?, entry.entry(5));
        for _ in 0..DEPTH_LIMIT {
            let Some(scope) = outer.filter(|_| name.len() < NAME_BYTES) else { break };
            let (prefix, parent) = match scope.op {
                Some(DebugTypeTemplate) => (None, 0),
                Some(DebugTypeComposite) => (scope.text(0), 5),
                Some(DebugLexicalBlock) => (scope.text(4), 3),
                _ => break,
            };
            name = prefix.map_or(name.clone(), |prefix| format!("{prefix}::{name}"));
            outer = scope.entry(parent);
        }
        Some(name)
    }
}

/// The size and the description of a `DebugTypeBasic`.
fn basic(info: &mut DebugInfo, entry: Entry<'_>) -> Option<(u64, SourceTypeData)> {
    const BOOLEAN: u32 = 2;
    const FLOAT: u32 = 3;
    const SIGNED: [u32; 2] = [4, 5];
    const COMPLEX: u32 = 8;
    let (name, bits, encoding) = (entry.text(0)?, entry.constant(1)?, entry.number(2)?);
    let float = |bits| [Scalar::F16, Scalar::F32, Scalar::F64].into_iter().find(|it| u64::from(it.bits()) == bits);
    let scalar = match (encoding, bits) {
        (BOOLEAN, 8) => Scalar::Bool,
        (FLOAT, _) => float(bits)?,
        (COMPLEX, _) => {
            let (part, scalar) = (name.trim_start_matches("complex ").into(), float(bits / 2)?);
            let of = info.types.push(SourceTypeData::Scalar { name: part, scalar, signed: true });
            return Some((2 * u64::from(scalar.bytes()), SourceTypeData::Array { of, length: 2 }));
        }
        (_, 8 | 16 | 32 | 64) => Scalar::int(bits as u32),
        _ => return None,
    };
    Some((bits / 8, SourceTypeData::Scalar { name, scalar, signed: SIGNED.contains(&encoding) }))
}

/// The scalar behind any typedefs, and its name.
fn plain_scalar(info: &DebugInfo, ty: SourceType) -> Option<(SourceType, String)> {
    match &info.types[ty] {
        SourceTypeData::Scalar { name, .. } => Some((ty, name.replace("unsigned ", "u"))),
        SourceTypeData::Typedef { of, .. } | SourceTypeData::Const(of) => plain_scalar(info, (*of)?),
        _ => None,
    }
}

/// Clang describes an image or a sampler as a pointer to a struct with a name such as `opencl_image2d_ro_t`.
fn pointer(info: &DebugInfo, entry: Entry<'_>, to: Option<SourceType>) -> SourceTypeData {
    if let Some(SourceTypeData::Record { name: Some(name), bytes: None, .. }) = to.map(|to| &info.types[to])
        && let Some(name) = name.strip_prefix("opencl_")
    {
        let plain = ["_ro_t", "_wo_t", "_rw_t"].iter().fold(name.to_owned(), |name, end| name.replace(end, "_t"));
        if IMAGE_KINDS.iter().any(|&(_, kind)| kind == plain) {
            return SourceTypeData::Image { name: plain };
        } else if name == "sampler_t" {
            return SourceTypeData::Sampler;
        }
    }
    match to {
        Some(to) if entry.number(2).unwrap_or(0) & REFERENCES != 0 => SourceTypeData::Reference { to },
        _ => {
            let class = entry.number(1).and_then(StorageClass::from_u32);
            SourceTypeData::Pointer {
                to,
                space: class.and_then(crate::link::types::space_of).unwrap_or(Space::Generic),
            }
        }
    }
}

/// The length of each dimension of a `DebugTypeArray`. One that is not known is 0.
fn lengths(array: Entry<'_>) -> Vec<u64> {
    const SUBRANGE_COUNT: usize = 2;
    let length = |index| array.constant(index).or_else(|| array.entry(index)?.constant(SUBRANGE_COUNT));
    // The lower bounds may follow.
    let inner =
        (2..array.len().min(DEPTH_LIMIT as usize)).map_while(|index| length(index).filter(|&length| length > 0));
    [length(1).unwrap_or(0)].into_iter().chain(inner).collect()
}
