//! small n=16384
//! large n=1048576
//! range n by 128
//! in float[3*n]
//! out float[3*n]
//! float 1.3
//! tolerance 1e-4 outliers 0.001
kernel void hue_shift(global const float *in, global float *out, float shift) {
    float3 c = vload3(get_global_id(0), in);
    float most = max(c.x, max(c.y, c.z)), least = min(c.x, min(c.y, c.z)), spread = most - least + 1e-6f, hue;
    if (most == c.x) hue = (c.y - c.z) / spread;
    else if (most == c.y) hue = 2 + (c.z - c.x) / spread;
    else hue = 4 + (c.x - c.y) / spread;
    hue = fmod(hue + shift + 6, 6);
    float rising = least + spread * (hue - floor(hue)), falling = most + least - rising;
    switch ((int)hue) {
    case 0: c = (float3)(most, rising, least); break;
    case 1: c = (float3)(falling, most, least); break;
    case 2: c = (float3)(least, most, rising); break;
    case 3: c = (float3)(least, falling, most); break;
    case 4: c = (float3)(rising, least, most); break;
    default: c = (float3)(most, least, falling);
    }
    vstore3(c, get_global_id(0), out);
}
