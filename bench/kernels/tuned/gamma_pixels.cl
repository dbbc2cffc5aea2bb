//! small n=16384
//! large n=1048576
//! range n by 256
//! in uchar[4*n]
//! out uchar[4*n]
//! float 0.4545
//! tolerance 0 outliers 0.01
kernel void gamma_pixels(global const uchar4 *in, global uchar4 *out, float gamma) {
    float4 c = convert_float4(in[get_global_id(0)]) / 255;
    c.xyz = pow(c.xyz, (float3)gamma);
    out[get_global_id(0)] = convert_uchar4_sat_rte(c * 255);
}
