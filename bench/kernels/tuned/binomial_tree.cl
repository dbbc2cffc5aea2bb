//! small n=16
//! large n=512
//! range n*128 by 128
//! in float[n]
//! out float[n]
//! local float[129]
//! local float[129]
//! int 127
//! tolerance 1e-3
kernel void binomial_tree(global const float *seed, global float *out, local float *a, local float *b, int steps) {
    int t = get_local_id(0);
    float s = 5 + 25 * seed[get_group_id(0)], v = 0.3f * sqrt(1.0f / steps), up = 0.49f, down = 0.505f;
    a[t] = max(s * exp(v * (2.0f * t - steps)) - 10, 0.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = steps; j > 0; j -= 2) {
        if (t < j) b[t] = up * a[t + 1] + down * a[t];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < j - 1) a[t] = up * b[t + 1] + down * b[t];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) out[get_group_id(0)] = a[0];
}
