// The `native_` and `half_` functions. Most full functions are as fast as a rough one could be, and serve for them.

@for float; each prefix = native | half; each name = sin | cos | tan | exp | exp2 | exp10 | log | log2 | log10 | sqrt | rsqrt
$T $prefix_$name($T x) { return $name(x); }

@for float; each prefix = native | half
$T $prefix_divide($T x, $T y) { return x / y; }
$T $prefix_recip($T x) { return 1 / x; }

@for float
$T half_powr($T x, $T y) { return powr(x, y); }
$T native_powr($T x, $T y) { return exp2(y * log2(x)); }
