//! small n=256
//! large n=2048
//! range n,n by 16,16
//! in float[n*n]
//! out float[n*n]
//! int n
kernel void halo_edges(global const float *in, global float *out, int n) {
    local float tile[18][18];
    int x = get_global_id(0), y = get_global_id(1), lx = get_local_id(0) + 1, ly = get_local_id(1) + 1;
    tile[ly][lx] = in[y * n + x];
    if (lx == 1) tile[ly][0] = in[y * n + max(x - 1, 0)];
    if (lx == 16) tile[ly][17] = in[y * n + min(x + 1, n - 1)];
    if (ly == 1) tile[0][lx] = in[max(y - 1, 0) * n + x];
    if (ly == 16) tile[17][lx] = in[min(y + 1, n - 1) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * n + x] = 0.2f * (tile[ly][lx] + tile[ly - 1][lx] + tile[ly + 1][lx] + tile[ly][lx - 1] + tile[ly][lx + 1]);
}
