//! small n=1024
//! large n=65536
//! range n by 64
//! in uint[n]
//! out uint[n]
//! uint 1000000007
kernel void power_mod(global const uint *in, global uint *out, uint m) {
    ulong base = in[get_global_id(0)] % m, result = 1;
    for (uint e = m - 2; e; e >>= 1) {
        if (e & 1) result = result * base % m;
        base = base * base % m;
    }
    out[get_global_id(0)] = result;
}
