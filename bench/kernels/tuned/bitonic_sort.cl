//! small n=8192
//! large n=524288
//! range n by 256
//! in uint[n]
//! out uint[n]
//! local uint[256]
kernel void bitonic_sort(global const uint *in, global uint *out, local uint *keys) {
    int lid = get_local_id(0), size = get_local_size(0);
    keys[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = 2; run <= size; run <<= 1) {
        for (int gap = run >> 1; gap > 0; gap >>= 1) {
            int partner = lid ^ gap;
            if (partner > lid) {
                uint mine = keys[lid], theirs = keys[partner];
                if ((mine > theirs) == ((lid & run) == 0)) {
                    keys[lid] = theirs;
                    keys[partner] = mine;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[get_global_id(0)] = keys[lid];
}
