//! small n=65536
//! large n=8388608
//! range n by 64
//! in uchar[3*n]
//! out uchar[n]
//! int n
kernel void rgb_to_grey(global const uchar *rgb, global uchar *grey, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
}
