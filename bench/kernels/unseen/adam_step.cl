//! small n=32768
//! large n=4194304
//! range n by 256
//! inout float[n]
//! inout float[n]
//! inout float[n]
//! in float[n]
//! float 0.001
//! int n
kernel void adam_step(global float *weights, global float *mean, global float *variance, global const float *gradient,
                      float rate, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float g = gradient[i];
    mean[i] = 0.9f * mean[i] + 0.1f * g;
    variance[i] = 0.999f * variance[i] + 0.001f * g * g;
    weights[i] -= rate * mean[i] / (sqrt(variance[i]) + 1e-8f);
}
