//! small n=256
//! large n=2048
//! range n,n by 16,16
//! inout int[n*n] below 1000
//! int n
//! int 5
kernel void shortest_paths(global int *distance, int n, int k) {
    int x = get_global_id(0), y = get_global_id(1);
    int through = distance[y * n + k] + distance[k * n + x];
    if (through < distance[y * n + x]) distance[y * n + x] = through;
}
