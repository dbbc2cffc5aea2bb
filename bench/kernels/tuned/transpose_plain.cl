//! small n=256
//! large n=2000
//! range n,n by 8,8
//! in float[n*n]
//! out float[n*n]
//! int n
kernel void transpose_plain(global const float *in, global float *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
}
