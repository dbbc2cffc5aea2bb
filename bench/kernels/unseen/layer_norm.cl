//! small r=64
//! large r=8192
//! range r*128 by 128
//! in float[r*512]
//! out float[r*512]
//! int 512
//! tolerance 1e-3
kernel void layer_norm(global const float *in, global float *out, int length) {
    local float sums[128], squares[128];
    int lid = get_local_id(0), start = get_group_id(0) * length;
    float sum = 0, square = 0;
    for (int i = lid; i < length; i += 128) {
        sum += in[start + i];
        square += in[start + i] * in[start + i];
    }
    sums[lid] = sum;
    squares[lid] = square;
    for (int step = 64; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step) {
            sums[lid] += sums[lid + step];
            squares[lid] += squares[lid + step];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float mean = sums[0] / length, scale = rsqrt(squares[0] / length - mean * mean + 1e-5f);
    for (int i = lid; i < length; i += 128) out[start + i] = (in[start + i] - mean) * scale;
}
