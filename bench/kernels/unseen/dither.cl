//! small w=256 h=96
//! large w=1920 h=1088
//! range w,h by 16,8
//! in uchar[w*h]
//! out uchar[w*h]
//! int w
//! int h
constant uchar thresholds[4][4] = {{0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}};
kernel void dither(global const uchar *in, global uchar *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h) out[y * w + x] = in[y * w + x] > thresholds[y % 4][x % 4] * 16 + 8 ? 255 : 0;
}
