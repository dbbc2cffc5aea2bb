//! small n=4096
//! large n=262144
//! range n by 64
//! in float[n]
//! out float[1]
void add_float(volatile global float *p, float v) {
    union { uint u; float f; } next, expected, current;
    current.f = *p;
    do {
        expected.f = current.f;
        next.f = expected.f + v;
        current.u = atomic_cmpxchg((volatile global uint *)p, expected.u, next.u);
    } while (current.u != expected.u);
}
kernel void deposit(global const float *in, global float *sum) {
    float x = in[get_global_id(0)], s = 0;
    for (int k = 1; k < 9; k++) s += sin(k * x) * exp(-x * k);
    // Whole numbers give the same sum in any order.
    add_float(sum, rint(4 * s));
}
