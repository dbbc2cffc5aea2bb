//! small w=128 h=128
//! large w=1024 h=1024
//! range w,h by 16,16
//! in float[w*h]
//! in float[49]
//! out float[w*h]
//! int w
//! int h
//! int 3
kernel void convolve2d(global const float *in, constant float *filter, global float *out, int w, int h, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h) return;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int sx = min(max(x + dx, 0), w - 1), sy = min(max(y + dy, 0), h - 1);
            sum += in[sy * w + sx] * filter[(dy + radius) * (2 * radius + 1) + dx + radius];
        }
    }
    out[y * w + x] = sum;
}
