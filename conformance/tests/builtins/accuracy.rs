//! Each maths function against `long double`, within the bound in its row of the library.
//!
//! `ACCURACY_SAMPLES=1000000 cargo test --release --workspace --test builtins accuracy -- --nocapture` samples more,
//! and prints the worst errors.

use std::fmt::Write;

use builtins::Scalar;

use crate::evaluate::evaluate;
use crate::values::{FLOAT_TYPES, columns, float_shape, to_float, to_integer, widths};

/// Those that C has under the same name, by their number of parameters.
const AS_IN_C: [&str; 3] = [
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor log log2 log10 log1p \
     logb rint round sin sinh sqrt tan tanh tgamma trunc lgamma",
    "atan2 copysign fdim fmod hypot pow remainder",
    "fma",
];

/// A call and its reference. `n` is an `int` argument, which the reference knows as `y`; `out` and `int_out` receive
/// further results. Adding zero hides the sign of a zero where the specification leaves it open.
const OTHERS: &[(&str, &str)] = &[
    ("acospi(x)", "acosl(x) / M_PIl"),
    ("asinpi(x)", "asinl(x) / M_PIl"),
    ("atanpi(x)", "atanl(x) / M_PIl"),
    ("atan2pi(x, y)", "atan2l(x, y) / M_PIl"),
    ("sinpi(x)", "sin_pi(x)"),
    ("cospi(x)", "cos_pi(x)"),
    ("tanpi(x)", "sin_pi(x) / cos_pi(x)"),
    ("sincos(x, &out)", "sinl(x)"),
    ("sincos(x, &out), out", "cosl(x)"),
    ("rsqrt(x)", "1 / sqrtl(x)"),
    ("mad(x, y, z)", "fmal(x, y, z)"),
    ("powr(x, y)", "pow_r(x, y)"),
    ("pown(x, n)", "powl(x, y)"),
    ("rootn(x, n)", "root_n(x, y)"),
    ("ldexp(x, n)", "ldexpl(x, fminl(fmaxl(y, -3000), 3000))"),
    ("fmin(x, y) + (T)0", "fminl(x, y) + 0"),
    ("fmax(x, y) + (T)0", "fmaxl(x, y) + 0"),
    ("maxmag(x, y) + (T)0", "(fabsl(x) > fabsl(y) ? x : fabsl(y) > fabsl(x) ? y : fmaxl(x, y)) + 0"),
    ("minmag(x, y) + (T)0", "(fabsl(x) < fabsl(y) ? x : fabsl(y) < fabsl(x) ? y : fminl(x, y)) + 0"),
    ("nextafter(x, y)", "next_after(x, y, precision, overflow)"),
    ("fract(x, &out)", "fraction(x, precision)"),
    ("fract(x, &out), out", "floorl(x)"),
    ("modf(x, &out)", "modfl(x, &y)"),
    ("modf(x, &out), out", "truncl(x)"),
    ("frexp(x, &int_out)", "frexpl(x, &(int){0})"),
    ("frexp(x, &int_out), convert_T(int_out)", "exponent_of(x)"),
    ("ilogb(x), convert_T(clamp(ilogb(x), -2000, 2000))", "isnan(x) ? 2000 : fminl(fmaxl(logbl(x), -2000), 2000)"),
    ("remquo(x, y, &int_out)", "remainderl(x, y)"),
    ("remquo(x, y, &int_out), convert_T(int_out)", "quotient_bits(x, y)"),
    ("lgamma_r(x, &int_out), convert_T(int_out)", "gamma_sign(x)"),
];

struct Case {
    call: String,
    reference: String,
}

fn cases() -> Vec<Case> {
    let as_in_c = AS_IN_C.iter().zip(["(x)", "(x, y)", "(x, y, z)"]).flat_map(|(names, arguments)| {
        let case = move |name| Case { call: format!("{name}{arguments}"), reference: format!("{name}l{arguments}") };
        names.split_whitespace().map(case)
    });
    let others = OTHERS.iter().map(|&(call, reference)| Case { call: call.into(), reference: reference.into() });
    as_in_c.chain(others).collect()
}

type Measure = extern "C" fn(f64, f64, f64, f64, i32, i32) -> f64;

/// Has a function `measure_N` for each case.
fn reference_library(cases: &[Case]) -> libloading::Library {
    let mut source = include_str!("reference.c").to_owned();
    for (index, case) in cases.iter().enumerate() {
        writeln!(source, "MEASURE(measure_{index}, ({}))", case.reference).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("reference.c"), source).unwrap();
    let arguments = ["-shared", "-fPIC", "-o", "reference.so", "reference.c", "-lm"];
    assert!(conformance::host::c_compiler().args(arguments).current_dir(&folder).status().unwrap().success());
    // SAFETY: the library has no initialisers.
    unsafe { libloading::Library::new(folder.path().join("reference.so")) }.unwrap()
}

impl Case {
    fn name(&self) -> &str {
        self.call.split('(').next().unwrap()
    }

