//! Prefetches ahead of loops that take long strides, such as a grid-stride loop, which hardware does not follow.

use rustc_hash::{FxHashMap, FxHashSet};

use super::counters::counters;
use super::edit::{Edit, edit};
use crate::analysis::Loops;
use crate::{BinaryOp, CastOp, Function, Op, Scalar, Space, Type, Value};

const TURNS_AHEAD: i64 = 6;
const LINE_BYTES: i64 = 64;

/// Works on legalised code.
pub fn prefetch(function: &mut Function) {
    let (loops, homes) = (Loops::new(function), function.homes());
    let mut advances: FxHashMap<Value, (Value, i64)> = FxHashMap::default();
    for this in loops.all().filter(|&this| loops.is_innermost(this) && !function.blocks[loops.header(this)].cold) {
        let long = counters(function, &loops, &homes, this).into_iter().filter(|counter| counter.leaps(function));
        let mut steps: FxHashMap<Value, (Value, i64)> =
            long.map(|counter| (counter.param, (counter.step, 1))).collect();
        let mut lines = FxHashSet::default();
        for value in loops.insts(function, this) {
            let args = function.args(value);
            let mut moving = args.iter().filter(|&&arg| homes[arg].is_some_and(|home| loops.contains(this, home)));
            let Some(&(step, scale)) =
                moving.next().filter(|&&first| first == args[0] || args.len() == 2).and_then(|first| steps.get(first))
            else {
                continue;
            };
            let factor = match function.op(value) {
                Op::Load(access) | Op::Store(access)
                    if access.space != Space::Local && access.space != Space::Private =>
                {
                    let (base, offset) = function.split_address(args[0]);
                    if steps.contains_key(&args[0]) && lines.insert((base, offset / LINE_BYTES)) {
                        advances.insert(value, (step, scale));
                    }
                    None
                }
                _ if moving.next().is_some() => None,
                Op::PtrAdd | Op::Binary(BinaryOp::Add) | Op::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc) => {
                    Some(1)
                }
                Op::Binary(BinaryOp::Shl) => {
                    function.constant(args[1]).filter(|&count| count < 8).map(|count| 1 << count)
                }
                _ => None,
            };
            steps.extend(factor.filter(|_| scale < 1 << 16).map(|factor| (value, (step, scale * factor))));
        }
    }
    if advances.is_empty() {
        return;
    }
    edit(function, |b, value| {
        if let Some(&(step, scale)) = advances.get(&value) {
            let step = b.resize_int(step, Scalar::I64, true);
            let distance = b.binary_imm(BinaryOp::Mul, step, scale * TURNS_AHEAD);
            let ahead = b.ptr_add(b.args(value)[0], distance);
            b.emit(Op::Prefetch, Type::VOID, &[ahead]);
        }
        Edit::Keep
    });
}
