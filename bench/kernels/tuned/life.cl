//! small w=256 h=256
//! large w=2048 h=2048
//! range w,h by 8,8
//! in int[w*h] below 2
//! out int[w*h]
//! int w
//! int h
kernel void life(global const int *now, global int *next, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), alive = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx != 0 || dy != 0) alive += now[(y + dy + h) % h * w + (x + dx + w) % w];
    next[y * w + x] = alive == 3 || (alive == 2 && now[y * w + x]);
}
