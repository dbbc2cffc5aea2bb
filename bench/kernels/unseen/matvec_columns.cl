//! small n=256
//! large n=3072
//! range n by 32
//! in float[n*n]
//! in float[n]
//! out float[n]
//! int n
kernel void matvec_columns(global const float *a, global const float *x, global float *y, int n) {
    int column = get_global_id(0);
    float sum = 0;
    for (int row = 0; row < n; row++) sum += a[row * n + column] * x[row];
    y[column] = sum;
}
