//! The checked syntax tree. Names are resolved, every conversion is a node, and scalar constants are folded.

use std::collections::BTreeMap;

use builtins::Overload;
use kernel_ir::Inlining;

use crate::arena::{Arena, Id, List};
use crate::operator::{BinaryOp, LogicalOp, UnaryOp};
use crate::symbol::Symbol;
use crate::token::Pos;
use crate::types::{Kind, Signature, Type, Types};

pub(crate) type ExprId = Id<Expr>;
pub(crate) type StmtId = Id<Stmt>;

pub(crate) struct Tree {
    pub types: Types,
    pub exprs: Arena<Expr>,
    pub operands: Arena<ExprId>,
    pub entries: Arena<Entry>,
    pub stmts: Arena<Stmt>,
    pub locals: Arena<Local>,
    pub globals: Arena<Global>,
    pub functions: Arena<Function>,
    pub overloads: Arena<Overload>,
}

impl Tree {
    pub fn signature(&self, function: Id<Function>) -> &Signature {
        match self.types.kind(self.functions[function].ty) {
            Kind::Function(id) => &self.types.signatures[id],
            _ => unreachable!("a function has a function type"),
        }
    }

    pub fn constant(&self, expr: ExprId) -> Option<u64> {
        if let ExprKind::Constant(bits) = self.exprs[expr].kind { Some(bits) } else { None }
    }

    /// The variable that a place is a part of, if members, components and subscripts alone lead there.
    pub fn root_local(&self, mut place: ExprId) -> Option<Id<Local>> {
        let kind = |expr: ExprId| self.exprs[expr].kind;
        loop {
            place = match kind(place) {
                ExprKind::Local(id) => return Some(id),
                ExprKind::Member(whole, _) | ExprKind::Swizzle(whole, _) => whole,
                ExprKind::Deref(element)
                    if let ExprKind::Binary(_, start, ..) = kind(element)
                        && let ExprKind::AddressOf(array) = kind(start) =>
                {
                    array
                }
                _ => return None,
            };
        }
    }

