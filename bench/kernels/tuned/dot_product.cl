//! small n=131072
//! large n=8388608
//! range 4096 by 64
//! in float[n]
//! in float[n]
//! out float[64]
//! uint n
kernel void dot_product(global const float *a, global const float *b, global float *sums, uint n) {
    local float partial[64];
    uint lid = get_local_id(0);
    float sum = 0;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
    partial[lid] = sum;
    for (uint step = 32; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step) partial[lid] += partial[lid + step];
    }
    if (lid == 0) sums[get_group_id(0)] = partial[0];
}
