//! small n=4096
//! large n=262144
//! range n by 128
//! in int[n+1] rising 12
//! in int[12*n+12] below n
//! in float[12*n+12]
//! in float[n]
//! out float[n]
//! int n
kernel void sparse_rows(global const int *starts, global const int *columns, global const float *values,
                        global const float *x, global float *y, int rows) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}
