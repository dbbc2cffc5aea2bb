//! Ways of writing that packaged programs use, and that must not keep a kernel from the best code.

use conformance::Context;

use crate::in_every_form;

/// A password cracker's loop: groups of one, and an atomic with a private volatile operand when it finds a match.
#[test]
fn a_search_with_a_private_volatile_is_vectorised() {
    let log = in_every_form(|| {
        let source = "kernel void search(global uint *found, uint rounds, uint wanted) {
            for (uint round = 0; round < rounds; round++) {
                uint hash = get_global_id(0) * rounds + round;
                for (int step = 0; step < 8; step++) hash = rotate(hash * 5, 7u) ^ 0x9e3779b9;
                if (hash == wanted) {
                    volatile const uint one = 1;
                    if (atomic_add(found, one) == 0) { found[1] = get_global_id(0); found[2] = round; }
                }
            }
        }";
        let wanted = (0..8).fold(77 * 50 + 31, |hash: u32, _| hash.wrapping_mul(5).rotate_left(7) ^ 0x9e37_79b9);
        let context = Context::new();
        let found = context.zeros::<u32>(3);
        context.run(&context.kernel(source, ""), &[&found, &50u32, &wanted], &[256], Some(&[1]));
        assert_eq!(found.read(), [1, 77, 31]);
    });
    if let Some(log) = log {
        assert!(log.contains("remark: vectorised"), "{log}");
    }
}

/// CLBlast makes an index volatile to keep a GPU's compiler from hoisting it.
#[test]
fn a_volatile_index_is_no_gather() {
    let log = in_every_form(|| {
        let source = "kernel void twice(global const int *in, global int *out) {
            volatile int i = get_global_id(0);
            out[i] = 2 * in[i];
        }";
        let (context, values): (_, Vec<i32>) = (Context::new(), (0..256).collect());
        let (input, output) = (context.buffer(&values), context.zeros::<i32>(256));
        context.run(&context.kernel(source, ""), &[&input, &output], &[256], None);
        assert!(output.read().into_iter().eq((0..512).step_by(2)));
    });
    if let Some(log) = log {
        assert!(log.contains("remark: vectorised") && !log.contains("gather"), "{log}");
    }
}

/// Past the inliner's budget, calls stay calls.
#[test]
fn a_call_with_many_arguments_stays_in_the_wide_back_end() {
    let log = in_every_form(|| {
        let terms = |each: fn(u32) -> String| (0..10).map(each).collect::<Vec<_>>().join(", ");
        let source = format!(
            "uint stir(uint x) {{ {} return x; }}
            uint weigh({}, {}) {{ uint sum = 0; {}; return stir(sum); }}
            kernel void k(global uint *p) {{ uint x = p[0]; {} p[0] = weigh({}, {}); }}",
            "x ^= x >> 7; x *= 9; ".repeat(500),
            terms(|n| format!("uint i{n}")),
            terms(|n| format!("float f{n}")),
            terms(|n| format!("sum = (sum * 3 + i{n}) * 5 + (uint)f{n}")),
            "x = stir(x);".repeat(50),
            terms(|n| format!("x + {n}")),
            terms(|n| format!("x >> {}", n + 10)),
        );
        let stir = |x: u32| (0..500).fold(x, |x, _| (x ^ x >> 7).wrapping_mul(9));
        let mixed = (0..50).fold(1, |x, _| stir(x));
        let step =
            |sum: u32, n| sum.wrapping_mul(3).wrapping_add(mixed + n).wrapping_mul(5).wrapping_add(mixed >> (n + 10));
        let context = Context::new();
        let value = context.buffer(&[1u32]);
        context.run(&context.kernel(source, ""), &[&value], &[1], None);
        assert_eq!(value.read(), [stir((0..10).fold(0, step))]);
    });
    if let Some(log) = log {
        assert!(!log.contains("cannot take"), "{log}");
    }
}

