//! small w=128 h=96
//! large w=1280 h=720
//! range w,h
//! in image rgba32f[w*3/4,h*3/4]
//! out image rgba32f[w,h]
//! tolerance 0.01
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void image_scale(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, smooth, (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(out))));
}
