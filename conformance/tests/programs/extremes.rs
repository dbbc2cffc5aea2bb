//! Tests, clamps and divisions of ids and counters that lie at the ends of their types, where a bound on a row or a
//! loop could overflow.

use conformance::Context;
use fastrand::Rng;

use crate::in_every_form;

/// Each with its size in bits, and whether it is signed.
const TYPES: [(&str, u32, bool); 4] =
    [("long", 64, true), ("ulong", 64, false), ("int", 32, true), ("uint", 32, false)];

/// A function of a value `v` and a bound `b`, in OpenCL C and in Rust. `None` is undefined.
type Formula = (&'static str, fn(i128, i128) -> Option<i128>);

const FORMULAS: [Formula; 8] = [
    ("v > b ? v ^ 5 : 3", |v, b| Some(if v > b { v ^ 5 } else { 3 })),
    ("v <= b ? v ^ 5 : 3", |v, b| Some(if v <= b { v ^ 5 } else { 3 })),
    ("v > 1 ? v ^ 5 : 3", |v, _| Some(if v > 1 { v ^ 5 } else { 3 })),
    ("v != b ? v ^ 5 : 3", |v, b| Some(if v != b { v ^ 5 } else { 3 })),
    ("min(v, b)", |v, b| Some(v.min(b))),
    ("max(v, b)", |v, b| Some(v.max(b))),
    ("v / b", |v, b| (b != 0 && b != -1).then(|| v / b)),
    ("v % b", |v, b| (b != 0 && b != -1).then(|| v % b)),
];

fn check(context: &Context, seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let ((ty, bits, is_signed), (formula, function)) = (TYPES[rng.usize(..6) % 4], FORMULAS[rng.usize(..8)]);
    let wrap = |value: i128| {
        let high = value << (128 - bits);
        if is_signed { high >> (128 - bits) } else { (high as u128 >> (128 - bits)) as i128 }
    };
    let (items, stride, turns) = (rng.i128(1..4) * 50, [1, 1, 1, -1, 3][rng.usize(..5)], rng.i128(1..3) * 20 - 19);
    let mut extreme = || {
        let reach = [2, 100][rng.usize(..2)];
        wrap([0, 1 << (bits - 1), 1 << (bits - 1), 1 << (bits - 3)][rng.usize(..4)] + rng.i128(-reach..reach))
    };
    let (first, bound) = (extreme(), extreme());
    let sum = |id: i128| (0..turns).map(|turn| function(wrap(first + id * stride + turn), bound)).sum::<Option<i128>>();
    let Some(mut expected) = (0..items).map(|id| Some(wrap(sum(id)?) as i64)).collect::<Option<Vec<_>>>() else {
        return;
    };
    // A gang that runs past the end of the row shows here.
    expected.resize(expected.len() + 64, 0);

    let source = format!(
        "kernel void k(global long *out, long first, long bound) {{
            {ty} sum = 0, b = bound;
            for (int turn = 0; turn < {turns}; turn++) {{
                {ty} v = ({ty})first + ({ty})get_global_id(0) * {stride} + turn;
                sum += {formula};
            }}
            out[get_global_id(0)] = sum;
        }}"
    );
    let output = context.zeros::<i64>(expected.len());
    context.run(&context.kernel(&source, ""), &[&output, &(first as i64), &(bound as i64)], &[items as usize], None);
    assert!(output.read() == expected, "seed {seed}, from {first} against {bound}:\n{source}");
}

#[test]
fn ids_that_wrap_round_keep_their_row_and_their_results() {
    in_every_form(|| {
        let context = Context::new();
        (0..300).for_each(|seed| check(&context, seed));
    });
}
