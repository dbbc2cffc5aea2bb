//! Tags, and the definitions of structs, unions and enumerations.

use builtins::Scalar;
use kernel_ir::Space;

use super::scope::Namespace;
use super::{Attributes, Checker, Entity, Name};
use crate::arena::Id;
use crate::diagnostic::{Checked, Reported};
use crate::symbol::{Symbol, sym};
use crate::token::Pos;
use crate::types::{Enum, Kind, Member, Record, Type};
use crate::{fold, limits};

/// A member before it is laid out.
pub(crate) struct Field {
    pub name: Option<Symbol>,
    pub ty: Type,
    pub pos: Pos,
    pub attributes: Attributes,
}

impl Checker<'_> {
    /// The type that `keyword name` refers to or introduces. `follower` is the next token.
    pub fn tag(&mut self, keyword: Symbol, name: Option<Name>, follower: Symbol) -> Checked<Type> {
        let defines = follower == sym::L_BRACE;
        let known = name.and_then(|name| match follower {
            sym::L_BRACE | sym::SEMICOLON => self.scopes.innermost(Namespace::Tag, name.symbol),
            _ => Some(self.scopes.get(Namespace::Tag, name.symbol)),
        });
        if let (Some(name), Some(binding)) = (name, known)
            && let Entity::Type(ty) = binding.entity
        {
            let types = &mut self.tree.types;
            let (its_keyword, has_body) = match types.kind(ty) {
                Kind::Record(id) => {
                    (if types.records[id].is_union { sym::UNION } else { sym::STRUCT }, &mut types.records[id].has_body)
                }
                Kind::Enum(id) => (sym::ENUM, &mut types.enums[id].has_body),
                _ => unreachable!("only records and enumerations have tags"),
            };
            if its_keyword != keyword {
                self.error(name.pos, format!("'{}' was declared as {}", self.text(name.symbol), self.show(ty)));
                self.note(binding.pos, "previous declaration is here");
                return Err(Reported);
            }
            return if defines && std::mem::replace(has_body, true) {
                Err(self.redefinition(name, binding.pos))
            } else {
                Ok(ty)
            };
        }
        let (types, symbol) = (&mut self.tree.types, name.map(|name| name.symbol));
        let kind = if keyword == sym::ENUM {
            Kind::Enum(types.enums.push(Enum {
                name: symbol,
                has_body: defines,
                scalar: Scalar::UInt,
                values: Vec::new(),
            }))
        } else {
            let is_union = keyword == sym::UNION;
            Kind::Record(types.records.push(Record {
                name: symbol,
                has_body: defines,
                is_union,
                members: Vec::new(),
                layout: None,
                depth: 0,
            }))
        };
        let ty = types.get(kind);
        if let Some(name) = name {
            self.scopes.bind(Namespace::Tag, name, Entity::Type(ty));
        }
        Ok(ty)
    }

    /// Whether a field can be part of a record. An array of unknown length can, at the end.
    pub fn check_field(&mut self, field: &Field) -> Checked<()> {
        if field.ty.space.is_some_and(|space| space != Space::Private) {
            return self.fail(field.pos, "a field may not be qualified with an address space");
        }
        match self.types().kind(field.ty) {
            Kind::Image(..) | Kind::Sampler | Kind::Event | Kind::Function(_) => {
                self.fail(field.pos, format!("a field cannot have type {}", self.show(field.ty)))
            }
            Kind::Array(_, None) => Ok(()),
            _ => self.complete_size(field.ty, field.pos, "field").map(drop),
        }
    }

    pub fn define_record(
        &mut self,
        id: Id<Record>,
        fields: &[Field],
        attributes: &Attributes,
        pos: Pos,
    ) -> Checked<()> {
        let is_union = self.types().records[id].is_union;
        let (mut end, mut record_align, mut depth) = (0u64, attributes.align.unwrap_or(1), 0);
        let mut members = Vec::with_capacity(fields.len());
        for (index, field) in fields.iter().enumerate() {
            let size = self.types().size(field.ty);
            if size.is_none() && index + 1 < fields.len() {
                self.error(field.pos, "a flexible array member must be the last");
            }
            let natural = if attributes.packed || field.attributes.packed { 1 } else { self.types().align(field.ty) };
            let align = natural.max(field.attributes.align.unwrap_or(1));
            let align = if self.packing == 0 { align } else { align.min(self.packing) };
            let offset = if is_union { 0 } else { end.next_multiple_of(align.into()) };
            end = end.max(offset + size.unwrap_or(0));
            record_align = record_align.max(align);
            depth = depth.max(self.types().depth(field.ty));
            let member = Member { name: field.name, ty: Type { space: None, ..field.ty }, offset, pos: field.pos };
            self.index_member(id, index, member);
            members.push(member);
        }
        let size = end.next_multiple_of(record_align.into());
        if depth >= limits::NESTING {
            return Err(self.too_deep(pos, "type is"));
        }
        self.check_object_size(size, pos)?;
        let record = &mut self.tree.types.records[id];
        (record.members, record.depth, record.layout) = (members, depth + 1, Some((size, record_align)));
        Ok(())
    }

    /// Records the names that lead to `member`: its own, or those inside it if it has none.
    fn index_member(&mut self, record: Id<Record>, index: usize, member: Member) {
        if let Some(name) = member.name {
            if self.members.insert((record, name), index).is_some() {
                self.error(member.pos, format!("duplicate member '{}'", self.text(name)));
            }
        } else if let Kind::Record(inner) = self.types().kind(member.ty) {
            for inner_member in self.types().records[inner].members.clone() {
                self.index_member(record, index, inner_member);
            }
        }
    }

    pub fn add_enumerator(&mut self, id: Id<Enum>, name: Name, value: i128) {
        let scalar = fold::narrowest([Scalar::Int, Scalar::UInt, Scalar::Long], value, value);
        self.declare_name(name, Entity::Enumerator(value as u64, Type::scalar(scalar)));
        self.tree.types.enums[id].values.push((name.symbol, value as i64));
    }

    /// Picks the integer type as Clang does.
    pub fn define_enum(&mut self, id: Id<Enum>, least: i128, greatest: i128, attributes: &Attributes) {
        use Scalar::*;
        let choices = if least < 0 { [Char, Short, Int, Long] } else { [UChar, UShort, UInt, ULong] };
        let choices = choices.into_iter().filter(|scalar| attributes.packed || scalar.bits() >= 32);
        self.tree.types.enums[id].scalar = fold::narrowest(choices, least, greatest);
    }
}
