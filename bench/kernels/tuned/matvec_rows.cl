//! small n=256
//! large n=3072
//! range n by 64
//! in float[n*n]
//! in float[n]
//! out float[n]
//! int n
//! int n
kernel void matvec_rows(global const float *a, global const float *x, global float *y, int rows, int columns) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int j = 0; j < columns; j++) sum += a[row * columns + j] * x[j];
    y[row] = sum;
}
