//! small w=128 h=128
//! large w=2048 h=1024
//! range w,h by 8,8
//! in image r32f[w,h]
//! out image r32f[w,h]
constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void image_gradient(read_only image2d_t in, write_only image2d_t out) {
    int x = get_global_id(0), y = get_global_id(1);
    float across = read_imagef(in, bordered, (int2)(x + 1, y)).x - read_imagef(in, bordered, (int2)(x - 1, y)).x;
    float down = read_imagef(in, bordered, (int2)(x, y + 1)).x - read_imagef(in, bordered, (int2)(x, y - 1)).x;
    write_imagef(out, (int2)(x, y), (float4)(sqrt(across * across + down * down)));
}
