//! small n=512
//! large n=16384
//! range n by 64
//! in uint[n*64]
//! out int[n*16]
kernel void bucket_counts(global const uint *keys, global int *out) {
    int id = get_global_id(0), counts[16] = {0};
    for (int i = 0; i < 64; i++) counts[keys[id * 64 + i] >> 4 & 15]++;
    for (int b = 0; b < 16; b++) out[b * get_global_size(0) + id] = counts[b];
}
