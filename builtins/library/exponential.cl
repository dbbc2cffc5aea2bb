// Exponentials, and the functions made of them. None has a branch: clamping the argument and scaling in two steps
// covers overflow, subnormal results and NaN as cheaply as a test would.

@for float double
// `p` times 2^n, where `t` is n + #SCALE_ROUNDER. Each half of n is the exponent of a normal number.
$T __clift_scale($T p, $T t) {
    $U first = as_$U(t) >> 1;
    return p * as_$T(first << #FRACTION_BITS) * as_$T((as_$U(t) - first) << #FRACTION_BITS);
}

// x - n ln 2
$T __clift_minus_ln2($T x, $T n) { return fma(n, -#LN_2_LOW, fma(n, -#LN_2, x)); }

@for float double; half-via-float; ulp 3
$T exp($T x) {
    x = min(max(x, ($T)$[-105|-746]), ($T)$[89|710]);
    $T t = fma(x, #LOG2_E, #SCALE_ROUNDER);
    $T r = __clift_minus_ln2(x, t - #SCALE_ROUNDER);
    return __clift_scale(POLYNOMIAL(exp, r), t);
}

$T exp2($T x) {
    x = min(max(x, ($T)$[-151|-1076]), ($T)$[128|1024]);
    $T t = x + #SCALE_ROUNDER;
    $T r = x - (t - #SCALE_ROUNDER);
    return __clift_scale(POLYNOMIAL(exp2, r), t);
}

$T exp10($T x) {
    x = min(max(x, ($T)$[-46|-324]), ($T)$[39|309]);
    $T t = fma(x, #LOG2_10, #SCALE_ROUNDER);
    $T n = t - #SCALE_ROUNDER;
    $T r = fma(n, -#LOG10_2_LOW, fma(n, -#LOG10_2, x));
    return __clift_scale(POLYNOMIAL(exp10, r), t);
}

// Computes half of the result, since 2^n itself may overflow where the result does not.
$T expm1($T x) {
    $T clamped = min(max(x, ($T)$[-18|-38]), ($T)$[89|710]);
    $T t = fma(clamped, #LOG2_E, #ROUNDER + #BIAS - 1);
    $T r = __clift_minus_ln2(clamped, t - (#ROUNDER + #BIAS - 1));
    $T scale = as_$T(as_$U(t) << #FRACTION_BITS);
    $T halved = fma(scale, fma(r * r, POLYNOMIAL(expm1, r), r), scale - 0.5f);
    return fabs(x) < $LIMITS_EPSILON / 4 ? x : halved + halved;
}

// With |x| = n ln 2 + r, these are the addition theorems. `up` is 2^n / 4 and `down` is 2^-n / 4.
@for float double; half-via-float; ulp 4; each name, even, odd, sign = sinh, up - down, up + down, x | cosh, up + down, up - down, a
$T $name($T x) {
    $T a = min(fabs(x), ($T)$[89.6f|710.6]);
    $T t = fma(a, #LOG2_E, #ROUNDER + #BIAS - 2);
    $T r = __clift_minus_ln2(a, t - (#ROUNDER + #BIAS - 2));
    $T z = r * r;
    $T up = as_$T(as_$U(t) << #FRACTION_BITS);
    $T down = as_$T(2 * as_$U(($T)0.25f) - as_$U(min(up, ($T)0x1p60f)));
    $T tail = fma($odd, fma(r * z, POLYNOMIAL(sinh, z), r), ($even) * z * POLYNOMIAL(cosh, z));
    return copysign(2 * (tail + ($even)), $sign);
}

@for float double; half-via-float; ulp 5
$T tanh($T x) {
    $T grown = expm1(2 * min(fabs(x), ($T)20));
    return copysign(grown / (grown + 2), x);
}

@for float double; half-via-float; ulp 16
$T erf($T x) {
    $T a = min(fabs(x), ($T)$[4|6]);
    $T t = a / (a + 3);
    return copysign(expm1(-a * (a + POLYNOMIAL(erf, t))), x);
}

$T erfc($T x) {
    $T a = min(fabs(x), ($T)$[11|28]);
    $T inverse = 1 / (a + 3);
    $T t = (a - 3) * inverse;
    $T square = a * a;
    $T factor = POLYNOMIAL(erfc, t) * inverse;
    $T result = exp(-square) * fma(factor, fma(-a, a, square), factor);
    return a < $LIMITS_EPSILON / 4 ? ($T)1 : x < 0 ? 2 - result : result;
}
