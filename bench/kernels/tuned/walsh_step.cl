//! small n=65536
//! large n=4194304
//! range n/2
//! in float[n]
//! out float[n]
//! int 64
kernel void walsh_step(global const float *in, global float *out, int step) {
    uint t = get_global_id(0), group = t % step, pair = 2 * step * (t / step) + group;
    float a = in[pair], b = in[pair + step];
    out[pair] = a + b;
    out[pair + step] = a - b;
}
