//! small n=8192
//! large n=1048576
//! range n by 128
//! out uint[4*n]
//! uint 12345
kernel void philox(global uint4 *out, uint seed) {
    uint4 state = (uint4)(get_global_id(0), 0, 0, 0);
    uint2 key = (uint2)(seed, 1);
    for (int round = 0; round < 10; round++) {
        state = (uint4)(mul_hi(0xCD9E8D57u, state.z) ^ state.y ^ key.x, 0xCD9E8D57u * state.z,
                        mul_hi(0xD2511F53u, state.x) ^ state.w ^ key.y, 0xD2511F53u * state.x);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    out[get_global_id(0)] = state;
}
