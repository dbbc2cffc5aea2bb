//! small n=8192
//! large n=1048576
//! range n
//! in float[2*n]
//! out float[n]
//! out float[n]
//! tolerance 1e-3
kernel void decibels(global const float2 *spectrum, global float *level, global float *phase) {
    float2 z = spectrum[get_global_id(0)] - 0.5f;
    level[get_global_id(0)] = 20 * log10(length(z) + 1e-6f);
    phase[get_global_id(0)] = degrees(atan2(z.y, z.x));
}
