//! small w=64 h=64
//! large w=640 h=480
//! range w,h by 16,16
//! in float[w*h]
//! out float[w*h]
//! int w
//! int h
//! int 3
//! tolerance 1e-3
kernel void bilateral(global const float *in, global float *out, int w, int h, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float centre = in[y * w + x], sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            float value = in[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)];
            float weight = exp(-(dx * dx + dy * dy) / 8.0f - (value - centre) * (value - centre) * 10.0f);
            sum += weight * value;
            total += weight;
        }
    }
    out[y * w + x] = sum / total;
}
