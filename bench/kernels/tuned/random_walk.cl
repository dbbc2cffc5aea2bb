//! small n=512
//! large n=16384
//! range n by 64
//! out float[n]
//! int 64
//! tolerance 1e-3
float uniform(ulong *state) {
    *state = *state * 6364136223846793005ul + 1442695040888963407ul;
    return ((*state >> 40) + 1) / 16777217.0f;
}
kernel void random_walk(global float *out, int steps) {
    ulong state = get_global_id(0);
    float price = 100;
    for (int i = 0; i < steps; i++) {
        float radius = sqrt(-2 * log(uniform(&state))), angle = 2 * M_PI_F * uniform(&state);
        price *= exp(0.0001f + 0.01f * radius * cos(angle));
    }
    out[get_global_id(0)] = price;
}
