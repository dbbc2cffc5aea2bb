// Maths functions that take floats apart, round them or have exact results.

@for floats; ulp 0
$T fabs($T x);
$T copysign($T x, $T y);
$T floor($T x);
$T ceil($T x);
$T trunc($T x);
$T rint($T x);

$T fmin($T x, $T y) { return min(x != x ? y : x, y); }
$T fmax($T x, $T y) { return max(x != x ? y : x, y); }

$T maxmag($T x, $T y) {
    $T tied = fmax(x, y);
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : tied;
}

$T minmag($T x, $T y) {
    $T tied = fmin(x, y);
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : tied;
}

$T modf($T x, $T *whole) {
    *whole = trunc(x);
    $T fraction = x - trunc(x);
    return copysign(isinf(x) ? ($T)0 : fraction, x);
}

$T nextafter($T x, $T y) {
    $I step = (x < y) == (x > 0) ? ($I)1 : ($I)-1;
    $T next = as_$T(($I)(as_$I(x) + step));
    $T least = copysign(as_$T(($I)1), y);
    return isunordered(x, y) ? x + y : x == y ? y : x == 0 ? least : next;
}

// Any NaN will do, so there is no error to bound.
@for floats
$T nan($U code) { return as_$T(($U)(as_$U(($T)NAN) | code)); }

@for floats; ulp 0.5
$T sqrt($T x);
$T fma($T a, $T b, $T c);
$T mad($T a, $T b, $T c);
$T fdim($T x, $T y) { return x <= y ? ($T)0 : x - y; }

@for floats; ulp 1
$T fract($T x, $T *whole) {
    *whole = floor(x);
    $T fraction = min(x - floor(x), ($T)(1 - $LIMITS_EPSILON / 2));
    $T zero = copysign(($T)0, x);
    return (x == 0) | isinf(x) ? zero : fraction;
}

@for float double; half-via-float; ulp 2
$T rsqrt($T x) { return 1 / sqrt(x); }

@for float double
// 2 to the power of `k`, which is a whole number among the exponents of normal numbers.
$T __clift_power_of_two($T k) { return as_$T(as_$U(k + (#ROUNDER + #BIAS)) << #FRACTION_BITS); }

// `x` with its sign flipped where the top bit of `flip` is set.
$T __clift_flip_sign($T x, $U flip) { return as_$T(as_$U(x) ^ (flip & #SIGN_BIT)); }

@for float double; half-via-float; ulp 0
// Just under a half, so that the sum for the number just under a half stays under one.
$T round($T x) { return trunc(x + copysign(($T)$[0x1.fffffep-2f|0x1.fffffffffffffp-2], x)); }

$T frexp($T x, int$N *exponent) {
    $C is_subnormal = fabs(x) < $LIMITS_MIN;
    $C is_special = (x == 0) | !(fabs(x) <= $LIMITS_MAX);
    $U bits = as_$U(is_subnormal ? x * #INTEGERS : x);
    $I biased = as_$I(bits << 1 >> (#FRACTION_BITS + 1));
    $I unbiased = biased - (is_subnormal ? ($I)(#BIAS - 1 + #FRACTION_BITS) : ($I)(#BIAS - 1));
    *exponent = convert_int$N(is_special ? ($I)0 : unbiased);
    $T fraction = as_$T((bits & (#FRACTION_MASK | #SIGN_BIT)) | as_$U(($T)0.5f));
    return is_special ? x : fraction;
}

int$N ilogb($T x) {
    int$N exponent;
    float$N fraction = convert_float$N(frexp(x, &exponent));
    return fraction == 0 ? (int$N)FP_ILOGB0 : isfinite(fraction) ? exponent - 1 : (int$N)FP_ILOGBNAN;
}

$T logb($T x) {
    $T exponent = convert_$T(ilogb(x));
    return x == 0 ? ($T)-INFINITY : isfinite(x) ? exponent : x * x;
}

// A quotient that fits the significand is right or one too large, and either remainder is exact.
$T fmod($T x, $T y) {
    $T a = fabs(x), b = fabs(y);
    $T quotient = trunc(a / b);
    $T rest = fma(-quotient, b, a);
    $T result = copysign(rest < 0 ? rest + b : rest, x);
    $C is_rare = !((quotient < #INTEGERS) & (b <= $LIMITS_MAX));
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_fmod(x, y) : result;
    return result;
}

$T remquo($T x, $T y, int$N *quotient) {
    $T b = fabs(y), rest = fabs(fmod(x, y)), whole = trunc(fabs(x) / b);
    whole = fma(-whole, b, fabs(x)) < 0 ? whole - 1 : whole;
    $C rounds_up = (rest > b - rest) | ((rest == b - rest) & (trunc(whole * 0.5f) != whole * 0.5f));
    $T result = __clift_flip_sign(rounds_up ? rest - b : rest, as_$U(x));
    $C is_rare = !((whole < #INTEGERS - 1) & (b <= $LIMITS_MAX));
    whole = rounds_up ? whole + 1 : whole;
    *quotient = convert_int$N(__clift_flip_sign(fma(trunc(whole * 0x1p-7f), -128, whole), as_$U(x) ^ as_$U(y)));
    if (!__clift_anywhere(is_rare)) return result;
    *quotient = __clift_host_remquo_quotient(x, y);
    return __clift_host_remainder(x, y);
}

$T remainder($T x, $T y) {
    int$N quotient;
    return remquo(x, y, &quotient);
}

@for float double; half-via-float; ulp 0.5
$T ldexp($T x, int$N n) {
    $T k = convert_$T(n);
    $T result = x * __clift_power_of_two(k);
    $C is_rare = fabs(k) >= #BIAS;
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_ldexp(x, n) : result;
    return result;
}

@for float double; half-via-float; ulp 4
$T hypot($T x, $T y) {
    $T squares = fma(x, x, y * y);
    $T result = sqrt(squares);
    $C is_rare = !((squares >= $LIMITS_MIN / $LIMITS_EPSILON) & (squares <= $LIMITS_MAX));
    if (__clift_anywhere(is_rare)) {
        $T scale = is_rare ? __clift_norm_scale(squares) : ($T)1;
        $T a = x * scale, b = y * scale;
        result = sqrt(fma(a, a, b * b)) / scale;
        result = isinf(x) | isinf(y) ? ($T)INFINITY : result;
    }
    return result;
}
