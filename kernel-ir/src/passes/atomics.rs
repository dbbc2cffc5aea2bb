//! Writes atomics that a machine has no instruction for as loops around compare-and-exchange.

use super::copy::{Rules, copy};
use crate::{AtomicOp, Builder, Comparison, Edge, Function, Op, SecondaryMap, Value};

struct Loops(SecondaryMap<Value, bool>);

/// `has_instruction` is told the operation, and whether its result is used.
pub fn expand_atomics(function: &mut Function, has_instruction: impl Fn(AtomicOp, bool) -> bool) {
    let (uses, mut lacking) = (function.use_counts(), SecondaryMap::new());
    for value in function
        .insts()
        .filter(|&value| matches!(function.op(value), Op::Atomic(op, _) if !has_instruction(op, uses[value] > 0)))
    {
        lacking[value] = true;
    }
    if !lacking.is_empty() {
        *function = copy(function, &mut Loops(lacking));
    }
}

impl Rules for Loops {
    fn inst(&mut self, b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Option<Value> {
        let (Op::Atomic(op, space), true, ty) = (source.op(value), self.0[value], source.ty(value)) else {
            return None;
        };
        let (arithmetic, first, header) =
            (op.arithmetic()?, b.atomic(AtomicOp::Load, space, ty, &args[..1]), b.add_block());
        let expected = b.add_param(header, ty);
        b.jump(Edge::new(header, &[first]));
        b.switch_to(header);
        let wanted = b.binary(arithmetic, expected, args[1]);
        let found = b.atomic(AtomicOp::CompareExchange, space, ty, &[args[0], expected, wanted]);
        let lost = b.compare(Comparison::Ne, found, expected);
        let [again, done] = b.fork(lost);
        b.switch_to(again);
        b.jump(Edge::new(header, &[found]));
        b.switch_to(done);
        Some(found)
    }
}
