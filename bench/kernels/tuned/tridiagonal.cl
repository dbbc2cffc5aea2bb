//! small n=256
//! large n=16384
//! range n by 64
//! in float[64*n]
//! out float[64*n]
//! int 64
//! tolerance 1e-4
kernel void tridiagonal(global const float *rhs, global float *x, int length) {
    int start = get_global_id(0) * length;
    float c[64], d[64];
    c[0] = -0.25f;
    d[0] = rhs[start] / 4;
    for (int i = 1; i < length; i++) {
        float m = 1 / (4 + rhs[start + i] + c[i - 1]);
        c[i] = -m;
        d[i] = (rhs[start + i] + d[i - 1]) * m;
    }
    x[start + length - 1] = d[length - 1];
    for (int i = length - 2; i >= 0; i--) x[start + i] = d[i] - c[i] * x[start + i + 1];
}
