//! small n=256
//! large n=2048
//! range n,n by 16,16
//! in float[n*n]
//! out float[n*n]
//! int n
kernel void halo_stencil(global const float *in, global float *out, int n) {
    local float tile[18][18];
    int lx = get_local_id(0), ly = get_local_id(1), x0 = get_group_id(0) * 16 - 1, y0 = get_group_id(1) * 16 - 1;
    for (int i = ly * 16 + lx; i < 18 * 18; i += 256) {
        int x = x0 + i % 18, y = y0 + i / 18;
        tile[i / 18][i % 18] = x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++) sum += tile[ly + dy][lx + dx];
    out[get_global_id(1) * n + get_global_id(0)] = sum / 9;
}
