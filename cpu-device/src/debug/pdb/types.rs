//! Types as CodeView records. A record may refer only to earlier ones, so a struct that leads back to itself is
//! declared first, and the debugger finds the definition by its name.

use kernel_ir::debug::{Member, SourceType, SourceTypeData as Data};
use kernel_ir::{EntityRef, Scalar, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Bytes;
use super::tables::hash;
use crate::debug::types::Types;

/// Those below [`FIRST_INDEX`] are built in.
pub(super) type Index = u32;

const FIRST_INDEX: Index = 0x1000;
const VOID: Index = 0x03;
const UNSIGNED_64: Index = 0x23;
/// Added to a built-in type, it makes a pointer to it.
const POINTER_TO: Index = 0x600;

const LF_MODIFIER: u16 = 0x1001;
const LF_POINTER: u16 = 0x1002;
const LF_PROCEDURE: u16 = 0x1008;
const LF_ARGLIST: u16 = 0x1201;
const LF_FIELDLIST: u16 = 0x1203;
const LF_BITFIELD: u16 = 0x1205;
const LF_INDEX: u16 = 0x1404;
const LF_ENUMERATE: u16 = 0x1502;
const LF_ARRAY: u16 = 0x1503;
const LF_STRUCTURE: u16 = 0x1505;
const LF_UNION: u16 = 0x1506;
const LF_ENUM: u16 = 0x1507;
const LF_MEMBER: u16 = 0x150d;
const LF_BUILDINFO: u16 = 0x1603;
const LF_STRING_ID: u16 = 0x1605;
const LF_LONG: u16 = 0x8003;
const LF_ULONG: u16 = 0x8004;
const LF_QUADWORD: u16 = 0x8009;

const PUBLIC: u16 = 3;
const DECLARED_ONLY: u16 = 0x80;
const CONST: u16 = 1;
const VOLATILE: u16 = 2;
/// A pointer's kind and size.
const POINTER: u32 = 0x0c | 8 << 13;
const REFERENCE: u32 = POINTER | 1 << 5;
/// How much of a record's 64 KB the fields may take.
const FIELDS_BYTES: usize = 0xe000;
const BUCKETS: u32 = 0x3ffff;

pub(super) struct TypeTable<'a> {
    types: &'a Types,
    records: Records,
    indices: SecondaryMap<SourceType, Option<Index>>,
    is_started: SecondaryMap<SourceType, bool>,
    /// CodeView has no typedefs, so a type with no name of its own takes that of its first.
    aliases: SecondaryMap<SourceType, Option<&'a str>>,
}

#[derive(Default)]
pub(super) struct Records {
    bytes: Bytes,
    hashes: Vec<u32>,
    /// An index and its offset in about every 8 KB, from which a reader can start.
    landmarks: Vec<[u32; 2]>,
    known: FxHashMap<(u16, Vec<u8>), Index>,
}

impl Records {
    /// `name` is that of a definition, by which it is found.
    fn add(&mut self, kind: u16, mut fields: Bytes, name: Option<&str>) -> Index {
        pad(&mut fields);
        *self.known.entry((kind, fields.to_vec())).or_insert_with(|| {
            let (index, offset) = (FIRST_INDEX + self.hashes.len() as u32, self.bytes.record(kind, &fields));
            if self.landmarks.last().is_none_or(|&[_, last]| offset as u32 - last >= 8 << 10) {
                self.landmarks.push([index, offset as u32]);
            }
            let mut checksum = crc32fast::Hasher::new_with_initial(u32::MAX);
            checksum.update(&self.bytes[offset..]);
            self.hashes.push(name.map_or(!checksum.finalize(), hash) % BUCKETS);
            index
        })
    }

    /// Says how a module was built: in no folder, by no tool, from `source`, with no other PDB and no options.
    pub fn build(&mut self, source: &str) -> Index {
        let strings =
            ["", "", source, "", ""].map(|text| self.add(LF_STRING_ID, Bytes::of(|b| b.u32(0).text(text)), None));
        self.add(LF_BUILDINFO, Bytes::of(|b| b.u16(strings.len() as u16).u32s(strings)), None)
    }

    /// The stream of the records, and that of their hashes, which is to have this number.
    pub fn finish(self, hash_stream: u16) -> [Bytes; 2] {
        const VERSION_AND_HEADER_BYTES: [u32; 2] = [20_040_203, 56];
        let count = self.hashes.len() as u32;
        let hashes = Bytes::of(|b| b.u32s(self.hashes).u32s(self.landmarks.into_iter().flatten()));
        let (middle, end) = (4 * count, hashes.len() as u32);
        let mut stream = Bytes::default();
        stream.u32s(VERSION_AND_HEADER_BYTES).u32s([FIRST_INDEX, FIRST_INDEX + count, self.bytes.len() as u32]);
        stream.u16s([hash_stream, u16::MAX]).u32s([4, BUCKETS]);
        // The offset and the size of the hashes, of the landmarks, and of a table that only incremental linkers have.
        stream.u32s([0, middle, middle, end - middle, end, 0]).raw(&self.bytes);
        [stream, hashes]
    }
}

