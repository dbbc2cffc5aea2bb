//! Tests the divisor of each integer division and remainder.

use super::Check;
use super::abi::Hook;
use super::rewrite::Rewriter;
use crate::{Comparison, Op, Value};

impl Rewriter<'_, '_> {
    pub(super) fn check_division(&mut self, op: Op, args: &[Value]) {
        if matches!(op, Op::Binary(op) if op.is_division()) && self.has(Check::Division) && !self.b.library {
            let zeros = self.b.compare_imm(Comparison::Eq, args[1], 0);
            let is_zero = self.any_lane(zeros);
            self.when(is_zero, true, |this| _ = this.hook(Hook::Division, &[]));
        }
    }
}
