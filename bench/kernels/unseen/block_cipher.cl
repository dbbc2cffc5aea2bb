//! small n=4096
//! large n=262144
//! range n by 64
//! in uint[2*n]
//! in uint[4]
//! out uint[2*n]
//! int 32
kernel void block_cipher(global const uint2 *in, constant uint *key, global uint2 *out, int rounds) {
    uint2 v = in[get_global_id(0)];
    uint sum = 0;
    for (int i = 0; i < rounds; i++) {
        v.x += ((v.y << 4 ^ v.y >> 5) + v.y) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9;
        v.y += ((v.x << 4 ^ v.x >> 5) + v.x) ^ (sum + key[sum >> 11 & 3]);
    }
    out[get_global_id(0)] = v;
}
