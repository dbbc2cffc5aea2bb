//! What the sub-group functions are made of.

use kernel_ir::sub_group::{self, Combine};
use kernel_ir::{Builder, Comparison, Op, Query, Scalar, SubGroupOp, Type, Value};

use super::Call;

pub(super) fn emit(b: &mut Builder, call: &Call<'_>) -> Option<Value> {
    let mut ask = |what| {
        let answer = b.query(Query::SubGroup, what);
        b.resize_int(answer, Scalar::I32, false)
    };
    Some(match (call.name, call.args) {
        ("get_sub_group_local_id", _) => ask(sub_group::LANE),
        ("get_sub_group_id", _) => ask(sub_group::NUMBER),
        ("get_max_sub_group_size", _) => ask(sub_group::SIZE),
        ("sub_group_barrier", &[flags, ..]) => {
            b.emit(Op::SubGroup(SubGroupOp::Barrier), Type::VOID, &[flags]);
            return None;
        }
        ("sub_group_votes", &[predicate]) => {
            let holds = b.compare_imm(Comparison::Ne, predicate, 0);
            b.emit(Op::SubGroup(SubGroupOp::Ballot), Type::I64, &[holds])
        }
        ("sub_group_shuffle", &[value, lane]) => b.per_lane(&[value], |b, part| {
            let ty = b.ty(part[0]);
            let moved = b.bitcast(if ty == Type::F16 { Type::I16 } else { ty }, part[0]);
            let result = b.emit(Op::SubGroup(SubGroupOp::Shuffle), b.ty(moved), &[moved, lane]);
            b.bitcast(ty, result)
        }),
        (name, args) => b.emit(Op::SubGroup(combining(name, call)), call.generic.ir(), args),
    })
}

/// Reads a name such as `sub_group_exclusive_min`.
fn combining(name: &str, call: &Call<'_>) -> SubGroupOp {
    let (kind, operation) = name.rsplit_once('_').expect("the name ends in an operation");
    let prefix = match operation {
        _ if call.generic.scalar.is_float() => "f",
        "min" | "max" if call.generic.scalar.is_signed_integer() => "s",
        "min" | "max" => "u",
        _ => "",
    };
    let combine = Combine::from_name(&format!("{prefix}{operation}")).expect("the IR has the operation");
    match kind {
        "sub_group_inclusive" => SubGroupOp::Scan(combine),
        "sub_group_exclusive" => SubGroupOp::ExclusiveScan(combine),
        _ => SubGroupOp::Reduce(combine),
    }
}
