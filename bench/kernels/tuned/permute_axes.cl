//! small n=24
//! large n=128
//! range n*n*n by 64
//! in float[n*n*n]
//! out float[n*n*n]
//! int n
//! int n
//! int n
kernel void permute_axes(global const float *in, global float *out, int a, int b, int c) {
    size_t i = get_global_id(0), k = i % c, j = i / c % b, l = i / (b * c);
    out[(k * a + l) * b + j] = in[i];
}
