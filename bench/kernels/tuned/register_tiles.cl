//! small n=128
//! large n=512
//! range n/4,n/4 by 8,8
//! in float[n*n]
//! in float[n*n]
//! out float[n*n]
//! int n
//! tolerance 1e-4
kernel void register_tiles(global const float *a, global const float *b, global float *c, int n) {
    local float as[16][32], bs[16][32];
    int tx = get_local_id(0), ty = get_local_id(1), col = get_group_id(0) * 32, row = get_group_id(1) * 32;
    float sum[4][4] = {{0}};
    for (int k0 = 0; k0 < n; k0 += 16) {
        for (int l = 0; l < 8; l++) {
            int id = l * 64 + ty * 8 + tx;
            as[id % 16][id / 16] = a[(row + id / 16) * n + k0 + id % 16];
            bs[id / 32][id % 32] = b[(k0 + id / 32) * n + col + id % 32];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sum[i][j] += as[k][ty + 8 * i] * bs[k][tx + 8 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) c[(row + ty + 8 * i) * n + col + tx + 8 * j] = sum[i][j];
}
