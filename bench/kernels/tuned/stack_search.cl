//! small n=512
//! large n=32768
//! range n by 64
//! in float[2048]
//! in float[n]
//! out int[n]
kernel void stack_search(global const float *nodes, global const float *queries, global int *out) {
    int stack[32], top = 0, found = 0;
    float query = queries[get_global_id(0)];
    stack[top++] = 1;
    while (top > 0) {
        int node = stack[--top];
        float gap = query - nodes[node];
        if (node >= 1024) { found += fabs(gap) < 0.3f; continue; }
        if (gap < 0.15f) stack[top++] = 2 * node;
        if (gap > -0.15f) stack[top++] = 2 * node + 1;
    }
    out[get_global_id(0)] = found;
}
