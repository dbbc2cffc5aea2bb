//! small n=65536
//! large n=4194304
//! range n
//! in uchar[4*n]
//! in uchar[4*n]
//! out uchar[4*n]
//! int n
//! tolerance 0.005
kernel void alpha_blend(global const uchar4 *top, global const uchar4 *bottom, global uchar4 *out, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float4 over = convert_float4(top[i]), under = convert_float4(bottom[i]);
    float alpha = over.w / 255.0f;
    out[i] = convert_uchar4_sat_rte(over * alpha + under * (1.0f - alpha));
}
