//! small n=1024
//! large n=65536
//! range n by 64
//! in float[16*n]
//! out float[16*n]
kernel void small_sorts(global const float *in, global float *out) {
    int start = 16 * get_global_id(0);
    float v[16];
    for (int i = 0; i < 16; i++) {
        float key = in[start + i];
        int j = i;
        for (; j > 0 && v[j - 1] > key; j--) v[j] = v[j - 1];
        v[j] = key;
    }
    for (int i = 0; i < 16; i++) out[start + i] = v[i];
}
