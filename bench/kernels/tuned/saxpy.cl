//! small n=65536
//! large n=8388608
//! range n
//! inout float[n]
//! in float[n]
//! float 0.001
//! int n
kernel void saxpy(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}
