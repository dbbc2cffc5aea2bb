// Logarithms, powers and the functions made of them.

@for float double
// Splits a positive normal number into 2^exponent and the result, which is between sqrt(1/2) and sqrt(2).
$T __clift_split($T x, private $T *exponent) {
    $U bits = as_$U(x) + (#ONE_BITS - #SQRT_HALF_BITS);
    *exponent = as_$T(bits >> #FRACTION_BITS | as_$U(($T)#INTEGERS)) - (#INTEGERS + #BIAS);
    return as_$T((bits & #FRACTION_MASK) + #SQRT_HALF_BITS);
}

// Whether `x` is not one that `__clift_split` takes.
$C __clift_is_unsplittable($T x) { return !((x >= $LIMITS_MIN) & (x <= $LIMITS_MAX)); }

// log(1 + f), where 1 + f comes from `__clift_split`.
@for float
$T __clift_log_near_one($T f) { return fma(f * f, POLYNOMIAL(log, f), f); }

// As 2 s = f - s f, the rounding of `s` only reaches the smaller term.
@for double
$T __clift_log_near_one($T f) {
    $T s = f / (f + 2);
    $T z = s * s;
    return fma(s, fma(z, POLYNOMIAL(log, z), -f), f);
}

@for float double; half-via-float; ulp 3
$T log($T x) {
    $T e;
    $T part = __clift_log_near_one(__clift_split(x, &e) - 1);
    $T result = fma(e, #LN_2, part);
    $C is_rare = __clift_is_unsplittable(x);
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_log(x) : result;
    return result;
}

$T log2($T x) {
    $T e;
    $T part = __clift_log_near_one(__clift_split(x, &e) - 1);
    $T result = fma(part, #LOG2_E, e);
    $C is_rare = __clift_is_unsplittable(x);
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_log2(x) : result;
    return result;
}

$T log10($T x) {
    $T e;
    $T part = __clift_log_near_one(__clift_split(x, &e) - 1);
    $T result = fma(e, #LOG10_2, fma(part, #LOG10_E, e * #LOG10_2_LOW));
    $C is_rare = __clift_is_unsplittable(x);
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_log10(x) : result;
    return result;
}

// The rounded sum 1 + x only chooses the exponent: the fraction comes from `x` itself.
@for float double; half-via-float; ulp 2
$T log1p($T x) {
    $T e;
    __clift_split(x + 1, &e);
    $T scale = __clift_power_of_two(-e);
    $T result = copysign(fma(e, #LN_2, __clift_log_near_one(fma(x, scale, scale - 1))), x);
    $C is_rare = !((x > -1) & (x < 0x1p100f));
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_log1p(x) : result;
    return result;
}

// Improves a guess at the inverse of the root, which takes no division, and then the root itself.
$T cbrt($T x) {
    $T e;
    $T m = __clift_split(fabs(x), &e);
    $T third = rint(e * 0.33333333f);
    $T rest = fma(third, -3, e);
    $T w = m * __clift_power_of_two(rest);
    $T inverse = POLYNOMIAL(cbrt, m) * fma(fma(rest, ($S)0.026810788f, ($S)-0.23311026f), rest, 1);
    if (sizeof($S) == 8) {
        $T error = fma(-w * inverse, inverse * inverse, 1);
        inverse = fma(inverse * error, fma(error, ($S)2 / 9, ($S)1 / 3), inverse);
    }
    $T root = w * (inverse * inverse);
    root = fma(fma(-root, root * root, w), inverse * inverse * (($S)1 / 3), root);
    $T result = copysign(root * __clift_power_of_two(third), x);
    $C is_rare = __clift_is_unsplittable(fabs(x));
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_cbrt(x) : result;
    return result;
}

// For large arguments, whose squares could overflow, both are log(x) + ln 2.
@for float double; half-via-float; ulp 4
$T asinh($T x) {
    $T a = fabs(x);
    $T small = a + a * a / (1 + sqrt(fma(a, a, 1)));
    $C is_large = a > 0x1p60f;
    return copysign(log1p(is_large ? a : small) + (is_large ? ($T)#LN_2 : ($T)0), x);
}

$T acosh($T x) {
    $T t = x < 1 ? ($T)NAN : x - 1;
    $T small = t + sqrt(fma(t, t, t + t));
    $C is_large = x > 0x1p60f;
    return log1p(is_large ? x : small) + (is_large ? ($T)#LN_2 : ($T)0);
}

@for float double; half-via-float; ulp 5
$T atanh($T x) {
    $T a = fabs(x);
    return copysign(0.5f * log1p((a + a) / (1 - a)), x);
}

// x^y for a positive normal `x` and a finite `y`. `y` magnifies the error of log2(x), so that is kept as `high + low`.
@for float double
$T __clift_power($T x, $T y) {
    $T e;
    $T f = __clift_split(x, &e) - 1;
    $T inverse = 1 / (f + 2);
    $T s = f * inverse;
    $T s_low = fma(-s, f, fma(s, -2, f)) * inverse;
    $T z = s * s;
    $T cube = s * z;
    $T p = POLYNOMIAL(pow, z);

    $T linear = s * (2 * #LOG2_E);
    $T low = fma(s, 2 * #LOG2_E_LOW, fma(s, 2 * #LOG2_E, -linear));
    low = fma(s_low, fma(z, 2 * #LOG2_E, 2 * #LOG2_E), low);
    if (sizeof($S) == 8) low = fma(fma(s, fma(s, s, -z), fma(s, z, -cube)), p, low);
    $T part = fma(cube, p, linear);
    $T high = e + part;
    low += fma(cube, p, linear - part) + (e - high + part);

    $T t = min(max(y * high, ($T)$[-152|-1077]), ($T)$[130|1026]) + #SCALE_ROUNDER;
    $T r = fma(y, low, fma(y, high, #SCALE_ROUNDER - t));
    r = min(max(r, ($T)-1), ($T)1);
    return __clift_scale(POLYNOMIAL(exp2, r), t);
}

@for float double; half-via-float; ulp 16
// Squares are common, and mostly known when the kernel is compiled. Zero and negative bases are too common for the host.
$T pow($T x, $T y) {
    if (!__clift_anywhere(y != 2)) return x * x;
    $T a = fabs(x);
    $T result = __clift_power(a, y);
    if (__clift_anywhere(__clift_is_unsplittable(x) | !isfinite(y))) {
        result = a != 0 ? result : y < 0 ? ($T)INFINITY : y > 0 ? ($T)0 : ($T)1;
        $T with_sign = copysign(result, x);
        result = fabs(fma(trunc(y * 0.5f), -2, y)) == 1 ? with_sign : result;
        result = (x < 0) & (trunc(y) != y) ? ($T)NAN : result;
        $C is_rare = (__clift_is_unsplittable(a) & (a != 0)) | !isfinite(y);
        if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_pow(x, y) : result;
    }
    return result;
}

$T powr($T x, $T y) {
    $T result = pow(fabs(x), y);
    if (__clift_anywhere(__clift_is_unsplittable(x) | !isfinite(y))) {
        $C is_indeterminate = ((y == 0) & ((x == 0) | isinf(x))) | ((x == 1) & isinf(y));
        result = (x < 0) | isunordered(x, y) | is_indeterminate ? ($T)NAN : result;
    }
    return result;
}

$T pown($T x, int$N n) {
    $T y = convert_$T(n);
    $T result = pow(x, y);
    $C is_rounded = fabs(y) >= 2 * #INTEGERS;
    if (__clift_anywhere(is_rounded)) result = is_rounded ? __clift_host_pown(x, n) : result;
    return result;
}

$T rootn($T x, int$N n) {
    $T degree = convert_$T(n), power = 1 / degree;
    $T root = pow(fabs(x), power);
    // The logarithm of `x` magnifies what the rounding of `power` lost.
    $T lost = fma(-power, degree, 1) * power;
    root = isnormal(root) ? fma(root, lost * log(fabs(x)), root) : root;
    $T even_root = (x < 0) | (degree == 0) ? ($T)NAN : root;
    return convert_$T(n & 1) != 0 ? copysign(root, x) : even_root;
}

// log(gamma(x)) for a positive `x`, by Stirling's series at x + 6. Doubles leave room for what cancels, in a float.
@for double
$T __clift_log_gamma($T x) {
    $T y = x + 6, outer = x * (x + 5);
    $T inverse = 1 / y, z = inverse * inverse;
    $T series = fma(fma(fma(fma(z, 1.0 / 1188, -1.0 / 1680), z, 1.0 / 1260), z, -1.0 / 360), z, 1.0 / 12);
    $T log_root_two_pi = 0.91893853320467274;
    return fma(y - 0.5, log(y), fma(series, inverse, log_root_two_pi) - y) - log(outer * (outer + 4) * (outer + 6));
}

// The result is zero at 1 and 2, and too small beside them for the series.
@for float; half-via-float
$T lgamma($T x) {
    $T result = convert_$T(__clift_log_gamma(convert_double$N(x)));
    $C is_rare = !((x > 0) & (x < 0x1p100f) & (fabs(result) > 0x1p-12f));
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_lgamma(x) : result;
    return result;
}

@for float; half-via-float; ulp 16
$T tgamma($T x) {
    $T result = convert_$T(exp(__clift_log_gamma(convert_double$N(x))));
    $C is_rare = !((x > 0) & (x < 64));
    if (__clift_anywhere(is_rare)) result = is_rare ? __clift_host_tgamma(x) : result;
    return result;
}
