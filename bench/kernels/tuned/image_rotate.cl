//! small w=128 h=128
//! large w=1024 h=1024
//! range w,h by 16,16
//! in image rgba8[w,h]
//! out image rgba8[w,h]
//! float 0.4
//! tolerance 0.01
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void image_rotate(read_only image2d_t in, write_only image2d_t out, float angle) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = convert_float2(get_image_dim(in)) / 2, p = convert_float2(at) - centre;
    float c = cos(angle), s = sin(angle);
    write_imagef(out, at, read_imagef(in, linear, (float2)(c * p.x - s * p.y, s * p.x + c * p.y) + centre));
}
