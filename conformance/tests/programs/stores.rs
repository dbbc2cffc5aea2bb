//! Stores and atomics of which a gang makes fewer than its work-items do.

use conformance::Context;
use fastrand::Rng;

use crate::in_every_form;

const ITEMS: usize = 1000;

/// The second output is written on one way only, so the other work-items must leave it alone.
#[test]
fn the_ways_of_a_branch_store_to_one_place() {
    in_every_form(|| {
        let source = "kernel void k(global const int *in, global int2 *out, global int *negatives) {
            int i = get_global_id(0);
            if (in[i] < 0) {
                out[i] = 0;
                negatives[i] = in[i];
                return;
            }
            out[i].x = in[i];
            if (in[i] > 50) out[i].y = out[i].x - 50;
            else out[i].y += 1;
        }";
        let (context, mut rng) = (Context::new(), Rng::with_seed(1));
        let values: Vec<i32> = (0..ITEMS).map(|_| rng.i32(-100..100)).collect();
        let (input, output) = (context.buffer(&values), context.buffer(&[7; 2 * ITEMS]));
        let negatives = context.buffer(&[9; ITEMS]);
        context.run(&context.kernel(source, ""), &[&input, &output, &negatives], &[ITEMS], None);
        let pair = |&x: &i32| if x < 0 { [0, 0] } else { [x, if x > 50 { x - 50 } else { 8 }] };
        assert!(output.read().into_iter().eq(values.iter().flat_map(pair)));
        assert!(negatives.read().into_iter().eq(values.iter().map(|&x| if x < 0 { x } else { 9 })));
    });
}

/// Each work-item that passes the test reserves a run of the output, as in a compaction.
#[test]
fn atomics_on_one_word_count_every_active_lane() {
    in_every_form(|| {
        let source = "kernel void k(global const int *in, global int *words, global int *taken) {
            int x = in[get_global_id(0)];
            if (x % 3 == 0) return;
            int length = x & 3, first = atomic_add(words, length);
            for (int i = 0; i < length; i++) taken[first + i]++;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            taken[3 * get_global_size(0) + atomic_inc(words + 1)]++;
            atomic_sub(words + 2, x);
            atomic_min(words + 3, x);
            atomic_max(words + 4, x);
            atomic_and(words + 5, x | ~1024);
            atomic_or(words + 6, x & 0xf0f);
        }";
        let (context, mut rng) = (Context::new(), Rng::with_seed(2));
        let values: Vec<i32> = (0..ITEMS).map(|_| rng.i32(-5000..5000)).collect();
        let (input, words) = (context.buffer(&values), context.buffer(&[0, 0, 0, 0, 0, -1, 0]));
        let taken = context.zeros::<i32>(4 * ITEMS);
        context.run(&context.kernel(source, ""), &[&input, &words, &taken], &[ITEMS], None);
        let active = || values.iter().copied().filter(|x| x % 3 != 0);
        let (length, count) = (active().map(|x| x & 3).sum(), active().count() as i32);
        let (least, greatest) = (active().min().unwrap(), active().max().unwrap());
        assert_eq!(words.read(), [length, count, -active().sum::<i32>(), least, greatest, !1024, 0xf0f]);
        let once = |used: i32, room: usize| (0..room as i32).map(move |at| i32::from(at < used));
        assert!(taken.read().into_iter().eq(once(length, 3 * ITEMS).chain(once(count, ITEMS))));
    });
}
