//! small n=64
//! large n=512
//! range n,n by 16,8
//! in float[4*n*n]
//! out float[4*n*n]
//! int n
//! tolerance 1e-3
kernel void springs(global const float3 *at, global float4 *forces, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 force = (float3)(0, -9.8f, 0);
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) {
            if ((i == 0 && j == 0) || x + i < 0 || x + i >= n || y + j < 0 || y + j >= n) continue;
            float3 apart = at[(y + j) * n + x + i] - at[y * n + x];
            force += normalize(apart) * (length(apart) - 0.5f * length((float2)(i, j)));
        }
    forces[y * n + x] = (float4)(force, 0);
}
