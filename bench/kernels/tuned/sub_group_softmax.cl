//! small n=256
//! large n=16384
//! range n*16 by 64
//! in float[n*256]
//! out float[n*256]
//! int 256
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sub_group_softmax(global const float *in, global float *out, int length) {
    int start = (get_group_id(0) * get_num_sub_groups() + get_sub_group_id()) * length;
    int lane = get_sub_group_local_id(), size = get_sub_group_size();
    float top = -INFINITY, sum = 0;
    for (int i = lane; i < length; i += size) top = fmax(top, in[start + i]);
    top = sub_group_reduce_max(top);
    for (int i = lane; i < length; i += size) sum += exp(in[start + i] - top);
    for (int distance = size / 2; distance > 0; distance /= 2) sum += sub_group_shuffle_xor(sum, distance);
    for (int i = lane; i < length; i += size) out[start + i] = exp(in[start + i] - top) / sum;
}
