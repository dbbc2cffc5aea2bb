//! small n=256
//! large n=4096
//! range n
//! in float[2*n]
//! out float[2*n]
//! int n
//! tolerance 0.02
kernel void dft(global const float2 *in, global float2 *out, int n) {
    int k = get_global_id(0);
    float2 sum = 0;
    for (int j = 0; j < n; j++) {
        float angle = -2 * M_PI_F * (k * j % n) / n, c = cos(angle), s = sin(angle);
        sum += (float2)(in[j].x * c - in[j].y * s, in[j].x * s + in[j].y * c);
    }
    out[k] = sum;
}
