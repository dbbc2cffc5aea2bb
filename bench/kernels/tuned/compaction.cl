//! small n=65536
//! large n=4194304
//! range n by 256
//! in float[n]
//! out uint[1]
//! out uint[1]
//! int n
kernel void compaction(global const float *in, global uint *count, global uint *sum, int n) {
    local uint kept[256], used;
    int i = get_global_id(0), t = get_local_id(0);
    if (t == 0) used = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n && in[i] > 0.7f) kept[atomic_inc(&used)] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t == 0) {
        uint total = 0;
        for (uint k = 0; k < used; k++) total += kept[k];
        atomic_add(count, used);
        atomic_add(sum, total);
    }
}
