//! small n=2048
//! large n=262144
//! range n by 64
//! in uint[n]
//! out float[4*n]
//! tolerance 1e-3 outliers 0.001
float next_coordinate(uint *state) {
    *state = *state * 1664525 + 1013904223;
    return (*state >> 8) / 8388608.0f - 1;
}
kernel void rejection(global const uint *seeds, global float4 *directions) {
    uint state = seeds[get_global_id(0)];
    float3 point;
    do {
        point.x = next_coordinate(&state);
        point.y = next_coordinate(&state);
        point.z = next_coordinate(&state);
    } while (dot(point, point) > 1);
    directions[get_global_id(0)] = (float4)(normalize(point), 0);
}
