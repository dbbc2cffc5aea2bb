//! Inlines from the top down, so that constant arguments prune a callee before it is copied.

use super::copy::{Rules, inline};
use super::library::Library;
use crate::{Builder, Func, Function, Op, Value};

/// A callee of this size or less costs no more than the call.
const TINY: usize = 40;

/// Rules that inline calls, and leave all else to other rules.
pub struct Inliner<'a, R> {
    pub library: &'a Library,
    /// How large the function may grow before calls are left as calls.
    pub budget: usize,
    pub others: &'a mut R,
}

impl<R> Inliner<'_, R> {
    fn should_inline(&self, b: &Builder, callee: Func) -> bool {
        let (summary, body) = (self.library.summary(callee), &self.library.module.functions[callee]);
        // A built-in's size says little: most of an image read, say, is pruned once its format is known.
        let size = if body.library { summary.inlined_size / 8 } else { summary.inlined_size };
        summary.synchronises || size <= TINY || b.values.len().saturating_add(size / 2) <= self.budget
    }
}

impl<R: Rules> Rules for Inliner<'_, R> {
    fn floating(&mut self, b: &mut Builder, op: Op) -> Option<Value> {
        self.others.floating(b, op)
    }

    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Option<Value> {
        match source.op(value) {
            Op::Call(callee) if self.should_inline(b, callee) => {
                Some(inline(b, self.library.prepared(callee), args, self))
            }
            _ => self.others.inst(b, source, value, args),
        }
    }
}
