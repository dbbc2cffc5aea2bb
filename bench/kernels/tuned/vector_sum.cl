//! small n=65536
//! large n=16777216
//! range n by 256
//! in float[n]
//! in float[n]
//! out float[n]
//! int n
kernel void vector_sum(global const float *a, global const float *b, global float *c, int n) {
    int i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}
