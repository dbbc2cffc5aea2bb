//! Whether control can reach the end of a function, for the warning about a missing `return`.

use rustc_hash::FxHashSet;

use crate::tree::{ExprKind, Label, StmtId, StmtKind, Tree};

pub(super) fn reaches_end(tree: &Tree, statements: &[StmtId]) -> bool {
    Flow { tree, targets: FxHashSet::default() }.sequence(statements, true)
}

/// Each method takes whether its statement is reached, and returns whether the next one is.
struct Flow<'a> {
    tree: &'a Tree,
    /// The labels that reachable code jumps to.
    targets: FxHashSet<Label>,
}

impl Flow<'_> {
    fn sequence(&mut self, statements: &[StmtId], reached: bool) -> bool {
        statements.iter().fold(reached, |reached, &statement| self.statement(statement, reached))
    }

    fn statement(&mut self, statement: StmtId, reached: bool) -> bool {
        match &self.tree.stmts[statement].kind {
            StmtKind::Expr(value) => reached && !matches!(self.tree.exprs[*value].kind, ExprKind::Unreachable),
            StmtKind::Declare(..) | StmtKind::DeclareStatic(_) => reached,
            StmtKind::Sequence(body) | StmtKind::Block { body, .. } => self.sequence(body, reached),
            StmtKind::If { arms, otherwise } => {
                let last = otherwise.map_or(reached, |otherwise| self.statement(otherwise, reached));
                arms.iter().fold(last, |any, &(_, arm)| self.statement(arm, reached) | any)
            }
            StmtKind::Loop(cycle) => {
                let repeats = self.statement(cycle.body, reached) || self.targets.contains(&cycle.next);
                let may_end =
                    cycle.condition.is_some_and(|condition| self.tree.constant(condition).is_none_or(|bits| bits == 0));
                may_end && (repeats || reached && cycle.tests_first) || self.targets.contains(&cycle.exit)
            }
            StmtKind::Switch(switch) => {
                if reached {
                    self.targets.extend(switch.cases.iter().map(|case| case.label).chain(switch.default));
                }
                let may_miss = reached && switch.default.is_none() && !switch.is_on_enum;
                self.statement(switch.body, false) || may_miss || self.targets.contains(&switch.exit)
            }
            StmtKind::Label { label, is_named } => reached || *is_named || self.targets.contains(label),
            StmtKind::Goto(label) => {
                self.targets.extend(reached.then_some(*label));
                false
            }
            StmtKind::Return(_) => false,
        }
    }
}
