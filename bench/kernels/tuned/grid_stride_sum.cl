//! small n=131072
//! large n=8000000
//! range 8192 by 128
//! out float[n]
//! in float[n]
//! in float[n]
//! int n
kernel void grid_stride_sum(global float *c, global const float *a, global const float *b, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) c[i] = a[i] + b[i];
}
