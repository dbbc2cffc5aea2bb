//! small n=4096
//! large n=262144
//! range n by 128
//! in float[12*n]
//! in int[12*n] below n
//! in int[n] below 13
//! in float[n]
//! out float[n]
//! int n
kernel void padded_rows(global const float *values, global const int *columns, global const int *lengths,
                        global const float *x, global float *y, int n) {
    int row = get_global_id(0);
    if (row >= n) return;
    float sum = 0;
    for (int k = 0; k < lengths[row]; k++) sum += values[k * n + row] * x[columns[k * n + row]];
    y[row] = sum;
}
