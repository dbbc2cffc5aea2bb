//! small n=1024
//! large n=65536
//! range n
//! out int[n]
//! int 256
//! tolerance 0 outliers 0.01
float next_random(uint *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return (*state >> 8) / 16777216.0f;
}

kernel void monte_carlo_pi(global int *hits, int samples) {
    uint state = get_global_id(0) * 2654435761u + 1;
    int inside = 0;
    for (int i = 0; i < samples; i++) {
        float x = next_random(&state), y = next_random(&state);
        if (x * x + y * y <= 1.0f) inside++;
    }
    hits[get_global_id(0)] = inside;
}
