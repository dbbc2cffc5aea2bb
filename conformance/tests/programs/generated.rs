//! Very long kernels, as code generators write them.

use std::array;

use conformance::Context;

use crate::in_every_form;

const GROUP: usize = 32;
const A: u32 = 0xb6db_6db7;

/// Runs `body`, which turns `x` into its result, on one group. `expect` does the same to all of the group's values.
fn check(body: &str, expect: impl FnOnce(&mut [u32; GROUP])) {
    let source = format!(
        "kernel void k(global uint *p, uint a) {{
            local uint s[{GROUP}];
            uint l = get_local_id(0), x = p[l];
            {body}
            p[l] = x;
        }}"
    );
    let mut values: [u32; GROUP] = array::from_fn(|item| item as u32 * 701);
    let context = Context::new();
    let buffer = context.buffer(&values);
    context.run(&context.kernel(source, ""), &[&buffer, &A], &[GROUP], Some(&[GROUP]));
    expect(&mut values);
    assert_eq!(buffer.read(), values);
}

fn exchange_source(step: usize) -> String {
    let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
    format!("s[l] = x; {barrier} x = x * 3 + s[(l + {step}) % {GROUP}]; {barrier}\n")
}

fn exchange(values: &mut [u32; GROUP], step: usize) {
    *values = array::from_fn(|item| values[item].wrapping_mul(3).wrapping_add(values[(item + step) % GROUP]));
}

#[test]
fn hundreds_of_barriers_in_a_row() {
    in_every_form(|| {
        let body: String = (0..100).map(exchange_source).collect();
        check(&body, |values| (0..100).for_each(|step| exchange(values, step)));
    });
}

#[test]
fn hundreds_of_barriers_under_conditions() {
    in_every_form(|| {
        let guarded = |step| format!("if (a >> {} & 1) {{ {} }}", step % 32, exchange_source(step));
        let taken = (0..100).filter(|step| A >> (step % 32) & 1 == 1);
        check(&(0..100).map(guarded).collect::<String>(), |values| taken.for_each(|step| exchange(values, step)));
    });
}

#[test]
fn a_sum_of_many_terms() {
    in_every_form(|| {
        let terms: String = (0..10_000).map(|term| format!(" + (x ^ {term})")).collect();
        check(&format!("x = a{terms};"), |values| {
            *values = values.map(|x| (0..10_000).fold(A, |sum, term| sum.wrapping_add(x ^ term)));
        });
    });
}

/// Each arm computes a value that is the same for every work-item. Hoisting them all would take quadratic time.
#[test]
fn a_chain_of_many_arms() {
    in_every_form(|| {
        let arms: String = (0..10_000).map(|arm| format!("if (x == {arm}) x = a * {arm} + l; else ")).collect();
        check(&format!("{arms} x = 1;"), |values| {
            for (x, item) in values.iter_mut().zip(0..) {
                *x = if *x < 10_000 { A.wrapping_mul(*x).wrapping_add(item) } else { 1 };
            }
        });
    });
}
