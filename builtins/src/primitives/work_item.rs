//! Work-item functions and barriers.

use kernel_ir::{Builder, Comparison, Op, Query, Scalar, Type, Value};

use super::Call;

pub(super) fn query(b: &mut Builder, call: &Call<'_>) -> Value {
    let query = Query::from_name(call.name.trim_start_matches("get_")).expect("the IR names queries as OpenCL does");
    let &[dimension] = call.args else {
        let answer = b.query(query, 0);
        return b.resize_int(answer, Scalar::I32, false);
    };
    let is_size = matches!(query, Query::GlobalSize | Query::LocalSize | Query::EnqueuedLocalSize | Query::NumGroups);
    let beyond = b.int(Type::I64, is_size.into());
    if let Some(constant) = b.constant(dimension) {
        return if constant < 3 { b.query(query, constant as u8) } else { beyond };
    }
    (0..3).fold(beyond, |otherwise, index| {
        let (is_asked, answer) = (b.compare_imm(Comparison::Eq, dimension, index.into()), b.query(query, index));
        b.select(is_asked, answer, otherwise)
    })
}

pub(super) fn synchronise(b: &mut Builder, call: &Call<'_>) {
    match call.args.first() {
        Some(&flags) => b.emit(Op::Barrier, Type::VOID, &[flags]),
        None => b.emit(Op::Fence, Type::VOID, &[]),
    };
}
