//! small n=16384
//! large n=2097152
//! range n by 256
//! in uchar[3*n]
//! out uchar[4*n]
constant char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
kernel void base64(global const uchar *in, global uchar *out) {
    int i = get_global_id(0);
    uint bits = in[3 * i] << 16 | in[3 * i + 1] << 8 | in[3 * i + 2];
    for (int k = 0; k < 4; k++) out[4 * i + k] = DIGITS[bits >> (18 - 6 * k) & 63];
}