/// Outputs that are larger than the cache are written past it, where their lines are aligned.
#[test]
fn a_large_output_is_whole_when_the_launch_ends() {
    in_every_form(|| {
        const ITEMS: usize = 1 << 21;
        let source = "kernel void k(global uint8 *out, int skip) {
            uint i = get_global_id(0);
            out[i + skip] = (uint8)(i, 1, 2, 3, 4, 5, 6, i + skip);
        }";
        let context = Context::new();
        let (kernel, output) = (context.kernel(source, ""), context.zeros::<u32>(8 * (ITEMS + 1)));
        for skip in [0u32, 1] {
            context.run(&kernel, &[&output, &skip], &[ITEMS], None);
            let written = output.read();
            let items = written.as_chunks::<8>().0[skip as usize..].iter().zip(0..ITEMS as u32);
            assert!(items.into_iter().all(|(item, i)| *item == [i, 1, 2, 3, 4, 5, 6, i + skip]));
        }
    });
}

/// A median by selection sort, and then a table of bytes.
#[test]
fn a_small_private_array_and_a_table_of_bytes_need_no_scatter() {
    let log = in_every_form(|| {
        let source = "kernel void median(global const uchar *in, constant uchar *table, global uchar *out) {
            uchar window[11];
            for (int i = 0; i < 11; i++) window[i] = in[get_global_id(0) + i];
            for (int i = 0; i < 6; i++) {
                int least = i;
                for (int j = i + 1; j < 11; j++) if (window[j] < window[least]) least = j;
                uchar swapped = window[i];
                window[i] = window[least];
                window[least] = swapped;
            }
            out[get_global_id(0)] = table[window[5]];
        }";
        let (context, mut rng) = (Context::new(), fastrand::Rng::with_seed(1));
        // Neighbours are alike, so that the medians cover the table.
        let values: Vec<u8> = (0..2058).map(|at| rng.u8(..32).wrapping_add((at / 8) as u8)).collect();
        let entries: Vec<u8> = (0..256).map(|_| rng.u8(..)).collect();
        let (input, table, output) = (context.buffer(&values), context.buffer(&entries), context.zeros::<u8>(2048));
        context.run(&context.kernel(source, ""), &[&input, &table, &output], &[2048], None);
        let median = |window: &[u8]| *window.to_vec().select_nth_unstable(5).1;
        assert!(output.read().into_iter().eq(values.windows(11).map(|window| entries[usize::from(median(window))])));
    });
    if let Some(log) = log {
        assert!(log.contains("remark: vectorised") && !log.contains("scatter"), "{log}");
    }
}

/// Two ways to add floats with compare-and-exchange. The second also uses the value from before.
#[test]
fn a_loop_that_adds_floats_atomically_is_vectorised() {
    let log = in_every_form(|| {
        let source = "kernel void k(volatile global uint *sums, global int *seen) {
            int i = get_global_id(0);
            float term = i * i % 7;
            union { uint bits; float value; } next, expected, current = {sums[0]};
            do {
                expected = current;
                next.value = expected.value + term;
                current.bits = atomic_cmpxchg(sums, expected.bits, next.bits);
            } while (current.bits != expected.bits);
            uint old;
            do old = sums[1 + i % 2];
            while (atomic_cmpxchg(sums + 1 + i % 2, old, as_uint(1 + as_float(old))) != old);
            seen[2 * (int)as_float(old) + i % 2] = 1;
        }";
        let context = Context::new();
        let (sums, seen) = (context.zeros::<f32>(3), context.zeros::<i32>(4096));
        context.run(&context.kernel(source, ""), &[&sums, &seen], &[4096], None);
        assert_eq!(sums.read(), [(0..4096).map(|i| (i * i % 7) as f32).sum(), 2048.0, 2048.0]);
        assert!(seen.read().iter().all(|&flag| flag == 1));
    });
    if let Some(log) = log {
        assert!(!log.contains("may wait"), "{log}");
    }
}
