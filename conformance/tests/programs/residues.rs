//! Division of 64-bit integers by constants, where the optimiser knows how few bits they have.

use conformance::Context;
use fastrand::Rng;

use crate::in_every_form;

const ITEMS: usize = 256;

/// An estimated quotient is furthest off at the top of the range, and next to a multiple of the divisor.
fn check(context: &Context, rng: &mut Rng) {
    let divisor = (rng.i64(2..=3) << rng.u32(2..=31)) + rng.i64(-1..=1) * rng.i64(1..=2);
    let shift = 64 - (divisor.ilog2() + [8, 31, 32, 33, 34][rng.usize(..5)]).min(63);
    let is_signed = rng.bool();
    let ty = if is_signed { "long" } else { "ulong" };
    let source = format!(
        "kernel void k(global const {ty} *in, global {ty} *out) {{
            {ty} x = in[get_global_id(0)] >> {shift};
            out[get_global_id(0)] = x / {divisor}L * 3 + x % {divisor}L;
        }}"
    );
    let shifted = |bits: i64| if is_signed { bits >> shift } else { (bits as u64 >> shift) as i64 };
    let input = |item: usize| {
        let far = shifted([-1, i64::MAX, i64::MIN, rng.i64(..)][item % 4] ^ rng.i64(0..1 << 58) >> rng.u32(..58));
        (far / divisor * divisor).wrapping_add(rng.i64(-1..2)) << shift
    };
    let inputs: Vec<i64> = (0..ITEMS).map(input).collect();
    let (input, output) = (context.buffer(&inputs), context.zeros::<i64>(ITEMS));
    context.run(&context.kernel(&source, ""), &[&input, &output], &[ITEMS], None);
    let expected = inputs.into_iter().map(shifted).map(|x| x / divisor * 3 + x % divisor);
    assert!(output.read().into_iter().eq(expected), "{source}");
}

#[test]
fn quotients_and_remainders_are_exact_at_the_ends_of_their_ranges() {
    in_every_form(|| {
        let (context, mut rng) = (Context::new(), Rng::with_seed(1));
        (0..120).for_each(|_| check(&context, &mut rng));
    });
}
