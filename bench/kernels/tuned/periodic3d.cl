//! small n=24
//! large n=120
//! range n,n,n
//! in double[n*n*n]
//! out double[n*n*n]
//! int n
#define AT(x, y, z) in[(((z) + n) % n * n + ((y) + n) % n) * n + ((x) + n) % n]
kernel void periodic3d(global const double *in, global double *out, int n) {
    int x = get_global_id(2), y = get_global_id(1), z = get_global_id(0);
    out[(z * n + y) * n + x] =
        AT(x - 1, y, z) + AT(x + 1, y, z) + AT(x, y - 1, z) + AT(x, y + 1, z) + AT(x, y, z - 1) + AT(x, y, z + 1);
}
