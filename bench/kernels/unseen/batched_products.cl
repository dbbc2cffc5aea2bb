//! small n=32
//! large n=2048
//! range 16,16,n by 16,4,1
//! in double[256*n]
//! in double[256*n]
//! out double[256*n]
//! int 16
kernel void batched_products(global const double *a, global const double *b, global double *c, int size) {
    int column = get_global_id(0), row = get_global_id(1), start = get_global_id(2) * size * size;
    double sum = 0;
    for (int k = 0; k < size; k++) sum += a[start + row * size + k] * b[start + k * size + column];
    c[start + row * size + column] = sum;
}
