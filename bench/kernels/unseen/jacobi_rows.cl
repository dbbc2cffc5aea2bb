//! small n=192
//! large n=2000
//! range n
//! in float[n*n]
//! in float[n]
//! in float[n]
//! out float[n]
//! int n
//! tolerance 1e-3
kernel void jacobi_rows(global const float *a, global const float *b, global const float *x, global float *next, int n) {
    int i = get_global_id(0);
    float rest = 0;
    for (int j = 0; j < n; j++)
        if (j != i) rest += a[i * n + j] * x[j];
    next[i] = (b[i] - rest) / (a[i * n + i] + n);
}
