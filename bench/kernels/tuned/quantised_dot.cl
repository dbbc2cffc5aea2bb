//! small n=64
//! large n=256
//! range n,n by 8,8
//! in uchar[n*512]
//! in uchar[n*512]
//! out int[n*n]
//! int n
//! int 512
kernel void quantised_dot(global const char *a, global const char *b, global int *out, int n, int depth) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int k = 0; k < depth; k++) sum += a[y * depth + k] * b[x * depth + k];
    out[y * n + x] = sum;
}
