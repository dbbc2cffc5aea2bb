//! small n=8
//! large n=1024
//! range 128*n by 128
//! in float[512*n]
//! out float[512*n]
//! local float[512]
//! tolerance 1e-2
kernel void local_fft(global const float2 *in, global float2 *out, local float2 *data) {
    int t = get_local_id(0), base = get_group_id(0) * 256;
    for (int i = t; i < 256; i += 128) {
        int reversed = 0;
        for (int bit = 0; bit < 8; bit++) reversed |= (i >> bit & 1) << (7 - bit);
        data[reversed] = in[base + i];
    }
    for (int span = 1; span < 256; span <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int k = t & (span - 1), i = ((t - k) << 1) + k;
        float c, s = sincos(-M_PI_F * k / span, &c);
        float2 a = data[i], b = data[i + span];
        b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
        data[i] = a + b;
        data[i + span] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + t] = data[t];
    out[base + t + 128] = data[t + 128];
}
