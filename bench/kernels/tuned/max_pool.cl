//! small w=64 h=64 c=8
//! large w=256 h=256 c=32
//! range w*h*c by 256
//! in float[4*w*h*c]
//! out float[w*h*c]
//! int w
//! int h
//! int w*h*c
kernel void max_pool(global const float *in, global float *out, int w, int h, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    int x = i % w, y = i / w % h, c = i / w / h;
    float best = -FLT_MAX;
    for (int dy = 0; dy < 2; dy++)
        for (int dx = 0; dx < 2; dx++) best = fmax(best, in[(c * 2 * h + 2 * y + dy) * 2 * w + 2 * x + dx]);
    out[i] = best;
}
