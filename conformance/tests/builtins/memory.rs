//! Loads and stores of halves, atomics, and address spaces. Plain vector loads carry every other test.

use builtins::Scalar;

use crate::conversions::{ROUNDINGS, to_float_type};
use crate::evaluate::{Expectation, check, run};
use crate::values::{from_float, to_float, widths};

#[test]
fn half_stores_round_as_asked_and_loads_are_exact() {
    for (ty, width) in [Scalar::Float, Scalar::Double].repeat(4).into_iter().zip(widths()) {
        let n = if width == 1 { String::new() } else { width.to_string() };
        let round_trip = |(rounding, a): (&'static str, &str)| {
            let call = format!(
                "({{ ushort16 room[2]; vstore{a}_half{n}{rounding}(x, 1, (private half *)room);
                     vload{a}_half{n}(1, (private half *)room); }})"
            );
            Expectation::new(Scalar::Float, call, move |row| {
                from_float(Scalar::Float, to_float(Scalar::Half, to_float_type(ty, row[0], Scalar::Half, rounding)))
            })
        };
        check(&[("x", ty)], width, ROUNDINGS.into_iter().zip(["", "a", "", "a", ""]).map(round_trip).collect());
    }
}

#[test]
fn three_lanes_are_packed_unless_aligned() {
    let source = "kernel void k(global long *out) {
        ushort8 halves = 0;
        vstore_half3((float3)(1), 0, (private half *)&halves);
        vstorea_half3((float3)(2), 1, (private half *)&halves);
        vstore8(convert_long8(vload_half8(0, (private half *)&halves)), 0, out);
        vstore3((long3)(7), 3, out);
    }";
    assert_eq!(run(source, 13, &[1], &[1]), [1, 1, 1, 0, 2, 2, 2, 0, 0, 7, 7, 7, 0]);
}

#[test]
fn atomics_lose_no_update() {
    let styles = [("atomic_", "", ""), ("atom_", "", ""), ("atomic_fetch_", "atomic_", "")];
    let explicit = ("atomic_fetch_", "atomic_", ", memory_order_relaxed, memory_scope_device");
    for ((prefix, atomic, order), ty) in styles.into_iter().chain([explicit]).zip(["int", "long", "long", "int"]) {
        let suffix = if order.is_empty() { "" } else { "_explicit" };
        let source = format!(
            "#define UPDATE(op, at, sign, value) {prefix}##op##{suffix}((global {atomic}##sign##{ty} *)(out + at), value{order})
            kernel void k(global long *out) {{
                {ty} i = get_global_id(0);
                UPDATE(add, 0, , i); UPDATE(sub, 1, , -2); UPDATE(max, 2, , 50 - i); UPDATE(max, 3, u, i);
                UPDATE(or, 4, , 1 << i % 9); UPDATE(xor, 5, , i + 1); UPDATE(and, 6, , i); UPDATE(min, 7, u, -i);
            }}"
        )
        .replace("##(", "(")
        .replace("global ##", "global ");
        let expected = [4095 * 2048, 8192, 50, 4095, 511, 4096, 0, 0];
        assert_eq!(run(&source, 8, &[4096], &[64]), expected, "{prefix} {ty}");
    }
}

#[test]
fn atomics_give_the_old_value() {
    let source = "kernel void k(global long *out) {
        local int old; local float real; local atomic_double wide; local atomic_flag flag;
        old = 5; real = 1.5f;
        out[0] = atomic_inc(&old); out[1] = atomic_dec(&old); out[2] = atomic_min(&old, -3);
        out[3] = atomic_cmpxchg(&old, 0, 9); out[4] = atomic_cmpxchg(&old, -3, 9); out[5] = atomic_xchg(&old, 0);
        out[6] = 2 * atomic_xchg(&real, 4.0f) + 10 * real;
        atomic_init(&wide, 2.0);
        double expected = 3;
        out[7] = atomic_compare_exchange_strong(&wide, &expected, 7.0); out[8] = expected;
        out[9] = atomic_compare_exchange_weak_explicit(&wide, &expected, 7.0, memory_order_acq_rel, memory_order_relaxed);
        out[10] = atomic_exchange(&wide, 8.0);
        atomic_store(&wide, atomic_load(&wide) + 1); out[11] = atomic_load_explicit(&wide, memory_order_acquire);
        atomic_flag_clear(&flag); out[12] = atomic_flag_test_and_set(&flag); out[13] = atomic_flag_test_and_set(&flag);
    }";
    assert_eq!(run(source, 14, &[1], &[1]), [5, 6, 5, -3, -3, 9, 43, 0, 2, 1, 7, 9, 0, 1]);
}

#[test]
fn generic_pointers_know_their_space() {
    let source =
        "int spaces(long *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p) + 8 * get_fence(p); }
    kernel void k(global long *out) {
        local long shared;
        long own;
        out += 3 * get_global_id(0);
        out[0] = spaces(out); out[1] = spaces(&shared); *to_global((long *)out + 2) = spaces(&own);
    }";
    assert_eq!(run(source, 3 * 40, &[40], &[20]), [17, 10, 4].repeat(40));
}
