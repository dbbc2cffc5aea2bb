//! Turns the checked tree of one function into IR.
//!
//! Every variable gets a slot, which the optimiser promotes. A struct or union is never a value: it is passed as a
//! pointer to private memory, which the callee copies, and returned through a leading pointer.

mod arithmetic;
mod expression;
mod place;
mod statement;

use std::sync::Arc;

use builtins::Scalar;
use kernel_ir::debug::{Scope, Subprogram};
use kernel_ir::{self as ir, Block, Builder, Func, Loc, Space, Value};
use rustc_hash::FxHashMap;

use crate::Unit;
use crate::arena::Id;
use crate::link::{Linker, UnitIndex};
use crate::token::Pos;
use crate::tree::{Expr, ExprId, Function, Label, Local, StmtKind, Tree};
use crate::types::{Kind, Type, Types};
use place::Place;

/// The type of a value in the IR. A `bool` is a byte, and an aggregate is passed by its address.
pub(crate) fn value_type(types: &Types, ty: Type) -> ir::Type {
    if let Kind::Pointer(_) | Kind::Image(..) | Kind::Record(_) | Kind::Array(..) = types.kind(ty) {
        return ir::Type::PTR;
    }
    let Some(number) = types.representation(ty) else { return ir::Type::VOID };
    let scalar = match number.scalar {
        Scalar::Half => ir::Scalar::F16,
        Scalar::Float => ir::Scalar::F32,
        Scalar::Double => ir::Scalar::F64,
        integer => ir::Scalar::int(integer.bits()),
    };
    ir::Type::new(scalar, number.lanes.into())
}

/// The function with its signature and an empty body.
pub(crate) fn declaration(unit: &Unit, id: Id<Function>) -> ir::Function {
    let (types, signature, function) = (&unit.tree.types, unit.tree.signature(id), &unit.tree.functions[id]);
    let returns_aggregate = types.is_aggregate(signature.result);
    let parameters = returns_aggregate.then_some(&signature.result).into_iter().chain(&signature.parameters);
    let parameters: Vec<_> = parameters.map(|&ty| value_type(types, ty)).collect();
    let result = if returns_aggregate { ir::Type::VOID } else { value_type(types, signature.result) };
    let mut declared = ir::Function::new(unit.text(function.name), &parameters, result);
    declared.facts.may_flush = unit.options.denorms_are_zero;
    declared.inlining = function.attributes.inlining.unwrap_or_default();
    declared.library = unit.is_library;
    declared
}

/// Fills in the body of `func`, which [`declaration`] made.
pub(crate) fn function(linker: &mut Linker, index: UnitIndex, id: Id<Function>, func: Func) {
    let unit = linker.unit(index);
    let mut lowerer = Lowerer {
        b: Builder::new(linker.module.functions[func].clone()),
        linker,
        unit: &unit,
        index,
        func,
        tree: &unit.tree,
        slots: FxHashMap::default(),
        tables: FxHashMap::default(),
        labels: FxHashMap::default(),
        loops: 0,
        scope: None,
        updates: Vec::new(),
        result_place: None,
        exit: None,
        last_loc: None,
    };
    lowerer.body(id);
    let lowered = lowerer.b.finish();
    linker.module.functions[func] = lowered;
}

struct Lowerer<'a> {
    b: Builder,
    linker: &'a mut Linker,
    unit: &'a Unit,
    index: UnitIndex,
    func: Func,
    tree: &'a Tree,
    slots: FxHashMap<Id<Local>, ir::Slot>,
    /// The arrays that have been moved to constant memory.
    tables: FxHashMap<Id<Local>, Place>,
    labels: FxHashMap<Label, Block>,
    /// How many loops are around the statement.
    loops: u32,
    /// The innermost scope, in a unit for debugging.
    scope: Option<Scope>,
    /// The compound assignments that are open.
    updates: Vec<expression::OpenUpdate>,
    /// Where an aggregate result goes.
    result_place: Option<Place>,
    /// For debugging, the block at the closing brace through which every `return` passes.
    exit: Option<Block>,
    /// The last location that was looked up, with its offset in the source and its scope.
    last_loc: Option<(u32, Option<Scope>, Loc)>,
}

