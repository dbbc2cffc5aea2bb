//! small w=32
//! large w=320
//! range w,w by 8,8
//! in float[8*32]
//! out float[w*w]
//! int w
//! int 32
//! tolerance 1e-3 outliers 0.01
typedef struct { float3 corner, size; } Box;
kernel void box_shadows(global const Box *boxes, global float *out, int w, int count) {
    float3 from = (float3)(get_global_id(0), get_global_id(1), -1.0f * w) / w;
    float3 inverse = 1 / normalize((float3)(0.5f, 0.5f, 3) - from + 0.001f);
    float light = 1;
    for (int i = 0; i < count && light > 0.1f; i++) {
        float3 a = (boxes[i].corner - from) * inverse, b = (boxes[i].corner + 0.2f * boxes[i].size - from) * inverse;
        float3 enters = fmin(a, b), leaves = fmax(a, b);
        if (fmax(enters.x, fmax(enters.y, enters.z)) < fmin(leaves.x, fmin(leaves.y, leaves.z))) light *= 0.5f;
    }
    out[get_global_id(1) * w + get_global_id(0)] = light;
}
