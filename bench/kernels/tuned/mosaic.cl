//! small n=256
//! large n=2048
//! range n,n by 16,16
//! in uchar[n*n]
//! out uchar[3*n*n]
//! int n
#define AT(dx, dy) in[(y + dy) * n + x + dx]
kernel void mosaic(global const uchar *in, global uchar *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    int across = AT(-1, 0) + AT(1, 0), down = AT(0, -1) + AT(0, 1), r, g, b;
    int corners = (AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1)) / 4;
    if (x % 2 == y % 2) {
        g = (across + down) / 4;
        if (y % 2) { b = AT(0, 0); r = corners; } else { r = AT(0, 0); b = corners; }
    } else {
        g = AT(0, 0);
        r = (y % 2 ? down : across) / 2;
        b = (y % 2 ? across : down) / 2;
    }
    out[3 * (y * n + x)] = r; out[3 * (y * n + x) + 1] = g; out[3 * (y * n + x) + 2] = b;
}
