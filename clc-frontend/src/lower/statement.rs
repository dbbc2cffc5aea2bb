//! Statements and control flow.

use kernel_ir::{self as ir, BinaryOp, Block, Comparison, Edge, Loc, Value};

use super::Lowerer;
use crate::token::Pos;
use crate::tree::{ExprId, Global, Label, Loop, Stmt, StmtId, StmtKind, Switch};

impl Lowerer<'_> {
    pub(super) fn statement(&mut self, statement: StmtId) {
        let &Stmt { ref kind, pos } = &self.tree.stmts[statement];
        match kind {
            &StmtKind::Expr(expr) => {
                self.locate(pos);
                self.effects(expr);
            }
            &StmtKind::Declare(id, entries) => {
                if entries.is_some_and(|entries| self.make_table(id, entries)) {
                    return;
                }
                let place = self.declare(id, None);
                if let Some(entries) = entries {
                    self.initialise(place, entries, pos);
                } else if self.unit.options.debug && self.loops > 0 {
                    let slot = self.slot(id);
                    let address = self.b.slot_address(slot);
                    self.b.emit(ir::Op::Unset, ir::Type::VOID, &[address]);
                }
            }
            &StmtKind::DeclareStatic(id) => {
                let &Global { name, ty, .. } = &self.tree.globals[id];
                if let Some(variable) = self.linker.variable(self.index, name, ty, pos, self.scope) {
                    let global = self.linker.global(self.index, id, pos);
                    self.linker.module.globals[global].variable = Some(variable);
                }
            }
            StmtKind::Sequence(body) => body.iter().for_each(|&statement| self.statement(statement)),
            StmtKind::Block { body, end } => {
                self.in_scope(body, |_| ());
                if self.b.loc == Loc::NONE && self.unit.input.token(*end).symbol == crate::symbol::sym::R_BRACE {
                    self.locate(*end);
                }
            }
            StmtKind::If { arms, otherwise } => self.if_statement(arms, *otherwise),
            StmtKind::Loop(cycle) => self.loop_statement(cycle, pos),
            StmtKind::Switch(switch) => self.switch(switch, pos),
            &StmtKind::Label { label, .. } => self.fall_into(label),
            &StmtKind::Goto(label) => {
                self.locate(pos);
                let target = self.label(label);
                self.b.jump(target);
                self.start_dead_code();
            }
            &StmtKind::Return(value) => self.return_statement(value, pos),
        }
    }

    /// Lowers the statements of a block, and then `finish`, in a scope of their own.
    pub(super) fn in_scope<T>(&mut self, body: &[StmtId], finish: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope;
        let declares = |&statement: &StmtId| {
            matches!(self.tree.stmts[statement].kind, StmtKind::Declare(..) | StmtKind::DeclareStatic(_))
        };
        if outer.is_some() && body.iter().any(declares) {
            self.scope = Some(self.linker.module.debug.scopes.push(outer));
        }
        body.iter().for_each(|&statement| self.statement(statement));
        let result = finish(self);
        self.scope = outer;
        result
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.b.add_block())
    }

    fn fall_into(&mut self, label: Label) {
        let block = self.label(label);
        self.b.jump(block);
        self.join(block);
    }

    /// Like [`Self::fall_into`], for a label that no later code can jump to. It makes no block that is not needed.
    fn pass(&mut self, label: Label) {
        if self.labels.contains_key(&label) {
            self.fall_into(label);
        }
    }

    fn start_dead_code(&mut self) {
        let block = self.b.add_block();
        self.join(block);
    }

    fn if_statement(&mut self, arms: &[(ExprId, StmtId)], otherwise: Option<StmtId>) {
        if arms.is_empty() {
            return otherwise.into_iter().for_each(|statement| self.statement(statement));
        }
        let end = self.b.add_block();
        for (index, &(condition, body)) in arms.iter().enumerate() {
            let taken = self.b.add_block();
            let next = if index + 1 == arms.len() && otherwise.is_none() { end } else { self.b.add_block() };
            self.branch(condition, taken, next);
            let tested_at = self.b.loc;
            self.b.switch_to(taken);
            self.statement(body);
            self.b.jump(end);
            self.b.switch_to(next);
            self.b.loc = tested_at;
        }
        if let Some(statement) = otherwise {
            self.statement(statement);
            self.b.jump(end);
        }
        self.join(end);
    }

    fn loop_statement(&mut self, cycle: &Loop, pos: Pos) {
        let (head, exit) = (self.b.add_block(), self.label(cycle.exit));
        self.locate(pos);
        self.b.jump(head);
        self.b.switch_to(head);
        if let Some(condition) = cycle.condition.filter(|_| cycle.tests_first) {
            let body = self.b.add_block();
            self.branch(condition, body, exit);
            self.b.switch_to(body);
        }
        self.loops += 1;
        self.statement(cycle.body);
        self.loops -= 1;
        self.pass(cycle.next);
        match cycle.condition.filter(|_| !cycle.tests_first) {
            Some(condition) => self.branch(condition, head, exit),
            None => {
                self.locate(pos);
                cycle.step.into_iter().for_each(|step| self.effects(step));
                self.b.jump(head);
            }
        }
        self.join(exit);
    }

    fn switch(&mut self, switch: &Switch, pos: Pos) {
        let value = self.value(switch.value);
        self.locate(pos);
        let mut single_values = Vec::new();
        for case in &switch.cases {
            let block = self.label(case.label);
            if case.first == case.last {
                single_values.push((case.first, block));
                continue;
            }
            let distance = self.b.binary_imm(BinaryOp::Sub, value, case.first as i64);
            let is_inside = self.b.compare_imm(Comparison::ULe, distance, case.last.wrapping_sub(case.first) as i64);
            let next = self.b.add_block();
            self.b.branch(is_inside, block, next);
            self.b.switch_to(next);
        }
        let default = self.label(switch.default.unwrap_or(switch.exit));
        self.b.switch(value, &single_values, default);
        self.start_dead_code();
        self.statement(switch.body);
        self.pass(switch.exit);
    }

    /// Evaluates the operand of `return`. An aggregate goes straight to the caller's memory.
    pub(super) fn returned_value(&mut self, value: Option<ExprId>, pos: Pos) -> Option<Value> {
        self.locate(pos);
        let mut returned = None;
        match (value, self.result_place) {
            (Some(value), Some(place)) => self.assign(place, value, pos),
            (Some(value), None) if self.b.result == ir::Type::VOID => self.effects(value),
            (Some(value), None) => returned = Some(self.value(value)),
            (None, _) => {}
        }
        self.locate(pos);
        returned
    }

    fn return_statement(&mut self, value: Option<ExprId>, pos: Pos) {
        let value = self.returned_value(value, pos);
        if self.unit.options.debug {
            let exit = *self.exit.get_or_insert_with(|| {
                let (exit, result) = (self.b.add_block(), self.b.result);
                if result != ir::Type::VOID {
                    self.b.add_param(exit, result);
                }
                exit
            });
            self.b.jump(Edge::new(exit, value.as_slice()));
        } else {
            self.b.ret(value);
        }
        self.start_dead_code();
    }
}
