//! small w=32 h=32
//! large w=512 h=384
//! range w,h by 8,8
//! out float[w*h]
//! int w
//! int h
//! tolerance 0.02 outliers 0.01
float scene(float3 p) {
    float3 box = fabs(p - (float3)(1.2f, 0, 5)) - 0.7f;
    return fmin(fmin(length(p - (float3)(-1, 0, 4)) - 1, length(fmax(box, 0.0f))), p.y + 1);
}

kernel void ray_march(global float *depth, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 direction = normalize((float3)((x - 0.5f * w) / h, (0.5f * h - y) / h, 1));
    float travelled = 0;
    for (int step = 0; step < 64 && travelled < 20; step++) {
        float free = scene(travelled * direction);
        if (free < 1e-3f) break;
        travelled += free;
    }
    depth[y * w + x] = fmin(travelled, 20.0f);
}
