//! small n=64
//! large n=512
//! range n,n by 8,8
//! in uchar[512]
//! out float[n*n]
//! int n
//! tolerance 1e-3
float corner(constant uchar *order, int2 c) { return order[order[c.x & 255] + (c.y & 255)] / 255.0f; }
kernel void value_noise(constant uchar *order, global float *out, int n) {
    float2 p = (float2)(get_global_id(0), get_global_id(1)) / 32;
    float sum = 0, size = 1;
    for (int octave = 0; octave < 5; octave++, p *= 2, size /= 2) {
        float2 cell = floor(p), t = smoothstep(0.0f, 1.0f, p - cell);
        int2 c = convert_int2(cell);
        sum += size * mix(mix(corner(order, c), corner(order, c + (int2)(1, 0)), t.x),
                          mix(corner(order, c + (int2)(0, 1)), corner(order, c + 1), t.x), t.y);
    }
    out[get_global_id(1) * n + get_global_id(0)] = sum;
}
