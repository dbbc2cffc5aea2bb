//! small n=128
//! large n=2000
//! range n,n by 8,8
//! in uchar[n*n]
//! out uchar[n*n]
//! int n
kernel void quarter_turn(global const uchar *in, global uchar *out, int n) {
    local uchar tile[8][9];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 8, top = get_group_id(1) * 8;
    tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * n + n - 8 - top + x] = tile[7 - x][y];
}
