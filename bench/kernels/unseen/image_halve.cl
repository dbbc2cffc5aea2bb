//! small n=64
//! large n=1024
//! range n,n
//! in image rgba8[2*n,2*n]
//! out image rgba8[n,n]
//! tolerance 0.01
kernel void image_halve(read_only image2d_t in, write_only image2d_t out) {
    const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int corner = 0; corner < 4; corner++) sum += read_imagef(in, sampler, 2 * at + (int2)(corner & 1, corner >> 1));
    write_imagef(out, at, sum * 0.25f);
}
