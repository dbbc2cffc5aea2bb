//! small w=256 h=256
//! large w=2048 h=2048
//! range w,h by 16,16
//! in uchar[w*h]
//! out uchar[w*h]
//! int w
//! int h
#define ORDER(a, b) { uchar t = min(v[a], v[b]); v[b] = max(v[a], v[b]); v[a] = t; }
kernel void median3x3(global const uchar *in, global uchar *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h) return;
    uchar v[9];
    int k = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) v[k++] = in[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) ORDER(i, j)
    out[y * w + x] = v[4];
}
