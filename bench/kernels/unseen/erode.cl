//! small w=256 h=128
//! large w=2048 h=1024
//! range w,h
//! in uchar[w*h]
//! out uchar[w*h]
//! int w
//! int h
//! int 2
kernel void erode(global const uchar *in, global uchar *out, int w, int h, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar least = 255;
    for (int row = y - radius; row <= y + radius; row++)
        for (int column = x - radius; column <= x + radius; column++)
            if (row >= 0 && row < h && column >= 0 && column < w) least = min(least, in[row * w + column]);
    out[y * w + x] = least;
}
