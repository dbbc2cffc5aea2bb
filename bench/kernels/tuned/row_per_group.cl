//! small n=256
//! large n=4096
//! range n*64 by 64
//! in float[n*1000]
//! in float[1000]
//! out float[n]
//! int 1000
//! tolerance 1e-4
kernel void row_per_group(global const float *m, global const float *v, global float *out, int length) {
    local float partial[64];
    int t = get_local_id(0), row = get_group_id(0);
    float sum = 0;
    for (int i = t; i < length; i += 64) sum += m[row * length + i] * v[i];
    partial[t] = sum;
    for (int step = 1; step < 64; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t % (2 * step) == 0) partial[t] += partial[t + step];
    }
    if (t == 0) out[row] = partial[0];
}
