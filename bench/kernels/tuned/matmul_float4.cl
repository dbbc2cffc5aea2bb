//! small n=128
//! large n=768
//! range n/4,n/4 by 8,8
//! in float[n*n]
//! in float[n*n]
//! out float[n*n]
//! int n/4
kernel void matmul_float4(global const float4 *a, global const float4 *b, global float4 *c, int quads) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 sums[4] = {0, 0, 0, 0};
    for (int k = 0; k < quads; k++) {
        float4 b0 = b[4 * k * quads + x], b1 = b[(4 * k + 1) * quads + x];
        float4 b2 = b[(4 * k + 2) * quads + x], b3 = b[(4 * k + 3) * quads + x];
        for (int r = 0; r < 4; r++) {
            float4 row = a[(4 * y + r) * quads + k];
            sums[r] += row.x * b0 + row.y * b1 + row.z * b2 + row.w * b3;
        }
    }
    for (int r = 0; r < 4; r++) c[(4 * y + r) * quads + x] = sums[r];
}
