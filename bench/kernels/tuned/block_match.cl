//! small n=64
//! large n=512
//! range n/8,n/8 by 8,8
//! in uchar[n*n]
//! in uchar[n*n+16*n+64]
//! out int[n*n/64]
//! int n
kernel void block_match(global const uchar *now, global const uchar *before, global int *out, int n) {
    int bx = get_global_id(0) * 8, by = get_global_id(1) * 8, least = INT_MAX, best = 0;
    for (int dy = 0; dy < 8; dy++)
        for (int dx = 0; dx < 8; dx++) {
            int sum = 0;
            for (int y = 0; y < 8; y++)
                for (int x = 0; x < 8; x++)
                    sum += abs(now[(by + y) * n + bx + x] - before[(by + y + dy) * (n + 8) + bx + x + dx]);
            if (sum < least) { least = sum; best = dy * 8 + dx; }
        }
    out[get_global_id(1) * (n / 8) + get_global_id(0)] = best;
}
