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

// A shift takes its count modulo the width, so a count of zero needs a case of its own.
@for integers; since 310
$T bitfield_insert($T base, $T insert, uint offset, uint count) {
    $U field = count == 0 ? ($U)0 : ($U)(($U)~($U)0 >> ($BITS - count));
    return bitselect(base, ($T)(insert << offset), as_$T(($U)(field << offset)));
}

@for integers; since 310; each sign, R = signed, $I | unsigned, $U
$R bitfield_extract_$sign($T base, uint offset, uint count) {
    $R topmost = as_$R(($T)(base << ($BITS - offset - count)));
    return count == 0 ? ($R)0 : ($R)(topmost >> ($BITS - count));
}

@for integers; since 310
$T bit_reverse($T base) {
    $U x = as_$U(base), low = ~($U)0;
    for (int distance = $BITS / 2; distance > 0; distance /= 2) {
        low ^= low << distance;
        x = (x >> distance & low) | (x & low) << distance;
    }
    return as_$T(x);
}

@rows SIGNS = uchar4, uchar4, uint, uu | char4, char4, int, ss | uchar4, char4, int, us | char4, uchar4, int, su
@since 310; each A, B, R, signs = SIGNS
$R dot($A a, $B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
$R dot_acc_sat($A a, $B b, $R sum) { return add_sat(dot(a, b), sum); }
$R dot_4x8packed_$signs_$R(uint a, uint b) { return dot(as_$A(a), as_$B(b)); }
$R dot_acc_sat_4x8packed_$signs_$R(uint a, uint b, $R sum) { return dot_acc_sat(as_$A(a), as_$B(b), sum); }
