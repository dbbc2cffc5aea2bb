//! small w=200 h=200
//! large w=2000 h=2000
//! range w*h
//! in float[w*h]
//! out float[w*h]
//! int w
//! int h
kernel void flat_laplace(global const float *in, global float *out, int w, int h) {
    int i = get_global_id(0), x = i % w, y = i / w;
    if (x > 0 && x < w - 1 && y > 0 && y < h - 1)
        out[y * w + x] = in[y * w + x - 1] + in[y * w + x + 1] + in[(y - 1) * w + x] + in[(y + 1) * w + x] - 4 * in[y * w + x];
}
