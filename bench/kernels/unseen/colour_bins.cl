//! small n=16384
//! large n=2097152
//! range 2048 by 64
//! in uchar[4*n]
//! out int[192]
//! int n
kernel void colour_bins(global const uchar4 *pixels, global int *bins, int n) {
    local int own[192];
    for (int b = get_local_id(0); b < 192; b += get_local_size(0)) own[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        uchar4 p = pixels[i];
        atomic_inc(own + p.x / 4), atomic_inc(own + 64 + p.y / 4), atomic_inc(own + 128 + p.z / 4);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int b = get_local_id(0); b < 192; b += get_local_size(0)) atomic_add(bins + b, own[b]);
}
