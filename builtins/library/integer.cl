// Integer functions.

@for integers
$T min($T x, $T y);
$T max($T x, $T y);
$U abs($T x);
$T add_sat($T x, $T y);
$T sub_sat($T x, $T y);
$T clz($T x);
$T popcount($T x);
$T mul_hi($T x, $T y);
$T rotate($T x, $T count);

$T clamp($T x, $T least, $T greatest) { return min(max(x, least), greatest); }
$U abs_diff($T x, $T y) { return as_$U(max(x, y)) - as_$U(min(x, y)); }
$T hadd($T x, $T y) { return (x & y) + ((x ^ y) >> 1); }
$T rhadd($T x, $T y) { return (x | y) - ((x ^ y) >> 1); }
$T mad_hi($T a, $T b, $T c) { return mul_hi(a, b) + c; }

@for integers; since 200
$T ctz($T x);

@for char uchar short ushort int uint
$T mad_sat($T a, $T b, $T c) { return convert_$T_sat(($W)(convert_$W(a) * convert_$W(b) + convert_$W(c))); }
$W upsample($T high, $U low) { return convert_$W(high) << $BITS | convert_$W(low); }

@for ulong
$T mad_sat($T a, $T b, $T c) { return mul_hi(a, b) != 0 ? ($T)$MAX : add_sat(a * b, c); }

@for long
$T mad_sat($T a, $T b, $T c) {
    $T low = a * b + c;
    $T carry = as_$U(low) < as_$U(c) ? ($T)1 : ($T)0;
    $T high = mul_hi(a, b) + (c >> 63) + carry;
    return high == low >> 63 ? low : (high >> 63) ^ $MAX;
}

// A full multiplication is no slower than one of 24 bits.
@for int uint
$T mul24($T x, $T y) { return x * y; }
$T mad24($T x, $T y, $T z) { return x * y + z; }
