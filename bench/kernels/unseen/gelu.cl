//! small n=32768
//! large n=4194304
//! range n
//! in float[n]
//! out float[n]
//! int n
kernel void gelu(global const float *in, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float x = 6 * in[i] - 3;
        out[i] = 0.5f * x * (1 + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
    }
}