    /// Whether the expression designates storage rather than a value.
    pub fn is_place(&self, expr: ExprId) -> bool {
        match self.exprs[expr].kind {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Deref(_) | ExprKind::Member(..) => true,
            ExprKind::Literal(..) | ExprKind::Temporary(_) => true,
            ExprKind::Swizzle(vector, _) => self.is_place(vector),
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub pos: Pos,
    /// How deeply a walk of this tree recurses, if it loops along chains.
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum ExprKind {
    Local(Id<Local>),
    Global(Id<Global>),
    Deref(ExprId),
    /// A place and an offset in it.
    Member(ExprId, u64),
    /// A compound literal in a function.
    Literal(Id<Local>, List<Entry>),
    /// A value that is put in memory so that a part of it can be addressed.
    Temporary(ExprId),
    /// Lanes of a place or a value, which is no swizzle itself.
    Swizzle(ExprId, Lanes),

    /// Of any type that has a one-lane [representation](Types::representation), in the form that `fold` describes.
    Constant(u64),
    Load(ExprId),
    AddressOf(ExprId),
    /// To this node's type. A scalar that becomes a vector already has the type of its lanes.
    Convert(ExprId),
    Unary(UnaryOp, ExprId),
    /// The operands have one type, but that a `long` is added to or subtracted from a pointer.
    Binary(BinaryOp, ExprId, ExprId, Fusion),
    /// On scalars.
    Logical(LogicalOp, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    /// `?:` with a vector condition, which picks lane by lane, by the top bit.
    Select(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// A compound assignment, increment or decrement: `value` computes the new value from [`Self::Current`].
    Update {
        target: ExprId,
        value: ExprId,
        gives_old: bool,
    },
    /// The value of the target of the innermost [`Self::Update`].
    Current,
    /// The lanes of the operands, in order.
    Vector(List<ExprId>),
    Call(Id<Function>, List<ExprId>),
    Builtin(Id<Overload>, List<ExprId>),
    /// `({ statements; value; })`
    Statements(StmtId, Option<ExprId>),
    /// `__builtin_unreachable()`, which does nothing.
    Unreachable,
    /// The name of a function. Only a call consumes it.
    Callee(Symbol),
}

/// Which operand of an addition or subtraction is a product that is not rounded first.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fusion {
    None,
    Left,
    Right,
}

/// The lanes that a swizzle picks, four bits each. Its type tells how many. The padding lane of a three-lane vector
/// may be among them.
#[derive(Clone, Copy)]
pub(crate) struct Lanes(u64);

impl Lanes {
    pub fn get(self, index: u8) -> u8 {
        (self.0 >> (4 * index) & 15) as u8
    }

    pub fn first(self, count: u8) -> impl Iterator<Item = u8> {
        (0..count).map(move |index| self.get(index))
    }
}

impl FromIterator<u8> for Lanes {
    fn from_iter<I: IntoIterator<Item = u8>>(lanes: I) -> Self {
        Self(lanes.into_iter().zip(0..16).fold(0, |all, (lane, index)| all | u64::from(lane) << (4 * index)))
    }
}

/// A step of an initialiser. The object starts as zeros, and later entries overwrite earlier ones.
#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Value { offset: u64, value: ExprId },
    Clear { offset: u64, bytes: u64 },
}

/// A point in a function: a label, a case, or the target of `break` or `continue`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub pos: Pos,
}

pub(crate) enum StmtKind {
    Expr(ExprId),
    Declare(Id<Local>, Option<List<Entry>>),
    /// A `local`, `constant` or `static` variable comes into scope.
    DeclareStatic(Id<Global>),
    /// Statements with no scope of their own.
    Sequence(Vec<StmtId>),
    Block {
        body: Vec<StmtId>,
        end: Pos,
    },
    /// An `if` with all its `else if`s.
    If {
        arms: Vec<(ExprId, StmtId)>,
        otherwise: Option<StmtId>,
    },
    Loop(Loop),
    Switch(Box<Switch>),
    Label {
        label: Label,
        is_named: bool,
    },
    Goto(Label),
    Return(Option<ExprId>),
}

pub(crate) struct Loop {
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub body: StmtId,
    /// False for `do`.
    pub tests_first: bool,
    pub next: Label,
    pub exit: Label,
}

pub(crate) struct Switch {
    pub value: ExprId,
    pub body: StmtId,
    pub cases: Vec<Case>,
    pub default: Option<Label>,
    pub exit: Label,
    pub is_on_enum: bool,
}

/// `case first ... last:`, where the two are mostly the same.
pub(crate) struct Case {
    pub first: u64,
    pub last: u64,
    pub label: Label,
}

pub(crate) struct Local {
    pub name: Option<Symbol>,
    pub ty: Type,
    pub align: u32,
    pub pos: Pos,
    /// Its value, if it is a `const` scalar with a constant initialiser.
    pub constant: Option<u64>,
    /// How many mentions of it do anything but read it or ask for its size.
    pub other_uses: u32,
}

impl Local {
    pub fn new(name: Option<Symbol>, ty: Type, align: u32, pos: Pos) -> Self {
        Self { name, ty, align, pos, constant: None, other_uses: 0 }
    }
}

/// An object outside any frame: a variable, a string or a compound literal.
pub(crate) struct Global {
    pub name: Option<Symbol>,
    pub ty: Type,
    pub align: u32,
    pub pos: Pos,
    pub is_external: bool,
    pub in_function: bool,
    /// `None` while it is only declared `extern`.
    pub contents: Option<Contents>,
    pub has_initialiser: bool,
}

/// The first value of a [`Global`].
#[derive(Default)]
pub(crate) struct Contents {
    /// The rest is zero.
    pub bytes: Vec<u8>,
    /// By offset, the objects that it points into and how far.
    pub pointers: BTreeMap<u64, (Id<Global>, i64)>,
}

pub(crate) struct Function {
    pub name: Symbol,
    pub ty: Type,
    pub pos: Pos,
    pub is_kernel: bool,
    pub is_static: bool,
    /// Other units may define it too.
    pub is_inline: bool,
    pub is_called: bool,
    pub attributes: FunctionAttributes,
    /// The function of the same name that was declared before this one.
    pub previous_overload: Option<Id<Function>>,
    pub body: Option<Body>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct FunctionAttributes {
    pub overloadable: bool,
    pub inlining: Option<Inlining>,
    pub required_size: Option<[u32; 3]>,
    pub size_hint: Option<[u32; 3]>,
    pub sub_group_size: Option<u32>,
    pub vector_hint: Option<Type>,
}

impl FunctionAttributes {
    pub fn merge(&mut self, newer: Self) {
        self.overloadable |= newer.overloadable;
        self.inlining = newer.inlining.or(self.inlining);
        self.required_size = newer.required_size.or(self.required_size);
        self.size_hint = newer.size_hint.or(self.size_hint);
        self.sub_group_size = newer.sub_group_size.or(self.sub_group_size);
        self.vector_hint = newer.vector_hint.or(self.vector_hint);
    }
}

pub(crate) struct Body {
    pub parameters: Vec<Id<Local>>,
    pub statements: Vec<StmtId>,
    /// The closing brace.
    pub end: Pos,
}
