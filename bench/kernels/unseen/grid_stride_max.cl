//! small n=131072
//! large n=8388608
//! range 16384 by 256
//! in int[n]
//! out int[64]
//! local int[256]
//! int n
kernel void grid_stride_max(global const int *in, global int *out, local int *best, int n) {
    int lid = get_local_id(0), mine = INT_MIN;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) mine = max(mine, in[i]);
    best[lid] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        if (lid < reach && best[lid + reach] > best[lid]) best[lid] = best[lid + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0) out[get_group_id(0)] = best[0];
}
