//! small n=256
//! large n=3072
//! range n by 64
//! in float[8*n]
//! out float[4*n]
//! int n
//! tolerance 0.01 outliers 0.01
typedef struct { float3 position, velocity; } Bird;

kernel void flock(global const Bird *birds, global float3 *steering, int n) {
    int me = get_global_id(0), neighbours = 0;
    float3 here = birds[me].position, heading = 0, apart = 0;
    for (int other = 0; other < n; other++) {
        float3 offset = birds[other].position - here;
        float gap = length(offset);
        if (other == me || gap > 0.3f) continue;
        neighbours++;
        heading += birds[other].velocity;
        apart -= offset / (gap + 0.01f);
    }
    vstore4((float4)((heading + apart) / max(neighbours, 1), 0), me, (global float *)steering);
}
