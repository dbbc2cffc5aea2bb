//! small n=256
//! large n=2048
//! range n/2,n/2 by 16,8
//! in float[n*n]
//! out float[n*n]
//! int n
kernel void haar_step(global const float *in, global float *out, int n) {
    int x = get_global_id(0), y = get_global_id(1), h = n / 2;
    float a = in[2 * y * n + 2 * x], b = in[2 * y * n + 2 * x + 1];
    float c = in[(2 * y + 1) * n + 2 * x], d = in[(2 * y + 1) * n + 2 * x + 1];
    out[y * n + x] = (a + b + c + d) / 2;
    out[y * n + h + x] = (a - b + c - d) / 2;
    out[(y + h) * n + x] = (a + b - c - d) / 2;
    out[(y + h) * n + h + x] = (a - b - c + d) / 2;
}
