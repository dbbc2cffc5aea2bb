// Common and geometric functions.

@for floats
// These give `x` unless `y` is strictly beyond it, so a NaN in `x` stays and one in `y` does not.
$T min($T x, $T y);
$T max($T x, $T y);

// Like `fmin(fmax(x, least), greatest)`, this turns a NaN in `x` into `least`.
$T clamp($T x, $T least, $T greatest) { return min(max(least, x), greatest); }

$T step($T edge, $T x) { return x < edge ? ($T)0 : ($T)1; }

$T sign($T x) {
    $T magnitude = x == 0 ? ($T)0 : ($T)1;
    return x != x ? ($T)0 : copysign(magnitude, x);
}

@for float double; half-via-float
$T degrees($T x) { return x * ($S)57.295779513082321; }
$T radians($T x) { return x * ($S)0.017453292519943295; }
$T mix($T x, $T y, $T a) { return fma(y - x, a, x); }

$T smoothstep($T edge0, $T edge1, $T x) {
    $T t = clamp((x - edge0) / (edge1 - edge0), ($T)0, ($T)1);
    return t * t * fma(t, ($T)-2, ($T)3);
}

@for float double; half-via-float; widths 1
$S dot($T a, $T b) { return a * b; }

@for float double; half-via-float; widths 2
$S dot($T a, $T b) { return fma(a.y, b.y, a.x * b.x); }

@for float double; half-via-float; widths 3
$S dot($T a, $T b) { return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x)); }

// Not fused, so that the product of a vector with itself is exactly zero.
$T cross($T a, $T b) { return a.yzx * b.zxy - a.zxy * b.yzx; }

@for float double; half-via-float; widths 4
$S dot($T a, $T b) { return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, a.x * b.x))); }
$T cross($T a, $T b) { return ($T)(cross(a.xyz, b.xyz), ($S)0); }

// The power of two that brings a vector into range, given a sum of squares that overflowed or lost bits.
@for float double
$T __clift_norm_scale($T squares) { return squares < 1 ? ($T)$[0x1p100f|0x1p600] : ($T)$[0x1p-66f|0x1p-514]; }

@for floats; widths 1
$T length($T p) { return fabs(p); }
$T normalize($T p) { return p != p ? p : sign(p); }

@for float double; half-via-float; widths 2 3 4
$S length($T p) {
    $S squares = dot(p, p);
    $S norm = sqrt(squares);
    if ((squares < $LIMITS_MIN / $LIMITS_EPSILON) | (squares > $LIMITS_MAX)) {
        $S scale = __clift_norm_scale(squares);
        norm = sqrt(dot(p * scale, p * scale)) / scale;
    }
    return norm;
}

$T normalize($T p) {
    $S squares = dot(p, p);
    if ((squares < $LIMITS_MIN / $LIMITS_EPSILON) | (squares > $LIMITS_MAX)) {
        p *= __clift_norm_scale(squares);
        if (dot(p, p) > $LIMITS_MAX) p = copysign(isinf(p) ? ($T)1 : ($T)0, p);
        squares = dot(p, p);
        squares = squares == 0 ? 1 : squares;
    }
    return p * rsqrt(squares);
}

@for float double; half-via-float; widths 1 2 3 4
$S distance($T a, $T b) { return length(a - b); }

@for float; widths 1 2 3 4
$S fast_length($T p) { return sqrt(dot(p, p)); }
$S fast_distance($T a, $T b) { return fast_length(a - b); }

$T fast_normalize($T p) {
    $S squares = dot(p, p);
    return p * rsqrt(squares == 0 ? 1 : squares);
}
