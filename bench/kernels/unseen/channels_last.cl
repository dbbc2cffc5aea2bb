//! small c=16 p=1600
//! large c=64 p=65536
//! range c*p by 128
//! in float[c*p]
//! out float[c*p]
//! int c
//! int p
kernel void channels_last(global const float *in, global float *out, int channels, int pixels) {
    int i = get_global_id(0);
    if (i < channels * pixels) out[i] = in[i % channels * pixels + i / channels];
}