/// Each byte of padding says how many are left.
fn pad(bytes: &mut Bytes) {
    let count = (bytes.len().next_multiple_of(4) - bytes.len()) as u8;
    bytes.extend((1..=count).rev().map(|left| 0xf0 | left));
}

fn number(value: i64) -> Bytes {
    Bytes::of(|b| match value {
        0..0x8000 => b.u16(value as u16),
        0x8000..=0xffff_ffff => b.u16(LF_ULONG).u32(value as u32),
        -0x8000_0000..0 => b.u16(LF_LONG).u32(value as u32),
        _ => b.u16(LF_QUADWORD).u64(value as u64),
    })
}

fn built_in(scalar: Scalar, signed: bool) -> Index {
    let [if_signed, if_not] = match scalar {
        Scalar::Void => [VOID; 2],
        Scalar::Bool => [0x30; 2],
        Scalar::I8 => [0x70, 0x20],
        Scalar::I16 => [0x11, 0x21],
        Scalar::I32 => [0x74, 0x75],
        Scalar::I64 | Scalar::Ptr => [0x13, UNSIGNED_64],
        Scalar::F16 => [0x46; 2],
        Scalar::F32 => [0x40; 2],
        Scalar::F64 => [0x41; 2],
    };
    if signed { if_signed } else { if_not }
}

impl<'a> TypeTable<'a> {
    pub fn new(types: &'a Types) -> Self {
        let mut aliases = SecondaryMap::new();
        for data in types.all.values().rev() {
            if let Data::Typedef { name, of: Some(of) } = data {
                aliases[*of] = Some(name.as_str());
            }
        }
        let (records, indices, is_started) = Default::default();
        Self { types, records, indices, is_started, aliases }
    }

    pub fn records(self) -> Records {
        self.records
    }

    /// The name of each typedef, vector, struct, union and enumeration, and the type that it stands for.
    pub fn named(&mut self) -> Vec<(&'a str, Index)> {
        let mut named = Vec::new();
        for (ty, data) in &self.types.all {
            if let Data::Typedef { name, .. }
            | Data::Vector { name, .. }
            | Data::Record { name: Some(name), bytes: Some(_), .. }
            | Data::Enum { name: Some(name), .. } = data
            {
                named.push((name.as_str(), self.index(Some(ty))));
            }
        }
        named.sort_unstable();
        named.dedup();
        named
    }

    pub fn reference(&mut self, ty: SourceType) -> Index {
        let to = self.index(Some(ty));
        self.records.add(LF_POINTER, Bytes::of(|b| b.u32s([to, REFERENCE])), None)
    }

    pub fn function(&mut self, result: Option<SourceType>, parameters: &[SourceType]) -> Index {
        let (result, count) = (self.index(result), parameters.len() as u16);
        let list = Bytes::of(|b| b.u32(count.into()).u32s(parameters.iter().map(|&ty| self.index(Some(ty)))));
        let list = self.records.add(LF_ARGLIST, list, None);
        self.records.add(LF_PROCEDURE, Bytes::of(|b| b.u32(result).u16s([0, count]).u32(list)), None)
    }

    pub fn index(&mut self, ty: Option<SourceType>) -> Index {
        let Some(ty) = ty else { return VOID };
        if let Some(index) = self.indices[ty] {
            return index;
        }
        let types = self.types;
        let index = match types.all[ty] {
            Data::Scalar { scalar, signed, .. } => built_in(scalar, signed),
            Data::Typedef { of, .. } => self.index(of),
            Data::Const(_) | Data::Volatile(_) => self.qualified(Some(ty), 0),
            Data::Pointer { to, .. } => match self.index(to) {
                plain @ ..0x100 => POINTER_TO + plain,
                to => self.records.add(LF_POINTER, Bytes::of(|b| b.u32s([to, POINTER])), None),
            },
            Data::Reference { to } => self.reference(to),
            Data::Array { of, .. } => {
                let (of, bytes) = (self.index(Some(of)), number(types.size_of(ty) as i64));
                self.records.add(LF_ARRAY, Bytes::of(|b| b.u32s([of, UNSIGNED_64]).raw(&bytes).text("")), None)
            }
            Data::Vector { ref name, lane, lanes } => self.record(ty, name, false, Some(&types.lanes(lane, lanes))),
            Data::Record { ref name, is_union, bytes, ref members } => {
                let name = self.name(ty, name);
                if std::mem::replace(&mut self.is_started[ty], true) {
                    return self.record(ty, &name, is_union, None);
                }
                self.record(ty, &name, is_union, bytes.and(Some(members)))
            }
            Data::Enum { ref name, base, ref values } => {
                let field = |(name, value): &(String, i64)| {
                    Bytes::of(|b| b.u16s([LF_ENUMERATE, PUBLIC]).raw(&number(*value)).text(name))
                };
                let (list, name) = (self.field_list(values.iter().map(field).collect()), self.name(ty, name));
                let base = self.index(Some(base));
                let fields = Bytes::of(|b| b.u16s([values.len() as u16, 0]).u32s([base, list]).text(&name));
                self.records.add(LF_ENUM, fields, Some(&name))
            }
            Data::Image { .. } | Data::Sampler => unreachable!("`Types` spells these out"),
        };
        *self.indices[ty].insert(index)
    }

