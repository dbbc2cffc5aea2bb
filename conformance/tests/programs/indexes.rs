//! Seeded kernels that index a whole image, as filters, FFTs and resamplers do. Their ranges are large enough for
//! interiors, edge rows, aligned gangs and patterns, which the small launches of the random kernels seldom reach.

use conformance::Context;
use fastrand::Rng;

use crate::in_every_form;

const KERNELS: u64 = 50;

/// A function of a coordinate `i`, a small shift `d` and the length `n`, in OpenCL C and in Rust.
type Formula<T> = (&'static str, fn(i32, i32, i32) -> T);

/// Each stays below the length, which is a multiple of 8.
const READS: [Formula<i32>; 15] = [
    ("i", |i, _, _| i),
    ("clamp(i + d, 0, n - 1)", |i, d, n| (i + d).clamp(0, n - 1)),
    ("(i + d + n) % n", |i, d, n| (i + d + n) % n),
    ("i == 0 ? i : i - 1", |i, _, _| (i - 1).max(0)),
    ("n - 1 - i", |i, _, n| n - 1 - i),
    ("i / 2", |i, _, _| i / 2),
    ("(i + 3) >> 2", |i, _, _| (i + 3) >> 2),
    ("i & ~3", |i, _, _| i & !3),
    ("i | 2", |i, _, _| i | 2),
    ("(i & 1) * (n / 2) + i / 2", |i, _, n| (i & 1) * (n / 2) + i / 2),
    ("i / 6 * 6 + i % 6", |i, _, _| i),
    ("(i >> 3) * 8 + (i & 3)", |i, _, _| (i >> 3) * 8 + (i & 3)),
    ("i * i & 7", |i, _, _| (i * i) & 7),
    ("(i * i >> 2 & 15) + 8", |i, _, _| (((i * i) >> 2) & 15) + 8),
    ("i * i % min(n, 61)", |i, _, n| i * i % n.min(61)),
];

/// Each gives every coordinate a place of its own, below twice the length.
const WRITES: [Formula<i32>; 6] = [
    ("i", |i, _, _| i),
    ("i", |i, _, _| i),
    ("i ^ 5", |i, _, _| i ^ 5),
    ("2 * i - (i & 3)", |i, _, _| 2 * i - (i & 3)),
    ("(i & 1) * n + i / 2", |i, _, n| (i & 1) * n + i / 2),
    ("(i & ~3) * 2 + (i & 3) + 4", |i, _, _| (i & !3) * 2 + (i & 3) + 4),
];

const TESTS: [Formula<bool>; 10] = [
    ("1", |_, _, _| true),
    ("1", |_, _, _| true),
    ("1", |_, _, _| true),
    ("i + d >= 0 && i + d < n", |i, d, n| (0..n).contains(&(i + d))),
    ("(uint)(i + d) < n", |i, d, n| (0..n).contains(&(i + d))),
    ("i > 0 && i != n - 1", |i, _, n| i > 0 && i != n - 1),
    ("i == 0 || i >= n - 2", |i, _, n| i == 0 || i >= n - 2),
    ("(i & 63) + d > 0", |i, d, _| (i & 63) + d > 0),
    ("(i & 127) < 126 && i >> 7 == 0", |i, _, _| i < 126),
    ("i % 3 != 1", |i, _, _| i % 3 != 1),
];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// The formula, as a statement that sets `name`.
fn applied(name: &str, formula: &str, [i, d, n]: [&str; 3]) -> String {
    format!("int {name}; {{ int i = {i}, d = {d}, n = {n}; {name} = {formula}; }}\n")
}

fn check(context: &Context, seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let (w, h, radius) = (pick(rng, &[24, 64, 200, 256]), pick(rng, &[8, 24, 32, 56, 80]), rng.i32(0..5));
    let (element, size) = pick(rng, &[("uchar", 1), ("ushort", 2), ("uint", 4), ("uint", 4), ("ulong", 8)]);
    let (write, transposes) = (pick(rng, &WRITES), seed.is_multiple_of(4));
    let target = if transposes { "place * h + y" } else { "2 * y * w + place" };
    let axes = if seed % 5 == 1 { [1, 0] } else { [0, 1] };
    let tap = |_| ([pick(rng, &TESTS), pick(rng, &TESTS)], [pick(rng, &READS), pick(rng, &READS[..6])], rng.bool());
    let taps: Vec<_> = (0..1 + seed % 3).map(tap).collect();

    let mut body = String::new();
    for ([across, down], [column, row], loops) in &taps {
        let (of_x, of_y) = (["x", "k", "w"], ["y", "-k", "h"]);
        body += if *loops { "for (int k = -radius; k <= radius; k++) {\n" } else { "{ int k = radius - 2;\n" };
        body += &[("a", across.0, of_x), ("b", down.0, of_y), ("c", column.0, of_x), ("r", row.0, of_y)]
            .map(|(name, formula, of)| applied(name, formula, of))
            .concat();
        body += &format!("if (a && b) sum = sum * 3 + {};\n}}\n", pick(rng, &["in[r * w + c]", "(in + r * w)[c]"]));
    }
    let source = format!(
        "kernel void k(global const {element} *in, global {element} *out, int w, int h, int radius) {{
            int x = get_global_id({}), y = get_global_id({});
            {element} sum = 1;
            {body}{}
            out[{target}] = sum;
        }}",
        axes[0],
        axes[1],
        applied("place", write.0, ["x", "0", "w"])
    );

    let input: Vec<u8> = (0..w * h * size).map(|_| rng.u8(..)).collect();
    let bytes_of = |index: i32| (index * size) as usize..((index + 1) * size) as usize;
    let read = |index| input[bytes_of(index)].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
    let mut expected = vec![0; 2 * input.len()];
    for (x, y) in (0..h).flat_map(|y| (0..w).map(move |x| (x, y))) {
        let mut sum = 1u64;
        for ([across, down], [column, row], loops) in &taps {
            let shifts = if *loops { -radius..=radius } else { radius - 2..=radius - 2 };
            for k in shifts.filter(|&k| across.1(x, k, w) && down.1(y, -k, h)) {
                sum = sum.wrapping_mul(3).wrapping_add(read(row.1(y, -k, h) * w + column.1(x, k, w)));
            }
        }
        let place = write.1(x, 0, w);
        let target = if transposes { place * h + y } else { 2 * y * w + place };
        expected[bytes_of(target)].copy_from_slice(&sum.to_le_bytes()[..size as usize]);
    }

    let (input, output) = (context.buffer(&input), context.zeros::<u8>(expected.len()));
    context.run(
        &context.kernel(&source, ""),
        &[&input, &output, &w, &h, &radius],
        &axes.map(|axis| [w, h][axis] as usize),
        None,
    );
    assert!(output.read() == expected, "seed {seed}, {w} by {h}, radius {radius}:\n{source}");
}

#[test]
fn indexes_of_every_usual_shape_reach_the_right_elements() {
    in_every_form(|| {
        let context = Context::new();
        (0..KERNELS).for_each(|seed| check(&context, seed));
    });
}

/// Too many rows wrap round to count as an edge on one side, and none does on the other.
#[test]
fn rows_wrap_round_in_a_short_image() {
    in_every_form(|| {
        let source = "kernel void k(global int *out, int h) {
            int x = get_global_id(0), y = get_global_id(1);
            out[y * 64 + x] = (y - 3 + h) % h;
        }";
        let context = Context::new();
        let output = context.zeros::<i32>(64 * 32);
        context.run(&context.kernel(source, ""), &[&output, &32], &[64, 32], None);
        assert!(output.read().into_iter().eq((0..64 * 32).map(|at| (at / 64 + 29) % 32)));
    });
}
