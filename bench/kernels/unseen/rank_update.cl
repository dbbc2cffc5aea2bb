//! small n=64 k=64
//! large n=512 k=256
//! range n,n by 32,8
//! in double[n*k]
//! out double[n*n]
//! int n
//! int k
//! tolerance 1e-10
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void rank_update(global const double *a, global double *c, int n, int depth) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i >= n || j >= n) return;
    double sum = 0;
    for (int k = 0; k < depth; k++) sum += a[i * depth + k] * a[j * depth + k];
    c[i * n + j] = sum;
}
