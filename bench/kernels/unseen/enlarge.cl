//! small w=256 h=128
//! large w=2560 h=1440
//! range w*h by 256
//! in float[w*h/4]
//! out float[w*h]
//! int w
//! int w*h
kernel void enlarge(global const float *in, global float *out, int w, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    int x = i % w, y = i / w;
    out[i] = in[y / 2 * (w / 2) + x / 2];
}
