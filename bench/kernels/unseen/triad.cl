//! small n=16384
//! large n=4194304
//! range 4096 by 128
//! in double[n]
//! in double[n]
//! out double[n]
//! double 3
//! uint n
kernel void triad(global const double *b, global const double *c, global double *a, double scale, uint n) {
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) a[i] = b[i] + scale * c[i];
}
