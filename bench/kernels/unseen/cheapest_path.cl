//! small n=16384
//! large n=524288
//! range n by 256
//! in int[8*n] below 10
//! out int[n]
//! int n
//! int 8
kernel void cheapest_path(global const int *costs, global int *out, int n, int rows) {
    local int before[256];
    int t = get_local_id(0), x = get_global_id(0), total = costs[x];
    for (int row = 1; row < rows; row++) {
        before[t] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        total = min(total, min(before[max(t - 1, 0)], before[min(t + 1, 255)])) + costs[row * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[x] = total;
}
