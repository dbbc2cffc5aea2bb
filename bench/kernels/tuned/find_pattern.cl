//! small n=65536
//! large n=4194304
//! range n by 256
//! in uchar[n+8] below 4
//! in uchar[8] below 4
//! out uint[1]
//! int 6
kernel void find_pattern(global const uchar *text, constant uchar *pattern, global uint *count, int length) {
    int i = get_global_id(0), j = 0;
    while (j < length && text[i + j] == pattern[j]) j++;
    if (j == length) atomic_inc(count);
}
