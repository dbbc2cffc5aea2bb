//! small n=256
//! large n=8192
//! range n by 32
//! in float[n*200]
//! out float[n*200]
//! int 200
//! tolerance 1e-4
kernel void softmax_rows(global const float *in, global float *out, int length) {
    int start = get_global_id(0) * length;
    float most = -INFINITY, sum = 0;
    for (int i = 0; i < length; i++) most = fmax(most, in[start + i]);
    for (int i = 0; i < length; i++) sum += out[start + i] = exp(in[start + i] - most);
    for (int i = 0; i < length; i++) out[start + i] /= sum;
}
