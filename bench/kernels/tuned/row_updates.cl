//! small n=64
//! large n=384
//! range n
//! in float[n*n]
//! in float[n*n]
//! out float[n*n]
//! int n
//! tolerance 1e-3
kernel void row_updates(global const float *a, global const float *b, global float *c, int n) {
    int i = get_global_id(0);
    for (int j = 0; j < n; j++) c[i * n + j] = 0;
    for (int k = 0; k < n; k++)
        for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}
