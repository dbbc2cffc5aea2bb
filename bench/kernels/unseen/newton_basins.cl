//! small n=64
//! large n=512
//! range n,n by 8,8
//! out uchar[n*n]
//! int n
//! tolerance 0 outliers 0.05
float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
kernel void newton_basins(global uchar *out, int n) {
    float2 z = ((float2)(get_global_id(0), get_global_id(1)) + 0.3f) * 4 / n - 2;
    int turns = 0;
    for (; turns < 40; turns++) {
        float2 square = times(z, z), error = times(square, z) - (float2)(1, 0);
        if (length(error) < 1e-3f) break;
        z -= times(error, (float2)(square.x, -square.y)) / (3 * dot(square, square));
    }
    out[get_global_id(1) * n + get_global_id(0)] = turns;
}
