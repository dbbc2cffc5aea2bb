//! small n=96
//! large n=768
//! range n,n by 16,16
//! in float[n*n]
//! in float[n*n]
//! out float[n*n]
//! int n
kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
    int row = get_global_id(1), column = get_global_id(0);
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
