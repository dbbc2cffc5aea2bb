//! Geometric and common functions, and the `native_` and `half_` ones, on values whose results are easy to see.

use builtins::Scalar;

use crate::evaluate::evaluate;
use crate::values::{FLOAT_TYPES, float_shape, from_float, to_float};

/// Evaluates each expression with `x` = `scale`, and compares it with its value times `unit`.
fn check_close(ty: Scalar, scale: f64, unit: f64, cases: &[(&str, f64)]) {
    let outputs: Vec<_> = cases.iter().map(|(call, _)| (ty, call.replace("VEC", ty.name()))).collect();
    let results = evaluate(&[("x", ty)], &[vec![from_float(ty, scale)]], 1, &outputs);
    for ((call, value), result) in cases.iter().zip(results) {
        let (got, expected) = (to_float(ty, result[0]), value * unit);
        let tolerance = expected.abs() * 2f64.powi(3 - float_shape(ty).0);
        assert!(
            got == expected || (got - expected).abs() <= tolerance,
            "{ty:?} {call} at {scale}: {got}, not {expected}"
        );
    }
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    for ty in FLOAT_TYPES {
        let (precision, overflow) = float_shape(ty);
        for scale in [1.0, libm::scalbn(1.0, overflow - 4), libm::scalbn(1.0, 3 - overflow - precision)] {
            let lengths = [
                ("length(-x)", 1.0),
                ("length((VEC2)(3, 4) * x)", 5.0),
                ("length((VEC3)(2, 3, 6) * x)", 7.0),
                ("distance((VEC4)(2, 3, 3, 5) * x, (VEC4)(x))", 5.0),
            ];
            check_close(ty, scale, scale, &lengths);
            let directions = [
                ("normalize(-x)", -1.0),
                ("normalize((VEC2)(3, -4) * x).y", -0.8),
                ("normalize((VEC3)(0) * x).z", 0.0),
                ("normalize((VEC4)(x, -INFINITY, INFINITY, x)).y", -std::f64::consts::FRAC_1_SQRT_2),
            ];
            check_close(ty, scale, 1.0, &directions);
        }
    }
}

#[test]
fn products_and_blends() {
    let cases = [
        ("dot((VEC4)(1, 2, 3, 4) * x, (VEC4)(5, 6, 7, 8))", 70.0),
        ("dot((VEC3)(1, 2, 3) * x, (VEC3)(5, 6, 7))", 38.0),
        ("dot(cross((VEC4)(1, 2, 3, 9) * x, (VEC4)(4, 5, 7, 9)), (VEC4)(1, 10, 100, 1000))", -251.0),
        ("mix((VEC2)(x), (VEC2)(5), (T)0.25f).y", 2.0),
        ("smoothstep((T)0, (T)4, (VEC2)(x)).x", 0.15625),
        ("clamp((VEC2)(x), (T)2, (T)3).x + clamp(9 * x, (T)2, (T)3)", 5.0),
        ("min(x, (T)3) + 10 * max(x, (T)3)", 31.0),
        ("degrees(x)", 1f64.to_degrees()),
        ("radians(x)", 1f64.to_radians()),
    ];
    for ty in FLOAT_TYPES {
        check_close(ty, 1.0, 1.0, &cases);
    }
}

#[test]
fn fast_native_and_half_functions() {
    let x = 0.75f64;
    let fast = [
        ("fast_length((VEC2)(x, 1))", 1.25),
        ("fast_distance((VEC2)(x, 1), (VEC2)(0))", 1.25),
        ("fast_normalize((VEC2)(x, 1)).x", 0.6),
    ];
    check_close(Scalar::Float, x, 1.0, &fast);
    let functions = [
        ("sin(x)", x.sin()),
        ("cos(x)", x.cos()),
        ("tan(x)", x.tan()),
        ("exp(x)", x.exp()),
        ("exp2(x)", x.exp2()),
        ("exp10(x)", 10f64.powf(x)),
        ("log(x)", x.ln()),
        ("log2(x)", x.log2()),
        ("log10(x)", x.log10()),
        ("sqrt(x)", x.sqrt()),
        ("rsqrt(x)", x.sqrt().recip()),
        ("recip(x)", x.recip()),
        ("divide(x, 3.0f)", 0.25),
        ("powr(x, 2.5f)", x.powf(2.5)),
    ];
    for prefix in ["native_", "half_"] {
        let calls = functions.map(|(call, _)| format!("{prefix}{call}"));
        let cases: Vec<_> = calls.iter().zip(functions).map(|(call, (_, value))| (call.as_str(), value)).collect();
        check_close(Scalar::Float, x, 1.0, &cases);
    }
}
