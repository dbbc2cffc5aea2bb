//! small n=4096
//! large n=262144
//! range n by 64
//! in uint[4*n]
//! in uint[1024]
//! out uint[4*n]
kernel void sbox_rounds(global const uint4 *in, constant uint *table, global uint4 *out) {
    uint4 s = in[get_global_id(0)];
    for (int round = 0; round < 10; round++) {
#define COLUMN(a, b, c, d) \
    table[a & 255] ^ table[256 + (b >> 8 & 255)] ^ table[512 + (c >> 16 & 255)] ^ table[768 + (d >> 24)]
        s = (uint4)(COLUMN(s.x, s.y, s.z, s.w), COLUMN(s.y, s.z, s.w, s.x), COLUMN(s.z, s.w, s.x, s.y),
                    COLUMN(s.w, s.x, s.y, s.z)) ^ round;
    }
    out[get_global_id(0)] = s;
}
