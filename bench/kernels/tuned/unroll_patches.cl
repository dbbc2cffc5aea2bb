//! small n=32
//! large n=192
//! range 16*n*n by 256
//! in float[16*n*n]
//! out float[144*n*n]
//! int n
//! int 3
kernel void unroll_patches(global const float *in, global float *out, int n, int size) {
    int i = get_global_id(0), x = i % n, y = i / n % n, channel = i / (n * n);
    global float *to = out + (channel * size * size * n + y) * n + x;
    for (int ky = 0; ky < size; ky++)
        for (int kx = 0; kx < size; kx++, to += n * n) {
            int sy = y + ky - size / 2, sx = x + kx - size / 2;
            *to = sy >= 0 && sx >= 0 && sy < n && sx < n ? in[(channel * n + sy) * n + sx] : 0;
        }
}
