//! small n=1024
//! large n=32768
//! range n by 64
//! in uchar[n*128]
//! in uint[256]
//! out uint[n]
//! int 128
kernel void crc_rows(global const uchar *data, global const uint *table, global uint *out, int length) {
    size_t i = get_global_id(0);
    uint crc = ~0u;
    for (int k = 0; k < length; k++) crc = table[(crc ^ data[i * length + k]) & 255] ^ crc >> 8;
    out[i] = ~crc;
}
