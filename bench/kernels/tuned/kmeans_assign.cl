//! small n=4096
//! large n=131072
//! range n by 64
//! in float[n*8]
//! in float[16*8]
//! out int[n]
//! int n
//! int 16
//! int 8
//! tolerance 0 outliers 0.001
kernel void kmeans_assign(global const float *points, global const float *centres, global int *nearest, int n, int k,
                          int dims) {
    int i = get_global_id(0);
    if (i >= n) return;
    float least = FLT_MAX;
    int best = 0;
    for (int c = 0; c < k; c++) {
        float distance = 0;
        for (int d = 0; d < dims; d++) {
            float step = points[i * dims + d] - centres[c * dims + d];
            distance += step * step;
        }
        if (distance < least) { least = distance; best = c; }
    }
    nearest[i] = best;
}
