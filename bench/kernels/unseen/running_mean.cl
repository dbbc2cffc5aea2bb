//! small w=256 h=64
//! large w=2000 h=1024
//! range h by 16
//! in float[w*h]
//! out float[w*h]
//! int w
//! int 7
//! tolerance 1e-3
kernel void running_mean(global const float *in, global float *out, int w, int length) {
    int row = get_global_id(0) * w;
    float sum = 0;
    for (int x = 0; x < w; x++) {
        sum += in[row + x];
        if (x >= length) sum -= in[row + x - length];
        out[row + x] = sum / min(x + 1, length);
    }
}
