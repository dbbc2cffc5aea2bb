//! small n=32
//! large n=256
//! range n,n by 16,8
//! in float[4*200]
//! out float[n*n]
//! int 200
//! float 0.01
//! tolerance 1e-4
kernel void potential_grid(constant float4 *atoms, global float *out, int count, float spacing) {
    float x = spacing * get_global_id(0), y = spacing * get_global_id(1), energy = 0;
    for (int i = 0; i < count; i++) {
        float dx = x - atoms[i].x, dy = y - atoms[i].y;
        energy += atoms[i].w * rsqrt(dx * dx + dy * dy + atoms[i].z + 0.01f);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = energy;
}
