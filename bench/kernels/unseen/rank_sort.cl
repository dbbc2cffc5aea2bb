//! small n=4096
//! large n=262144
//! range n by 64
//! in int[n] below 100000
//! out int[n]
kernel void rank_sort(global const int *in, global int *out) {
    local int keys[64];
    int lid = get_local_id(0), mine = in[get_global_id(0)], rank = 0;
    keys[lid] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int other = 0; other < 64; other++)
        if (keys[other] < mine || (keys[other] == mine && other < lid)) rank++;
    out[get_group_id(0) * 64 + rank] = mine;
}
