// Functions that the device computes, one lane at a time and in double precision: those that kernels seldom call, and
// the rare ranges of the others.

@for double; host; ulp 16
$T tgamma($T x);

// The specification sets no bound for these.
@for double; host
$T lgamma($T x);

@for float double; half-via-float
$T lgamma_r($T x, int$N *sign) {
    *sign = __clift_host_lgamma_sign(x);
    return lgamma(x);
}

@for float double; host; each name = sin | cos | tan | log | log2 | log10 | log1p | cbrt | tgamma | lgamma
$T __clift_host_$name($T x);

@for float double; host
$T __clift_host_pow($T x, $T y);
$T __clift_host_pown($T x, int$N n);
$T __clift_host_fmod($T x, $T y);
$T __clift_host_remainder($T x, $T y);
$T __clift_host_ldexp($T x, int$N n);
int$N __clift_host_remquo_quotient($T x, $T y);
int$N __clift_host_lgamma_sign($T x);
