//! small n=8192
//! large n=1048576
//! range n by 128
//! in uint[n]
//! out uint[n]
//! int 5
kernel void split_by_bit(global const uint *in, global uint *out, int bit) {
    local int zeros[2][128];
    int t = get_local_id(0), side = 0;
    uint key = in[get_global_id(0)], is_set = key >> bit & 1;
    zeros[0][t] = !is_set;
    for (int step = 1; step < 128; step *= 2, side ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        zeros[!side][t] = zeros[side][t] + (t >= step ? zeros[side][t - step] : 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_group_id(0) * 128 + (is_set ? zeros[side][127] + t - zeros[side][t] : zeros[side][t] - 1)] = key;
}
