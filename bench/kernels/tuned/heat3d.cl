//! small n=32
//! large n=192
//! range n,n,n by 8,8,4
//! in float[n*n*n]
//! out float[n*n*n]
//! int n
//! int n
//! int n
#define AT(x, y, z) in[((z) * ny + (y)) * nx + (x)]
kernel void heat3d(global const float *in, global float *out, int nx, int ny, int nz) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= nx || y >= ny || z >= nz) return;
    int west = x == 0 ? x : x - 1, east = x == nx - 1 ? x : x + 1;
    float around = AT(west, y, z) + AT(east, y, z) + AT(x, max(y - 1, 0), z) + AT(x, min(y + 1, ny - 1), z)
        + AT(x, y, max(z - 1, 0)) + AT(x, y, min(z + 1, nz - 1));
    out[(z * ny + y) * nx + x] = 0.4f * AT(x, y, z) + 0.1f * around;
}
