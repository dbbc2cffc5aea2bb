//! small n=32768
//! large n=4194304
//! range n by 256
//! in int[n] below 100
//! out int[n]
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sub_group_scan(global const int *in, global int *out) {
    local int totals[16];
    int i = get_global_id(0), lane = get_sub_group_local_id();
    int sum = sub_group_scan_inclusive_add(in[i]);
    if (lane == 15) totals[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = sum + sub_group_reduce_add(lane < get_sub_group_id() ? totals[lane] : 0);
}
