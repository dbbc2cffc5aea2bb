//! The meaning of the language. The parser calls these methods as it recognises each construct, and they check it and
//! add it to the tree. A method that fails has reported why.

mod access;
mod call;
mod constant;
mod convert;
mod declare;
mod flow;
mod operators;
mod record;
mod scope;
mod statement;

use builtins::Overload;
use kernel_ir::Space;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::arena::{Arena, Id, List};
use crate::diagnostic::{Checked, Diagnostics, Reported};
use crate::limits;
use crate::options::Options;
use crate::symbol::Symbol;
use crate::token::{Pos, Preprocessed};
use crate::tree::{Entry, Expr, ExprId, ExprKind, Tree};
use crate::types::{Record, Type, Types};
pub(crate) use constant::constant_contents;
pub(crate) use convert::Purpose;
pub(crate) use declare::{Attributes, Declaration, Name, Parameter, Storage, Variable};
pub(crate) use record::Field;
pub(crate) use scope::Entity;

pub(crate) struct Checker<'a> {
    input: &'a Preprocessed,
    pub options: &'a Options,
    /// Whether this is the body of a built-in, which may do what only kernels may.
    is_library: bool,
    pub diagnostics: &'a mut Diagnostics,
    pub tree: Tree,
    scopes: scope::Scopes,
    function: Option<statement::FunctionState>,
    /// The state of `#pragma OPENCL FP_CONTRACT`.
    pub contracts: bool,
    /// The state of `#pragma pack`.
    pub packing: u32,
    /// Whether compound literals outlive the function, as they do in a static variable's initialiser.
    pub in_static_initialiser: bool,
    /// The greatest depth of an expression in the innermost statement expression.
    deepest: u32,
    /// For each name in a record, the index of the member that is or holds it.
    members: FxHashMap<(Id<Record>, Symbol), usize>,
    builtin_candidates: FxHashMap<(Symbol, SmallVec<[builtins::Type; 4]>), List<Overload>>,
    static_bytes: u64,
}

impl<'a> Checker<'a> {
    pub fn new(
        input: &'a Preprocessed,
        options: &'a Options,
        is_library: bool,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let tree = Tree {
            types: Types::new(),
            exprs: Arena::with_capacity(input.tokens.len()),
            operands: Arena::default(),
            entries: Arena::default(),
            stmts: Arena::default(),
            locals: Arena::default(),
            globals: Arena::default(),
            functions: Arena::default(),
            overloads: Arena::default(),
        };
        Self {
            input,
            options,
            is_library,
            diagnostics,
            tree,
            scopes: scope::Scopes::new(),
            function: None,
            contracts: !is_library,
            packing: 0,
            in_static_initialiser: false,
            deepest: 0,
            members: FxHashMap::default(),
            builtin_candidates: FxHashMap::default(),
            static_bytes: 0,
        }
    }

    pub fn error(&mut self, pos: Pos, text: impl Into<String>) -> Reported {
        self.diagnostics.error(self.input.mark(pos), text.into())
    }

    pub fn fail<T>(&mut self, pos: Pos, text: impl Into<String>) -> Checked<T> {
        Err(self.error(pos, text))
    }

    pub fn warning(&mut self, name: &str, pos: Pos, text: impl Into<String>) {
        self.diagnostics.warning(name, self.input.mark(pos), text.into());
    }

    pub fn note(&mut self, pos: Pos, text: impl Into<String>) {
        self.diagnostics.note(self.input.mark(pos), text.into());
    }

    pub fn too_deep(&mut self, pos: Pos, what: &str) -> Reported {
        self.diagnostics.fatal(self.input.mark(pos), format!("{what} nested more than {} deep", limits::NESTING))
    }

    pub fn text(&self, symbol: Symbol) -> std::borrow::Cow<'a, str> {
        self.input.symbols.text(symbol)
    }

    /// The type in quotes, for a message.
    pub fn show(&self, ty: Type) -> String {
        let (types, symbols) = (self.types(), &self.input.symbols);
        let (written, meant) = (types.spell(ty, symbols), types.spell(types.canonical(ty), symbols));
        if written == meant || meant.contains("(unnamed)") {
            format!("'{written}'")
        } else {
            format!("'{written}' (aka '{meant}')")
        }
    }

    pub fn types(&self) -> &Types {
        &self.tree.types
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.tree.exprs[expr].ty
    }

    pub fn pos(&self, expr: ExprId) -> Pos {
        self.tree.exprs[expr].pos
    }

    pub fn kind(&self, expr: ExprId) -> ExprKind {
        self.tree.exprs[expr].kind
    }

    /// Where a pointer points if its declaration does not say.
    fn default_space(&self) -> Space {
        if self.options.version.has_generic_space() { Space::Generic } else { Space::Private }
    }

    pub fn constant(&mut self, bits: u64, ty: Type, pos: Pos) -> ExprId {
        self.tree.exprs.push(Expr { kind: ExprKind::Constant(bits), ty, pos, depth: 0 })
    }

    pub fn add(&mut self, kind: ExprKind, ty: Type, pos: Pos) -> Checked<ExprId> {
        let depth = self.depth_of(kind);
        if depth > limits::TREE_DEPTH {
            return Err(self.too_deep(pos, "expression is"));
        }
        self.deepest = self.deepest.max(depth);
        Ok(self.tree.exprs.push(Expr { kind, ty, pos, depth }))
    }

    /// Lowering follows chains with loops, so a chain's links add nothing.
    fn depth_of(&self, kind: ExprKind) -> u32 {
        use ExprKind::*;
        let above = |operand: ExprId| self.tree.exprs[operand].depth + 1;
        let along = |operand: ExprId, continues_chain: bool| above(operand) - u32::from(continues_chain);
        match kind {
            Local(_) | Global(_) | Constant(_) | Current | Unreachable | Callee(_) => 0,
            Deref(a) | Member(a, _) | Temporary(a) | Swizzle(a, _) | Load(a) | AddressOf(a) | Unary(_, a) => above(a),
            Convert(a) => along(a, matches!(self.kind(a), Binary(..))),
            Binary(_, a, b, _) => along(a, matches!(self.kind(a), Binary(..) | Convert(_))).max(above(b)),
            Logical(op, a, b) => along(a, matches!(self.kind(a), Logical(inner, ..) if inner == op)).max(above(b)),
            Comma(a, b) => along(a, matches!(self.kind(a), Comma(..))).max(above(b)),
            Conditional(a, b, c) => above(a).max(above(b)).max(along(c, matches!(self.kind(c), Conditional(..)))),
            Select(a, b, c) => above(a).max(above(b)).max(above(c)),
            Assign(a, b) | Update { target: a, value: b, .. } => above(a).max(above(b)),
            Vector(list) | Call(_, list) | Builtin(_, list) => {
                self.tree.operands[list].iter().map(|&a| above(a)).max().unwrap_or(0)
            }
            Literal(_, entries) => {
                let depth = |entry: &Entry| if let Entry::Value { value, .. } = *entry { above(value) } else { 0 };
                self.tree.entries[entries].iter().map(depth).max().unwrap_or(0)
            }
            Statements(..) => self.deepest + 1,
        }
    }
}
