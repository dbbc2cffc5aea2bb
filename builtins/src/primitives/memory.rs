//! Vector loads and stores, atomics, and the casts from generic pointers.

use kernel_ir::{Access, AtomicOp, BinaryOp, Builder, Comparison, Query, Space, Type, Value};

use super::Call;
use crate::types::lanes_of_suffix;

/// `space` is that of the call's pointer.
pub(super) fn emit(b: &mut Builder, call: &Call<'_>, space: Space) -> Option<Value> {
    let access = Access { space, align: call.generic.element().size() as u16, volatile: false };
    match (call.name, call.args) {
        ("to_global" | "to_local" | "to_private", &[pointer]) => Some(narrow_pointer(b, call.name, pointer)),
        (name, &[index, pointer]) if name.starts_with("vload") => {
            let lanes = lanes_of_suffix(name.trim_start_matches("vload")).expect("the name ends in a width");
            let ty = call.generic.ir().with_lanes(lanes.into());
            let address = element(b, pointer, index, ty);
            Some(b.load(ty, address, access))
        }
        (name, &[value, index, pointer]) if name.starts_with("vstore") => {
            let address = element(b, pointer, index, b.ty(value));
            b.store(address, value, access);
            None
        }
        _ => atomic(b, call, space),
    }
}

fn element(b: &mut Builder, pointer: Value, index: Value, ty: Type) -> Value {
    let offset = b.binary_imm(BinaryOp::Mul, index, ty.bytes().into());
    b.ptr_add(pointer, offset)
}

/// `pointer` if it is in the space that `name` asks for, and otherwise null.
fn narrow_pointer(b: &mut Builder, name: &str, pointer: Value) -> Value {
    let address = b.bitcast(Type::I64, pointer);
    let [is_local, is_private] = [Query::LocalBound, Query::PrivateBound].map(|bound| {
        let (start, end) = (b.query(bound, 0), b.query(bound, 1));
        let (offset, size) = (b.sub(address, start), b.sub(end, start));
        b.compare(Comparison::ULt, offset, size)
    });
    let belongs = match name {
        "to_local" => is_local,
        "to_private" => is_private,
        _ => {
            let is_other = b.or(is_local, is_private);
            b.not(is_other)
        }
    };
    let null = b.bits(Type::PTR, 0);
    b.select(belongs, pointer, null)
}

/// Every atomic is sequentially consistent, so arguments for the order and the scope are ignored.
fn atomic(b: &mut Builder, call: &Call<'_>, space: Space) -> Option<Value> {
    let operation = call.name.trim_end_matches("_explicit").rsplit('_').next().unwrap_or(call.name);
    let signed = call.generic.scalar.is_signed_integer();
    let (op, operand_count) = match operation {
        "load" => (AtomicOp::Load, 0),
        "inc" => (AtomicOp::Add, 0),
        "dec" => (AtomicOp::Sub, 0),
        "init" => (AtomicOp::Store, 1),
        "xchg" => (AtomicOp::Exchange, 1),
        "min" => (if signed { AtomicOp::SMin } else { AtomicOp::UMin }, 1),
        "max" => (if signed { AtomicOp::SMax } else { AtomicOp::UMax }, 1),
        "cmpxchg" => (AtomicOp::CompareExchange, 2),
        _ => (AtomicOp::from_name(operation).expect("the IR has the atomic under this name"), 1),
    };
    let ty = call.generic.ir();
    if op == AtomicOp::FAdd {
        return Some(b.atomic(op, space, ty, call.args));
    }
    let mut args = vec![call.args[0]];
    args.extend(call.args[1..=operand_count].iter().map(|&operand| b.bitcast(ty.as_int(), operand)));
    if matches!(operation, "inc" | "dec") {
        args.push(b.int(ty, 1));
    }
    let old = b.atomic(op, space, ty.as_int(), &args);
    (op != AtomicOp::Store).then(|| b.bitcast(ty, old))
}
