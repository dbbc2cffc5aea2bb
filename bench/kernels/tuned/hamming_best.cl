//! small n=256
//! large n=2048
//! range n by 64
//! in uint[8*n]
//! in uint[8*n]
//! out int[n]
//! int n
kernel void hamming_best(global const uint *queries, global const uint *known, global int *out, int n) {
    int i = get_global_id(0), least = 999;
    for (int j = 0; j < n; j++) {
        int distance = 0;
        for (int w = 0; w < 8; w++) distance += popcount(queries[i * 8 + w] ^ known[j * 8 + w]);
        least = min(least, distance);
    }
    out[i] = least;
}
