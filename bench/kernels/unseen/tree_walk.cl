//! small n=2048
//! large n=131072
//! range n by 128
//! in float[n*8]
//! in int[16*255] below 8
//! in float[16*511]
//! out float[n]
//! int 16
kernel void tree_walk(global const float *samples, global const int *features, global const float *values,
                      global float *out, int trees) {
    global const float *sample = samples + 8 * get_global_id(0);
    float sum = 0;
    for (int tree = 0; tree < trees; tree++) {
        int node = 0;
        while (node < 255) node = 2 * node + (sample[features[tree * 255 + node]] < values[tree * 511 + node] ? 1 : 2);
        sum += values[tree * 511 + node];
    }
    out[get_global_id(0)] = sum;
}
