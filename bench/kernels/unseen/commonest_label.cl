//! small w=64 h=32
//! large w=640 h=480
//! range w,h by 16,16
//! in uchar[w*h] below 12
//! out uchar[w*h]
//! int w
//! int h
//! int 2
kernel void commonest_label(global const uchar *in, global uchar *out, int w, int h, int radius) {
    int x = get_global_id(0), y = get_global_id(1), votes[12] = {0}, best = 0;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++) votes[in[clamp(y + j, 0, h - 1) * w + clamp(x + i, 0, w - 1)]]++;
    for (int label = 1; label < 12; label++)
        if (votes[label] > votes[best]) best = label;
    out[y * w + x] = best;
}
