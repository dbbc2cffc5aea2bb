//! small n=8*56*56
//! large n=2048*56*56
//! range n by 64
//! in float[n]
//! in float[64]
//! out float[n]
//! int 56*56
//! int 64
//! int n
kernel void bias_by_channel(global const float *in, global const float *bias, global float *out, int plane, int channels, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = fmax(in[i] + bias[i / plane % channels], 0.0f);
}
