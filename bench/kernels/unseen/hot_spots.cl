//! small n=256
//! large n=2048
//! range n,n by 16,16
//! in float[n*n]
//! in float[n*n]
//! out float[n*n]
//! int n
//! tolerance 1e-5
kernel void hot_spots(global const float *heat, global const float *power, global float *out, int n) {
    local float tile[16][16];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1), at = y * n + x;
    float own = tile[ly][lx] = heat[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float west = lx > 0 ? tile[ly][lx - 1] : x > 0 ? heat[at - 1] : own;
    float east = lx < 15 ? tile[ly][lx + 1] : x < n - 1 ? heat[at + 1] : own;
    float north = ly > 0 ? tile[ly - 1][lx] : y > 0 ? heat[at - n] : own;
    float south = ly < 15 ? tile[ly + 1][lx] : y < n - 1 ? heat[at + n] : own;
    out[at] = own + 0.1f * (power[at] + west + east + north + south - 4 * own);
}
