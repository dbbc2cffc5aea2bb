//! small n=256
//! large n=16384
//! range n
//! in int[n*24]
//! out int[n*24]
//! int 24
kernel void bubble_rows(global const int *in, global int *out, int length) {
    int id = get_global_id(0), v[32];
    for (int i = 0; i < length; i++) v[i] = in[id * length + i];
    for (int i = 0; i < length - 1; i++)
        for (int j = 0; j < length - 1 - i; j++)
            if (v[j] > v[j + 1]) { int t = v[j]; v[j] = v[j + 1]; v[j + 1] = t; }
    for (int i = 0; i < length; i++) out[id * length + i] = v[i];
}
