//! small n=16384
//! large n=2073600
//! range n by 64
//! in uchar[3*n]
//! out uchar[3*n]
//! int n
//! tolerance 0.01
kernel void sepia(global const uchar *in, global uchar *out, int pixels) {
    int i = get_global_id(0);
    if (i >= pixels) return;
    float3 rgb = convert_float3(vload3(i, in));
    float3 toned = (float3)(dot(rgb, (float3)(0.393f, 0.769f, 0.189f)), dot(rgb, (float3)(0.349f, 0.686f, 0.168f)),
                            dot(rgb, (float3)(0.272f, 0.534f, 0.131f)));
    vstore3(convert_uchar3_sat(toned), i, out);
}
