//! Tells the device of each point at which a group must be together.

use super::Check;
use super::abi::Hook;
use super::rewrite::Rewriter;
use crate::{Func, Op, Query, Scalar, SubGroupOp, Type, Value, sub_group};

/// The built-ins that a whole sub-group must reach, besides its barrier and the ones that start with `PREFIXES`.
const WHOLE: [&str; 3] = ["sub_group_all", "sub_group_any", "sub_group_broadcast"];
const PREFIXES: [&str; 2] = ["sub_group_reduce_", "sub_group_scan_"];

impl Rewriter<'_, '_> {
    pub(super) fn check_barrier(&mut self, flags: Value) {
        if self.has(Check::Barriers) || self.has(Check::Races) {
            let flags = self.b.resize_int(flags, Scalar::I64, false);
            self.hook(Hook::Meet, &[flags, flags]);
        }
    }

    pub(super) fn check_sub_group_op(&mut self, op: SubGroupOp, args: &[Value]) {
        if op == SubGroupOp::Barrier && (self.has(Check::Barriers) || self.has(Check::Races)) {
            let flags = self.b.resize_int(args[0], Scalar::I64, false);
            self.meet_sub_group(flags);
        }
    }

    pub(super) fn check_sub_group_call(&mut self, callee: Func) {
        let name = self.shared.module.functions[callee].name.as_str();
        let needs_all = WHOLE.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        if needs_all && self.has(Check::Barriers) && !self.b.library {
            let no_fence = self.word(0);
            self.meet_sub_group(no_fence);
        }
    }

    fn meet_sub_group(&mut self, flags: Value) {
        let (yes, size) = (self.b.boolean(true), self.b.query(Query::SubGroup, sub_group::SIZE));
        let present = self.b.emit(Op::SubGroup(SubGroupOp::Ballot), Type::I64, &[yes]);
        self.hook(Hook::MeetSubGroup, &[flags, present, size]);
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
