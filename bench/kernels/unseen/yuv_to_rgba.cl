//! small w=256 h=256
//! large w=1920 h=1088
//! range w,h by 16,8
//! in uchar[w*h]
//! in uchar[w*h/2]
//! out uchar[4*w*h]
//! int w
//! int h
kernel void yuv_to_rgba(global const uchar *luma, global const uchar *chroma, global uchar4 *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h) return;
    int c = 298 * (luma[y * w + x] - 16) + 128;
    int u = chroma[y / 2 * w + x / 2 * 2] - 128, v = chroma[y / 2 * w + x / 2 * 2 + 1] - 128;
    out[y * w + x] = convert_uchar4_sat((int4)((c + 409 * v) >> 8, (c - 100 * u - 208 * v) >> 8, (c + 516 * u) >> 8, 255));
}
