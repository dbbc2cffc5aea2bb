//! small w=64 c=8
//! large w=416 c=16
//! range w,w,c
//! in float[w*w*c]
//! out float[w*w*c]
//! int w
//! int 2
kernel void space_to_depth(global const float *in, global float *out, int w, int block) {
    int x = get_global_id(0), y = get_global_id(1), channel = get_global_id(2), side = w / block;
    int plane = (channel * block + y % block) * block + x % block;
    out[(plane * side + y / block) * side + x / block] = in[(channel * w + y) * w + x];
}
