//! small n=8192
//! large n=524288
//! range n
//! in float[n]
//! in float[63]
//! out float[n]
//! int 63
//! tolerance 1e-4
kernel void fir_filter(global const float *in, constant float *taps, global float *out, int count) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < count && k <= i; k++) sum += taps[k] * in[i - k];
    out[i] = sum;
}
