//! small n=256
//! large n=2048
//! range n,n by 16,16
//! in float[n*n]
//! out float[n*n]
//! int n
//! int n
kernel void transpose_tiled(global const float *in, global float *out, int w, int h) {
    local float tile[16][17];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) tile[ly][lx] = in[y * w + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = get_group_id(1) * 16 + lx;
    y = get_group_id(0) * 16 + ly;
    if (x < h && y < w) out[y * h + x] = tile[lx][ly];
}
