//! Declaration specifiers: storage, qualifiers and the base type, with the bodies of structs, unions and enumerations.

use builtins::Scalar;
use kernel_ir::{ImageAccess, Space};

use super::Parser;
use crate::arena::Id;
use crate::check::{Attributes, Entity, Field, Name, Storage};
use crate::diagnostic::{Checked, Reported};
use crate::symbol::{Symbol, sym};
use crate::token::Pos;
use crate::types::{Enum, Kind, Qualifiers, Record, Type};

pub(super) struct Specifiers {
    pub ty: Type,
    pub storage: Storage,
    pub is_kernel: bool,
    pub is_inline: bool,
    /// `__auto_type`: `ty` holds only the qualifiers.
    pub is_deduced: bool,
    /// The type's name was unknown, and has been reported.
    pub is_faulty: bool,
    pub attributes: Attributes,
}

/// The keywords that combine into an arithmetic type.
#[derive(Default)]
struct Words {
    base: Option<Symbol>,
    sign: Option<Symbol>,
    shorts: u32,
    longs: u32,
    conflict: bool,
}

impl Words {
    fn add(&mut self, word: Symbol) {
        match word {
            sym::SHORT => self.shorts += 1,
            sym::LONG => self.longs += 1,
            sym::SIGNED | sym::UNSIGNED => self.conflict |= self.sign.replace(word).is_some_and(|old| old != word),
            _ => self.conflict |= self.base.replace(word).is_some(),
        }
    }

    fn is_empty(&self) -> bool {
        self.base.is_none() && self.sign.is_none() && self.shorts + self.longs == 0
    }

    fn ty(&self) -> Option<Type> {
        let integer = |signed, unsigned| if self.sign == Some(sym::UNSIGNED) { unsigned } else { signed };
        Some(Type::scalar(match (self.base.unwrap_or(sym::INT), self.shorts, self.longs) {
            _ if self.conflict => return None,
            (sym::CHAR, 0, 0) => integer(Scalar::Char, Scalar::UChar),
            (sym::INT, 1, 0) => integer(Scalar::Short, Scalar::UShort),
            (sym::INT, 0, 0) => integer(Scalar::Int, Scalar::UInt),
            (sym::INT, 0, 1 | 2) => integer(Scalar::Long, Scalar::ULong),
            _ if self.sign.is_some() => return None,
            (sym::VOID, 0, 0) => return Some(Type::VOID),
            (sym::BOOL, 0, 0) => Scalar::Bool,
            (sym::HALF, 0, 0) => Scalar::Half,
            (sym::FLOAT, 0, 0) => Scalar::Float,
            (sym::DOUBLE, 0, 0 | 1) => Scalar::Double,
            _ => return None,
        }))
    }
}

fn is_type_word(symbol: Symbol) -> bool {
    use sym::*;
    matches!(symbol, VOID | BOOL | CHAR | SHORT | INT | LONG | HALF | FLOAT | DOUBLE | SIGNED | UNSIGNED)
}

fn address_space(symbol: Symbol) -> Option<Space> {
    Some(match symbol {
        sym::PRIVATE => Space::Private,
        sym::LOCAL => Space::Local,
        sym::GLOBAL => Space::Global,
        sym::CONSTANT => Space::Constant,
        sym::GENERIC => Space::Generic,
        _ => return None,
    })
}

