//! small n=24
//! large n=96
//! range n,n,n by 8,4,2
//! in float[n*n*n]
//! out float[n*n*n]
//! int n
//! int 1
kernel void box3d(global const float *in, global float *out, int n, int radius) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    float sum = 0;
    for (int k = -radius; k <= radius; k++)
        for (int j = -radius; j <= radius; j++)
            for (int i = -radius; i <= radius; i++)
                sum += in[(clamp(z + k, 0, n - 1) * n + clamp(y + j, 0, n - 1)) * n + clamp(x + i, 0, n - 1)];
    out[(z * n + y) * n + x] = sum / pown(2.0f * radius + 1, 3);
}