impl<'a> Lowerer<'a> {
    fn body(&mut self, id: Id<Function>) {
        let function = &self.tree.functions[id];
        let body = function.body.as_ref().expect("only definitions are lowered");
        let result = self.tree.signature(id).result;
        if self.unit.options.debug {
            let scope = self.linker.module.debug.scopes.push(None);
            self.scope = Some(scope);
            let (declared, result) =
                (self.linker.loc(self.index, function.pos, self.scope), self.linker.debug_type(self.index, result));
            self.b.subprogram = Some(Arc::new(Subprogram {
                declared,
                scope,
                result,
                is_kernel: function.is_kernel,
                linkage_name: None,
            }));
        }
        let mut values = self.b.params().to_vec().into_iter();
        if self.types().is_aggregate(result) {
            self.result_place = values.next().map(|address| Place::new(address, result.in_space(Space::Private)));
        }
        // The host's copy of an aggregate is constant, but a kernel may also be called by another.
        let source_space = match (function.is_kernel, function.is_called || !self.linker.is_alone) {
            (false, _) => Space::Private,
            (true, false) => Space::Constant,
            (true, true) => Space::Generic,
        };
        for ((&parameter, value), number) in body.parameters.iter().zip(values).zip(0..) {
            let place = self.declare(parameter, Some(number));
            if self.types().is_aggregate(place.ty) {
                self.copy(place, Place::new(value, place.ty.in_space(source_space)));
            } else {
                self.store(place, value);
            }
        }
        for (index, &statement) in body.statements.iter().enumerate() {
            match self.tree.stmts[statement].kind {
                // As in Clang, a function's only `return` leaves from its own line.
                StmtKind::Return(value) if index + 1 == body.statements.len() && self.exit.is_none() => {
                    let value = self.returned_value(value, self.tree.stmts[statement].pos);
                    return self.b.ret(value);
                }
                _ => self.statement(statement),
            }
        }
        self.locate(body.end);
        // Falling off the end of a function that has a result is undefined; zero is the same in every form.
        let ty = self.b.result;
        let value = (ty != ir::Type::VOID).then(|| self.b.bits(ty, 0));
        let Some(exit) = self.exit else { return self.b.ret(value) };
        self.b.jump(ir::Edge::new(exit, value.as_slice()));
        self.b.switch_to(exit);
        let value = self.b.blocks[exit].params.first().copied();
        self.b.ret(value);
    }

    fn types(&self) -> &'a Types {
        &self.tree.types
    }

    fn expr(&self, expr: ExprId) -> Expr {
        self.tree.exprs[expr]
    }

    fn ir_type(&self, ty: Type) -> ir::Type {
        value_type(self.types(), ty)
    }

    fn size(&self, ty: Type) -> u32 {
        self.types().size(ty).unwrap_or(0) as u32
    }

    /// Credits the next instructions to `pos`.
    fn locate(&mut self, pos: Pos) {
        if self.unit.is_library {
            return;
        }
        let site = self.unit.input.token(pos).site;
        self.b.loc = match self.last_loc {
            Some((last_site, scope, loc)) if (last_site, scope) == (site, self.scope) => loc,
            _ => self.linker.loc(self.index, pos, self.scope),
        };
        self.last_loc = Some((site, self.scope, self.b.loc));
    }

    /// Continues in a block that several paths lead to, none of whose lines may be credited with what comes next.
    fn join(&mut self, block: Block) {
        self.b.switch_to(block);
        self.b.loc = Loc::NONE;
    }

    fn slot(&mut self, id: Id<Local>) -> ir::Slot {
        let local = &self.tree.locals[id];
        let bytes = self.size(local.ty);
        *self.slots.entry(id).or_insert_with(|| self.b.add_slot(bytes, local.align))
    }

    fn local(&mut self, id: Id<Local>) -> Place {
        let slot = self.slot(id);
        Place::new(self.b.slot_address(slot), self.tree.locals[id].ty)
    }

    /// Tells a debugger of a variable in the current scope.
    fn declare(&mut self, id: Id<Local>, parameter: Option<u32>) -> Place {
        let &Local { name, ty, pos, .. } = &self.tree.locals[id];
        let (slot, variable) = (self.slot(id), self.linker.variable(self.index, name, ty, pos, self.scope));
        self.b.slots[slot].variable = variable.map(|variable| Arc::new(ir::debug::Variable { parameter, ..variable }));
        self.local(id)
    }

    fn temporary(&mut self, ty: Type) -> Place {
        let address: Value = self.b.temporary(self.size(ty), self.types().align(ty));
        Place::new(address, ty.unqualified().in_space(Space::Private))
    }
}
