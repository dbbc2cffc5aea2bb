//! small w=256 h=64
//! large w=2048 h=512
//! range w,h
//! in float[w*h]
//! in float[41]
//! out float[w*h]
//! int w
//! int 20
kernel void wide_blur(global const float *in, global const float *weights, global float *out, int w, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int k = -radius; k <= radius; k++) {
        int at = x + k;
        if (at >= 0 && at < w) sum += weights[k + radius] * in[y * w + at];
    }
    out[y * w + x] = sum;
}
