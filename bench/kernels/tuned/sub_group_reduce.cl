//! small n=65536
//! large n=8388608
//! range n by 256
//! in float[n]
//! out float[n/16]
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sub_group_reduce(global const float *in, global float *sums) {
    int i = get_global_id(0);
    float sum = sub_group_reduce_add(in[i]);
    if (get_sub_group_local_id() == 0) sums[i / 16] = sum;
}
