//! small w=128 h=64
//! large w=1280 h=720
//! range w,h by 16,16
//! in float[w*h]
//! in uchar[w*h] below 4
//! out float[w*h]
//! int w
//! int h
kernel void thin_edges(global const float *strength, global const uchar *direction, global float *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), at = y * w + x;
    if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return;
    float before, after;
    switch (direction[at]) {
    case 0: before = strength[at - 1], after = strength[at + 1]; break;
    case 1: before = strength[at - w + 1], after = strength[at + w - 1]; break;
    case 2: before = strength[at - w], after = strength[at + w]; break;
    default: before = strength[at - w - 1], after = strength[at + w + 1];
    }
    out[at] = strength[at] >= before && strength[at] >= after ? strength[at] : 0;
}
