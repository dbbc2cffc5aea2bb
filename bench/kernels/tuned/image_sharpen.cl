//! small w=128 h=128
//! large w=1024 h=1024
//! range w,h
//! in image rgba8[w,h]
//! out image rgba8[w,h]
//! tolerance 0.005
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void image_sharpen(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 around = read_imagef(in, nearest, at + (int2)(-1, 0)) + read_imagef(in, nearest, at + (int2)(1, 0))
        + read_imagef(in, nearest, at + (int2)(0, -1)) + read_imagef(in, nearest, at + (int2)(0, 1));
    write_imagef(out, at, 2.0f * read_imagef(in, nearest, at) - 0.25f * around);
}
