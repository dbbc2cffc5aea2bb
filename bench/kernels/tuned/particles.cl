//! small n=8192
//! large n=524288
//! range n by 64
//! in float[8*n]
//! out float[8*n]
//! float 0.01
//! tolerance 1e-4
typedef struct { float x, y, z, vx, vy, vz, mass, age; } Particle;
kernel void particles(global const Particle *in, global Particle *out, float dt) {
    Particle p = in[get_global_id(0)];
    p.vy -= 9.8f * dt;
    p.x += p.vx * dt; p.y += p.vy * dt; p.z += p.vz * dt;
    if (p.y < 0.1f) { p.y = 0.2f - p.y; p.vy *= -0.8f; }
    p.age += dt;
    out[get_global_id(0)] = p;
}
