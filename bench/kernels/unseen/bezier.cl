//! small n=2048
//! large n=262144
//! range n by 64
//! in float[16]
//! out float[2*n]
//! int 8
//! int n
kernel void bezier(constant float2 *controls, global float2 *out, int count, int n) {
    float t = (float)get_global_id(0) / n;
    float2 points[16];
    for (int i = 0; i < count; i++) points[i] = controls[i];
    for (int left = count - 1; left > 0; left--)
        for (int i = 0; i < left; i++) points[i] = mix(points[i], points[i + 1], t);
    out[get_global_id(0)] = points[0];
}
