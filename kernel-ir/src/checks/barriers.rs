//! Tells the device of each point at which a group must be together.

use super::Check;
use super::abi::Hook;
use super::rewrite::Rewriter;
use crate::{Func, Scalar, Value};

impl Rewriter<'_, '_> {
    pub(super) fn check_barrier(&mut self, flags: Value) {
        if self.has(Check::Barriers) || self.has(Check::Races) {
            let flags = self.b.resize_int(flags, Scalar::I64, false);
            self.hook(Hook::Meet, &[flags, flags]);
        }
    }

    /// All work-items must give an asynchronous copy the same arguments.
    pub(super) fn check_group_copy(&mut self, callee: Func, args: &[Value]) {
        let is_copy = self.shared.module.functions[callee].name.starts_with("async_work_group");
        if is_copy && self.has(Check::Barriers) && !self.b.library {
            let (no_fence, digest) = (self.word(0), self.digest(&args[..args.len() - 1]));
            self.hook(Hook::Meet, &[no_fence, digest]);
        }
    }
}
