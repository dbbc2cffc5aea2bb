//! small n=2048
//! large n=131072
//! range n by 64
//! in int[n+1] rising 24
//! in float[24*n+24]
//! out float[n]
kernel void segment_means(global const int *starts, global const float *values, global float *out) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = starts[i]; k < starts[i + 1]; k++) sum += values[k];
    out[i] = sum / max(starts[i + 1] - starts[i], 1);
}
