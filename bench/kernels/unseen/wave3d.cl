//! small n=32
//! large n=160
//! range n,n,n by 16,4,2
//! in float[n*n*n]
//! inout float[n*n*n]
//! in float[3]
//! int n
kernel void wave3d(global const float *now, global float *other, constant float *weights, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), at = (z * n + y) * n + x;
    if (x < 2 || y < 2 || z < 2 || x >= n - 2 || y >= n - 2 || z >= n - 2) return;
    float curve = weights[0] * now[at];
    for (int r = 1; r <= 2; r++)
        curve += weights[r] * (now[at - r] + now[at + r] + now[at - r * n] + now[at + r * n] + now[at - r * n * n] + now[at + r * n * n]);
    other[at] = now[at] - 0.5f * other[at] + 0.01f * curve;
}
