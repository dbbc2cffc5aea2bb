//! small n=32768
//! large n=4194304
//! range n by 256
//! in uchar[n]
//! in uchar[256]
//! out uchar[n]
//! int n
kernel void equalise(global const uchar *in, constant uchar *table, global uchar *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = table[in[i]];
}
