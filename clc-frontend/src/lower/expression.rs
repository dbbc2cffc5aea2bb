//! Expressions, lowered for their value, their truth or their effects alone.

use kernel_ir::{self as ir, Block, Comparison, Edge, Op, Space, Value, Values};

use super::Lowerer;
use super::place::Place;
use crate::arena::List;
use crate::fold;
use crate::link::Callee;
use crate::operator::{BinaryOp, LogicalOp};
use crate::token::Pos;
use crate::tree::{Expr, ExprId, ExprKind, StmtKind};
use crate::types::Type;

/// How many nodes the arms of a `?:` may have and still both be evaluated, to save the branch.
const MOST_SPECULATED: u32 = 32;

pub(super) struct OpenUpdate {
    target: Place,
    old: Option<Value>,
}

/// What an expression evaluates to.
#[derive(Clone, Copy)]
enum Evaluated {
    Nothing,
    Value(Value),
    /// A struct or union, which may be an object of the program: it must be used before anything else is evaluated.
    Aggregate(Place),
}

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        let Evaluated::Value(value) = self.evaluate(expr) else {
            unreachable!("the checker has seen a number or a pointer")
        };
        value
    }

    pub(super) fn aggregate(&mut self, expr: ExprId) -> Place {
        let Evaluated::Aggregate(place) = self.evaluate(expr) else {
            unreachable!("the checker has seen a struct or union")
        };
        place
    }

    pub(super) fn private_aggregate(&mut self, expr: ExprId) -> Place {
        let source = self.aggregate(expr);
        if source.space() == Space::Private {
            return source;
        }
        let copy = self.temporary(source.ty);
        self.copy(copy, source);
        copy
    }

    pub(super) fn effects(&mut self, expr: ExprId) {
        self.evaluate(expr);
    }

    fn evaluate(&mut self, expr: ExprId) -> Evaluated {
        let Expr { kind, ty, pos, .. } = self.expr(expr);
        Evaluated::Value(match kind {
            ExprKind::Constant(bits) => {
                let scalar = self.types().representation(ty).expect("a constant is a number").scalar;
                self.b.bits(self.ir_type(ty), fold::to_memory(scalar, bits))
            }
            ExprKind::Load(place) => return self.read(place, pos),
            ExprKind::AddressOf(place) => self.place(place).address,
            ExprKind::Convert(operand) if self.types().is_void(ty) => {
                self.effects(operand);
                return Evaluated::Nothing;
            }
            ExprKind::Convert(_) | ExprKind::Binary(..) => self.chain(expr),
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand);
                self.locate(pos);
                self.unary(op, operand)
            }
            ExprKind::Swizzle(vector, lanes) => {
                let vector = self.value(vector);
                self.pick_lanes(vector, lanes, self.ir_type(ty).lanes as u8)
            }
            ExprKind::Vector(parts) => {
                let parts = self.arguments(parts);
                self.b.concat(&parts)
            }
            ExprKind::Logical(..) => self.logical_value(expr),
            ExprKind::Conditional(..) => return self.conditional(expr),
            ExprKind::Select(mask, then, otherwise) => self.select(mask, then, otherwise, pos),
            ExprKind::Comma(..) => return self.sequence(expr),
            ExprKind::Assign(target, value) => return self.assignment(target, value, pos),
            ExprKind::Update { target, value, gives_old } => self.update(target, value, gives_old, pos),
            ExprKind::Current => self.current(pos),
            ExprKind::Call(id, arguments) => {
                let callee = self.linker.function(self.index, id, pos);
                return self.call(callee, arguments, ty, pos);
            }
            ExprKind::Builtin(id, arguments) => {
                let callee = self.linker.builtin(&self.tree.overloads[id], self.index, pos);
                return self.call(callee, arguments, ty, pos);
            }
            ExprKind::Statements(block, value) => {
                let StmtKind::Block { body, .. } = &self.tree.stmts[block].kind else {
                    unreachable!("braces make a block")
                };
                return self
                    .in_scope(body, |lowerer| value.map_or(Evaluated::Nothing, |value| lowerer.evaluate(value)));
            }
            ExprKind::Unreachable => return Evaluated::Nothing,
            _ => unreachable!("the checker has turned places and callees into values"),
        })
    }

    fn read(&mut self, place: ExprId, pos: Pos) -> Evaluated {
        let place = self.place(place);
        self.locate(pos);
        match place.ty {
            ty if self.types().is_void(ty) => Evaluated::Nothing,
            ty if self.types().is_aggregate(ty) => Evaluated::Aggregate(place),
            _ => Evaluated::Value(self.load(place)),
        }
    }

    /// The operands of a chain of one kind of operator, from left to right.
    fn flatten(&self, mut expr: ExprId, split: impl Fn(ExprKind) -> Option<(ExprId, ExprId)>) -> Vec<ExprId> {
        let mut operands = Vec::new();
        while let Some((left, right)) = split(self.expr(expr).kind) {
            operands.push(right);
            expr = left;
        }
        operands.push(expr);
        operands.reverse();
        operands
    }

    fn sequence(&mut self, expr: ExprId) -> Evaluated {
        let operands =
            self.flatten(expr, |kind| if let ExprKind::Comma(left, right) = kind { Some((left, right)) } else { None });
        operands.into_iter().fold(Evaluated::Nothing, |_, operand| self.evaluate(operand))
    }

    fn assignment(&mut self, target: ExprId, value: ExprId, pos: Pos) -> Evaluated {
        if self.types().is_aggregate(self.expr(target).ty) {
            let target = self.place(target);
            self.assign(target, value, pos);
            return Evaluated::Aggregate(target);
        }
        let (value, target) = (self.value(value), self.place(target));
        self.locate(pos);
        self.store(target, value);
        Evaluated::Value(value)
    }

    fn update(&mut self, target: ExprId, value: ExprId, gives_old: bool, pos: Pos) -> Value {
        let target = self.place(target);
        self.updates.push(OpenUpdate { target, old: None });
        let new = self.value(value);
        let old = self.updates.pop().and_then(|update| update.old);
        self.locate(pos);
        self.store(target, new);
        old.filter(|_| gives_old).unwrap_or(new)
    }

    fn current(&mut self, pos: Pos) -> Value {
        let innermost = self.updates.len() - 1;
        self.locate(pos);
        let old = self.load(self.updates[innermost].target);
        self.updates[innermost].old = Some(old);
        old
    }

    fn arguments(&mut self, list: List<ExprId>) -> Values {
        let tree = self.tree;
        let lower = |&argument: &ExprId| match self.types().is_aggregate(self.expr(argument).ty) {
            true => self.private_aggregate(argument).address,
            false => self.value(argument),
        };
        tree.operands[list].iter().map(lower).collect()
    }

    fn call(&mut self, callee: Callee, arguments: List<ExprId>, ty: Type, pos: Pos) -> Evaluated {
        let mut arguments = self.arguments(arguments);
        let result_place = self.types().is_aggregate(ty).then(|| self.temporary(ty));
        let result_type = if result_place.is_some() { ir::Type::VOID } else { self.ir_type(ty) };
        arguments.insert_many(0, result_place.map(|place| place.address));
        self.locate(pos);
        let result = match callee {
            Callee::Function(func) => {
                self.linker.record_call(self.func, func, Some((self.index, pos)));
                Some(self.b.emit(Op::Call(func), result_type, &arguments))
            }
            Callee::Inline(overload) => overload.emit(&mut self.b, &mut self.linker.module, &arguments),
            Callee::Missing => Some(self.b.undef(result_type)),
        };
        let result = result.filter(|_| result_type != ir::Type::VOID).map(Evaluated::Value);
        result_place.map(Evaluated::Aggregate).or(result).unwrap_or(Evaluated::Nothing)
    }

    fn select(&mut self, mask: ExprId, then: ExprId, otherwise: ExprId, pos: Pos) -> Value {
        let [mask, then, otherwise] = [mask, then, otherwise].map(|operand| self.value(operand));
        self.locate(pos);
        let is_set = self.b.compare_imm(Comparison::SLt, mask, 0);
        self.b.select(is_set, then, otherwise)
    }

    /// Whether evaluating `expr` when the program would not is harmless and cheap.
    fn is_speculable(&self, expr: ExprId, budget: &mut u32) -> bool {
        let Some(rest) = budget.checked_sub(1) else { return false };
        *budget = rest;
        match self.expr(expr).kind {
            ExprKind::Constant(_) => true,
            ExprKind::Local(_) => !self.expr(expr).ty.is_volatile(),
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor, _) if self.tree.constant(divisor).is_none() => {
                false
            }
            ExprKind::Load(a)
            | ExprKind::Member(a, _)
            | ExprKind::Swizzle(a, _)
            | ExprKind::Convert(a)
            | ExprKind::Unary(_, a) => self.is_speculable(a, budget),
            ExprKind::Binary(_, a, b, _) => self.is_speculable(a, budget) && self.is_speculable(b, budget),
            ExprKind::Conditional(a, b, c) => [a, b, c].iter().all(|&operand| self.is_speculable(operand, budget)),
            _ => false,
        }
    }

    /// Lowers a whole chain `a ? b : c ? d : e`.
    fn conditional(&mut self, mut expr: ExprId) -> Evaluated {
        let Expr { kind, ty, pos, .. } = self.expr(expr);
        let mut budget = MOST_SPECULATED;
        if let ExprKind::Conditional(condition, then, otherwise) = kind
            && self.types().number(ty).is_some()
            && self.is_speculable(then, &mut budget)
            && self.is_speculable(otherwise, &mut budget)
        {
            let (truth, then, otherwise) = (self.truth(condition), self.value(then), self.value(otherwise));
            self.locate(pos);
            return Evaluated::Value(self.b.select(truth, then, otherwise));
        }
        let join = self.b.add_block();
        let result = match self.ir_type(ty) {
            ir::Type::VOID => Evaluated::Nothing,
            _ if self.types().is_aggregate(ty) => Evaluated::Aggregate(self.temporary(ty)),
            ir_type => Evaluated::Value(self.b.add_param(join, ir_type)),
        };
        while let ExprKind::Conditional(condition, then, otherwise) = self.expr(expr).kind {
            let blocks = [self.b.add_block(), self.b.add_block()];
            self.branch(condition, blocks[0], blocks[1]);
            self.b.switch_to(blocks[0]);
            self.arm(then, result, join);
            self.b.switch_to(blocks[1]);
            expr = otherwise;
        }
        self.arm(expr, result, join);
        self.b.switch_to(join);
        self.locate(pos);
        result
    }

    fn arm(&mut self, expr: ExprId, result: Evaluated, join: Block) {
        self.locate(self.expr(expr).pos);
        match (self.evaluate(expr), result) {
            (Evaluated::Value(value), _) => return self.b.jump(Edge::new(join, &[value])),
            (Evaluated::Aggregate(source), Evaluated::Aggregate(target)) => self.copy(target, source),
            _ => {}
        }
        self.b.jump(join);
    }

    fn logical_value(&mut self, expr: ExprId) -> Value {
        let truth = self.truth(expr);
        self.b.resize_int(truth, ir::Scalar::I32, false)
    }

    /// A scalar's truth, as a `Bool`.
    fn truth(&mut self, expr: ExprId) -> Value {
        let Expr { kind, pos, .. } = self.expr(expr);
        match kind {
            ExprKind::Binary(op, left, right, _) if op.is_comparison() => {
                let (a, b) = (self.value(left), self.value(right));
                self.locate(pos);
                self.compare(op, self.expr(left).ty, a, b)
            }
            ExprKind::Logical(op, left, right) => {
                let (undecided, join) = (self.b.add_block(), self.b.add_block());
                let result = self.b.add_param(join, ir::Type::BOOL);
                let decided = self.b.add_block();
                self.branch_for(op, left, undecided, decided);
                self.b.switch_to(decided);
                let known = self.b.boolean(op.deciding_value());
                self.b.jump(Edge::new(join, &[known]));
                self.b.switch_to(undecided);
                let last = self.truth(right);
                self.b.jump(Edge::new(join, &[last]));
                self.b.switch_to(join);
                self.locate(pos);
                result
            }
            _ => {
                let value = self.value(expr);
                self.is_nonzero(value)
            }
        }
    }

    /// Branches on an operand of `op`.
    fn branch_for(&mut self, op: LogicalOp, operand: ExprId, undecided: Block, decided: Block) {
        if op.deciding_value() {
            self.branch(operand, decided, undecided)
        } else {
            self.branch(operand, undecided, decided)
        }
    }

    /// Ends the block with a test of `condition`.
    pub(super) fn branch(&mut self, condition: ExprId, if_true: Block, if_false: Block) {
        let Expr { kind, pos, .. } = self.expr(condition);
        match kind {
            ExprKind::Logical(op, ..) => {
                let split = |kind| {
                    if let ExprKind::Logical(inner, left, right) = kind {
                        (inner == op).then_some((left, right))
                    } else {
                        None
                    }
                };
                let operands = self.flatten(condition, split);
                let decided = if op.deciding_value() { if_true } else { if_false };
                for &operand in &operands[..operands.len() - 1] {
                    let next = self.b.add_block();
                    self.branch_for(op, operand, next, decided);
                    self.b.switch_to(next);
                }
                self.branch(operands[operands.len() - 1], if_true, if_false);
            }
            ExprKind::Binary(BinaryOp::Eq, inverse, zero, _)
                if self.tree.constant(zero) == Some(0) && matches!(self.expr(inverse).kind, ExprKind::Logical(..)) =>
            {
                self.branch(inverse, if_false, if_true);
            }
            _ => {
                self.locate(pos);
                let truth = self.truth(condition);
                self.b.branch(truth, if_true, if_false);
            }
        }
    }
}
