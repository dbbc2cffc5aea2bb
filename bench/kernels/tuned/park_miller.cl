//! small n=1024
//! large n=65536
//! range n by 128
//! out float[n]
//! int 48
//! tolerance 1e-3
kernel void park_miller(global float *out, int draws) {
    long seed = get_global_id(0) + 1;
    float sum = 0;
    for (int i = 0; i < draws; i++) {
        seed = seed * 16807 % 2147483647;
        sum += (float)seed / 2147483647.0f;
    }
    out[get_global_id(0)] = sum;
}
