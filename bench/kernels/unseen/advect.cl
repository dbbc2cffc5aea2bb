//! small n=64
//! large n=768
//! range n,n by 16,16
//! in image r32f[n,n]
//! in float[2*n*n]
//! out image r32f[n,n]
//! float 3
//! tolerance 1e-2
kernel void advect(read_only image2d_t density, global const float2 *flow, write_only image2d_t out, float dt) {
    const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 from = convert_float2(at) + 0.5f - dt * (flow[at.y * get_image_width(out) + at.x] - 0.5f);
    write_imagef(out, at, read_imagef(density, sampler, from));
}
