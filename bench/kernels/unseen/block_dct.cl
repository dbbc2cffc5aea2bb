//! small n=128
//! large n=1536
//! range n,n by 8,8
//! in float[n*n]
//! in float[64]
//! out float[n*n]
//! int n
//! tolerance 1e-3
kernel void block_dct(global const float *in, constant float *basis, global float *out, int w) {
    local float block[8][8], turned[8][8];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * w + get_global_id(0);
    block[y][x] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[y * 8 + k] * block[k][x];
    turned[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++) sum += turned[y][k] * basis[x * 8 + k];
    out[at] = sum;
}
