//! Divisions by constants and conversions, where the optimiser knows how few bits their operands have.

use conformance::{Argument, Context};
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

#[test]
fn every_short_dividend_gives_its_quotient() {
    in_every_form(|| {
        let (context, mut rng) = (Context::new(), Rng::with_seed(2));
        for _ in 0..60 {
            let (bits, divisor_bits, is_signed) = (rng.u32(6..=17), rng.u32(2..=12), rng.bool());
            let divisor = rng.i32(3..=1 << divisor_bits) * if rng.u32(..4) == 0 { -1 } else { 1 };
            let (shift, ty) = (32 - bits, if is_signed { "int" } else { "uint" });
            let source = format!(
                "kernel void k(global int *p) {{
                    p[get_global_id(0)] = (int)(({ty})p[get_global_id(0)] >> {shift}) / {divisor};
                }}"
            );
            let inputs: Vec<i32> = (0..1 << bits).map(|x| x << shift).collect();
            let buffer = context.buffer(&inputs);
            context.run(&context.kernel(&source, ""), &[&buffer], &[inputs.len()], None);
            let shifted = |x: i32| if is_signed { x >> shift } else { (x as u32 >> shift) as i32 };
            assert!(buffer.read().into_iter().eq(inputs.into_iter().map(|x| shifted(x) / divisor)), "{source}");
        }
    });
}

/// Rounding twice would go wrong just beside the middle between two floats.
#[test]
fn long_integers_round_once() {
    in_every_form(|| {
        let (context, mut rng) = (Context::new(), Rng::with_seed(3));
        for (is_signed, shift) in [0, 9, 10, 11, 12].into_iter().flat_map(|shift| [(true, shift), (false, shift)]) {
            let ty = if is_signed { "long" } else { "ulong" };
            let source = format!(
                "kernel void k(global const {ty} *in, global float *floats, global double *doubles) {{
                    int i = get_global_id(0);
                    floats[i] = in[i] >> {shift};
                    doubles[i] = in[i] >> {shift};
                }}"
            );
            let near_middle = |_| {
                let dropped = [39, 38, 10, 9][rng.usize(..4)];
                let middle = ((rng.i64(..) >> dropped | 1) << dropped) >> [0, rng.u32(..14)][rng.usize(..2)];
                middle.wrapping_add(rng.i64(-1..=1) << shift)
            };
            let inputs: Vec<i64> = (0..16 * ITEMS).map(near_middle).collect();
            let (floats, doubles) = (context.zeros::<f32>(inputs.len()), context.zeros::<f64>(inputs.len()));
            let arguments = [&context.buffer(&inputs) as &dyn Argument, &floats, &doubles];
            context.run(&context.kernel(&source, ""), &arguments, &[inputs.len()], None);
            let exact = inputs.iter().map(|&x| if is_signed { i128::from(x) } else { (x as u64).into() } >> shift);
            assert!(floats.read().into_iter().eq(exact.clone().map(|x| x as f32)), "{source}");
            assert!(doubles.read().into_iter().eq(exact.map(|x| x as f64)), "{source}");
        }
    });
}
