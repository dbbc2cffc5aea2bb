//! The types of one translation unit: their identity, layout and spelling.

use builtins::{Number, Scalar, WIDTHS};
use kernel_ir::{ImageAccess, ImageKind, Space};
use rustc_hash::FxHashMap;

use crate::arena::{Arena, Id};
use crate::symbol::{Interner, Symbol};
use crate::token::Pos;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
    }
}

/// A type with its qualifiers. Those of an array's elements are kept on the array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub id: Id<TypeData>,
    pub qualifiers: Qualifiers,
    /// Known for every object and everything that is pointed to.
    pub space: Option<Space>,
}

impl Type {
    pub const VOID: Self = Self::plain(Id::new(SCALARS * WIDTHS.len()));
    pub const BOOL: Self = Self::scalar(Scalar::Bool);
    pub const INT: Self = Self::scalar(Scalar::Int);
    pub const LONG: Self = Self::scalar(Scalar::Long);
    pub const SIZE: Self = Self::scalar(Scalar::ULong);

    const fn plain(id: Id<TypeData>) -> Self {
        Self { id, qualifiers: Qualifiers::empty(), space: None }
    }

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::number(Number { scalar, lanes: 1 })
    }

    /// Every table of types starts with all the numbers, in this order.
    pub const fn number(number: Number) -> Self {
        let width = if number.lanes <= 4 { number.lanes - 1 } else { number.lanes / 8 + 3 };
        Self::plain(Id::new(number.scalar as usize * WIDTHS.len() + width as usize))
    }

    pub fn unqualified(self) -> Self {
        Self::plain(self.id)
    }

    pub fn in_space(self, space: Space) -> Self {
        Self { space: Some(space), ..self }
    }

    /// The type of a part of an object of type `whole`.
    pub fn within(self, whole: Type) -> Self {
        Self { id: self.id, qualifiers: self.qualifiers | whole.qualifiers, space: whole.space }
    }

    pub fn is_const(self) -> bool {
        self.qualifiers.contains(Qualifiers::CONST)
    }

    pub fn is_volatile(self) -> bool {
        self.qualifiers.contains(Qualifiers::VOLATILE)
    }

    /// Whether an object of this type keeps its first value.
    pub fn is_immutable(self) -> bool {
        (self.is_const() || self.space == Some(Space::Constant)) && !self.is_volatile()
    }
}

const SCALARS: usize = Scalar::NUMBERS.len() + 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Void,
    Number(Number),
    Enum(Id<Enum>),
    Pointer(Type),
    Array(Type, Option<u64>),
    Record(Id<Record>),
    Function(Id<Signature>),
    Image(ImageKind, ImageAccess),
    Sampler,
    Event,
    Atomic(Scalar),
}

pub(crate) struct TypeData {
    kind: Kind,
    /// The same type with no typedef anywhere in it.
    canonical: Id<TypeData>,
    /// For a typedef, its name and what it stands for.
    alias: Option<(Symbol, Type)>,
    /// The size and alignment, unless they are a record's own, which may not be known yet.
    layout: Option<(u64, u32)>,
    /// The alignment that a typedef's attribute gives.
    align: Option<u32>,
    depth: u32,
}

pub(crate) struct Record {
    pub name: Option<Symbol>,
    /// Whether its body has begun.
    pub has_body: bool,
    pub is_union: bool,
    pub members: Vec<Member>,
    /// The size and alignment, once it is complete.
    pub layout: Option<(u64, u32)>,
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    /// `None` for an anonymous struct or union.
    pub name: Option<Symbol>,
    pub ty: Type,
    pub offset: u64,
    pub pos: Pos,
}

pub(crate) struct Enum {
    pub name: Option<Symbol>,
    pub has_body: bool,
    pub scalar: Scalar,
    pub values: Vec<(Symbol, i64)>,
}

pub(crate) struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
    /// False for `f()`, which may be declared again with parameters.
    pub has_prototype: bool,
    pub is_variadic: bool,
}

