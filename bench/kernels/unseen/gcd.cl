//! small n=4096
//! large n=524288
//! range n by 64
//! in uint[n]
//! in uint[n]
//! out uint[n]
kernel void gcd(global const uint *first, global const uint *second, global uint *out) {
    uint a = first[get_global_id(0)], b = second[get_global_id(0)];
    while (b != 0) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    out[get_global_id(0)] = a;
}
