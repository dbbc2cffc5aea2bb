//! small n=32768
//! large n=4194304
//! range n by 256
//! in int[n] below 100
//! out int[n]
kernel void scan(global const int *in, global int *out) {
    local int sums[256];
    int lid = get_local_id(0), i = get_global_id(0);
    sums[lid] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < 256; offset *= 2) {
        int before = lid >= offset ? sums[lid - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = sums[lid];
}