pub(crate) struct Types {
    data: Arena<TypeData>,
    interned: FxHashMap<Kind, Id<TypeData>>,
    pub records: Arena<Record>,
    pub enums: Arena<Enum>,
    pub signatures: Arena<Signature>,
}

impl Types {
    pub fn new() -> Self {
        let mut types = Self {
            data: Arena::with_capacity(SCALARS * WIDTHS.len() + 24),
            interned: FxHashMap::default(),
            records: Arena::default(),
            enums: Arena::default(),
            signatures: Arena::default(),
        };
        for scalar in Scalar::NUMBERS.into_iter().chain([Scalar::Bool]) {
            for lanes in WIDTHS {
                types.add(Kind::Number(Number { scalar, lanes }), None);
            }
        }
        types.add(Kind::Void, None);
        types
    }

    fn add(&mut self, kind: Kind, canonical: Option<Id<TypeData>>) -> Id<TypeData> {
        let natural = |bytes: u32| Some((u64::from(bytes), bytes));
        let (layout, depth) = match kind {
            Kind::Void | Kind::Function(_) | Kind::Record(_) | Kind::Enum(_) => (None, 0),
            Kind::Number(number) => (natural(number.size()), 0),
            Kind::Atomic(scalar) => (natural(scalar.bits() / 8), 0),
            Kind::Sampler => (natural(4), 0),
            Kind::Image(..) | Kind::Event => (natural(8), 0),
            Kind::Pointer(to) => (natural(8), self.data[to.id].depth + 1),
            Kind::Array(of, length) => {
                let bytes = length.zip(self.size(of)).map(|(length, size)| length.saturating_mul(size));
                (bytes.map(|bytes| (bytes, self.align(of))), self.depth(of) + 1)
            }
        };
        let canonical = canonical.unwrap_or(self.data.next_id());
        self.data.push(TypeData { kind, canonical, alias: None, layout, align: None, depth })
    }

    /// The unqualified type of this kind.
    pub fn get(&mut self, kind: Kind) -> Type {
        let canonical_kind = match kind {
            Kind::Void => return Type::VOID,
            Kind::Number(number) => return Type::number(number),
            _ if let Some(&id) = self.interned.get(&kind) => return Type::plain(id),
            Kind::Pointer(to) => Kind::Pointer(self.canonical(to)),
            Kind::Array(of, length) => Kind::Array(self.canonical(of), length),
            _ => kind,
        };
        let canonical = (canonical_kind != kind).then(|| self.get(canonical_kind).id);
        let id = self.add(kind, canonical);
        self.interned.insert(kind, id);
        Type::plain(id)
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        self.get(Kind::Pointer(pointee))
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Type {
        self.get(Kind::Array(element.unqualified(), length)).within(element)
    }

    pub fn alias(&mut self, name: Symbol, of: Type, align: Option<u32>) -> Type {
        let base = &self.data[of.id];
        let data = TypeData {
            alias: Some((name, of.unqualified())),
            align: align.or(base.align),
            depth: base.depth + 1,
            ..*base
        };
        Type { id: self.data.push(data), ..of }
    }

    pub fn alias_of(&self, ty: Type) -> Option<(Symbol, Type)> {
        self.data[ty.id].alias
    }

    pub fn kind(&self, ty: Type) -> Kind {
        self.data[ty.id].kind
    }

    pub fn canonical(&self, ty: Type) -> Type {
        Type { id: self.data[ty.id].canonical, ..ty }
    }

    /// How many pointers, arrays, typedefs and members there are to walk through, but for members behind pointers.
    pub fn depth(&self, ty: Type) -> u32 {
        let members = if let Kind::Record(record) = self.kind(ty) { self.records[record].depth } else { 0 };
        self.data[ty.id].depth + members
    }

    /// Whether two types are the same but for their outermost qualifiers.
    pub fn same(&self, a: Type, b: Type) -> bool {
        self.data[a.id].canonical == self.data[b.id].canonical
    }

    /// Like [`Self::same`], but an enumeration matches its integer type, and an unknown length any length.
    pub fn compatible(&self, a: Type, b: Type) -> bool {
        match (self.kind(a), self.kind(b)) {
            _ if self.same(a, b) => true,
            (Kind::Enum(_), Kind::Number(_)) | (Kind::Number(_), Kind::Enum(_)) => self.number(a) == self.number(b),
            (Kind::Array(a, m), Kind::Array(b, n)) => (m.is_none() || n.is_none() || m == n) && self.compatible(a, b),
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                (a.qualifiers, a.space) == (b.qualifiers, b.space) && self.compatible(a, b)
            }
            _ => false,
        }
    }

