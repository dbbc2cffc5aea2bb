//! Types as a debugger sees them.

use builtins::Scalar;
use kernel_ir::Space;
use kernel_ir::debug::{DebugInfo, Member, SourceType, SourceTypeData};
use rustc_hash::FxHashMap;

use super::{Linker, UnitIndex};
use crate::arena::Id;
use crate::types::{Kind, Qualifiers, Record, Type};
use crate::{Unit, lower};

pub(super) type Described = FxHashMap<Type, SourceType>;

impl Linker {
    /// `None` for `void`.
    pub fn debug_type(&mut self, unit: UnitIndex, ty: Type) -> Option<SourceType> {
        let linked = &mut self.units[unit];
        let mut describer = Describer {
            unit: &linked.unit,
            known: &mut linked.debug_types,
            info: &mut self.module.debug,
            unfinished: Vec::new(),
        };
        let described = describer.describe(ty);
        while let Some((record, source_type)) = describer.unfinished.pop() {
            describer.describe_members(record, source_type);
        }
        described
    }
}

struct Describer<'a> {
    unit: &'a Unit,
    known: &'a mut Described,
    info: &'a mut DebugInfo,
    /// Records get their members afterwards, because they may point to themselves or along a chain of any length.
    unfinished: Vec<(Id<Record>, SourceType)>,
}

impl Describer<'_> {
    fn describe(&mut self, ty: Type) -> Option<SourceType> {
        let ty = Type { space: None, qualifiers: ty.qualifiers - Qualifiers::RESTRICT, ..ty };
        if let Some(&known) = self.known.get(&ty) {
            return Some(known);
        }
        let data = self.data(ty)?;
        let is_record = matches!(data, SourceTypeData::Record { .. });
        let described = self.info.types.push(data);
        if let (true, Kind::Record(record)) = (is_record, self.unit.tree.types.kind(ty)) {
            self.unfinished.push((record, described));
        }
        self.known.insert(ty, described);
        Some(described)
    }

    fn data(&mut self, ty: Type) -> Option<SourceTypeData> {
        let (unit, types) = (self.unit, &self.unit.tree.types);
        let text = |name| unit.text(name).into_owned();
        let name = || types.spell(ty, &unit.input.symbols);
        let without = |qualifier| Type { qualifiers: ty.qualifiers - qualifier, ..ty };
        Some(match types.kind(ty) {
            Kind::Array(element, length) if types.alias_of(ty).is_none() => {
                SourceTypeData::Array { of: self.describe(element.within(ty))?, length: length.unwrap_or(0) }
            }
            _ if ty.is_const() => SourceTypeData::Const(self.describe(without(Qualifiers::CONST))),
            _ if ty.is_volatile() => SourceTypeData::Volatile(self.describe(without(Qualifiers::VOLATILE))),
            _ if let Some((name, of)) = types.alias_of(ty) => {
                SourceTypeData::Typedef { name: text(name), of: self.describe(of) }
            }
            Kind::Void | Kind::Function(_) | Kind::Array(..) => return None,
            Kind::Number(number) if number.lanes > 1 => SourceTypeData::Vector {
                name: name(),
                lane: self.describe(Type::number(number.element()))?,
                lanes: number.lanes.into(),
            },
            Kind::Number(number) => {
                let scalar = if number.scalar == Scalar::Bool {
                    kernel_ir::Scalar::Bool
                } else {
                    lower::value_type(types, ty).scalar
                };
                SourceTypeData::Scalar { name: name(), scalar, signed: number.scalar.is_signed_integer() }
            }
            Kind::Atomic(scalar) => SourceTypeData::Typedef { name: name(), of: self.describe(Type::scalar(scalar)) },
            Kind::Event => SourceTypeData::Typedef { name: name(), of: self.describe(Type::SIZE) },
            Kind::Pointer(to) => {
                SourceTypeData::Pointer { to: self.describe(to), space: to.space.unwrap_or(Space::Private) }
            }
            Kind::Enum(id) => {
                let enumeration = &types.enums[id];
                let values = enumeration.values.iter().map(|&(name, value)| (text(name), value)).collect();
                SourceTypeData::Enum {
                    name: enumeration.name.map(text),
                    base: self.describe(Type::scalar(enumeration.scalar))?,
                    values,
                }
            }
            Kind::Record(id) => {
                let Record { name, is_union, .. } = types.records[id];
                SourceTypeData::Record { name: name.map(text), is_union, bytes: types.size(ty), members: Vec::new() }
            }
            Kind::Image(..) => SourceTypeData::Image { name: name().rsplit(' ').take(1).collect() },
            Kind::Sampler => SourceTypeData::Sampler,
        })
    }

    fn describe_members(&mut self, record: Id<Record>, source_type: SourceType) {
        let unit = self.unit;
        let described = unit.tree.types.records[record].members.iter().filter_map(|member| {
            let name = member.name.map(|name| unit.text(name).into_owned());
            Some(Member::new(name, self.describe(member.ty)?, member.offset))
        });
        let described = described.collect();
        if let SourceTypeData::Record { members, .. } = &mut self.info.types[source_type] {
            *members = described;
        }
    }
}
