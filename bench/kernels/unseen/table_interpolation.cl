//! small n=4096
//! large n=524288
//! range n by 128
//! in int[500] rising 20
//! in float[500]
//! in int[n] below 10000
//! out float[n]
//! int 500
kernel void table_interpolation(global const int *knots, global const float *values, global const int *wanted,
                                global float *out, int count) {
    int x = wanted[get_global_id(0)], low = 0, high = count - 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (knots[middle] <= x) low = middle;
        else high = middle;
    }
    out[get_global_id(0)] = mix(values[low], values[high], (float)(x - knots[low]) / (knots[high] - knots[low]));
}