fn access(symbol: Symbol) -> Option<ImageAccess> {
    Some(match symbol {
        sym::READ_ONLY => ImageAccess::ReadOnly,
        sym::WRITE_ONLY => ImageAccess::WriteOnly,
        sym::READ_WRITE => ImageAccess::ReadWrite,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Whether a type name or a declaration starts so many tokens ahead.
    pub(super) fn starts_type(&mut self, ahead: usize) -> bool {
        use sym::*;
        match self.peek(ahead) {
            CONST | VOLATILE | RESTRICT | STRUCT | UNION | ENUM | TYPEOF | ATOMIC | ATTRIBUTE | ALIGNAS | AUTO_TYPE => {
                true
            }
            TYPEDEF | EXTERN | STATIC | AUTO | REGISTER | INLINE | KERNEL | NORETURN => true,
            word if word.is_keyword() => is_type_word(word) || address_space(word).is_some() || access(word).is_some(),
            name => self.is_name(ahead) && matches!(self.check.look_up(name), Entity::Type(_)),
        }
    }

    /// Whether the next name is used as only a type's name could be, although it is not declared.
    pub(super) fn at_unknown_type(&mut self) -> bool {
        let stars = (1..).take_while(|&ahead| self.peek(ahead) == sym::STAR).count();
        let declares =
            self.is_name(stars + 1) && (stars == 0 || matches!(self.peek(stars + 2), sym::EQ | sym::SEMICOLON));
        self.is_name(0)
            && (declares || self.peek(1).is_keyword() && self.starts_type(1))
            && matches!(self.check.look_up(self.next), Entity::Undeclared | Entity::Faulty)
    }

    /// Takes one qualifier or address space into `qualified`.
    pub(super) fn take_qualifier(&mut self, qualified: &mut Type) -> bool {
        match self.next {
            sym::CONST => qualified.qualifiers |= Qualifiers::CONST,
            sym::VOLATILE => qualified.qualifiers |= Qualifiers::VOLATILE,
            sym::RESTRICT => qualified.qualifiers |= Qualifiers::RESTRICT,
            word => {
                let Some(space) = address_space(word) else { return false };
                if qualified.space.replace(space).is_some_and(|old| old != space) {
                    self.check.error(self.pos(), "multiple address spaces specified for one type");
                }
            }
        }
        self.advance();
        true
    }

    pub(super) fn specifiers(&mut self) -> Checked<Specifiers> {
        let start = self.pos();
        let mut found = Specifiers {
            ty: Type::INT,
            storage: Storage::None,
            is_kernel: false,
            is_inline: false,
            is_deduced: false,
            is_faulty: false,
            attributes: Attributes::default(),
        };
        let (mut words, mut named, mut image_access) = (Words::default(), None, None);
        loop {
            if self.take_qualifier(&mut found.ty) {
                continue;
            }
            let has_type = named.is_some() || !words.is_empty() || found.is_deduced;
            let next = self.next;
            match next {
                word if is_type_word(word) => words.add(word),
                sym::TYPEDEF | sym::EXTERN | sym::STATIC if found.storage != Storage::None => {
                    self.check.error(self.pos(), "a declaration can have only one storage class");
                }
                sym::TYPEDEF => found.storage = Storage::Typedef,
                sym::EXTERN => found.storage = Storage::Extern,
                sym::STATIC => found.storage = Storage::Static,
                sym::INLINE => found.is_inline = true,
                sym::KERNEL => found.is_kernel = true,
                sym::AUTO_TYPE => found.is_deduced = true,
                sym::AUTO | sym::REGISTER | sym::NORETURN | sym::EXTENSION => {}
                word if let Some(access) = access(word) => image_access = Some((access, self.pos())),
                sym::ATTRIBUTE => {
                    self.attributes(&mut found.attributes)?;
                    continue;
                }
                sym::ALIGNAS => {
                    self.advance();
                    found.attributes.align = found.attributes.align.max(Some(self.nested(Self::alignment)?));
                    continue;
                }
                sym::STRUCT | sym::UNION | sym::ENUM | sym::TYPEOF | sym::ATOMIC => {
                    words.conflict |= named.replace(self.nested(Self::compound_specifier)?).is_some();
                    continue;
                }
                name if self.is_name(0) && (!has_type || found.is_faulty && self.starts_type(0)) => {
                    match self.check.look_up(name) {
                        Entity::Type(ty) => named = Some(ty),
                        // `static f(void)` and `const n = 1`: old C, in which the type is `int`.
                        _ if self.pos() > start && matches!(self.peek(1), sym::L_PAREN | sym::EQ) => break,
                        _ => {
                            self.check.unknown_type(Name { symbol: name, pos: self.pos() });
                            (named, found.is_faulty) = (Some(Type::INT), true);
                        }
                    }
                }
                _ => break,
            }
            self.advance();
        }
        let mut base = match named {
            Some(ty) if words.is_empty() && !words.conflict || found.is_faulty => ty,
            None if words.is_empty() && !found.is_deduced => {
                if self.pos() == start {
                    return Err(self.expected("a type"));
                }
                self.check.warning("implicit-int", self.pos(), "type specifier missing, defaults to 'int'");
                Type::INT
            }
            None if let Some(ty) = words.ty() => ty,
            _ => return self.check.fail(start, "invalid combination of type specifiers"),
        };
        match (image_access, self.check.types().kind(base)) {
            (Some((access, _)), Kind::Image(kind, _)) => {
                base = self.check.tree.types.get(Kind::Image(kind, access)).within(base)
            }
            (Some((_, pos)), _) if !found.is_faulty => {
                _ = self.check.error(pos, "an access qualifier can only be used with an image")
            }
            _ => {}
        }
        found.ty = Type {
            id: base.id,
            qualifiers: base.qualifiers | found.ty.qualifiers,
            space: found.ty.space.or(base.space),
        };
        Ok(found)
    }

    fn compound_specifier(&mut self) -> Checked<Type> {
        let (keyword, pos) = (self.next, self.advance());
        if matches!(keyword, sym::STRUCT | sym::UNION | sym::ENUM) {
            return self.tagged_type(keyword, pos);
        }
        let open = self.expect(sym::L_PAREN)?;
        let ty =
            if self.starts_type(0) { self.type_name()? } else { self.expression().map(|expr| self.check.ty(expr))? };
        self.close(sym::R_PAREN, open)?;
        match self.check.types().scalar(ty) {
            _ if keyword == sym::TYPEOF => Ok(ty),
            Some(scalar) if scalar.bits() >= 32 => Ok(self.check.tree.types.get(Kind::Atomic(scalar))),
            _ => self.check.fail(pos, format!("there is no atomic form of {}", self.check.show(ty))),
        }
    }

    /// ("struct" | "union" | "enum") attributes name? ("{" ... "}" attributes)?
    fn tagged_type(&mut self, keyword: Symbol, pos: Pos) -> Checked<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let name = if self.next == sym::L_BRACE { None } else { Some(self.name()?) };
        let ty = self.check.tag(keyword, name, self.next)?;
        match (self.check.types().kind(ty), self.next) {
            (Kind::Record(id), sym::L_BRACE) => self.record_body(id, attributes, pos)?,
            (Kind::Enum(id), sym::L_BRACE) => self.enum_body(id, attributes)?,
            _ => {}
        }
        Ok(ty)
    }

    fn record_body(&mut self, id: Id<Record>, mut attributes: Attributes, pos: Pos) -> Checked<()> {
        let open = self.advance();
        let mut fields = Vec::new();
        while self.next != sym::R_BRACE && !self.at_end() {
            let start = self.at;
            if !self.take(sym::SEMICOLON) && self.member_declaration(&mut fields).is_err() {
                self.skip_construct(start);
            }
        }
        self.close(sym::R_BRACE, open)?;
        self.attributes(&mut attributes)?;
        self.check.define_record(id, &fields, &attributes, pos)
    }

    fn member_declaration(&mut self, fields: &mut Vec<Field>) -> Checked<()> {
        if self.next == sym::STATIC_ASSERT {
            return self.static_assertion();
        }
        let pos = self.pos();
        let Specifiers { ty, attributes, .. } = self.specifiers()?;
        if self.take(sym::SEMICOLON) {
            let types = self.check.types();
            if matches!(types.kind(ty), Kind::Record(id) if types.records[id].name.is_none())
                && types.alias_of(ty).is_none()
            {
                fields.push(Field { name: None, ty, pos, attributes });
            }
            return Ok(());
        }
        loop {
            let declarator = self.declarator(ty, attributes)?;
            if self.next == sym::COLON {
                return self.check.fail(self.pos(), "bit-fields are not allowed in OpenCL C");
            }
            let name = declarator.name.ok_or_else(|| self.expected("a member's name"))?;
            let field =
                Field { name: Some(name.symbol), ty: declarator.ty, pos: name.pos, attributes: declarator.attributes };
            self.check.check_field(&field)?;
            fields.push(field);
            if !self.take(sym::COMMA) {
                return self.semicolon("member");
            }
        }
    }

    fn enum_body(&mut self, id: Id<Enum>, mut attributes: Attributes) -> Checked<()> {
        let open = self.advance();
        let (mut value, mut least, mut greatest) = (0, 0, 0);
        loop {
            let name = self.name()?;
            self.attributes(&mut Attributes::default())?;
            if self.take(sym::EQ) {
                value = self
                    .integer_constant("an enumerator's value")
                    .inspect_err(|Reported| self.check.declare_faulty(name))?;
            }
            self.check.add_enumerator(id, name, value);
            (least, greatest, value) = (value.min(least), value.max(greatest), value + 1);
            if !self.take(sym::COMMA) || self.next == sym::R_BRACE {
                break;
            }
        }
        self.close(sym::R_BRACE, open)?;
        self.attributes(&mut attributes)?;
        self.check.define_enum(id, least, greatest, &attributes);
        Ok(())
    }
}