    /// What an arithmetic type or a vector is made of.
    pub fn number(&self, ty: Type) -> Option<Number> {
        match self.kind(ty) {
            Kind::Number(number) => Some(number),
            Kind::Enum(id) => Some(Number { scalar: self.enums[id].scalar, lanes: 1 }),
            _ => None,
        }
    }

    /// The number that a value of any type but an aggregate is held as; pointers count as `ulong`.
    pub fn representation(&self, ty: Type) -> Option<Number> {
        let scalar = match self.kind(ty) {
            Kind::Pointer(_) | Kind::Image(..) | Kind::Event => Scalar::ULong,
            Kind::Sampler => Scalar::UInt,
            Kind::Atomic(scalar) => scalar,
            _ => return self.number(ty),
        };
        Some(Number { scalar, lanes: 1 })
    }

    /// The scalar of an arithmetic type that is no vector.
    pub fn scalar(&self, ty: Type) -> Option<Scalar> {
        self.number(ty).filter(|number| number.lanes == 1).map(|number| number.scalar)
    }

    pub fn vector(&self, ty: Type) -> Option<Number> {
        self.number(ty).filter(|number| number.lanes > 1)
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        self.scalar(ty).is_some_and(|scalar| !scalar.is_float())
    }

    pub fn is_void(&self, ty: Type) -> bool {
        self.same(ty, Type::VOID)
    }

    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Array(..) | Kind::Record(_))
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let Kind::Pointer(to) = self.kind(ty) { Some(to) } else { None }
    }

    fn layout(&self, ty: Type) -> Option<(u64, u32)> {
        match self.kind(ty) {
            Kind::Record(id) => self.records[id].layout,
            Kind::Enum(id) => self.layout(Type::scalar(self.enums[id].scalar)),
            _ => self.data[ty.id].layout,
        }
    }

    /// `None` for an incomplete type.
    pub fn size(&self, ty: Type) -> Option<u64> {
        self.layout(ty).map(|(size, _)| size)
    }

    pub fn align(&self, ty: Type) -> u32 {
        self.data[ty.id].align.unwrap_or_else(|| match self.kind(ty) {
            Kind::Array(element, None) => self.align(element),
            _ => self.layout(ty).map_or(1, |(_, align)| align),
        })
    }

    /// The type as OpenCL C spells it. The private address space is only named behind a pointer.
    pub fn spell(&self, ty: Type, symbols: &Interner) -> String {
        let ty = Type { space: ty.space.filter(|&space| space != Space::Private), ..ty };
        self.spell_around(ty, String::new(), symbols)
    }

    fn spell_around(&self, ty: Type, declarator: String, symbols: &Interner) -> String {
        let names =
            [(Qualifiers::CONST, "const "), (Qualifiers::VOLATILE, "volatile "), (Qualifiers::RESTRICT, "restrict ")];
        let mut qualifiers: String =
            names.iter().filter(|(flag, _)| ty.qualifiers.contains(*flag)).map(|name| name.1).collect();
        qualifiers.extend(ty.space.map(|space| format!("__{} ", space.name())));
        let tag = |keyword: &str, name: Option<Symbol>| {
            format!("{keyword} {}", name.map_or("(unnamed)".into(), |name| symbols.text(name)))
        };
        let base = match self.kind(ty) {
            _ if let Some((name, _)) = self.alias_of(ty) => symbols.text(name).into_owned(),
            Kind::Pointer(to) => {
                let pointer = format!("*{qualifiers}{declarator}");
                let needs_brackets = matches!(self.kind(to), Kind::Array(..)) && self.alias_of(to).is_none();
                let declarator = if needs_brackets { format!("({})", pointer.trim_end()) } else { pointer };
                return self.spell_around(to, declarator, symbols);
            }
            Kind::Array(of, length) => {
                let length = length.map_or(String::new(), |length| length.to_string());
                return self.spell_around(of.within(ty), format!("{declarator}[{length}]"), symbols);
            }
            Kind::Function(id) => {
                let Signature { result, parameters, .. } = &self.signatures[id];
                let parameters: Vec<_> = parameters.iter().map(|&ty| self.spell(ty, symbols)).collect();
                return self.spell_around(*result, format!("({})", parameters.join(", ")), symbols);
            }
            Kind::Void => "void".into(),
            Kind::Number(number) => number.to_string(),
            Kind::Enum(id) => tag("enum", self.enums[id].name),
            Kind::Record(id) => tag(if self.records[id].is_union { "union" } else { "struct" }, self.records[id].name),
            Kind::Image(kind, access) => builtins::Type::Image(kind, access).to_string(),
            Kind::Sampler => "sampler_t".into(),
            Kind::Event => "event_t".into(),
            Kind::Atomic(scalar) => format!("atomic_{}", scalar.name()),
        };
        let gap = if declarator.starts_with('[') { "" } else { " " };
        format!("{qualifiers}{base}{gap}{declarator}").trim_end().into()
    }

    /// A spelling that is the same in every unit for the same type, and differs between types that overload.
    pub fn link_name(&self, ty: Type, symbols: &Interner) -> String {
        match self.kind(ty) {
            Kind::Record(id) if self.records[id].name.is_none() => {
                let mut first_typedef = ty;
                while let Some((_, inner)) =
                    self.alias_of(first_typedef).filter(|&(_, inner)| self.alias_of(inner).is_some())
                {
                    first_typedef = inner;
                }
                self.spell(first_typedef.unqualified(), symbols)
            }
            Kind::Pointer(to) => format!("{} {:?} {}*", to.qualifiers.bits(), to.space, self.link_name(to, symbols)),
            _ => self.spell(self.canonical(ty).unqualified(), symbols),
        }
    }

    /// The type as the table of built-ins sees it.
    pub fn to_builtin(&self, ty: Type) -> builtins::Type {
        match self.kind(ty) {
            Kind::Pointer(to) => builtins::Type::Pointer(builtins::Pointer {
                pointee: match self.kind(to) {
                    Kind::Atomic(scalar) => builtins::Pointee::Atomic(scalar),
                    Kind::Event => builtins::Pointee::Event,
                    _ => self.number(to).map_or(builtins::Pointee::Void, builtins::Pointee::Number),
                },
                space: to.space.unwrap_or(Space::Private),
                is_const: to.is_const(),
                is_volatile: to.is_volatile(),
            }),
            Kind::Image(kind, access) => builtins::Type::Image(kind, access),
            Kind::Sampler => builtins::Type::Sampler,
            Kind::Event => builtins::Type::Event,
            _ => self.number(ty).map_or(builtins::Type::Void, builtins::Type::Number),
        }
    }

    pub fn of_builtin(&mut self, ty: builtins::Type) -> Type {
        let kind = match ty {
            builtins::Type::Void => Kind::Void,
            builtins::Type::Number(number) => Kind::Number(number),
            builtins::Type::Image(kind, access) => Kind::Image(kind, access),
            builtins::Type::Sampler => Kind::Sampler,
            builtins::Type::Event => Kind::Event,
            builtins::Type::Pointer(pointer) => {
                let mut to = self.get(match pointer.pointee {
                    builtins::Pointee::Void => Kind::Void,
                    builtins::Pointee::Number(number) => Kind::Number(number),
                    builtins::Pointee::Atomic(scalar) => Kind::Atomic(scalar),
                    builtins::Pointee::Event => Kind::Event,
                });
                to.qualifiers.set(Qualifiers::CONST, pointer.is_const);
                to.qualifiers.set(Qualifiers::VOLATILE, pointer.is_volatile);
                Kind::Pointer(to.in_space(pointer.space))
            }
        };
        self.get(kind)
    }
}
