//! small n=256
//! large n=4096
//! range n by 64
//! in float[4*n]
//! out float[4*n]
//! int n
//! tolerance 0.01
kernel void nbody(global const float4 *bodies, global float4 *forces, int n) {
    int i = get_global_id(0);
    float3 here = bodies[i].xyz, force = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 r = other.xyz - here;
        float inverse = rsqrt(dot(r, r) + 0.01f);
        force += r * (other.w * inverse * inverse * inverse);
    }
    forces[i] = (float4)(force, 0);
}
