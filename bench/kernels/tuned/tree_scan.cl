//! small n=65536
//! large n=4194304
//! range n/2 by 128
//! in int[n] below 100
//! out int[n]
//! local int[256]
kernel void tree_scan(global const int *in, global int *out, local int *s) {
    int t = get_local_id(0), i = get_global_id(0), n = 2 * get_local_size(0), offset = 1;
    s[2 * t] = in[2 * i];
    s[2 * t + 1] = in[2 * i + 1];
    for (int d = n >> 1; d > 0; d >>= 1, offset *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < d) s[offset * (2 * t + 2) - 1] += s[offset * (2 * t + 1) - 1];
    }
    if (t == 0) s[n - 1] = 0;
    for (int d = 1; d < n; d *= 2) {
        offset >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < d) {
            int a = offset * (2 * t + 1) - 1, b = a + offset, left = s[a];
            s[a] = s[b];
            s[b] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * i] = s[2 * t];
    out[2 * i + 1] = s[2 * t + 1];
}
