//! small n=8192
//! large n=524288
//! range n by 256
//! in int[n+1] rising 6
//! in int[6*n+6] below n
//! in uchar[n] below 4
//! out uchar[n]
//! int n
kernel void frontier(global const int *starts, global const int *edges, global const uchar *level, global uchar *next,
                     int n) {
    int v = get_global_id(0);
    if (v < n && level[v] > 1)
        for (int e = starts[v]; e < starts[v + 1]; e++)
            if (level[edges[e]] == 1) {
                next[v] = 1;
                break;
            }
}
