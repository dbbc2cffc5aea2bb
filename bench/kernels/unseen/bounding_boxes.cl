//! small n=8192
//! large n=1048576
//! range n by 128
//! in float[4*n]
//! out float[n/16]
//! local float[512]
//! local float[512]
kernel void bounding_boxes(global const float4 *points, global float4 *boxes, local float4 *low, local float4 *high) {
    int t = get_local_id(0);
    low[t] = high[t] = points[get_global_id(0)];
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < step) {
            low[t] = fmin(low[t], low[t + step]);
            high[t] = fmax(high[t], high[t + step]);
        }
    }
    if (t == 0) boxes[2 * get_group_id(0)] = low[0], boxes[2 * get_group_id(0) + 1] = high[0];
}
