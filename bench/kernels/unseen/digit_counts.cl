//! small n=65536
//! large n=4194304
//! range n/16 by 64
//! in uint[n]
//! out uint[n]
//! int 8
kernel void digit_counts(global const uint *keys, global uint *counts, int shift) {
    local uint own[16 * 64];
    int t = get_local_id(0), i = get_global_id(0);
    for (int d = 0; d < 16; d++) own[d * 64 + t] = 0;
    for (int k = 0; k < 16; k++) own[(keys[i * 16 + k] >> shift & 15) * 64 + t]++;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 0; d < 16; d++) counts[d * get_global_size(0) + i] = own[d * 64 + t];
}
