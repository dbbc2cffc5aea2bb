//! Recognises the loop around compare-and-exchange with which kernels add floats atomically. As one operation, it
//! cannot be waiting for another work-item, so the code around it may be vectorised.

use super::edit::with_builder;
use crate::analysis::{Loop, Loops};
use crate::{AtomicOp, BinaryOp, CastOp, Comparison, Function, Op, Terminator, Value};

/// The flow must be tidy. Says whether it replaced any, which leaves dead instructions behind.
pub fn recognise_float_additions(function: &mut Function) -> bool {
    let exchanges = |function: &Function, value| matches!(function.op(value), Op::Atomic(AtomicOp::CompareExchange, _));
    if !function.insts().any(|value| exchanges(function, value)) {
        return false;
    }
    let loops = Loops::new(function);
    loops.all().fold(false, |changed, this| replace(function, &loops, this).is_some() | changed)
}

/// A value as it was before any bitcast.
fn uncast(function: &Function, value: Value) -> Value {
    if function.op(value) == Op::Cast(CastOp::Bitcast) { function.args(value)[0] } else { value }
}

fn replace(function: &mut Function, loops: &Loops, this: Loop) -> Option<()> {
    let &[body, latch] = loops.blocks(this) else { return None };
    let insts: Vec<Value> = loops.insts(function, this).collect();
    let is_invariant = |value: &Value| !insts.contains(value) && !function.blocks[body].params.contains(value);
    let mut reads: Vec<Value> = insts.iter().copied().filter(|&value| !function.op(value).is_pure()).collect();
    let exchange = reads.pop()?;
    let (Op::Atomic(AtomicOp::CompareExchange, space), &[address, expected, wanted]) =
        (function.op(exchange), function.args(exchange))
    else {
        return None;
    };

    let old = uncast(function, expected);
    let (x, y) = function.as_binary(BinaryOp::FAdd, uncast(function, wanted))?;
    let (_, term) = [(x, y), (y, x)].into_iter().find(|&(sum, _)| uncast(function, sum) == old)?;
    let Terminator::Branch(condition, edges) = function.blocks[body].terminator.clone() else { return None };
    let repeats = usize::from(edges[0].block != latch);
    let mut compared = [0, 1].map(|at| function.args(condition).get(at).map(|&arg| uncast(function, arg)));
    compared.sort();
    let tests_success = function.op(condition) == Op::Compare([Comparison::Ne, Comparison::Eq][repeats])
        && compared == [Some(old.min(exchange)), Some(old.max(exchange))];

    // What it expects is what the last exchange found, or what it has just read.
    let is_fresh = match (&loops.carried(function, this).collect::<Vec<_>>()[..], &reads[..]) {
        (&[[param, _, next]], []) => param == old && uncast(function, next) == exchange,
        ([], &[read]) => {
            let is_read = matches!(function.op(read), Op::Load(_) | Op::Atomic(AtomicOp::Load, _));
            is_read && read == old && function.args(read) == [address]
        }
        _ => false,
    };
    (tests_success && is_fresh && [address, term].iter().all(is_invariant) && !function.ty(term).is_vector())
        .then_some(())?;

    // The body runs once more, with the value that the addition found in place of both the old one and the exchange's.
    with_builder(function, |b| {
        b.switch_to(loops.preheader(this));
        b.loc = b.values[exchange].loc;
        let found = b.atomic(AtomicOp::FAdd, space, b.ty(term), &[address, term]);
        for value in [old, exchange] {
            (b.values[value].op, b.values[value].args) = (Op::Cast(CastOp::Bitcast), [found][..].into());
        }
        if let Some(param) = b.blocks[body].params.pop() {
            b.blocks[body].insts.insert(0, param);
            b.blocks[loops.preheader(this)].terminator.edges_mut()[0].args.clear();
        }
        b.blocks[body].terminator = Terminator::Jump(edges[1 - repeats].clone());
    });
    Some(())
}
