//! small n=1024
//! large n=32768
//! range n by 128
//! in float[4*n]
//! in int[32*n] below n
//! out float[4*n]
//! int 32
//! int n
//! tolerance 1e-2
kernel void lennard_jones(global const float4 *position, global const int *neighbours, global float4 *force, int count,
                          int n) {
    int i = get_global_id(0);
    float4 own = position[i], f = 0;
    for (int j = 0; j < count; j++) {
        float4 other = position[neighbours[j * n + i]];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z, r2 = dx * dx + dy * dy + dz * dz + 0.3f;
        if (r2 < 0.9f) {
            float inverse = 1 / r2, r6 = inverse * inverse * inverse, size = inverse * r6 * (1.5f * r6 - 2);
            f.x += dx * size; f.y += dy * size; f.z += dz * size;
        }
    }
    force[i] = f;
}
