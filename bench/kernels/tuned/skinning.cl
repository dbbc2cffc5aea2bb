//! small n=4096
//! large n=262144
//! range n by 64
//! in float[4*n]
//! in int[n] below 32
//! in float[32*16]
//! out float[4*n]
//! tolerance 1e-4
kernel void skinning(global const float4 *points, global const int *bone, global const float4 *matrices,
                     global float4 *out) {
    int i = get_global_id(0);
    global const float4 *m = matrices + 4 * bone[i];
    float4 p = points[i];
    out[i] = normalize((float4)(dot(m[0], p), dot(m[1], p), dot(m[2], p), dot(m[3], p)));
}
