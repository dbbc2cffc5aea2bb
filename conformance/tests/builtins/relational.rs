//! Comparisons, selections and shuffles.

use builtins::Scalar;

use crate::evaluate::{Expectation, check, evaluate};
use crate::values::{FLOAT_TYPES, float_shape, from_float, from_integer, integer_type, to_float, widths};

type Predicate = fn(f64, f64, f64) -> bool;

/// The third parameter is the least normal number.
const PREDICATES: &[(&str, Predicate)] = &[
    ("isequal(x, y)", |x, y, _| x == y),
    ("isnotequal(x, y)", |x, y, _| x != y),
    ("isgreater(x, y)", |x, y, _| x > y),
    ("isgreaterequal(x, y)", |x, y, _| x >= y),
    ("isless(x, y)", |x, y, _| x < y),
    ("islessequal(x, y)", |x, y, _| x <= y),
    ("islessgreater(x, y)", |x, y, _| x.partial_cmp(&y).is_some_and(|order| order.is_ne())),
    ("isordered(x, y)", |x, y, _| x.partial_cmp(&y).is_some()),
    ("isunordered(x, y)", |x, y, _| x.partial_cmp(&y).is_none()),
    ("isfinite(x)", |x, _, _| x.is_finite()),
    ("isinf(x)", |x, _, _| x.is_infinite()),
    ("isnan(x)", |x, _, _| x.is_nan()),
    ("isnormal(x)", |x, _, least| x.is_finite() && x.abs() >= least),
    ("signbit(x)", |x, _, _| x.is_sign_negative()),
];

#[test]
fn truth_is_one_for_scalars_and_all_ones_for_vectors() {
    for (ty, width) in FLOAT_TYPES.into_iter().flat_map(|ty| [(ty, 1), (ty, 3)]) {
        let (result, truth) = if width == 1 { (Scalar::Int, 1) } else { (integer_type(ty.bits(), true), -1) };
        let least_normal = 2f64.powi(2 - float_shape(ty).1);
        let expectation = |&(call, holds): &(&str, Predicate)| {
            Expectation::new(result, call, move |row| {
                from_integer(
                    result,
                    truth * i128::from(holds(to_float(ty, row[0]), to_float(ty, row[1]), least_normal)),
                )
            })
        };
        check(&[("x", ty), ("y", ty)], width, PREDICATES.iter().map(expectation).collect());
    }
}

#[test]
fn select_tests_a_scalar_for_zero_and_a_lane_for_its_top_bit() {
    for (ty, width) in Scalar::NUMBERS.into_iter().zip(widths()) {
        let picks_second = move |mask: u64| if width == 1 { mask != 0 } else { mask >> (ty.bits() - 1) != 0 };
        let selected = Expectation::new(ty, "select(x, y, z)", move |row| row[usize::from(picks_second(row[2]))]);
        check(&[("x", ty), ("y", ty), ("z", integer_type(ty.bits(), width % 2 == 0))], width, vec![selected]);
    }
}

#[test]
fn sign_step_and_nan() {
    for (ty, width) in FLOAT_TYPES.into_iter().zip(widths()) {
        let sign = |x: f64| {
            if x.is_nan() {
                0.0
            } else if x == 0.0 {
                x
            } else {
                x.signum()
            }
        };
        let step = |edge: f64, x: f64| if x < edge { 0.0 } else { 1.0 };
        let expectations = vec![
            Expectation::new(ty, "sign(x)", move |row| from_float(ty, sign(to_float(ty, row[0])))),
            Expectation::new(ty, "step(x, y)", move |row| {
                from_float(ty, step(to_float(ty, row[0]), to_float(ty, row[1])))
            }),
            Expectation::new(ty, "nan(z)", move |_| from_float(ty, f64::NAN)),
        ];
        check(&[("x", ty), ("y", ty), ("z", integer_type(ty.bits(), false))], width, expectations);
    }
}

#[test]
fn any_and_all_read_the_top_bits() {
    let lanes = vec![0, 1, 127, 128, 0, 1, 255, 128, 200];
    let outputs = ["(intN)any(x)", "(intN)all(x)"].map(|call| (Scalar::Int, call.to_owned()));
    let results = evaluate(&[("x", Scalar::Char)], &[lanes], 3, &outputs);
    assert_eq!(results, [[0, 0, 0, 1, 1, 1, 1, 1, 1], [0, 0, 0, 0, 0, 0, 1, 1, 1]]);
}

#[test]
fn shuffles_use_the_low_bits_of_the_mask() {
    let picked = |call: &str, count: u64| Expectation::new(Scalar::UShort, call, move |row| 10 + row[0] % count);
    for width in [2, 16] {
        let expectations = vec![
            picked("shuffle((ushort2)(10, 11), x)", 2),
            picked("shuffle((ushort8)(10, 11, 12, 13, 14, 15, 16, 17), x)", 8),
            picked("shuffle2((ushort4)(10, 11, 12, 13), (ushort4)(14, 15, 16, 17), x)", 8),
        ];
        check(&[("x", Scalar::UShort)], width, expectations);
    }
}
