//! small n=64
//! large n=256
//! range n,n by 16,16
//! in float[90*2*n]
//! in float[180]
//! out float[n*n]
//! int n
//! int 90
//! tolerance 1e-3
kernel void back_project(global const float *rays, global const float2 *turns, global float *out, int n, int angles) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int a = 0; a < angles; a++) {
        float t = (x - n / 2) * turns[a].x + (y - n / 2) * turns[a].y + n;
        int i = (int)floor(t);
        if (i >= 0 && i < 2 * n - 1) sum += mix(rays[a * 2 * n + i], rays[a * 2 * n + i + 1], t - i);
    }
    out[y * n + x] = sum;
}
