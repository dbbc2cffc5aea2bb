// Circular functions and their inverses.

@for float double
// x - n pi. Three terms leave a small relative error up to #REDUCIBLE, even next to a multiple of pi.
$T __clift_minus_pi($T x, $T n) { return fma(n, -#PI_LOWEST, fma(n, -#PI_LOW, fma(n, -#PI, x))); }

// sin(r) for |r| up to a little over pi / 2. Rounding would take a few results past 1, and `asin` of them to NaN.
$T __clift_sin_near_zero($T r) {
    $T z = r * r;
    return min(max(fma(r * z, POLYNOMIAL(sin, z), r), ($T)-1), ($T)1);
}

$T __clift_sinpi_near_zero($T x) { return __clift_sin_near_zero(fma(x, #PI, x * #PI_LOW)); }

$T __clift_sin($T x) {
    $T t = fma(fabs(x), #INVERSE_PI, #ROUNDER);
    $T r = __clift_minus_pi(fabs(x), t - #ROUNDER);
    return __clift_flip_sign(__clift_sin_near_zero(r), as_$U(x) ^ as_$U(t) << ($BITS - 1));
}

// cos(x) is (-1)^n sin(x - (n - 1/2) pi).
$T __clift_cos($T x) {
    $T t = fma(fabs(x), #INVERSE_PI, ($S)0.5f) + #ROUNDER;
    $T r = __clift_minus_pi(fabs(x), t - #ROUNDER - 0.5f);
    return __clift_flip_sign(__clift_sin_near_zero(r), as_$U(t) << ($BITS - 1));
}

$T __clift_tan($T x) {
    $T t = fma(fabs(x), 2 * #INVERSE_PI, #ROUNDER);
    $T r = __clift_minus_pi(fabs(x), (t - #ROUNDER) * 0.5f);
    $T z = r * r;
    $T sine = fma(r * z, POLYNOMIAL(sin_quarter, z), r);
    $T cosine = fma(z, POLYNOMIAL(cos_quarter, z), 1);
    $U parity = as_$U(t) << ($BITS - 1);
    $C is_odd = as_$I(parity) < 0;
    return __clift_flip_sign((is_odd ? cosine : sine) / (is_odd ? sine : cosine), as_$U(x) ^ parity);
}

// The number from -1 to 1 that differs from `x` by a multiple of 2.
$T __clift_half_turns($T x) { return fma(rint(x * 0.5f), -2, x); }

@for float double; half-via-float; ulp 4; each name = sin | cos
$T $name($T x) {
    $T result = __clift_$name(x);
    $C is_rare = fabs(x) > #REDUCIBLE;
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_$name(x) : result;
    return result;
}

@for float double; half-via-float; ulp 4
$T sincos($T x, $T *cosine) {
    *cosine = cos(x);
    return sin(x);
}

// Subtracting from zero leaves a zero positive, so that whole numbers give a zero with their own sign.
$T sinpi($T x) {
    $T turns = __clift_half_turns(fabs(x));
    $T magnitude = __clift_sinpi_near_zero(min(fabs(turns), 1 - fabs(turns)));
    return __clift_flip_sign(turns < 0 ? 0 - magnitude : magnitude, as_$U(x));
}

$T cospi($T x) { return __clift_sinpi_near_zero(0.5f - fabs(__clift_half_turns(x))); }

@for float double; half-via-float; ulp 5
$T tan($T x) {
    $T result = __clift_tan(x);
    $C is_rare = fabs(x) > #TAN_REDUCIBLE;
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_tan(x) : result;
    return result;
}

@for float double; half-via-float; ulp 6
$T tanpi($T x) { return sinpi(x) / cospi(x); }

@for float double
// asin(a) for `a` up to a half, and above that acos(a) / 2.
$T __clift_folded_asin($T a) {
    $T rest = fma(a, ($S)-0.5f, ($S)0.5f);
    $T z = min(a * a, rest);
    $T root = sqrt(rest);
    $T s = a <= 0.5f ? a : root;
    return fma(s * z, POLYNOMIAL(asin, z), s);
}

// atan(y / x) for operands that are not negative.
$T __clift_first_quadrant_atan($T y, $T x) {
    $C is_steep = y > x;
    $T t = (is_steep ? x : y) / (is_steep ? y : x);
    $T z = t * t;
    $T angle = fma(t * z, POLYNOMIAL(atan, z), t);
    return is_steep ? #HALF_PI - angle : angle;
}

@for float double; half-via-float; ulp 4
$T asin($T x) {
    $T folded = __clift_folded_asin(fabs(x));
    $T unfolded = fma(folded, -2, #HALF_PI);
    return copysign(fabs(x) <= 0.5f ? folded : unfolded, x);
}

$T acos($T x) {
    $T folded = copysign(__clift_folded_asin(fabs(x)), x);
    $T outer = fma(folded, 2, x < 0 ? ($T)#PI : ($T)0);
    return fabs(x) <= 0.5f ? #HALF_PI - folded : outer;
}

@for float double; half-via-float; ulp 5
$T atan($T x) { return copysign(__clift_first_quadrant_atan(fabs(x), ($T)1), x); }
$T asinpi($T x) { return asin(x) * #INVERSE_PI; }
$T acospi($T x) { return acos(x) * #INVERSE_PI; }
$T atanpi($T x) { return atan(x) * #INVERSE_PI; }

@for float double; half-via-float; ulp 6
// Two zeros and two infinities have no ratio.
$T atan2($T y, $T x) {
    $T angle = __clift_first_quadrant_atan(fabs(y), fabs(x));
    angle = fabs(y) != fabs(x) ? angle : y == 0 ? ($T)0 : ($T)(#PI / 4);
    return copysign(signbit(x) ? #PI - angle : angle, y);
}

$T atan2pi($T y, $T x) { return atan2(y, x) * #INVERSE_PI; }
