//! small w=64 h=32
//! large w=512 h=256
//! range w,h by 16,16
//! in uchar[w*h]
//! out uchar[w*h]
//! int w
//! int h
kernel void median5x5(global const uchar *in, global uchar *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), k = 0;
    uchar window[25];
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) window[k++] = in[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)];
    for (int i = 0; i < 13; i++) {
        int least = i;
        for (int j = i + 1; j < 25; j++)
            if (window[j] < window[least]) least = j;
        uchar swapped = window[i];
        window[i] = window[least];
        window[least] = swapped;
    }
    out[y * w + x] = window[12];
}
