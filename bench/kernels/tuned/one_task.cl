//! small n=16384
//! large n=1048576
//! range 1
//! in float[n]
//! in float[n]
//! out float[n]
//! int n
kernel void one_task(global const float *a, global const float *b, global float *c, int n) {
    for (int i = 0; i < n; i++) c[i] = a[i] > 0.5f ? a[i] * b[i] : sqrt(b[i]);
}
