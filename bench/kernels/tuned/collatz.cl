//! small n=2048
//! large n=131072
//! range n
//! out int[n]
kernel void collatz(global int *out) {
    ulong v = get_global_id(0) + 1;
    int steps = 0;
    for (; v != 1; steps++) v = v % 2 ? 3 * v + 1 : v / 2;
    out[get_global_id(0)] = steps;
}
