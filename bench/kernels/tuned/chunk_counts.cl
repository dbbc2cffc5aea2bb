//! small n=65536
//! large n=8388608
//! range 4 by 1
//! in int[n]
//! out int[4]
//! int n
kernel void chunk_counts(global const int *in, global int *out, int n) {
    size_t each = n / get_global_size(0), start = get_global_id(0) * each;
    int count = 0;
    for (size_t i = start; i < start + each; i++) count += in[i] % 3 == 0;
    out[get_global_id(0)] = count;
}
