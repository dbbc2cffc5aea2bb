//! small n=128
//! large n=1024
//! range n,n by 32,4
//! in float[9*n*n]
//! out float[9*n*n]
//! int n
//! tolerance 1e-3
constant int EX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, EY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant float WEIGHT[9] = {4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};
kernel void lattice_flow(global const float *in, global float *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], rho = 0, ux = 0, uy = 0;
    for (int i = 0; i < 9; i++) {
        f[i] = in[(i * n + (y - EY[i] + n) % n) * n + (x - EX[i] + n) % n];
        rho += f[i]; ux += f[i] * EX[i]; uy += f[i] * EY[i];
    }
    ux /= rho; uy /= rho;
    for (int i = 0; i < 9; i++) {
        float u = 3 * (EX[i] * ux + EY[i] * uy);
        float balanced = WEIGHT[i] * rho * (1 + u + u * u / 2 - 1.5f * (ux * ux + uy * uy));
        out[(i * n + y) * n + x] = f[i] + 1.2f * (balanced - f[i]);
    }
}
