//! small n=4096
//! large n=131072
//! range n by 64
//! out uchar[n]
kernel void primes(global uchar *out) {
    int v = 2 * get_global_id(0) + 3, is_prime = 1;
    for (int d = 3; d * d <= v; d += 2)
        if (v % d == 0) { is_prime = 0; break; }
    out[get_global_id(0)] = is_prime;
}
