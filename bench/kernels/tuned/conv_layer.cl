//! small n=16
//! large n=64
//! range n,n,32
//! in float[16*n*n]
//! in float[32*16*9]
//! out float[32*n*n]
//! int n
//! int 16
//! tolerance 1e-4
kernel void conv_layer(global const float *in, global const float *weights, global float *out, int n, int channels) {
    int x = get_global_id(0), y = get_global_id(1), o = get_global_id(2);
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int ky = 0; ky < 3; ky++)
            for (int kx = 0; kx < 3; kx++) {
                int iy = y + ky - 1, ix = x + kx - 1;
                if (iy >= 0 && iy < n && ix >= 0 && ix < n)
                    sum += in[(c * n + iy) * n + ix] * weights[((o * channels + c) * 3 + ky) * 3 + kx];
            }
    out[(o * n + y) * n + x] = fmax(sum, 0);
}
