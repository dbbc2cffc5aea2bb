//! Seeded kernels that give each of a few work-items a long run of elements. Some loops' turns depend on each other.

use conformance::Context;
use fastrand::Rng;

use crate::in_every_form;

const KERNELS: u64 = 150;
const ITEMS: usize = 2;

/// What a work-item has of the buffers, from the start of its own part.
struct State<'a> {
    input: &'a [u64],
    out: &'a mut [u64],
    total: u64,
}

/// A statement of the counter `i`, in OpenCL C and in Rust.
type Statement = (&'static str, fn(&mut State<'_>, usize));

const STATEMENTS: [Statement; 14] = [
    ("out[i] = in[i] * 3 + 1;", |s, i| s.out[i] = s.input[i].wrapping_mul(3).wrapping_add(1)),
    ("out[i] ^= in[i + 2] ^ in[i + 1];", |s, i| s.out[i] ^= s.input[i + 2] ^ s.input[i + 1]),
    ("if (in[i] & 1) out[i] = i;", |s, i| s.out[i] = if s.input[i] & 1 == 1 { i as u64 } else { s.out[i] }),
    ("out[2 * i] ^= out[2 * i + 1];", |s, i| s.out[2 * i] ^= s.out[2 * i + 1]),
    ("out[400 - i] ^= in[i];", |s, i| s.out[400 - i] ^= s.input[i]),
    ("total += in[i];", |s, i| s.total = s.total.wrapping_add(s.input[i])),
    ("if (in[i] % 3 == 0) total -= in[i + 1];", |s, i| {
        s.total = s.total.wrapping_sub(if s.input[i].is_multiple_of(3) { s.input[i + 1] } else { 0 })
    }),
    ("total = max(total, in[i]);", |s, i| s.total = s.total.max(s.input[i])),
    ("total ^= out[i];", |s, i| s.total ^= s.out[i]),
    // These see what an earlier turn has done.
    ("out[i + 1] ^= out[i];", |s, i| s.out[i + 1] ^= s.out[i]),
    ("out[i / 2] ^= in[i];", |s, i| s.out[i / 2] ^= s.input[i]),
    ("out[i] ^= out[7];", |s, i| s.out[i] ^= s.out[7]),
    ("out[i] = total;", |s, i| s.out[i] = s.total),
    ("total = in[i] - total;", |s, i| s.total = s.input[i].wrapping_sub(s.total)),
];

/// Each gives `i` the values from `first` to just below `end`.
const HEADS: [&str; 4] = [
    "for (int i = first; i < end; i++) {",
    "for (size_t i = first; i < end; i++) {",
    "for (int i = first; i <= end - 1; i++) {",
    "for (int turn = 0, i = first; turn < end - first; turn++, i++) {",
];
const PART: usize = 420;

fn check(context: &Context, seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let (element, size) = [("uchar", 1), ("ushort", 2), ("uint", 4), ("ulong", 8)][rng.usize(..4)];
    let among = if seed.is_multiple_of(3) { STATEMENTS.len() } else { 9 };
    let statements: Vec<Statement> = (0..=seed % 2).map(|_| STATEMENTS[rng.usize(..among)]).collect();
    let (end, stagger) = ([0, 5, 64, 128, 131, 199][rng.usize(..6)], rng.usize(..2));
    let source = format!(
        "kernel void k(global const {element} *in, global {element} *out, int end) {{
            int id = get_global_id(0), first = id * {stagger};
            in += id * {PART}, out += id * {PART};
            {element} total = in[0];
            {} {} }}
            out[{PART} - 1] = total;
        }}",
        HEADS[rng.usize(..HEADS.len())],
        statements.iter().map(|statement| statement.0).collect::<String>()
    );

    let ones = u64::MAX >> (64 - 8 * size);
    let [inputs, mut expected] = [(); 2].map(|()| (0..ITEMS * PART).map(|_| rng.u64(..=ones)).collect::<Vec<_>>());
    let bytes =
        |values: &[u64]| values.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)).collect::<Vec<_>>();
    let (input, output) = (context.buffer(&bytes(&inputs)), context.buffer(&bytes(&expected)));
    context.run(&context.kernel(&source, ""), &[&input, &output, &(end as i32)], &[ITEMS], None);
    for (id, (input, out)) in inputs.chunks(PART).zip(expected.chunks_mut(PART)).enumerate() {
        let mut state = State { input, out, total: input[0] };
        for (i, (_, run)) in (id * stagger..end).flat_map(|i| statements.iter().map(move |it| (i, it))) {
            run(&mut state, i);
            state.total &= ones;
        }
        state.out[PART - 1] = state.total;
    }
    assert!(output.read() == bytes(&expected), "seed {seed}, end {end}:\n{source}");
}

#[test]
fn the_turns_of_a_loop_run_side_by_side_only_if_they_are_independent() {
    let log = in_every_form(|| {
        let context = Context::new();
        (0..KERNELS).for_each(|seed| check(&context, seed));
    });
    if let Some(log) = log {
        assert!(log.matches("remark: this loop is vectorised").count() > 20, "{log}");
    }
}
