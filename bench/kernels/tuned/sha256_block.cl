//! small n=1024
//! large n=65536
//! range n by 64
//! in uint[16*n]
//! in uint[64]
//! out uint[8*n]
#define ROTR(x, n) ((x) >> (n) | (x) << (32 - (n)))
kernel void sha256_block(global const uint *in, constant uint *k, global uint *out) {
    int id = get_global_id(0);
    uint w[64], a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
    for (int i = 0; i < 16; i++) w[i] = in[id * 16 + i];
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (ROTR(w[i - 15], 7) ^ ROTR(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7]
            + (ROTR(w[i - 2], 17) ^ ROTR(w[i - 2], 19) ^ w[i - 2] >> 10);
    for (int i = 0; i < 64; i++) {
        uint t = h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + ((e & f) ^ (~e & g)) + k[i] + w[i];
        uint u = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g; g = f; f = e; e = d + t; d = c; c = b; b = a; a = t + u;
    }
    out[id * 8] = a; out[id * 8 + 1] = b; out[id * 8 + 2] = c; out[id * 8 + 3] = d;
    out[id * 8 + 4] = e; out[id * 8 + 5] = f; out[id * 8 + 6] = g; out[id * 8 + 7] = h;
}
