//! small n=16384
//! large n=1048576
//! range n
//! in float[n]
//! out float[n]
kernel void guarded_print(global const float *in, global float *out) {
    int i = get_global_id(0);
    float y = exp(in[i]) * sqrt(in[i]);
    if (isnan(y)) printf("bad value at %d\n", i);
    out[i] = y;
}
