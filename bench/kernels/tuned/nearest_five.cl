//! small n=2048
//! large n=65536
//! range n by 64
//! in float[n]
//! in float[128]
//! out float[n]
//! int 128
kernel void nearest_five(global const float *points, global const float *others, global float *out, int count) {
    float best[5], here = points[get_global_id(0)];
    for (int k = 0; k < 5; k++) best[k] = INFINITY;
    for (int j = 0; j < count; j++) {
        float distance = fabs(others[j] - here);
        if (distance >= best[4]) continue;
        int k = 4;
        for (; k > 0 && best[k - 1] > distance; k--) best[k] = best[k - 1];
        best[k] = distance;
    }
    out[get_global_id(0)] = best[4];
}