    fn parameters(&self, ty: Scalar) -> Vec<(&'static str, Scalar)> {
        let all = [("x", ty), ("y", ty), ("n", Scalar::Int), ("z", ty)];
        all.into_iter().filter(|(name, _)| self.call.split(['(', ')', ',', ' ']).any(|word| word == *name)).collect()
    }

    /// The largest error, and the arguments that give it.
    fn worst(&self, ty: Scalar, width: u8, samples: usize, measure: Measure) -> (f64, [f64; 3]) {
        let parameters = self.parameters(ty);
        let inputs = columns(&parameters.iter().map(|(_, ty)| *ty).collect::<Vec<_>>(), samples);
        let expression = format!("({{ T out; intN int_out; {}; }})", self.call);
        let results = evaluate(&parameters, &inputs, width, &[(ty, expression)]).remove(0);
        let (precision, overflow) = float_shape(ty);
        let errors = results.iter().enumerate().map(|(row, &got)| {
            let arguments = [0, 1, 2].map(|index| match parameters.get(index) {
                Some(&(_, Scalar::Int)) => to_integer(Scalar::Int, inputs[index][row]) as f64,
                Some(_) => to_float(ty, inputs[index][row]),
                None => 0.0,
            });
            let [x, y, z] = arguments;
            // lgamma has zeros among the negative numbers, near which no relative bound holds.
            let is_bounded = self.name() != "lgamma" || x >= 0.0;
            let is_defined = self.name() != "copysign" || !y.is_nan();
            let error = measure(to_float(ty, got), x, y, z, precision, overflow);
            (if is_bounded && is_defined { error } else { 0.0 }, arguments)
        });
        errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    }
}

fn check_all(ty: Scalar) {
    let samples = std::env::var("ACCURACY_SAMPLES").map_or(3000, |count| count.parse().unwrap());
    let cases = cases();
    let library = reference_library(&cases);
    let mut failures = String::new();
    for ((index, case), width) in cases.iter().enumerate().zip(widths().skip(ty as usize)) {
        // SAFETY: MEASURE defines the function with this type.
        let measure: Measure = *unsafe { library.get(format!("measure_{index}").as_bytes()) }.unwrap();
        let bound = f64::from(builtins::lookup(case.name()).unwrap().ulp().unwrap_or(16.0));
        let bound = if ty == Scalar::Half { bound.min(1.0) } else { bound };
        let (error, arguments) = case.worst(ty, width, samples, measure);
        let line = format!("{} x{width} {}: {error:.2} of {bound} ULP at {arguments:?}\n", ty.name(), case.call);
        print!("{line}");
        if error > bound {
            failures += &line;
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn half() {
    check_all(Scalar::Half);
}

#[test]
fn float() {
    check_all(Scalar::Float);
}

#[test]
fn double() {
    check_all(Scalar::Double);
}

#[test]
fn every_function_with_a_bound_is_measured() {
    let cases = cases();
    let bounded = builtins::names().filter(|name| builtins::lookup(name).unwrap().ulp().is_some());
    let unmeasured: Vec<_> = bounded.filter(|name| cases.iter().all(|case| case.name() != name)).collect();
    assert_eq!(unmeasured, [""; 0]);
}

/// Results that people rely on, although the bounds would allow their neighbours.
#[test]
fn familiar_values_are_exact() {
    let facts = [
        "exp(x - 1) == 1 && log(x) == 0 && exp2(10 * x) == 1024 && log2(1024 * x) == 10 && log10(100 * x) == 2",
        "cos(x - 1) == 1 && cosh(x - 1) == 1 && sin(x * (T)M_PI_2) == 1 && cos(x * (T)M_PI) == -1",
        "sinpi(x / 2) == 1 && cospi(x) == -1 && tanpi(x / 4) == 1 && tanh(100 * x) == 1 && erf(100 * x) == 1",
        "erfc(x - 1) == 1 && acos(x) == 0 && acos(-x) == (T)M_PI && atan2(x, x) == (T)M_PI_4",
        "pow(2 * x, 10 * x) == 1024 && pow(-3 * x, 2 * x) == 9 && cbrt(27 * x) == 3 && hypot(3 * x, 4 * x) == 5",
    ];
    for ty in FLOAT_TYPES {
        let outputs: Vec<_> =
            facts.iter().flat_map(|line| line.split(" && ")).map(|fact| (Scalar::Int, fact.into())).collect();
        let results = evaluate(&[("x", ty)], &[vec![crate::values::from_float(ty, 1.0)]], 1, &outputs);
        let wrong: Vec<_> =
            outputs.iter().zip(results).filter(|(_, holds)| holds[0] != 1).map(|((_, fact), _)| fact).collect();
        assert!(wrong.is_empty(), "{ty:?}: {wrong:?}");
    }
}

#[test]
fn no_float_near_the_peak_has_a_sine_above_one() {
    let peak = u64::from(std::f32::consts::FRAC_PI_2.to_bits());
    let outputs = [(Scalar::Int, "sin(x) > 1".to_owned())];
    let results = evaluate(&[("x", Scalar::Float)], &[(peak - 8000..peak + 8000).collect()], 1, &outputs);
    assert!(!results[0].contains(&1));
}
