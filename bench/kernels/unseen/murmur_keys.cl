//! small n=4096
//! large n=524288
//! range n by 256
//! in uint[6*n]
//! out uint[n]
//! int 6
kernel void murmur_keys(global const uint *keys, global uint *out, int words) {
    uint hash = 42;
    for (int i = 0; i < words; i++) {
        hash ^= rotate(keys[get_global_id(0) * words + i] * 0xcc9e2d51u, 15u) * 0x1b873593u;
        hash = rotate(hash, 13u) * 5 + 0xe6546b64u;
    }
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    out[get_global_id(0)] = hash ^ hash >> 16;
}
