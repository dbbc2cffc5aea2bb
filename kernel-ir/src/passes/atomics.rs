//! Writes atomics that a machine has no instruction for as loops around compare-and-exchange.

use super::copy::{Rules, copy};
use crate::{AtomicOp, Builder, Comparison, Edge, Function, Op, SecondaryMap, Space, Type, Value};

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
        let (Op::Atomic(op, space), true) = (source.op(value), self.0[value]) else { return None };
        let arithmetic = op.arithmetic()?;
        Some(update_atomically(b, args[0], space, source.ty(value), |b, old| b.binary(arithmetic, old, args[1])))
    }
}

/// Builds a loop that replaces the value at `address` with what `update` makes of it, and gives the old one.
pub(crate) fn update_atomically(
    b: &mut Builder,
    address: Value,
    space: Space,
    ty: Type,
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let (first, header) = (b.atomic(AtomicOp::Load, space, ty.as_int(), &[address]), b.add_block());
    let expected = b.add_param(header, ty.as_int());
    b.jump(Edge::new(header, &[first]));
    b.switch_to(header);
    let old = b.bitcast(ty, expected);
    let wanted = update(b, old);
    let wanted = b.bitcast(ty.as_int(), wanted);
    // A minimum or a maximum seldom changes. Every atomic that writes is a full fence, so none can miss this one.
    let (changes, done) = (b.compare(Comparison::Ne, wanted, expected), b.add_block());
    let [exchange, same] = b.fork(changes);
    b.switch_to(same);
    b.jump(done);
    b.switch_to(exchange);
    let found = b.atomic(AtomicOp::CompareExchange, space, ty.as_int(), &[address, expected, wanted]);
    let lost = b.compare(Comparison::Ne, found, expected);
    let [again, won] = b.fork(lost);
    b.switch_to(again);
    b.jump(Edge::new(header, &[found]));
    b.switch_to(won);
    b.jump(done);
    b.switch_to(done);
    old
}
