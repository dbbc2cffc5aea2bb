//! small n=65536
//! large n=8388608
//! range n by 256
//! in float[n]
//! out float[n/256]
//! local float[256]
//! int n
kernel void reduce_sum(global const float *in, global float *sums, local float *partial, int n) {
    int i = get_global_id(0), lid = get_local_id(0);
    partial[lid] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (lid < step) partial[lid] += partial[lid + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0) sums[get_group_id(0)] = partial[0];
}
