//! small n=131072
//! large n=16777216
//! range 16384 by 256
//! in uchar[n]
//! out uint[256]
//! int n
kernel void histogram(global const uchar *in, global uint *bins, int n) {
    local uint counts[256];
    int lid = get_local_id(0);
    counts[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&counts[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[lid], counts[lid]);
}
