//! small w=64 h=64
//! large w=1024 h=512
//! range w,h by 16,16
//! out int[w*h]
//! int w
//! int h
//! int 256
//! tolerance 0 outliers 0.02
kernel void mandelbrot(global int *out, int w, int h, int limit) {
    int px = get_global_id(0), py = get_global_id(1), turns = 0;
    float cx = 3.0f * px / w - 2.0f, cy = 2.0f * py / h - 1.0f, x = 0, y = 0;
    while (turns < limit && x * x + y * y < 4.0f) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        turns++;
    }
    out[py * w + px] = turns;
}
