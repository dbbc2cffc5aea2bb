//! small n=64
//! large n=512
//! range n,n
//! in float[n*n]
//! in float[n*n]
//! inout float[n*n]
//! int n
//! float 0.5
kernel void matmul_in_place(global float *a, global float *b, global float *c, int n, float beta) {
    int i = get_global_id(0), j = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] *= beta;
        for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}