    fn name(&self, ty: SourceType, own: &Option<String>) -> String {
        own.as_deref().or(self.aliases[ty]).map_or_else(|| format!("<unnamed-type-{}>", ty.index()), str::to_owned)
    }

    /// One record holds all of a type's qualifiers, and a pointer's record holds its own.
    fn qualified(&mut self, ty: Option<SourceType>, qualifiers: u16) -> Index {
        let (kind, fields) = match ty.map(|ty| &self.types.all[ty]) {
            Some(&Data::Const(of)) => return self.qualified(of, qualifiers | CONST),
            Some(&Data::Volatile(of)) => return self.qualified(of, qualifiers | VOLATILE),
            Some(&Data::Typedef { of, .. }) => return self.qualified(of, qualifiers),
            Some(&Data::Pointer { to, .. }) => {
                let flags = u32::from(qualifiers & CONST) << 10 | u32::from(qualifiers & VOLATILE) << 8;
                (LF_POINTER, Bytes::of(|b| b.u32s([self.index(to), POINTER | flags])))
            }
            _ => (LF_MODIFIER, Bytes::of(|b| b.u32(self.index(ty)).u16(qualifiers))),
        };
        self.records.add(kind, fields, None)
    }

    /// With no `members`, only a declaration.
    fn record(&mut self, ty: SourceType, name: &str, is_union: bool, members: Option<&[Member]>) -> Index {
        let (mut fields, bytes) = (Bytes::default(), members.map_or(0, |_| self.types.size_of(ty)));
        if let Some(members) = members {
            let mut list = Vec::new();
            self.members(members, 0, &mut list);
            fields.u16s([list.len() as u16, 0]).u32(self.field_list(list));
        } else {
            fields.u16s([0, DECLARED_ONLY]).u32(0);
        }
        if !is_union {
            // It has no base and no virtual functions.
            fields.u32s([0, 0]);
        }
        fields.raw(&number(bytes as i64)).text(name);
        self.records.add(if is_union { LF_UNION } else { LF_STRUCTURE }, fields, members.and(Some(name)))
    }

    /// The members of a base class, or of a member with no name, count as the record's own.
    fn members(&mut self, members: &[Member], start: u64, list: &mut Vec<Bytes>) {
        for member in members {
            let offset = start + member.offset;
            match (&member.name, &self.types.all[member.ty]) {
                (None, Data::Record { members, .. }) => self.members(members, offset, list),
                (name, _) => {
                    let (mut ty, name) = (self.index(Some(member.ty)), name.as_deref().unwrap_or(""));
                    if let Some(bits) = member.bits {
                        ty = self.records.add(
                            LF_BITFIELD,
                            Bytes::of(|b| b.u32(ty).raw(&[bits.width, bits.start])),
                            None,
                        );
                    }
                    list.push(Bytes::of(|b| {
                        b.u16s([LF_MEMBER, PUBLIC]).u32(ty).raw(&number(offset as i64)).text(name)
                    }));
                }
            }
        }
    }

    /// A long list is cut into records, each of which ends with the index of the next.
    fn field_list(&mut self, fields: Vec<Bytes>) -> Index {
        let mut parts = vec![Bytes::default()];
        for mut field in fields {
            pad(&mut field);
            match parts.last_mut() {
                Some(part) if part.len() < FIELDS_BYTES => _ = part.raw(&field),
                _ => parts.push(field),
            }
        }
        parts.into_iter().rev().fold(0, |next, mut part| {
            if next != 0 {
                part.u16s([LF_INDEX, 0]).u32(next);
            }
            self.records.add(LF_FIELDLIST, part, None)
        })
    }
}
