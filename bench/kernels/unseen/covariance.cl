//! small n=64
//! large n=384
//! range n,n by 32,8
//! in double[256*n]
//! out double[n*n]
//! int n
//! int 256
//! tolerance 1e-12
kernel void covariance(global const double *data, global double *out, int n, int samples) {
    int j = get_global_id(0), i = get_global_id(1);
    if (j < i) return;
    double sum = 0;
    for (int k = 0; k < samples; k++) sum += (data[k * n + i] - 0.5) * (data[k * n + j] - 0.5);
    out[i * n + j] = out[j * n + i] = sum / (samples - 1);
}
